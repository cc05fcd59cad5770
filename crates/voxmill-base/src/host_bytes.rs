//! Host memory for pixels.

use crate::{Result, error, readable_size};
use bytemuck::Pod;
use std::ops::{Deref, DerefMut};

/// Bytes on the host, aligned for every element type. Running out of memory is an error, not an abort.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct HostBytes {
    words: Box<[u64]>,
    len: usize,
}

impl HostBytes {
    /// `len` zero bytes.
    pub fn zeroed(len: usize) -> Result<Self> {
        let words = bytemuck::allocation::try_zeroed_slice_box(len.div_ceil(8)).map_err(|()| {
            error!(OutOfMemory, "the host cannot allocate {}", readable_size(len as u64))
        })?;
        Ok(Self { words, len })
    }

    /// A copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut copy = Self::zeroed(bytes.len())?;
        copy.copy_from_slice(bytes);
        Ok(copy)
    }

    /// The whole elements of type `T` that the bytes hold.
    pub fn elements<T: Pod>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.words)[..self.len / size_of::<T>()]
    }

    /// The whole elements of type `T` that the bytes hold, for writing.
    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len / size_of::<T>()]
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
