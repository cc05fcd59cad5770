//! Each fold as steps for the native loops. Floats are summed and multiplied in float64.

use super::Fold;
use super::sweep::{Steps, sweep};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::HostBlock;
use crate::primitives::common::lines::Lines;
use voxmill_base::{DType, Result, with_type};

/// A fold of some lines into results of type `dtype`.
#[derive(Clone, Copy)]
struct Job<'a> {
    input: &'a Dense,
    lines: Lines,
    fold: Fold,
    dtype: DType,
}

pub(super) fn run(input: &Dense, lines: Lines, fold: Fold, dtype: DType) -> Result<HostBlock> {
    use DType::*;
    let job = Job { input, lines, fold, dtype };
    match (fold, input.dtype) {
        (Fold::Sum | Fold::Mean, own) if dtype.is_float() => {
            with_type!(own, T => job.float_sum::<T>())
        }
        (Fold::Sum | Fold::Mean, I8) => job.integer_sum(|value: i8| value as u64),
        (Fold::Sum | Fold::Mean, I16) => job.integer_sum(|value: i16| value as u64),
        (Fold::Sum | Fold::Mean, I32) => job.integer_sum(|value: i32| value as u64),
        (Fold::Sum | Fold::Mean, U16) => job.integer_sum(|value: u16| value.into()),
        (Fold::Sum | Fold::Mean, U32) => job.integer_sum(|value: u32| value.into()),
        (Fold::Sum | Fold::Mean, U64 | I64) => job.integer_sum(|value: u64| value),
        (Fold::Sum | Fold::Mean, _) => job.integer_sum(|value: u8| value.into()),
        (Fold::Product, F32) => job.float_product::<f32>(),
        (Fold::Product, F64) => job.float_product::<f64>(),
        (Fold::Product, _) => job.integer_product(),
        (Fold::Variance { .. } | Fold::Deviation { .. }, own) => match own {
            U64 => job.moments(|to: u64, from| signed(to.abs_diff(from), to < from)),
            I64 => job.moments(|to: i64, from| signed(to.abs_diff(from), to < from)),
            _ => with_type!(own, T => job.moments(|to: T, from| to.to_f64() - from.to_f64())),
        },
        (_, F32) => job.extreme(|value: f32, mask| f32::from_bits(value.to_bits() ^ mask as u32)),
        (_, F64) => job.extreme(|value: f64, mask| f64::from_bits(value.to_bits() ^ mask)),
        (_, U16 | I16) => job.extreme(|value: u16, mask| value ^ mask as u16),
        (_, U32 | I32) => job.extreme(|value: u32, mask| value ^ mask as u32),
        (_, U64 | I64) => job.extreme(|value: u64, mask| value ^ mask),
        _ => job.extreme(|value: u8, mask| value ^ mask as u8),
    }
}

