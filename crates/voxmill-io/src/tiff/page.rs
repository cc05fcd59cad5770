//! What one page holds, and where in the file.

use super::codec::{Codec, Encoding};
use super::directory::{Directory, DirectoryReader};
use crate::palette::Palette;
use crate::source::{Source, damaged, too_large};
use tiff::tags::Tag;
use voxmill_base::boxes::product;
use voxmill_base::{DType, Result, bail};

const PHOTOMETRIC_PALETTE: u64 = 3;
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
const TILE_DEPTH: Tag = Tag::Unknown(32998);

/// The shape and type of a page's pixels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Plane {
    pub depth: usize,
    pub height: usize,
    pub width: usize,
    pub samples: usize,
    /// Whether each sample is stored as an image of its own.
    pub planar: bool,
    pub dtype: DType,
}

impl Plane {
    /// The axes in storage order, without a Z or S of length 1.
    pub(super) fn axes(&self) -> Vec<(char, usize)> {
        let mut axes = vec![('Z', self.depth), ('Y', self.height), ('X', self.width)];
        axes.insert(if self.planar { 0 } else { 3 }, ('S', self.samples));
        axes.retain(|&(axis, length)| length > 1 || matches!(axis, 'Y' | 'X'));
        axes
    }

    /// The planes of samples, the depth, height and width, and the samples in a pixel.
    pub(super) fn shape(&self) -> [usize; 5] {
        let interleaved = self.interleaved();
        [self.samples / interleaved, self.depth, self.height, self.width, interleaved]
    }

    /// How many samples lie side by side in a pixel.
    pub(super) fn interleaved(&self) -> usize {
        if self.planar { 1 } else { self.samples }
    }

    /// The decoded size in bytes.
    pub(super) fn len(&self) -> Result<usize> {
        product(&[self.depth, self.height, self.width, self.samples, self.dtype.size()])
            .ok_or_else(too_large)
    }
}

/// One strip or tile.
#[derive(Clone, Copy)]
pub(super) struct Chunk {
    pub offset: u64,
    /// 0 for a tile that was not scanned.
    pub len: u64,
    /// The rows it stores, those of all its slices together.
    pub rows: usize,
}

/// A page whose chunks all lie in the file and are large enough for their pixels.
pub(super) struct Page {
    /// The page's place among all the file's directories, from 0.
    pub number: usize,
    /// Of its own directory and of the next.
    pub directory_offsets: [u64; 2],
    pub plane: Plane,
    pub encoding: Encoding,
    /// A whole chunk's depth, height and width.
    pub chunk_shape: [usize; 3],
    /// Ordered by sample (if planar), then z, y and x.
    pub chunks: Vec<Chunk>,
    /// Where the pixels start, if the file holds them just as memory does, byte order aside.
    pub plain_offset: Option<u64>,
}

impl Page {
    pub(super) fn read(
        reader: &mut DirectoryReader,
        directory: &Directory,
        number: usize,
    ) -> Result<Self> {
        let tiled = directory.count(Tag::TileWidth) > 0;
        let planar = reader.number(directory, Tag::PlanarConfiguration)? == Some(2);
        let rows_per_strip = reader.number(directory, Tag::RowsPerStrip)?.filter(|&rows| rows > 0);
        let mut size = |tag, default: Option<u64>| {
            let size = reader.number(directory, tag)?.or(default);
            size.and_then(|size| u32::try_from(size).ok())
                .and_then(|size| (size > 0).then_some(size as usize))
                .ok_or_else(|| damaged(format!("page {} has no valid {tag:?} tag", number + 1)))
        };
        let (height, width) = (size(Tag::ImageLength, None)?, size(Tag::ImageWidth, None)?);
        let (depth, samples) = (size(IMAGE_DEPTH, Some(1))?, size(Tag::SamplesPerPixel, Some(1))?);
        let chunk_shape = if tiled {
            [size(TILE_DEPTH, Some(1))?, size(Tag::TileLength, None)?, size(Tag::TileWidth, None)?]
        } else {
            [1, rows_per_strip.map_or(height, |rows| rows.min(height as u64) as usize), width]
        };
        let planar = planar && samples > 1;
        let interleaved = if planar { 1 } else { samples };
        let encoding = Encoding::read(reader, directory, chunk_shape[2], interleaved)?;
        let plane = Plane { depth, height, width, samples, planar, dtype: encoding.dtype };
        let (directory_offsets, chunks) = ([directory.offset, directory.next], vec![]);
        let mut page = Self {
            number,
            directory_offsets,
            plane,
            encoding,
            chunk_shape,
            chunks,
            plain_offset: None,
        };
        page.chunks = page.locate_chunks(reader, directory, tiled)?;
        page.plain_offset = page.find_plain_offset();
        Ok(page)
    }

