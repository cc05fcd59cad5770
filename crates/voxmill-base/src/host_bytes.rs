//! Host memory for pixels.

use crate::Result;
use crate::try_reserve::{self, shortage};
use bytemuck::Pod;
use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

/// Bytes on the host that start on a cache line. Running out of memory is an error, not an abort.
#[derive(Default)]
pub struct HostBytes {
    words: Words,
    /// Words before the first cache line.
    skipped: usize,
    len: usize,
}

enum Words {
    Heap(Box<[u64]>),
    Mapped(MmapMut),
}

impl Default for Words {
    fn default() -> Self {
        Self::Heap(Box::default())
    }
}

impl Deref for Words {
    type Target = [u64];
    fn deref(&self) -> &[u64] {
        match self {
            Self::Heap(words) => words,
            Self::Mapped(pages) => bytemuck::cast_slice(pages),
        }
    }
}

impl DerefMut for Words {
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Self::Heap(words) => words,
            Self::Mapped(pages) => bytemuck::cast_slice_mut(pages),
        }
    }
}

impl HostBytes {
    /// `len` zero bytes.
    pub fn zeroed(len: usize) -> Result<Self> {
        // Asking the allocator for the alignment would make it write the zeros itself.
        let count = len.div_ceil(8) + CACHE_LINE / 8 - 1;
        Ok(Self::within(Words::Heap(try_reserve::zeros(count)?.into()), len))
    }

    /// The same for a pool. Many bytes come straight from the system and go back to it, whereas the
    /// allocator would keep hundreds of megabytes that the pool has given up.
    pub fn returnable(len: usize) -> Result<Self> {
        if len < 1 << 20 {
            return Self::zeroed(len);
        }
        try_reserve::ensure::<u8>(len)?;
        let pages = len.checked_next_multiple_of(8).and_then(|len| MmapMut::map_anon(len).ok());
        Ok(Self::within(Words::Mapped(pages.ok_or_else(|| shortage(len))?), len))
    }

    fn within(mut words: Words, len: usize) -> Self {
        prefer_huge_pages(&mut words);
        let skipped = (words.as_ptr().addr().wrapping_neg() % CACHE_LINE / 8).min(words.len());
        Self { words, skipped, len }
    }

    /// A copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Self::zeroed(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }

    /// The whole elements of type `T` that the bytes hold.
    pub fn elements<T: Pod>(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.words[self.skipped..]);
        bytemuck::cast_slice(&bytes[..self.len - self.len % size_of::<T>()])
    }

    /// The whole elements of type `T` that the bytes hold, for writing.
    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words[self.skipped..]);
        bytemuck::cast_slice_mut(&mut bytes[..self.len - self.len % size_of::<T>()])
    }
}

/// With small pages, filling new memory is mostly faults, and reading across rows mostly page walks.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(words: &mut [u64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = bytemuck::cast_slice_mut::<_, u8>(words);
    let start = (bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE).min(bytes.len());
    let pages = bytes[start..].as_chunks_mut::<HUGE_PAGE>().0;
    if !pages.is_empty() {
        // SAFETY: the range is borrowed for writing, and this advice changes no byte of it.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), libc::MADV_HUGEPAGE)
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u64]) {}

impl Clone for HostBytes {
    fn clone(&self) -> Self {
        let mut copy = Self::within(
            Words::Heap(vec![0; self.len.div_ceil(8) + CACHE_LINE / 8].into()),
            self.len,
        );
        copy.copy_from_slice(self);
        copy
    }
}

impl PartialEq for HostBytes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Deref for HostBytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.elements()
    }
}

impl DerefMut for HostBytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        self.elements_mut()
    }
}

impl std::fmt::Debug for HostBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HostBytes({})", self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_of_any_size_are_the_whole_ones() {
        for len in 0..200 {
            let mut bytes = HostBytes::zeroed(len).unwrap();
            assert_eq!(bytes.elements::<[u64; 3]>().len(), len / 24);
            assert_eq!(bytes.elements_mut::<[f32; 5]>().len(), len / 20);
            assert_eq!(bytes.as_ptr().addr() % CACHE_LINE, 0);
        }
    }
}
