//! What the native networks share: they compare unsigned keys, a block of columns at a time.

use crate::backend::native::vectorised;
use crate::primitives::sort::keys::{Coding, Key};
use crate::primitives::window::Lane;

#[inline(always)]
pub(super) fn lesser<T: Lane>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greater<T: Lane>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Turns `keys` back into the input's values, and writes as many as fit.
#[inline(always)]
pub(super) fn write_block<T: Lane + Key, const BLOCK: usize>(
    keys: &mut [T; BLOCK],
    (flip, coding): (T, Option<Coding>),
    target: &mut [T],
) {
    match coding {
        Some(coding) => keys.iter_mut().for_each(|it| *it = it.decoded(coding)),
        None if flip == T::default() => {}
        None => keys.iter_mut().for_each(|it| *it = it.flipped(flip)),
    }
    // A fixed length is copied without a call.
    match target.first_chunk_mut() {
        Some(whole) => *whole = *keys,
        None => target.iter_mut().zip(keys).for_each(|(to, it)| *to = *it),
    }
}

/// Turns floats into keys, and says whether any is NaN.
pub(super) fn encode<T: Key>(values: &mut [T], coding: Coding) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            // A copy of its own, which no store can change.
            let (coding, mut greatest) = (coding, T::zeroed());
            for value in values {
                *value = value.encoded(coding);
                greatest = greatest.max(*value);
            }
            coding.is_nan(greatest)
        },
    )
}
