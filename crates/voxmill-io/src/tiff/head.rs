//! The header and directories of a file being written.
//!
//! The `tiff` crate's encoder keeps one entry a tag, and OME-TIFF needs a second description for ImageJ.

use super::metadata::{imagej, slice_labels};
use crate::Header;
use std::ops::Range;
use tiff::tags::{Tag, Type};
use voxmill_base::DType;

/// Holds the header of either kind of file.
pub(super) const HEADER_LEN: u64 = 16;

/// All of a file but its pixels.
pub(super) struct Head<'a> {
    pub image: &'a Header,
    pub descriptions: Vec<String>,
    /// Pixels a unit along y and x, as fractions.
    pub resolution: Option<[(u32, u32); 2]>,
    pub planar: bool,
    pub rows_per_strip: usize,
    pub is_deflated: bool,
    /// Whether it is BigTIFF.
    pub is_big: bool,
}

/// A tag, its type, how many values it has, and their bytes.
struct Entry(Tag, Type, usize, Vec<u8>);

impl Entry {
    fn shorts(tag: Tag, value: u16, count: usize) -> Self {
        Self(tag, Type::SHORT, count, value.to_ne_bytes().repeat(count))
    }

    fn long(tag: Tag, value: usize) -> Option<Self> {
        Some(Self(tag, Type::LONG, 1, u32::try_from(value).ok()?.to_ne_bytes().into()))
    }
}

impl Head<'_> {
    /// The file's first bytes, given where its directories start. `None` stands for a number that
    /// is too large for this kind of file, here and below.
    pub(super) fn header(&self, start: u64) -> Option<Vec<u8>> {
        let mut bytes = if cfg!(target_endian = "big") { b"MM" } else { b"II" }.to_vec();
        let version: &[u16] = if self.is_big { &[43, 8, 0] } else { &[42] };
        bytes.extend(version.iter().flat_map(|it| it.to_ne_bytes()));
        self.push_offset(&mut bytes, start)?;
        bytes.resize(HEADER_LEN as usize, 0);
        Some(bytes)
    }

    /// A directory for each page, given where its strips lie, to be written at the even `start`.
    pub(super) fn directories<'s>(
        &self,
        start: u64,
        pages: impl Iterator<Item = &'s [Range<u64>]>,
    ) -> Option<Vec<u8>> {
        let (count_len, word) = if self.is_big { (8, 8) } else { (2, 4) };
        let (mut bytes, mut pages) = (Vec::new(), pages.peekable());
        while let Some(strips) = pages.next() {
            let entries = self.entries(strips, bytes.is_empty())?;
            // Values that do not fit their entry follow the directory.
            let len = count_len + entries.len() * (4 + 2 * word) + word;
            let (after, mut values) = (start + (bytes.len() + len) as u64, Vec::new());
            match self.is_big {
                true => bytes.extend((entries.len() as u64).to_ne_bytes()),
                false => bytes.extend((entries.len() as u16).to_ne_bytes()),
            }
            for Entry(tag, kind, count, mut value) in entries {
                bytes.extend([tag.to_u16(), kind.to_u16()].map(u16::to_ne_bytes).as_flattened());
                self.push_offset(&mut bytes, count as u64)?;
                if value.len() <= word {
                    value.resize(word, 0);
                    bytes.extend(value);
                } else {
                    self.push_offset(&mut bytes, after + values.len() as u64)?;
                    value.resize(value.len().next_multiple_of(2), 0);
                    values.extend(value);
                }
            }
            self.push_offset(&mut bytes, pages.peek().map_or(0, |_| after + values.len() as u64))?;
            bytes.extend(values);
        }
        Some(bytes)
    }

    fn push_offset(&self, bytes: &mut Vec<u8>, value: u64) -> Option<()> {
        match self.is_big {
            true => bytes.extend(value.to_ne_bytes()),
            false => bytes.extend(u32::try_from(value).ok()?.to_ne_bytes()),
        }
        Some(())
    }

    fn entries(&self, strips: &[Range<u64>], is_first: bool) -> Option<Vec<Entry>> {
        let (dtype, samples) = (self.image.dtype, self.image.extent('S'));
        let bits = if dtype == DType::Bool { 1 } else { dtype.size() as u16 * 8 };
        let format = if dtype.is_float() { 3 } else { 1 + u16::from(dtype.is_signed_integer()) };
        let rgb = matches!(samples, 3 | 4) && dtype != DType::Bool;
        let table = |tag, value: fn(&Range<u64>) -> u64| {
            let mut bytes = Vec::new();
            strips.iter().try_for_each(|strip| self.push_offset(&mut bytes, value(strip)))?;
            Some(Entry(
                tag,
                if self.is_big { Type::LONG8 } else { Type::LONG },
                strips.len(),
                bytes,
            ))
        };
        let mut entries = vec![
            Entry::long(Tag::ImageWidth, self.image.extent('X'))?,
            Entry::long(Tag::ImageLength, self.image.extent('Y'))?,
            Entry::shorts(Tag::SamplesPerPixel, samples.try_into().ok()?, 1),
            Entry::shorts(Tag::BitsPerSample, bits, samples),
            Entry::shorts(Tag::SampleFormat, format, samples),
            Entry::shorts(Tag::Compression, if self.is_deflated { 8 } else { 1 }, 1),
            Entry::shorts(Tag::PhotometricInterpretation, 1 + u16::from(rgb), 1),
            Entry::shorts(Tag::PlanarConfiguration, 1 + u16::from(self.planar), 1),
            Entry::long(Tag::RowsPerStrip, self.rows_per_strip)?,
            table(Tag::StripOffsets, |strip| strip.start)?,
            table(Tag::StripByteCounts, |strip| strip.end - strip.start)?,
        ];
        // The fourth sample of a colour is its alpha; any other extra sample has no set meaning.
        if let extra @ 1.. = samples - if rgb { 3 } else { 1 } {
            entries.push(Entry::shorts(Tag::ExtraSamples, if rgb { 2 } else { 0 }, extra));
        }
        if let Some([y, x]) = self.resolution {
            for (tag, (above, below)) in [(Tag::XResolution, x), (Tag::YResolution, y)] {
                let bytes = [above, below].map(u32::to_ne_bytes).concat();
                entries.push(Entry(tag, Type::RATIONAL, 1, bytes));
            }
            entries.push(Entry::shorts(Tag::ResolutionUnit, 1, 1));
        }
        for text in self.descriptions.iter().filter(|_| is_first) {
            let bytes = [text.as_bytes(), &[0]].concat();
            entries.push(Entry(Tag::ImageDescription, Type::ASCII, bytes.len(), bytes));
        }
        if is_first
            && self.descriptions.iter().any(|text| imagej::describes(text))
            && let Some(blocks) = slice_labels::blocks(self.image)
        {
            let lengths = blocks.iter().flat_map(|block| (block.len() as u32).to_ne_bytes());
            entries.push(Entry(slice_labels::LENGTHS, Type::LONG, blocks.len(), lengths.collect()));
            let bytes = blocks.concat();
            entries.push(Entry(slice_labels::BLOCKS, Type::BYTE, bytes.len(), bytes));
        }
        entries.sort_by_key(|entry| entry.0.to_u16());
        Some(entries)
    }
}
