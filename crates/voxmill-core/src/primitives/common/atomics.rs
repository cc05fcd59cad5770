//! Integers that several threads update.

use std::sync::atomic::AtomicU32;

/// Lets jobs share a slice.
pub(in crate::primitives) fn shared(values: &mut [u32]) -> &[AtomicU32] {
    // SAFETY: `AtomicU32` has the layout of `u32`, and the borrow is exclusive.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}
