//! Writing the chunks of one resolution.

use super::BYTES_AT_ONCE;
use super::array::Chunks;
use super::metadata::{Metadata, describe};
use super::store::Store;
use crate::samples::numpy_code;
use crate::{Header, Stored, atomically};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use voxmill_base::boxes::{Region, Strided, position_in, shape_of, whole};
use voxmill_base::{DType, HostBytes, Result, bail, error, interrupt, threads};
use zarrs::array::{Array, ArrayBytes, ArrayToBytesCodecTraits, CodecOptions};

/// An array with its axes in the format's order. Its chunks' shape and compressor are part of the
/// layout of an unfinished run.
pub(super) struct Level {
    folder: PathBuf,
    pub header: Header,
    /// Of a chunk.
    pub sides: Vec<usize>,
    json: Value,
    array: Array<()>,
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
            "compressor": {"id": "zlib", "level": 2}, "fill_value": fill, "order": "C", "filters": null,
            "dimension_separator": "/",
        });
        let array = threads::parallel(|| describe(json.clone()))??;
        Ok(Self { folder, header, sides, json, array })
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

    pub fn write_chunk(&self, place: &[usize], part: &Strided, data: &[u8]) -> Result<()> {
        let (array, chunk) = (&self.array, Strided::dense(&self.sides, part.size));
        let mut bytes = HostBytes::zeroed(chunk.len_from(0))?;
        part.copy(data, &chunk.cut(&whole(&part.shape)), &mut bytes);
        let place = Vec::from_iter(place.iter().map(|&at| at as u64));
        let failure =
            |cause: &dyn std::error::Error| error!(Io, "cannot compress a chunk: {cause}");
        let shape = array.chunk_shape(&place).map_err(|it| failure(&it))?;
        let (elements, options) = (ArrayBytes::new_flen(&bytes[..]), CodecOptions::default());
        let stored = array.codecs().encode(
            elements,
            &shape,
            array.data_type(),
            array.fill_value(),
            &options,
        );
        let path = self.folder.join(array.chunk_key(&place).as_str());
        atomically(|| fs::create_dir_all(path.parent().unwrap_or(&self.folder)))?;
        Ok(fs::write(path, stored.map_err(|it| failure(&it))?)?)
    }

    /// A chunk counts only if its checksum holds, since a machine that went down may have cut it short.
    pub fn has(&self, region: &Region) -> bool {
        let check = |chunks: Chunks| {
            self.for_each_chunk(region, 2, |place, _| match chunks.is_sound(place) {
                true => Ok(()),
                false => bail!(Format, "a chunk is missing or cut short"),
            })
        };
        self.chunks().and_then(check).is_ok()
    }

    /// Writes its metadata, and opens it.
    pub fn finish(&self) -> Result<Stored> {
        write_json(&self.folder.join(".zarray"), &self.json)?;
        self.chunks()?.into_stored(self.header.clone())
    }

    fn chunks(&self) -> Result<Chunks> {
        let metadata = threads::parallel(|| Metadata::parse(self.json.clone()))??;
        Ok(Chunks::new(Store::Folder(self.folder.clone()), metadata))
    }
}

pub(super) fn write_json(path: &Path, json: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{json:#}\n"))?)
}
