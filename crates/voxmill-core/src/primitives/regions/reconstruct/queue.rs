//! A priority queue for keys that only fall.

use super::cpu::Key;
use voxmill_base::try_reserve;

/// A radix heap: it gives the greatest key first, and takes none greater than the last it gave.
pub(super) struct Queue<K> {
    last: u64,
    /// By the highest bit in which the key differs from `last`.
    buckets: [Vec<(K, usize)>; 65],
}

impl<K: Key> Queue<K> {
    pub fn new() -> Self {
        Self { last: K::narrowed(u64::MAX).into(), buckets: std::array::from_fn(|_| Vec::new()) }
    }

    #[inline(always)]
    pub fn push(&mut self, key: K, at: usize) {
        let bucket = 64 - (key.into() ^ self.last).leading_zeros() as usize;
        try_reserve::push(&mut self.buckets[bucket], (key, at));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(K, usize)> {
        if self.buckets[0].is_empty() {
            let nearest = self.buckets.iter().position(|bucket| !bucket.is_empty())?;
            let mut entries = std::mem::take(&mut self.buckets[nearest]);
            self.last = entries.iter().map(|entry| entry.0).max()?.into();
            entries.drain(..).for_each(|(key, at)| self.push(key, at));
            self.buckets[nearest] = entries;
        }
        self.buckets[0].pop()
    }
}
