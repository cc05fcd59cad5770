//! Finding out that the host is short of memory before a list grows, which would abort the process.

use crate::host_memory::host_memory_left;
use crate::internal::ErrorContext;
use crate::{Error, Result, readable_size, threads};
use memmap2::MmapMut;

/// What must stay free for the small allocations that nobody checks.
const HEADROOM: usize = 32 << 20;
/// Less than this is such a small one.
const SMALL: usize = 16 << 10;
/// From so many bytes on, it is worth asking what the system really has.
const LARGE: usize = 64 << 20;

pub(crate) fn shortage(len: usize) -> Error {
    Error::shortage(format_args!("the host cannot allocate {}", readable_size(len as u64)))
}

/// Fails unless `count` values of type `T` could be allocated now.
pub fn ensure<T>(count: usize) -> Result<()> {
    let len = count.saturating_mul(size_of::<T>());
    let lacks = len >= SMALL && MmapMut::map_anon(len.saturating_add(HEADROOM)).is_err()
        || len >= LARGE && host_memory_left().is_some_and(|left| left < len as u64);
    if lacks { Err(shortage(len)) } else { Ok(()) }
}

/// The same for work within [`threads::parallel`], which then returns the error.
#[inline(never)]
pub fn demand<T>(count: usize) {
    ensure::<T>(count).unwrap_or_else(|error| threads::abandon(error));
}

/// Appends to a list within [`threads::parallel`].
#[inline(always)]
pub fn push<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        demand::<T>(2 * list.len());
    }
    list.push(item);
}

/// `count` zeros. Unlike with `vec!`, running out of memory is an error.
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    ensure::<T>(count)?;
    let zeros = bytemuck::allocation::try_zeroed_vec(count);
    zeros.map_err(|()| shortage(count.saturating_mul(size_of::<T>())))
}
