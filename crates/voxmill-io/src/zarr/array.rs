//! Finding an array's chunks, in files of their own or in shards.

use super::metadata::{Metadata, Sharding, invalid};
use crate::samples::Element;
use crate::source::{Source, check_fits_memory, too_large, truncated};
use crate::{Header, Stored, chunks};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::{Strided, index_of, product};
use voxmill_base::{DType, HostBytes, Result, lock};

/// Each shard's offsets and lengths, once they have been read.
type Indices = Mutex<HashMap<PathBuf, Arc<HostBytes>>>;

pub(super) fn stored(folder: &Path, array: Metadata, header: Header) -> Result<Stored> {
    let (folder, element, order) = (folder.to_owned(), array.element, &array.codecs.order);
    let size = element.dtype.size();
    let chunk_len = product(&[&array.chunk_shape[..], &[size]].concat()).ok_or_else(too_large)?;
    check_fits_memory(chunk_len)?;
    let as_stored: Vec<_> = order.iter().map(|&axis| array.chunk_shape[axis]).collect();
    let mut places: Vec<_> = (0..order.len()).collect();
    places.sort_by_key(|&place| order[place]);
    let chunk = Strided::dense(&as_stored, size).permuted(&places);
    element.widened(Stored::new(header, move |region, target| {
        let indices = Indices::default();
        chunks::read(&chunk, &array.fill, region, target, |place, decoded| {
            let bytes = match &array.sharding {
                None => whole_file(&array.path_of(&folder, place))?,
                Some(sharding) => {
                    let split = place.iter().zip(&sharding.counts).map(|(at, n)| (at / n, at % n));
                    let (shard, within): (Vec<_>, Vec<_>) = split.unzip();
                    sharding.chunk(array.path_of(&folder, &shard), &within, &indices)?
                }
            };
            let Some(bytes) = bytes else { return Ok(false) };
            array.codecs.decode(&bytes, decoded)?;
            element.make_native(decoded);
            Ok(true)
        })
    }))
}

impl Metadata {
    fn path_of(&self, folder: &Path, place: &[usize]) -> PathBuf {
        let parts =
            self.prefix.map(String::from).into_iter().chain(place.iter().map(usize::to_string));
        let name = parts.collect::<Vec<_>>().join(self.separator);
        folder.join(if name.is_empty() { "0" } else { &name })
    }
}

fn whole_file(path: &Path) -> Result<Option<HostBytes>> {
    Source::open_if_present(path)?.map(|source| source.read_range(0, source.len())).transpose()
}

impl Sharding {
    fn chunk(
        &self,
        path: PathBuf,
        place: &[usize],
        indices: &Indices,
    ) -> Result<Option<HostBytes>> {
        let Some(source) = Source::open_if_present(&path)? else { return Ok(None) };
        let known = lock(indices).get(&path).cloned();
        let index = known.map_or_else(|| self.index(&source).map(Arc::new), Ok)?;
        lock(indices).insert(path, index.clone());
        match index.elements::<[u64; 2]>()[index_of(place, &self.counts)] {
            [u64::MAX, u64::MAX] => Ok(None),
            [offset, len] => source.read_range(offset, len).map(Some),
        }
    }

    fn index(&self, source: &Source) -> Result<HostBytes> {
        let codecs = &self.index_codecs;
        if codecs.compressor.is_some() {
            return Err(invalid("index_codecs"));
        }
        let len = product(&[&self.counts[..], &[16]].concat()).ok_or_else(truncated)?;
        let stored_len = len as u64 + if codecs.has_checksum { 4 } else { 0 };
        let last = source.len().checked_sub(stored_len).ok_or_else(truncated)?;
        let stored = source.read_range(if self.index_is_first { 0 } else { last }, stored_len)?;
        let mut index = HostBytes::zeroed(len)?;
        codecs.decode(&stored, &mut index)?;
        Element::new(DType::U64, codecs.is_big_endian).make_native(&mut index);
        Ok(index)
    }
}
