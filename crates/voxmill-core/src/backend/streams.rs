//! Writes a large result past the cache, which saves reading the lines that it replaces.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::marker::PhantomData;

const LINE: usize = 64;

/// Whether a result of `size` elements would have left the cache before anything reads it, and has
/// rows that are long enough: their ends go through the cache, which stalls the stream.
pub(crate) fn pay_for<T>(size: usize, width: usize) -> bool {
    cfg!(target_arch = "x86_64")
        && size * size_of::<T>() >= 32 << 20
        && width * size_of::<T>() >= 64 * LINE
}

/// Rows that are each written once, from left to right. They can be read after this is dropped.
pub(crate) struct Streams<'a> {
    /// Each row, with how many of its bytes have been written.
    rows: Vec<(&'a mut [u8], usize)>,
    /// Only the thread that stored can fence.
    on_one_thread: PhantomData<*const ()>,
}

impl<'a> Streams<'a> {
    pub fn new<T: Pod>(rows: Vec<&'a mut [T]>) -> Self {
        let rows = rows.into_iter().map(|row| (cast_slice_mut(row), 0)).collect();
        Self { rows, on_one_thread: PhantomData }
    }

    /// `made` is all of that row so far. Part of a line waits for its rest, unless it ends the row.
    #[inline(always)]
    pub fn catch_up<T: Pod>(&mut self, row: usize, made: &[T]) {
        let ((target, written), made) = (&mut self.rows[row], cast_slice::<T, u8>(made));
        let to_a_line = target[*written..].as_ptr().addr().wrapping_neg() % LINE;
        let start = made.len().min(*written + to_a_line);
        if start != *written {
            target[*written..start].copy_from_slice(&made[*written..start]);
        }
        let (lines, rest) = made[start..].as_chunks::<LINE>();
        *written = made.len() - rest.len();
        for (target, line) in target[start..*written].as_chunks_mut().0.iter_mut().zip(lines) {
            // SAFETY: `start` is where a line starts. `written` is past these bytes and never goes
            // back, and nothing else can reach them before `drop` has fenced.
            unsafe { store(target, line) };
        }
        if made.len() == target.len() {
            target[*written..].copy_from_slice(rest);
            *written = made.len();
        }
    }
}

/// # Safety
/// `target` must be aligned, and this thread must fence before anything touches it again.
#[inline(always)]
unsafe fn store(target: &mut [u8; LINE], line: &[u8; LINE]) {
    #[cfg(target_arch = "x86_64")]
    for (target, part) in target.as_chunks_mut::<16>().0.iter_mut().zip(line.as_chunks::<16>().0) {
        use std::arch::x86_64::_mm_stream_si128;
        // SAFETY: every x86-64 CPU has SSE2, and the caller has promised the rest.
        unsafe { _mm_stream_si128(target.as_mut_ptr().cast(), bytemuck::cast(*part)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    target.copy_from_slice(line);
}

impl Drop for Streams<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_arrives_whole_and_alone_wherever_it_starts_and_however_it_is_cut() {
        let values: Vec<u8> = (1..=250).collect();
        for start in 0..LINE {
            for length in [1, 63, 64, 65, 128, 250] {
                for piece in [1, 7, 64, 100, 250] {
                    let (mut memory, mut expected) = (vec![0; 6 * LINE], vec![0; 6 * LINE]);
                    let mut streams = Streams::new(vec![&mut memory[start..][..length]]);
                    for end in (0..length).step_by(piece).chain([length, length]) {
                        streams.catch_up(0, &values[..end]);
                    }
                    drop(streams);
                    expected[start..][..length].copy_from_slice(&values[..length]);
                    assert_eq!(memory, expected, "{length} from {start}, by {piece}");
                }
            }
        }
    }
}
