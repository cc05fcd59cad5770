//! Writing the chunks of one resolution.

use super::BYTES_AT_ONCE;
use super::array::Chunks;
use super::metadata::Metadata;
use super::store::Store;
use crate::samples::numpy_code;
use crate::{Header, Stored, atomically};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::boxes::{Region, Strided, position_in, shape_of, whole};
use voxmill_base::{DType, HostBytes, Result, bail, interrupt, threads};

const ZLIB_LEVEL: u32 = 2;

/// An array with its axes in the format's order. Its chunks' shape and compressor are part of the
/// layout of an unfinished run.
pub(super) struct Level {
    folder: PathBuf,
    pub header: Header,
    /// Of a chunk.
    pub sides: Vec<usize>,
    json: Value,
    metadata: Arc<Metadata>,
}

impl Level {
    pub fn new(folder: PathBuf, header: Header) -> Result<Self> {
        let side = |(axis, length): (char, usize)| match axis {
            'Z' => length.min(16),
            'Y' | 'X' => length.min(if header.extent('Z') > 1 { 256 } else { 1024 }),
            _ => 1,
        };
        let sides: Vec<_> = header.lengths().map(side).collect();
        let fill = if header.dtype == DType::Bool { json!(false) } else { json!(0) };
        let json = json!({
            "zarr_format": 2, "shape": header.shape, "chunks": sides, "dtype": numpy_code(header.dtype),
            "compressor": {"id": "zlib", "level": ZLIB_LEVEL}, "fill_value": fill, "order": "C", "filters": null,
            "dimension_separator": "/",
        });
        let metadata = threads::parallel(|| Metadata::parse(json.clone()))??.into();
        Ok(Self { folder, header, sides, json, metadata })
    }

    /// Calls `visit` on all threads with the place and the box of each chunk in a region. It may
    /// hold so many `copies` of a chunk.
    pub fn for_each_chunk(
        &self,
        region: &Region,
        copies: usize,
        visit: impl Fn(&[usize], &Region) -> Result<()> + Sync,
    ) -> Result<()> {
        let spans = region.iter().zip(&self.sides);
        let spans = Vec::from_iter(spans.map(|(it, &side)| it.start / side..it.end.div_ceil(side)));
        let chunk = |number| {
            let place = position_in(&spans, number);
            let range = |axis: usize| {
                let side = self.sides[axis];
                place[axis] * side..self.header.shape[axis].min((place[axis] + 1) * side)
            };
            interrupt::check()?;
            visit(&place, &Vec::from_iter((0..place.len()).map(range)))
        };
        let bytes = Strided::dense(&self.sides, self.header.dtype.size()).len_from(0);
        let (count, at_once) =
            (shape_of(&spans).iter().product(), BYTES_AT_ONCE.div_ceil(copies * bytes));
        (0..count).step_by(at_once).try_for_each(|first| {
            threads::parallel(|| {
                (first..usize::min(count, first + at_once)).into_par_iter().try_for_each(chunk)
            })?
        })
    }

    /// It is compressed straight into its file. `zarrs` would return a buffer, which the allocator
    /// then keeps for each thread, so that memory would grow with the cores.
    pub fn write_chunk(&self, place: &[usize], part: &Strided, data: &[u8]) -> Result<()> {
        let chunk = Strided::dense(&self.sides, part.size);
        let mut bytes = HostBytes::returnable(chunk.len_from(0))?;
        part.copy(data, &chunk.cut(&whole(&part.shape)), &mut bytes);
        let path = self.folder.join(self.metadata.key_of(place));
        atomically(|| fs::create_dir_all(path.parent().unwrap_or(&self.folder)))?;
        let mut encoder = ZlibEncoder::new(File::create(path)?, Compression::new(ZLIB_LEVEL));
        encoder.write_all(&bytes)?;
        Ok(encoder.try_finish()?)
    }

    /// A chunk counts only if its checksum holds, since a machine that went down may have cut it short.
    pub fn has(&self, region: &Region) -> bool {
        let chunks = self.chunks();
        let check = |place: &[usize], _: &Region| match chunks.is_sound(place) {
            true => Ok(()),
            false => bail!(Format, "a chunk is missing or cut short"),
        };
        self.for_each_chunk(region, 2, check).is_ok()
    }

    /// Writes its metadata, and opens it.
    pub fn finish(&self) -> Result<Stored> {
        write_json(&self.folder.join(".zarray"), &self.json)?;
        self.chunks().into_stored(self.header.clone())
    }

    fn chunks(&self) -> Chunks {
        Chunks::new(Store::Folder(self.folder.clone()), self.metadata.clone())
    }
}

pub(super) fn write_json(path: &Path, json: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{json:#}\n"))?)
}