    /// The page whose directory is at an offset.
    pub(super) fn at(source: &Source, offset: u64) -> Result<Self> {
        let mut reader = DirectoryReader::open(source)?;
        let directory = reader.directory(offset)?;
        Self::read(&mut reader, &directory, 0)
    }

    /// The colours of a page of 8-bit or narrower indices.
    pub(super) fn palette(&self, source: &Source) -> Result<Option<Palette>> {
        let mut reader = DirectoryReader::open(source)?;
        let directory = reader.directory(self.directory_offsets[0])?;
        let kind = reader.number(&directory, Tag::PhotometricInterpretation)?;
        if kind != Some(PHOTOMETRIC_PALETTE) || self.plane.dtype != DType::U8 {
            return Ok(None);
        }
        let values = reader.numbers(&directory, Tag::ColorMap)?;
        // Values have 16 bits, though some programs write 8.
        let (count, shift) = (values.len() / 3, 8 * u32::from(values.iter().any(|&it| it > 255)));
        let colour = |index| [0, 1, 2].map(|it| (values[it * count + index] >> shift) as u8);
        Ok((count > 0).then(|| Palette((0..count).map(colour).collect())))
    }

    /// How many chunks there are along z, y and x.
    pub(super) fn grid(&self) -> [usize; 3] {
        let (Plane { depth, height, width, .. }, [z, y, x]) = (self.plane, self.chunk_shape);
        [depth.div_ceil(z), height.div_ceil(y), width.div_ceil(x)]
    }

    fn locate_chunks(
        &self,
        reader: &mut DirectoryReader,
        directory: &Directory,
        tiled: bool,
    ) -> Result<Vec<Chunk>> {
        let (offsets, lens) = match directory.count(Tag::TileOffsets) {
            0 => (Tag::StripOffsets, Tag::StripByteCounts),
            _ => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let (offsets, lens) =
            (reader.numbers(directory, offsets)?, reader.numbers(directory, lens)?);
        let [deep, down, across] = self.grid();
        let count = product(&[self.plane.samples / self.plane.interleaved(), deep, down, across]);
        let lens_implied = lens.is_empty() && self.encoding.codec == Codec::None;
        if count != Some(offsets.len()) || (lens.len() != offsets.len() && !lens_implied) {
            return Err(damaged("a page's size does not match its number of strips or tiles"));
        }
        let [chunk_depth, chunk_height, _] = self.chunk_shape;
        let chunks = offsets.iter().enumerate().map(|(index, &offset)| {
            let rows = match tiled {
                true => chunk_depth.checked_mul(chunk_height).ok_or_else(too_large)?,
                false => chunk_height.min(self.plane.height - index % down * chunk_height),
            };
            let needed = rows.checked_mul(self.encoding.row_len).ok_or_else(too_large)? as u64;
            let stated = lens.get(index).copied().unwrap_or(needed);
            if stated == 0 && tiled && reader.dialect.skips_tiles() {
                return Ok(Chunk { offset: 0, len: 0, rows });
            }
            if offset == 0 || stated == 0 {
                bail!(Format, "is unfinished or sparse: page {} lacks pixels", self.number + 1);
            }
            if needed > stated.saturating_mul(self.encoding.codec.greatest_expansion()) {
                return Err(damaged("a page claims more pixels than its data can hold"));
            }
            let len = if self.encoding.codec == Codec::None { needed } else { stated };
            reader.source.check_range(offset, len)?;
            Ok(Chunk { offset, len, rows })
        });
        let chunks: Vec<_> = chunks.collect::<Result<_>>()?;
        // Nothing would vouch for the size of its tiles.
        if chunks.iter().all(|chunk| chunk.len == 0) {
            bail!(Format, "is unfinished or sparse: page {} lacks pixels", self.number + 1);
        }
        Ok(chunks)
    }

    fn find_plain_offset(&self) -> Option<u64> {
        let [chunk_depth, chunk_height, chunk_width] = self.chunk_shape;
        let stored = self.chunks.iter().fold(0u64, |sum, chunk| sum.saturating_add(chunk.len));
        let plain = self.encoding.is_plain()
            && chunk_width == self.plane.width
            && (chunk_depth == 1 || chunk_height == self.plane.height)
            && stored == self.plane.len().ok()? as u64
            && self.chunks.windows(2).all(|pair| pair[0].offset + pair[0].len == pair[1].offset);
        plain.then(|| self.chunks[0].offset)
    }
}