impl Job<'_> {
    /// For a state of one number.
    fn simple<T: Number, A: Number>(
        self,
        start: A,
        widen: impl Fn(T) -> A + Sync,
        join: impl Fn(A, A) -> A + Sync + Copy,
        finish: impl Fn(A) -> A + Sync,
    ) -> Result<HostBlock> {
        let steps = Steps {
            start: (start, ()),
            // Behind a reference, what a closure holds would be read anew for every element.
            add: move |(state, ()), value, _, _| (join(state, widen(value)), ()),
            join: |(a, ()), (b, ())| (join(a, b), ()),
        };
        sweep(self.input.host()?, self.lines, self.dtype, steps, |(state, ())| finish(state))
    }

    fn float_sum<T: Number>(self) -> Result<HostBlock> {
        let divisor = self.fold.divisor(self.lines.length);
        self.simple(0.0, T::to_f64, |a, b| a + b, |sum| sum / divisor)
    }

    fn integer_sum<T: Number>(self, widen: impl Fn(T) -> u64 + Sync) -> Result<HostBlock> {
        self.simple(0, widen, u64::wrapping_add, |sum| sum)
    }

    fn integer_product(self) -> Result<HostBlock> {
        self.simple(1, |value| value, u64::wrapping_mul, |product| product)
    }

    /// The exponent is kept apart, so that no part of a product overflows unless the whole does.
    fn float_product<T: Number>(self) -> Result<HostBlock> {
        let join = |a: (f64, i64), b: (f64, i64)| {
            let (fraction, exponent) = split(a.0 * b.0);
            (fraction, exponent + a.1 + b.1)
        };
        let add = |product, value: T, _, _| join(product, split(value.to_f64()));
        let finish = |(fraction, exponent): (f64, i64)| {
            let exponent = exponent.clamp(-2000, 2000) as i32;
            fraction * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
        };
        let steps = Steps { start: (1.0, 0), add, join };
        sweep(self.input.host()?, self.lines, self.dtype, steps, finish)
    }

    /// Sums distances from the line's first element and their squares, so an offset costs nothing.
    fn moments<T: Number>(self, distance: impl Fn(T, T) -> f64 + Sync) -> Result<HostBlock> {
        let add = |(sum, squares): (f64, f64), value: T, first: T, _| {
            let distance = distance(value, first);
            (sum + distance, squares + distance * distance)
        };
        let join = |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1);
        let (count, divisor) = (self.lines.length as f64, self.fold.divisor(self.lines.length));
        let finish = |(sum, squares): (f64, f64)| {
            let variance = (squares - sum / count * sum).greater_of(0.0) / divisor;
            if matches!(self.fold, Fold::Deviation { .. }) { variance.sqrt() } else { variance }
        };
        let steps = Steps { start: (0.0, 0.0), add, join };
        sweep(self.input.host()?, self.lines, self.dtype, steps, finish)
    }

    /// Flipping bits makes a signed integer's order an unsigned one's, and a minimum a maximum.
    fn extreme<T: Number>(self, flip: impl Fn(T, u64) -> T + Sync + Copy) -> Result<HostBlock> {
        let own = self.input.dtype;
        let sign = 1 << (8 * own.size() - 1);
        let mask = match self.fold {
            Fold::Maximum | Fold::FirstMaximum => 0,
            _ if own.is_float() => sign,
            _ => u64::MAX,
        } ^ if own.is_signed_integer() { sign } else { 0 };
        let flip = move |value| flip(value, mask);
        if matches!(self.fold, Fold::Minimum | Fold::Maximum) {
            return self.simple(T::LOWEST, flip, T::greater_of, flip);
        }
        let steps = Steps {
            // Offset 0 is right for a line that holds nothing but the lowest value.
            start: (T::LOWEST, 0),
            add: move |(best, at): (T, usize), value, _, offset| {
                let is_better = beats(flip(value), best);
                (if is_better { flip(value) } else { best }, if is_better { offset } else { at })
            },
            join: earlier_best,
        };
        let finish = |(_, offset)| (offset / self.lines.inner) as u64;
        sweep(self.input.host()?, self.lines, self.dtype, steps, finish)
    }
}

#[inline(always)]
fn signed(magnitude: u64, is_negative: bool) -> f64 {
    if is_negative { -(magnitude as f64) } else { magnitude as f64 }
}

/// A normal number as a fraction from 1 to 2 and a power of two. Any other stays as it is.
#[inline(always)]
fn split(value: f64) -> (f64, i64) {
    let exponent = if value.is_normal() { (value.to_bits() >> 52 & 2047) as i64 - 1023 } else { 0 };
    (f64::from_bits(value.to_bits().wrapping_sub((exponent << 52) as u64)), exponent)
}

#[inline(always)]
fn beats<T: Number>(value: T, best: T) -> bool {
    (value > best) | (value.is_nan() & !best.is_nan())
}

/// Of two values and their positions the greater, or else the earlier.
#[inline(always)]
pub(super) fn earlier_best<T: Number>(a: (T, usize), b: (T, usize)) -> (T, usize) {
    if beats(b.0, a.0) | ((b.1 < a.1) & !beats(a.0, b.0)) { b } else { a }
}
