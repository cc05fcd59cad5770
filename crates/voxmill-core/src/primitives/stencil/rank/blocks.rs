//! What the native networks share: they compare unsigned keys, a block of columns at a time.

use crate::backend::native::vectorised;
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::common::window::{Job, Lane, Padded, Reader, Sweep, Tile, block_of};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use voxmill_base::Result;

/// The input, read as keys.
pub(super) struct Keys<'a, T> {
    reader: Reader<'a, T>,
    coding: Option<Coding>,
    has_nan: AtomicBool,
}

impl<'a, T: Lane + Key> Keys<'a, T> {
    pub fn new((_, input, working): Job<'a>) -> Result<Self> {
        // Integers compare faster than floats.
        let coding = input.dtype.is_float().then(|| Coding::of(input.dtype));
        Ok(Self { reader: Reader::new(input, working)?, coding, has_nan: false.into() })
    }

    /// What turns keys back into values.
    pub fn order(&self) -> (T, Option<Coding>) {
        (self.reader.flip, self.coding)
    }

    pub fn are_the_values(&self) -> bool {
        self.reader.flip == T::default() && self.coding.is_none()
    }

    pub fn gather(&self, padded: &Padded, tile: &Tile<T>, columns: Range<usize>, target: &mut [T]) {
        padded.gather_with(&self.reader, tile, columns, target, |row| {
            if self.coding.is_some_and(|coding| encode(row, coding)) {
                self.has_nan.store(true, Relaxed);
            }
        });
    }

    /// Among those gathered.
    pub fn has_nan(&self) -> bool {
        self.has_nan.load(Relaxed)
    }
}

/// With tiles that hold whole steps of so many `rows`.
pub(super) fn padded_for<T>(sweep: Sweep, rows: usize) -> Padded {
    let mut sides = Padded::for_rows::<T>(sweep).sides;
    sides[1] = sides[1].next_multiple_of(rows);
    Padded::new(sweep, sides, block_of::<T>() / 4)
}

#[inline(always)]
pub(super) fn lesser<T: Lane>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub(super) fn greater<T: Lane>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Turns `keys` back into the input's values.
#[inline(always)]
pub(super) fn decode<T: Lane + Key>(keys: &mut [T], (flip, coding): (T, Option<Coding>)) {
    match coding {
        Some(coding) => keys.iter_mut().for_each(|it| *it = it.decoded(coding)),
        None if flip == T::default() => {}
        None => keys.iter_mut().for_each(|it| *it = it.flipped(flip)),
    }
}

/// Turns floats into keys, and says whether any is NaN.
fn encode<T: Key>(values: &mut [T], coding: Coding) -> bool {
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
