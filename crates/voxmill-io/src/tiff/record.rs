//! The little-endian records that vendors keep outside TIFF's own tags.

use crate::source::{Source, truncated};
use voxmill_base::{HostBytes, Result};

/// Bytes that are read from the front.
pub(super) struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    /// What lies at an offset, which is nothing if that is past the end.
    pub(super) fn at(&self, offset: usize) -> Self {
        Self(self.0.get(offset..).unwrap_or_default())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        Ok(*first)
    }

    pub(super) fn short(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(super) fn long(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn longs<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut values = [0; N];
        values.iter_mut().try_for_each(|value| self.long().map(|it| *value = it))?;
        Ok(values)
    }

    pub(super) fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// Text that follows its length.
    pub(super) fn text(&mut self) -> Result<String> {
        let len = self.long()? as usize;
        self.0.split_off(..len).map(text_of).ok_or_else(truncated)
    }
}

pub(super) fn longs_at<const N: usize>(source: &Source, offset: u64) -> Result<[u32; N]> {
    Record(&source.read_range(offset, 4 * N as u64)?).longs()
}

/// The bytes that follow their length at an offset.
pub(super) fn counted_at(source: &Source, offset: u64) -> Result<HostBytes> {
    let [len] = longs_at(source, offset)?;
    source.read_range(offset + 4, len.into())
}

/// Up to the first zero. Text that is not UTF-8 is Latin-1, in which older programs wrote µ.
pub(super) fn text_of(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    match str::from_utf8(text) {
        Ok(text) => text.to_owned(),
        Err(_) => text.iter().copied().map(char::from).collect(),
    }
}

/// Restores the high bits of ascending offsets that were stored in 32.
pub(super) fn unwrap_offsets<'a>(offsets: impl Iterator<Item = &'a mut u64>) {
    let mut previous = 0;
    for offset in offsets {
        previous += u64::from((*offset as u32).wrapping_sub(previous as u32));
        *offset = previous;
    }
}
