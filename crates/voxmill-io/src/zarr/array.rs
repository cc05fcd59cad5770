//! Finding an array's chunks, in files of their own or in shards.

use super::metadata::{Metadata, Sharding};
use super::store::{Part, Store};
use crate::decompress::wrong_size;
use crate::source::truncated;
use crate::{Header, Stored, chunks};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use voxmill_base::boxes::index_of;
use voxmill_base::{HostBytes, Result, lock};

/// The offsets and lengths in each shard that exists. Each index is fetched once.
type Indices = Mutex<HashMap<String, Arc<OnceLock<Result<Option<HostBytes>>>>>>;

pub(super) struct Chunks {
    store: Store,
    metadata: Arc<Metadata>,
    /// Whether the chunks' names have the separator that the metadata says, once one is found.
    is_as_stated: OnceLock<bool>,
}

impl Chunks {
    pub fn new(store: Store, metadata: impl Into<Arc<Metadata>>) -> Self {
        Self { store, metadata: metadata.into(), is_as_stated: OnceLock::new() }
    }

    pub fn into_stored(self, header: Header) -> Result<Stored> {
        let element = self.metadata.element;
        let layout = self.metadata.chunk.clone();
        element.widened(Stored::new(header, move |region, target| {
            let (fill, indices) = (self.metadata.codecs.fill.as_ne_bytes(), Indices::default());
            let decode =
                |place: &[usize], decoded: &mut [u8]| self.decode(place, &indices, decoded);
            // A chunk is held as it came, decompressed, and as elements.
            let held = layout.len_from(0).saturating_mul(3);
            self.store.in_parallel(held, || chunks::read(&layout, fill, region, target, decode))?
        }))
    }

    /// Whether a chunk is stored and undamaged.
    pub fn is_sound(&self, place: &[usize]) -> bool {
        let decoded = HostBytes::zeroed(self.metadata.codecs.encoded_len);
        decoded.and_then(|mut it| self.decode(place, &Indices::default(), &mut it)).unwrap_or(false)
    }

    /// Gives false for a chunk that is not stored.
    fn decode(&self, place: &[usize], indices: &Indices, target: &mut [u8]) -> Result<bool> {
        let stored = match &self.metadata.sharding {
            None => self.whole_file(place)?,
            Some(sharding) => self.part_of_shard(sharding, place, indices)?,
        };
        let Some(stored) = stored else { return Ok(false) };
        self.metadata.codecs.decode(&stored, target)?;
        self.metadata.element.make_native(target);
        Ok(true)
    }

    /// OME-Zarr 0.2 and older libraries nest chunks in folders without saying so, and they would
    /// all read as empty. So both separators are tried until a chunk is found.
    fn whole_file(&self, place: &[usize]) -> Result<Option<HostBytes>> {
        let stated = self.metadata.key_of(place);
        let part = Part::Whole { most: self.metadata.codecs.most_stored() };
        let tries = match self.is_as_stated.get() {
            Some(known) => std::slice::from_ref(known),
            None if self.metadata.is_version_2() && place.len() > 1 => &[true, false],
            None => &[true],
        };
        for &is_as_stated in tries {
            let key = match is_as_stated {
                true => stated.clone(),
                false if stated.contains('.') => stated.replace('.', "/"),
                false => stated.replace('/', "."),
            };
            if let Some(bytes) = self.store.get(&key, part)? {
                self.is_as_stated.get_or_init(|| is_as_stated);
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    fn part_of_shard(
        &self,
        sharding: &Sharding,
        place: &[usize],
        indices: &Indices,
    ) -> Result<Option<HostBytes>> {
        let split = place.iter().zip(&sharding.counts).map(|(at, count)| (at / count, at % count));
        let (shard, within): (Vec<_>, Vec<_>) = split.unzip();
        let key = self.metadata.key_of(&shard);
        let index = lock(indices).entry(key.clone()).or_default().clone();
        let index = index.get_or_init(|| self.index(sharding, &key));
        let Some(index) = index.as_ref().map_err(Clone::clone)? else { return Ok(None) };
        match index.elements::<[u64; 2]>()[index_of(&within, &sharding.counts)] {
            [u64::MAX, u64::MAX] => Ok(None),
            [_, len] if len == 0 || len > self.metadata.codecs.most_stored() => Err(wrong_size()),
            [offset, len] => {
                self.store.get(&key, Part::At { offset, len })?.ok_or_else(truncated).map(Some)
            }
        }
    }

    fn index(&self, sharding: &Sharding, key: &str) -> Result<Option<HostBytes>> {
        let len = sharding.index_codecs.encoded_len as u64;
        let part =
            if sharding.index_is_first { Part::At { offset: 0, len } } else { Part::Last { len } };
        let Some(stored) = self.store.get(key, part)? else { return Ok(None) };
        let mut index = HostBytes::zeroed(sharding.counts.iter().product::<usize>() * 16)?;
        sharding.index_codecs.decode(&stored, &mut index).map(|()| Some(index))
    }
}
