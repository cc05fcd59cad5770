//! The native inner loop: shifted slices are folded into accumulators that stay in SIMD registers.

use super::{Fold, shrink_for};
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, prefetch_at, vectorised};
use voxmill_base::{Element, Result};

/// Bytes that one turn of a loop makes: four of the widest vectors.
const BLOCK: usize = 256;
/// Terms that are added before they join the total, so that a long sum does not drift.
const PARTIAL_SUM: usize = 128;

/// Elements in a block. Rows are computed in whole blocks, and what lies past their end is dropped.
pub(crate) const fn block_of<T>() -> usize {
    BLOCK / size_of::<T>()
}

/// A working type.
pub(crate) trait Lane: Number + Element {
    fn from_weight(weight: f64) -> Self;
    fn flipped(self, bits: Self) -> Self;
    /// An integer stops at 0.
    fn lowered(self, depth: Self) -> Self;
    /// Sums are made in floats only.
    fn add_taps(_row: Row<Self>) {}
    /// Turns sums of `count` shrunken terms into means.
    fn divide(_values: &mut [Self], _count: usize) {}
}

macro_rules! integer_lanes {
    ($($rust:ty),+) => {$(
        impl Lane for $rust {
            fn from_weight(weight: f64) -> Self {
                weight as Self
            }

            #[inline(always)]
            fn flipped(self, bits: Self) -> Self {
                self ^ bits
            }

            #[inline(always)]
            fn lowered(self, depth: Self) -> Self {
                self.saturating_sub(depth)
            }
        }
    )+};
}

