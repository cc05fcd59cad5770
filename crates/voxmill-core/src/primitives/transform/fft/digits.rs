//! How a line lies in local memory.
//!
//! A point's index has a digit for each stage. Every digit's stride is odd, so whichever one
//! neighbouring work-items differ in, they reach different banks.

use super::sizes::{MAX_RADIX, factors_within};

/// The radix and stride of each stage of a size.
pub(super) struct Digits {
    pub digits: Vec<(usize, usize)>,
    /// What a line takes.
    pub room: usize,
}

impl Digits {
    /// For points that are `unit` apart at least, which is odd.
    pub fn of(size: usize, unit: usize) -> Self {
        let mut radices = factors_within(size, MAX_RADIX);
        // The last stage's points are followed by a gap if they are even in number.
        radices.sort_by_key(|radix| (radix % 2, *radix));
        let (mut digits, mut room) = (Vec::new(), unit);
        for radix in radices.into_iter().rev() {
            digits.insert(0, (radix, room));
            room = (room * radix) | 1;
        }
        Self { digits, room }
    }

    fn add_digit(
        (place, rest): (usize, usize),
        &(radix, stride): &(usize, usize),
    ) -> (usize, usize) {
        (place + rest % radix * stride, rest / radix)
    }

    /// A point's place.
    pub fn in_order(&self, point: usize) -> usize {
        self.digits.iter().rev().fold((0, point), Self::add_digit).0
    }

    /// Where the stages leave a frequency.
    pub fn reversed(&self, frequency: usize) -> usize {
        self.digits.iter().fold((0, frequency), Self::add_digit).0
    }
}

/// The distance between lines of some `room` that gives each of `lanes` its own banks.
pub(super) fn pitch(room: usize, lanes: usize) -> usize {
    let apart = (16 / lanes).max(1);
    (room.div_ceil(apart) | 1) * apart
}
