//! `rescale`: integers mapped to integers along a straight line, without passing through floats.
//!
//! The line is in fixed point, less than 2⁻⁶² above the true one. For whole bounds less than 2⁶²
//! apart, that never reaches the next integer, so the results are exact.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::tiling::{Margins, locally};
use voxmill_base::{DType, Result, Scalar, with_type};

/// Bits of the bounds' fractions.
const FRACTION: u32 = 60;
/// Added to each fraction, to outweigh the three truncations in it. As in the kernel.
const MARGIN: u64 = 3;

/// The line, for *keys*: the elements as 64 bits, plus `bias` so that their order is the unsigned one.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Line {
    bias: u64,
    /// The keys that lie strictly between the bounds.
    first: u64,
    last: u64,
    /// The rise at `first` and the rise a key, each as its fraction and its whole part.
    start: [u64; 2],
    slope: [u64; 2],
    /// The next 64 bits of the slope's fraction.
    fine_slope: u64,
    /// The least result's bits, the greatest rise, and the rise at which results reach 0.
    bottom: u64,
    height: u64,
    zero: u64,
}

/// Maps the bounds `from` to the bounds `to`, both rising, with clipping, and truncates toward 0.
/// It gives `None` unless both types are integers and some of the input's lie between the bounds.
pub fn linear(
    input: &Array,
    from: [Scalar; 2],
    to: [i128; 2],
    dtype: DType,
) -> Result<Option<Array>> {
    let Some(line) = Line::new(input.dtype(), from, to).filter(|_| !dtype.is_float()) else {
        return Ok(None);
    };
    let stretched = move |inputs: &[Array]| {
        let (input, dense) = (&inputs[0], inputs[0].dense()?);
        let memory: Memory = match input.device().gpu()? {
            Some(gpu) => gpu::map(gpu, &dense, &line, dtype)?.into(),
            None => with_type!(dense.dtype, T => {
                cpu::map(dense.host()?, |value: T| value as i128 as u64, &line, dtype.size())?.into()
            }),
        };
        Array::new(input.device(), input.shape(), dtype, memory)
    };
    locally(&[input], Margins::none(input.ndim()), stretched).map(Some)
}

impl Line {
    fn new(source: DType, from: [Scalar; 2], [bottom, top]: [i128; 2]) -> Option<Self> {
        let fixed = |bound: Scalar| {
            let real = || (bound.to_f64() * (1u64 << FRACTION) as f64).round() as i128;
            let fits = bound.to_f64().abs() < 2f64.powi(65);
            fits.then(|| bound.to_i128().map_or_else(real, |whole| whole << FRACTION))
        };
        let ((least, most), low, high) =
            (source.integer_range()?, fixed(from[0])?, fixed(from[1])?);
        let (first, last) = (least.max((low >> FRACTION) + 1), most.min((high - 1) >> FRACTION));
        let (width, height) = ((high - low) as u128, (top - bottom) as u64);
        let rise = |run: i128| share_of(u128::from(height) << 64, (run as u128).min(width), width);
        let words = |rise: u128| [rise as u64, (rise >> 64) as u64];
        (first <= last).then(|| Self {
            bias: -least as u64,
            first: (first - least) as u64,
            last: (last - least) as u64,
            start: words(rise((first << FRACTION) - low).0 + MARGIN as u128),
            slope: words(rise(1 << FRACTION).0),
            fine_slope: share_of(1 << 64, rise(1 << FRACTION).1, width).0 as u64,
            bottom: bottom as u64,
            height,
            zero: (-bottom).max(0) as u64,
        })
    }
}

/// `amount * part / whole` and its remainder, by long division, since the product has 256 bits.
fn share_of(amount: u128, part: u128, whole: u128) -> (u128, u128) {
    let (mut quotient, mut rest) = (0, 0);
    for bit in (0..128).rev() {
        rest = 2 * rest + (amount >> bit & 1) * part;
        (quotient, rest) = (2 * quotient + rest / whole, rest % whole);
    }
    (quotient, rest)
}