macro_rules! float_lanes {
    ($($rust:ty),+) => {$(
        impl Lane for $rust {
            fn from_weight(weight: f64) -> Self {
                weight as Self
            }

            #[inline(always)]
            fn flipped(self, bits: Self) -> Self {
                Self::from_bits(self.to_bits() ^ bits.to_bits())
            }

            #[inline(always)]
            fn lowered(self, depth: Self) -> Self {
                self - depth
            }

            fn add_taps(row: Row<Self>) {
                let add = |a: Self, b| a + b;
                match row.taps.iter().all(|tap| tap.1 == 1.0) {
                    true => fold_with(row, 0.0, |sum, _, it| sum + it, add),
                    false => fold_with(row, 0.0, |sum, weight, it| sum + weight * it, add),
                }
            }

            fn divide(values: &mut [Self], count: usize) {
                let count = (count as f64 * shrink_for(count)) as Self;
                vectorised(#[inline(always)] || values.iter_mut().for_each(|it| *it /= count));
            }
        }
    )+};
}

integer_lanes!(u8, u16, u32, u64);
float_lanes!(f32, f64);

/// Evaluates `$body` with `$T` naming a working type.
macro_rules! with_lane {
    ($dtype:expr, $T:ident => $body:expr) => {
        voxmill_base::with_type!(@arms $dtype, $T, $body, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
    };
}

/// Evaluates `$body` with `$LANES` the number of `$T` in a quarter of a block.
macro_rules! with_vector {
    ($T:ty, $LANES:ident => $body:expr) => {
        with_vector!(@sizes $T, $LANES, $body, 1 2 4)
    };
    (@sizes $T:ty, $LANES:ident, $body:expr, $($size:literal)+) => {
        $(if const { size_of::<$T>() == $size } {
            const $LANES: usize = 64 / $size;
            $body
        } else)+ {
            const $LANES: usize = 8;
            $body
        }
    };
}
pub(crate) use {with_lane, with_vector};

/// Whole blocks of a `target`, each made from the slices of `source` that start at the taps' offsets.
pub(crate) struct Row<'a, T> {
    pub target: &'a mut [T],
    pub source: &'a [T],
    pub taps: &'a [(usize, T)],
    /// Memory that is needed next. It is fetched a little with each block, which hides the wait.
    pub soon: [&'a [u8]; 2],
}

/// A mean is left as a sum.
pub(crate) fn fold_taps<T: Lane>(fold: Fold, row: Row<T>) {
    let greater = T::greater_of;
    match fold {
        Fold::Maximum => fold_with(row, T::LOWEST, |a, _, b| greater(a, b), greater),
        Fold::LoweredMaximum => {
            let step = |greatest, depth, value: T| greater(greatest, value.lowered(depth));
            fold_with(row, T::LOWEST, step, greater);
        }
        _ => T::add_taps(row),
    }
}

#[inline(always)]
fn fold_with<T: Lane>(
    row: Row<T>,
    start: T,
    step: impl Fn(T, T, T) -> T,
    join: impl Fn(T, T) -> T,
) {
    if row.taps.is_empty() {
        return row.target.fill(start);
    }
    vectorised(
        #[inline(always)]
        || with_vector!(T, LANES => fold_lanes::<T, LANES>(row, start, step, join)),
    );
}

#[inline(always)]
fn fold_lanes<T: Lane, const LANES: usize>(
    Row { target, source, taps, soon }: Row<T>,
    start: T,
    step: impl Fn(T, T, T) -> T,
    join: impl Fn(T, T) -> T,
) {
    let blocks = target.as_chunks_mut::<LANES>().0.as_chunks_mut::<4>().0;
    for (part, taps) in taps.chunks(PARTIAL_SUM).enumerate() {
        for (index, block) in blocks.iter_mut().enumerate() {
            for bytes in soon {
                if index * BLOCK < bytes.len() {
                    (0..4).for_each(|line| prefetch_at(bytes, index * BLOCK + line * 64));
                }
            }
            let (mut results, source) = ([[start; LANES]; 4], &source[index * 4 * LANES..]);
            for &(offset, weight) in taps {
                let values = source[offset..][..4 * LANES].as_chunks::<LANES>().0;
                for (results, values) in results.iter_mut().zip(values) {
                    *results = std::array::from_fn(|at| step(results[at], weight, values[at]));
                }
            }
            if part > 0 {
                for (results, earlier) in results.iter_mut().zip(&*block) {
                    *results = std::array::from_fn(|at| join(earlier[at], results[at]));
                }
            }
            *block = results;
        }
    }
}

/// A slice that a stage folds: of the input at level 0, or else of an earlier stage's results.
#[derive(Clone, Copy)]
pub(crate) struct Tap {
    pub level: usize,
    pub offset: usize,
    pub weight: f64,
}

impl Tap {
    pub fn plain(level: usize, offset: usize) -> Self {
        Self { level, offset, weight: 1.0 }
    }
}

/// One fold along a row. Its results are the next level.
pub(crate) struct Stage {
    pub taps: Vec<Tap>,
    /// How many results later stages need beyond the row's own length.
    pub overhang: usize,
}

/// Stages whose levels have their places in a scratch, after the input.
pub(crate) struct Stages<'a, T> {
    fold: Fold,
    stages: &'a [Stage],
    /// Where each level starts, and then the end.
    starts: Vec<usize>,
    taps: Vec<(usize, T)>,
}

impl<'a, T: Lane> Stages<'a, T> {
    /// For rows of at most `length` results, from an input that ends at `after`.
    pub fn new(fold: Fold, stages: &'a [Stage], after: usize, length: usize) -> Self {
        // The last block of a row may read a block past what it needs.
        let padded = |count: usize| count.next_multiple_of(block_of::<T>()) + block_of::<T>();
        let mut starts = vec![0, padded(after)];
        for stage in stages {
            starts.push(starts[starts.len() - 1] + padded(length + stage.overhang));
        }
        Self { fold, stages, starts, taps: Vec::new() }
    }

    /// The elements of scratch that they need.
    pub fn end(&self) -> usize {
        self.starts[self.stages.len() + 1]
    }

    /// The last level's first `count` results, for the input that starts at `input`.
    pub fn run<'s>(&mut self, scratch: &'s mut [T], input: usize, count: usize) -> &'s mut [T] {
        self.starts[0] = input;
        for (level, stage) in (1..).zip(self.stages) {
            let placed =
                |tap: &Tap| (self.starts[tap.level] + tap.offset, T::from_weight(tap.weight));
            self.taps.clear();
            self.taps.extend(stage.taps.iter().map(placed));
            let (earlier, own) = scratch.split_at_mut(self.starts[level]);
            let length = (count + stage.overhang).next_multiple_of(block_of::<T>());
            let (target, taps) = (&mut own[..length], &self.taps);
            fold_taps(self.fold, Row { target, source: earlier, taps, soon: [&[]; 2] });
        }
        &mut scratch[self.starts[self.stages.len()]..][..count]
    }
}

/// A job's working memory, with unspecified contents.
pub(crate) struct Scratch(HostBlock);

impl Scratch {
    pub fn new<T>(count: usize) -> Result<Self> {
        native::allocate(count.saturating_mul(size_of::<T>()).saturating_add(64)).map(Self)
    }

    /// Its elements from the first cache line on.
    pub fn aligned<T: Number>(&mut self) -> &mut [T] {
        let elements = self.0.elements_mut::<T>();
        let skipped = elements.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        &mut elements[skipped..]
    }
}
