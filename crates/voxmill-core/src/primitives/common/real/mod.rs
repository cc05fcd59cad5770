//! What primitives that compute in floats share. `real.cl` has the same for kernels.

use crate::Array;
use crate::array::Dense;
use crate::backend::native::vectorised;
use crate::backend::{Number, encode};
use std::array::from_fn;
use voxmill_base::{DType, Result, Scalar};

/// Evaluates `$body` with `$T` the float type `$dtype`.
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        if $dtype == voxmill_base::DType::F64 {
            type $T = f64;
            $body
        } else {
            type $T = f32;
            $body
        }
    };
}
pub(in crate::primitives) use with_real;

/// The elements as float32, unless they are float64.
pub(in crate::primitives) fn dense_reals(array: &Array) -> Result<Dense> {
    match array.dtype().float_result() {
        dtype if dtype == array.dtype() => array.dense(),
        dtype => array.astype(dtype).eval()?.dense(),
    }
}

/// The bytes of a kernel's vector or table of `dtype`.
pub(in crate::primitives) fn encode_all(values: &[f64], dtype: DType) -> Vec<u8> {
    values.iter().flat_map(|&value| encode(Scalar::Float(value), dtype)).collect()
}

/// A factor that does not become infinite in `dtype`, so that 0 times it is 0.
pub(in crate::primitives) fn finite_factor(factor: f64, dtype: DType) -> f64 {
    factor.min(if dtype == DType::F64 { f64::MAX } else { f32::MAX.into() })
}

pub(in crate::primitives) trait Real: Number + num_traits::Float {
    fn of(value: f64) -> Self;

    /// e^-x and 1 - e^-x, each to full precision, for an x of at least 0.
    fn decay_and_rise(self) -> (Self, Self);

    #[inline(always)]
    fn lerp(self, other: Self, share: Self) -> Self {
        self + share * (other - self)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn decay_and_rise(self) -> (Self, Self) {
        ((-self).exp(), -(-self).exp_m1())
    }
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    /// A power of two times a Taylor series, because calls to the maths library do not vectorise.
    #[inline(always)]
    fn decay_and_rise(self) -> (Self, Self) {
        // Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        // In two parts, of which the first has exact multiples.
        const LN_2: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
        // Here the power's exponent field reaches 0, and with it the result.
        let x = if self > 88.0 { 88.0 } else { self };
        let rounded = ROUNDER - x * std::f32::consts::LOG2_E;
        let (power, n) =
            (f32::from_bits(rounded.to_bits().wrapping_add(127) << 23), rounded - ROUNDER);
        let r = (-x - n * LN_2[0]) - n * LN_2[1];
        let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
        let rest = power * (r + r * r * (0.5 + r * (1.0 / 6.0 + r * tail)));
        (power + rest, (1.0 - power) - rest)
    }
}

/// A positive number of the size of the largest value, to divide by before squaring.
#[inline(always)]
pub(in crate::primitives) fn scale_of<T: Real, const N: usize>(values: [T; N]) -> T {
    let mut scale = T::min_positive_value();
    for value in values {
        scale = if value.abs() > scale { value.abs() } else { scale };
    }
    scale
}

/// A vector's length, without overflow on the way. It is NaN unless the vector is finite.
#[inline(always)]
pub(in crate::primitives) fn length_of<T: Real, const N: usize>(vector: [T; N]) -> T {
    let scale = scale_of(vector);
    let (inverse, mut sum) = (scale.recip(), T::zero());
    for value in vector {
        sum = sum + (value * inverse) * (value * inverse);
    }
    scale * sum.sqrt()
}

/// Fills `M` slices with a function of the starts of `N` others, in SIMD.
///
/// Mark `compute` `#[inline(always)]`.
pub(in crate::primitives) fn map_slices<T: Real, const N: usize, const M: usize>(
    inputs: [&[T]; N],
    outputs: &mut [&mut [T]],
    compute: impl Fn([T; N]) -> [T; M],
) {
    const BLOCK: usize = 64;
    let length = outputs[0].len();
    if length == 1 {
        let results = compute(inputs.map(|input| input[0]));
        return outputs.iter_mut().zip(results).for_each(|(output, result)| output[0] = result);
    }
    // Whole blocks on the stack spare the loop all checks of bounds and of overlap.
    let (mut values, mut results) = ([[T::zero(); BLOCK]; N], [[T::zero(); BLOCK]; M]);
    vectorised(
        #[inline(always)]
        || {
            for at in (0..length).step_by(BLOCK) {
                let count = BLOCK.min(length - at);
                for (values, input) in values.iter_mut().zip(inputs) {
                    match input[at..].first_chunk() {
                        Some(block) => *values = *block,
                        None => values[..count].copy_from_slice(&input[at..at + count]),
                    }
                }
                for lane in 0..BLOCK {
                    let result = compute(from_fn(|input| values[input][lane]));
                    for (results, result) in results.iter_mut().zip(result) {
                        results[lane] = result;
                    }
                }
                for (output, results) in outputs.iter_mut().zip(&results) {
                    match output[at..].first_chunk_mut() {
                        Some(block) => *block = *results,
                        None => output[at..].copy_from_slice(&results[..count]),
                    }
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_is_as_exact_as_the_maths_library() {
        for x in (0..4000).map(|step| 1e-20 * 1.0127f32.powi(step)).filter(|&x| x < 87.0) {
            let (found, exact) = (x.decay_and_rise(), f64::from(x).decay_and_rise());
            assert!((f64::from(found.0) / exact.0 - 1.0).abs() < 1e-6, "decay of {x}");
            assert!((f64::from(found.1) / exact.1 - 1.0).abs() < 1e-6, "rise of {x}");
        }
        assert_eq!(f32::INFINITY.decay_and_rise(), (0.0, 1.0));
        assert!(f32::NAN.decay_and_rise().0.is_nan());
    }
}
