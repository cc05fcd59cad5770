//! Writing one array of bytes from several threads.

use std::marker::PhantomData;

/// Bytes of which several threads write different parts.
pub struct SharedBytes<'a> {
    start: *mut u8,
    len: usize,
    borrowed: PhantomData<&'a mut [u8]>,
}

// SAFETY: the bytes are reached only through `part`, whose callers keep their parts apart.
unsafe impl Sync for SharedBytes<'_> {}

impl<'a> SharedBytes<'a> {
    /// Borrows them for as long as the parts are in use.
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), len: bytes.len(), borrowed: PhantomData }
    }

    /// # Safety
    /// No other part that overlaps this one may be in use.
    pub unsafe fn part(&self, start: usize, len: usize) -> &'a mut [u8] {
        assert!(start <= self.len && len <= self.len - start);
        // SAFETY: the range lies in the borrowed bytes, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(start), len) }
    }
}
