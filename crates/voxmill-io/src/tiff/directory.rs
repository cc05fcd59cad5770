//! Directories and the values of their tags.

use super::decoder::{Flavour, InputDecoder, file_error, strip_decoder};
use crate::source::{Source, damaged, read_error, too_large};
use tiff::decoder::ifd::{Entry, Value};
use tiff::tags::{ByteOrder, Tag, Type};
use voxmill_base::{HostBytes, Result};

/// The tags of one page.
pub(super) struct Directory {
    tags: tiff::Directory,
    /// Micro-Manager and tifffile write two descriptions, and the crate's map would keep one.
    descriptions: Vec<Entry>,
    /// Where this directory starts.
    pub offset: u64,
    /// Where the next one starts, or 0.
    pub next: u64,
}

impl Directory {
    /// How many values a tag has; 0 if it is absent.
    pub(super) fn count(&self, tag: Tag) -> u64 {
        self.tags.get(tag).map_or(0, Entry::count)
    }
}

pub(super) struct DirectoryReader<'a> {
    source: &'a Source,
    decoder: InputDecoder<'a>,
    pub flavour: Flavour,
    /// Known once the first directory has been read.
    pub is_from_tifffile: bool,
    /// How many more entries and values may be read. Without a bound, directories that share
    /// their tables would cost time and memory quadratic in the file's size.
    budget: u64,
}

impl<'a> DirectoryReader<'a> {
    pub(super) fn open(source: &'a Source) -> Result<Self> {
        let magic = source.read_range(0, 4)?;
        let byte_order =
            if magic[0] == b'I' { ByteOrder::LittleEndian } else { ByteOrder::BigEndian };
        let flavour = Flavour { byte_order, big: magic.contains(&43) };
        let any_page = [(Tag::ImageWidth, 1), (Tag::ImageLength, 1), (Tag::StripByteCounts, 1)];
        let decoder = strip_decoder(flavour, &any_page, source.stream())?;
        Ok(Self {
            source,
            decoder,
            flavour,
            is_from_tifffile: false,
            budget: source.len().saturating_mul(8),
        })
    }

    pub(super) fn first_offset(&mut self) -> Result<u64> {
        self.decoder.goto_offset(if self.flavour.big { 8 } else { 4 })?;
        self.decoder.read_ifd_offset().map_err(read_error)
    }

    pub(super) fn directory(&mut self, offset: u64) -> Result<Directory> {
        self.source.check_range(offset, 2)?;
        self.decoder.goto_offset_u64(offset)?;
        let count = match self.flavour.big {
            true => self.decoder.read_long8(),
            false => self.decoder.read_short().map(u64::from),
        };
        let count = count.map_err(read_error)?;
        self.spend(count)?;
        let (mut tags, mut descriptions) = (tiff::Directory::empty(), Vec::new());
        for _ in 0..count {
            match self.entry().map_err(read_error)? {
                Some((Tag::ImageDescription, entry)) => descriptions.push(entry),
                other => tags.extend(other),
            }
        }
        let next = self.decoder.read_ifd_offset().map_err(read_error)?;
        Ok(Directory { tags, descriptions, offset, next })
    }

    /// The next entry; `None` for one of an unknown type, which readers must skip.
    fn entry(&mut self) -> std::io::Result<Option<(Tag, Entry)>> {
        let tag = Tag::from_u16_exhaustive(self.decoder.read_short()?);
        let field_type = Type::from_u16(self.decoder.read_short()?);
        let count = self.decoder.read_ifd_offset()?;
        let mut value = [0; 8];
        self.decoder.inner().read_exact(&mut value[..if self.flavour.big { 8 } else { 4 }])?;
        Ok(field_type.map(|field_type| (tag, Entry::new_u64(field_type, count, value))))
    }

    fn spend(&mut self, count: u64) -> Result<()> {
        self.source.check_range(0, count)?;
        let left = self.budget.checked_sub(count);
        self.budget = left.ok_or_else(|| damaged("its directories overlap"))?;
        Ok(())
    }

    fn value(&mut self, directory: &Directory, tag: Tag) -> Result<Option<Value>> {
        if directory.count(tag) == 0 {
            return Ok(None);
        }
        self.spend(directory.count(tag))?;
        self.decoder.read_directory_tags(&directory.tags).find_tag(tag).map_err(file_error)
    }

    /// A tag's unsigned values; none if it is absent.
    pub(super) fn numbers(&mut self, directory: &Directory, tag: Tag) -> Result<Vec<u64>> {
        let values = match self.value(directory, tag)? {
            Some(Value::List(values)) => values,
            single => Vec::from_iter(single),
        };
        let numbers = values.into_iter().map(|value| {
            value.into_u64().map_err(|_| damaged(format!("its {tag:?} tag is not a number")))
        });
        numbers.collect()
    }

    /// A tag's first unsigned value.
    pub(super) fn number(&mut self, directory: &Directory, tag: Tag) -> Result<Option<u64>> {
        Ok(self.numbers(directory, tag)?.first().copied())
    }

    /// One over a tag's value, which turns a resolution into a pixel size. NaN if it is no number.
    pub(super) fn reciprocal(&mut self, directory: &Directory, tag: Tag) -> Result<Option<f64>> {
        Ok(self.value(directory, tag)?.map(|value| match value {
            Value::Rational(above, below) => f64::from(below) / f64::from(above),
            Value::SRational(above, below) => f64::from(below) / f64::from(above),
            Value::Float(value) => 1.0 / f64::from(value),
            Value::Double(value) => 1.0 / value,
            other => other.into_u64().map_or(f64::NAN, |value| 1.0 / value as f64),
        }))
    }

    /// A tag's bytes; none if it is absent.
    pub(super) fn bytes(&mut self, directory: &Directory, tag: Tag) -> Result<HostBytes> {
        directory.tags.get(tag).map_or(Ok(HostBytes::default()), |entry| self.bytes_of(tag, entry))
    }

    fn bytes_of(&mut self, tag: Tag, entry: &Entry) -> Result<HostBytes> {
        self.spend(entry.count())?;
        let mut bytes = HostBytes::zeroed(entry.count().try_into().map_err(|_| too_large())?)?;
        let mut alone = tiff::Directory::empty();
        alone.extend([(tag, entry.clone())]);
        let mut tags = self.decoder.read_directory_tags(&alone);
        tags.find_tag_bytes(tag, &mut bytes, 0).map_err(file_error)?;
        Ok(bytes)
    }

    /// Every description. Text that is not UTF-8 is Latin-1, in which older programs wrote µ.
    pub(super) fn descriptions(&mut self, directory: &Directory) -> Result<Vec<String>> {
        let texts = directory.descriptions.iter().map(|entry| {
            let bytes = self.bytes_of(Tag::ImageDescription, entry)?;
            let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            Ok(match str::from_utf8(text) {
                Ok(text) => text.to_owned(),
                Err(_) => text.iter().copied().map(char::from).collect(),
            })
        });
        texts.collect()
    }
}
