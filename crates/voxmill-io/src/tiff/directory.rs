//! Directories and the values of their tags.

use super::decoder::{Flavour, InputDecoder, file_error, strip_decoder};
use super::dialect::Dialect;
use super::metadata::stk;
use super::ndpi;
use super::record::{longs_at, text_of};
use crate::source::{Source, damaged, read_error, too_large};
use tiff::decoder::ifd::{Entry, Value};
use tiff::tags::{ByteOrder, Tag, Type};
use voxmill_base::{HostBytes, Result};

/// The tags of one page.
pub(super) struct Directory {
    tags: tiff::Directory,
    /// Micro-Manager and tifffile write two descriptions, and the crate's map would keep one.
    descriptions: Vec<Entry>,
    /// The values that some tags would have if their writer had kept to TIFF.
    replaced: Vec<(Tag, Vec<u64>)>,
    /// What the page's JPEG tiles share, if no tag holds it.
    pub jpeg_header: Option<HostBytes>,
    /// Where this directory starts.
    pub offset: u64,
    /// Where the next one starts, or 0.
    pub next: u64,
}

impl Directory {
    /// How many values a tag has; 0 if it is absent.
    pub(super) fn count(&self, tag: Tag) -> u64 {
        let stored = || self.tags.get(tag).map_or(0, Entry::count);
        self.replacement(tag).map_or_else(stored, |values| values.len() as u64)
    }

    pub(super) fn replace(&mut self, tag: Tag, values: Vec<u64>) {
        self.replaced.push((tag, values));
    }

    fn replacement(&self, tag: Tag) -> Option<&Vec<u64>> {
        self.replaced.iter().find(|it| it.0 == tag).map(|it| &it.1)
    }
}

struct RawEntry {
    tag: Tag,
    kind: Option<Type>,
    count: u64,
    /// Or the offset of one that does not fit.
    value: [u8; 8],
}

pub(super) struct DirectoryReader<'a> {
    pub source: &'a Source,
    decoder: InputDecoder<'a>,
    pub flavour: Flavour,
    /// Whether it is an NDPI file of over 4 GiB, whose directories end with their values' high halves.
    is_wide: bool,
    /// These two are known once the first directory has been read.
    pub is_from_tifffile: bool,
    pub dialect: Dialect,
    /// How many more entries and values may be read. Without a bound, directories that share
    /// their tables would cost time and memory quadratic in the file's size.
    budget: u64,
}

impl<'a> DirectoryReader<'a> {
    pub(super) fn open(source: &'a Source) -> Result<Self> {
        if source.len() > u32::MAX.into() && *source.read_range(0, 4)? == *b"II*\0" {
            let mut wide = Self::new(source, true)?;
            let first = wide.first_offset().and_then(|offset| wide.directory(offset));
            if first.is_ok_and(|first| first.count(ndpi::MARK) > 0) {
                return Ok(wide);
            }
        }
        Self::new(source, false)
    }

    fn new(source: &'a Source, is_wide: bool) -> Result<Self> {
        let magic = source.read_range(0, 4)?;
        let byte_order =
            if magic[0] == b'I' { ByteOrder::LittleEndian } else { ByteOrder::BigEndian };
        let flavour = Flavour { byte_order, big: magic.contains(&43) };
        let any_page = [(Tag::ImageWidth, 1), (Tag::ImageLength, 1), (Tag::StripByteCounts, 1)];
        let decoder = strip_decoder(
            Flavour { big: flavour.big || is_wide, ..flavour },
            &any_page,
            source.stream(),
        )?;
        Ok(Self {
            source,
            decoder,
            flavour,
            is_wide,
            dialect: Dialect::Standard,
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
        let entries = (0..count).map(|_| self.entry().map_err(read_error));
        let mut entries: Vec<_> = entries.collect::<Result<_>>()?;
        let next = self.decoder.read_ifd_offset().map_err(read_error)?;
        if self.is_wide {
            entries.iter_mut().try_for_each(|entry| self.widen(entry))?;
        }
        let (mut tags, mut descriptions) = (tiff::Directory::empty(), Vec::new());
        for RawEntry { tag, kind, count, value } in entries {
            // Readers must skip an entry of an unknown type.
            let Some(kind) = kind else { continue };
            let entry = match stk::longs_per_value(tag, kind) {
                Some(longs) => Entry::new_u64(Type::LONG, count.saturating_mul(longs), value),
                None => Entry::new_u64(kind, count, value),
            };
            match tag {
                Tag::ImageDescription => descriptions.push(entry),
                _ => tags.extend([(tag, entry)]),
            }
        }
        Ok(Directory { tags, descriptions, replaced: Vec::new(), jpeg_header: None, offset, next })
    }

    fn entry(&mut self) -> std::io::Result<RawEntry> {
        let tag = Tag::from_u16_exhaustive(self.decoder.read_short()?);
        let kind = Type::from_u16(self.decoder.read_short()?);
        let (count, len) = match self.flavour.big {
            true => (self.decoder.read_long8()?, 8),
            false => (self.decoder.read_long()?.into(), 4),
        };
        let mut value = [0; 8];
        self.decoder.inner().read_exact(&mut value[..len])?;
        Ok(RawEntry { tag, kind, count, value })
    }

    /// Reads an entry's high half, and makes it the entry that BigTIFF would have.
    fn widen(&mut self, entry: &mut RawEntry) -> Result<()> {
        self.decoder.inner().read_exact(&mut entry.value[4..]).map_err(read_error)?;
        let size = match entry.kind {
            Some(Type::SHORT | Type::SSHORT) => 2,
            Some(Type::LONG | Type::SLONG | Type::FLOAT) => 4,
            Some(Type::RATIONAL | Type::SRATIONAL | Type::DOUBLE) => 8,
            _ => 1,
        };
        if (entry.kind, entry.count) == (Some(Type::LONG), 1) {
            entry.kind = Some(Type::LONG8);
        } else if (5..=8).contains(&(entry.count * size)) {
            let halves: [u32; 2] = longs_at(self.source, u64::from_le_bytes(entry.value))?;
            entry.value.copy_from_slice(halves.map(u32::to_le_bytes).as_flattened());
        }
        Ok(())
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
        if let Some(values) = directory.replacement(tag) {
            return Ok(values.clone());
        }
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

    /// A tag's value, of any type and sign. NaN if it is no number.
    pub(super) fn real(&mut self, directory: &Directory, tag: Tag) -> Result<Option<f64>> {
        Ok(self.value(directory, tag)?.map(|value| match value {
            Value::Float(value) => value.into(),
            Value::Signed(value) => value.into(),
            other => other.into_u64().map_or(f64::NAN, |value| value as f64),
        }))
    }

    /// A tag's text; none if it is absent or cannot be read.
    pub(super) fn text(&mut self, directory: &Directory, tag: Tag) -> String {
        self.bytes(directory, tag).map_or(String::new(), |bytes| text_of(&bytes))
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

    pub(super) fn descriptions(&mut self, directory: &Directory) -> Result<Vec<String>> {
        let texts = directory.descriptions.iter();
        texts.map(|entry| Ok(text_of(&self.bytes_of(Tag::ImageDescription, entry)?))).collect()
    }

    /// The first description; none if there is none.
    pub(super) fn description(&mut self, directory: &Directory) -> Result<String> {
        Ok(self.descriptions(directory)?.into_iter().next().unwrap_or_default())
    }
}
