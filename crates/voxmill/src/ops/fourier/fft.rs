//! Fourier transforms.

use crate::ops::array::roll;
use crate::ops::common::axes::chosen_axes;
use crate::ops::common::operands::converted;
use crate::registry::{Out, choices};
use crate::{Array, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::transform::fft::{self, Transform};
use voxmill_macros::operation;

/// Which of a pair of transforms is divided by the number of points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FftNorm {
    /// The inverse one.
    Backward,
    /// Both, each by its square root.
    Ortho,
    /// The forward one.
    Forward,
}
choices!(FftNorm { "backward" => Backward, "ortho" => Ortho, "forward" => Forward });

macro_rules! transforms {
    ($($(#[doc = $doc:tt])+ fn $name:ident($($takes:ident)?) = $transform:ident;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Whole, voxel_size = Unknown)]
        pub fn $name(
            /// The array.
            $(#[param($takes)])?
            a: &Array,
            /// The transform's size along each axis, to which the input is cut or padded with zeros.
            /// -1 stands for the input's length.
            s: Option<PerAxis<i64>>,
            /// The axes to transform. By default they are all, or as many of the last as `s` has sizes.
            axes: Option<PerAxis<i64>>,
            /// Which direction is divided by the number of points. By default it is `backward`.
            norm: Option<FftNorm>,
            out: Out,
        ) -> Result<Array> {
            transformed(a, Transform::$transform, &s, &axes, norm)
        }
    )+};
}

transforms! {
    /// The discrete Fourier transform.
    ///
    /// Any size works, and those with no prime factor above 13 are the quickest. NaN or an infinity
    /// spoils every result of the transform that holds it.
    ///
    /// Returns the spectrum, with frequency 0 first. It is complex64 unless the input is float64 or
    /// complex128.
    ///
    /// ```pycon
    /// >>> wave = [3, 2, 1, 2]  # one period of a cosine on a level of 2
    /// >>> print(abs(vm.fftn(wave)).round())
    /// [8. 2. 0. 2.]
    /// ```
    ///
    /// See also `ifftn`, `rfftn` and `fftshift`.
    fn fftn(complex) = Forward;

    /// The inverse of `fftn`.
    ///
    /// Returns a complex array, which is complex64 unless the input is float64 or complex128.
    ///
    /// ```pycon
    /// >>> print(vm.ifftn([8, 2, 0, 2]).real.round())
    /// [3. 2. 1. 2.]
    /// ```
    ///
    /// See also `fftn`, `irfftn` and `ifftshift`.
    fn ifftn(complex) = Inverse;

    /// The half of a real array's `fftn` that determines the rest, in about half the time.
    ///
    /// Along the last of `axes`, a size of `n` gives the first `n // 2 + 1` frequencies.
    ///
    /// Returns the half spectrum, as complex64 unless the input is float64.
    ///
    /// ```pycon
    /// >>> print(abs(vm.rfftn([3, 2, 1, 2])).round())
    /// [8. 2. 0.]
    /// ```
    ///
    /// See also `irfftn` and `fftn`.
    fn rfftn() = ToHalf;

    /// The inverse of `rfftn`.
    ///
    /// Along the last of `axes`, `m` frequencies give `2 * (m - 1)` values by default, so an odd
    /// size must be given in `s`.
    ///
    /// Returns a real array, which is float32 unless the input is float64 or complex128.
    ///
    /// ```pycon
    /// >>> print(vm.irfftn(vm.rfftn([5, 1, 4]), s=[3]).round())
    /// [5. 1. 4.]
    /// ```
    ///
    /// See also `rfftn` and `ifftn`.
    fn irfftn(complex) = FromHalf;
}

fn transformed(
    a: &Array,
    transform: Transform,
    s: &Option<PerAxis<i64>>,
    axes: &Option<PerAxis<i64>>,
    norm: Option<FftNorm>,
) -> Result<Array> {
    let mut chosen = chosen_axes(a, axes)?;
    if let (Some(s), None) = (s, axes) {
        chosen.drain(..a.ndim().saturating_sub(s.listed().len()));
    }
    if chosen.is_empty() && matches!(transform, Transform::ToHalf | Transform::FromHalf) {
        bail!(Value, "there is no axis to transform, and a real transform needs one");
    }
    let given = s.as_ref().map(|s| s.expand(chosen.len(), "s")).transpose()?;
    let mut sizes = Vec::new();
    for (at, &axis) in chosen.iter().enumerate() {
        let length = a.shape()[axis] as i64;
        let size = match given.as_ref().map(|given| given[at]) {
            None if transform == Transform::FromHalf && at + 1 == chosen.len() => 2 * (length - 1),
            None | Some(-1) => length,
            Some(size @ 1..) => size,
            Some(size) => bail!(Value, "s holds {size}, and each size must be above 0, or -1"),
        };
        if size < 1 {
            bail!(
                Value,
                "axis {axis} has length {length}, which leaves no points: give a size in s"
            );
        }
        sizes.push((axis, size as usize));
    }
    // A result that cannot be had is refused before the passes that lead up to it.
    let mut shape = a.shape().to_vec();
    sizes.iter().for_each(|&(axis, size)| shape[axis] = size);
    if shape.iter().map(|&it| it as f64).product::<f64>() > 16.0 * a.size() as f64 {
        Array::empty(a.device(), &shape, a.dtype().float_result())?;
    }
    let points: f64 = sizes.iter().map(|it| it.1 as f64).product();
    let is_inverse = matches!(transform, Transform::Inverse | Transform::FromHalf);
    let scale = match norm.unwrap_or(FftNorm::Backward) {
        FftNorm::Ortho => points.sqrt().recip(),
        norm if (norm == FftNorm::Backward) == is_inverse => points.recip(),
        _ => 1.0,
    };
    let working = match transform {
        _ if a.dtype().is_complex() => a.dtype(),
        Transform::FromHalf => a.dtype().complex_result(),
        _ => a.dtype().float_result(),
    };
    fft::transform(&converted(a, Some(working))?, transform, &sizes, scale)
}

/// Moves frequency 0 from the start of each axis to its middle, which is half its length rounded
/// down.
///
/// Returns a new array of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.fftshift([0, 1, 2, -2, -1]))
/// [-2 -1  0  1  2]
/// ```
///
/// See also `ifftshift`, `fftn` and `roll`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn fftshift(
    /// The spectrum.
    #[param(complex)]
    x: &Array,
    /// The axes to shift, by default all.
    axes: Option<PerAxis<i64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    rolled_by_half(x, &axes, 1)
}

/// The inverse of `fftshift`, which differs from it along axes of odd length.
///
/// Returns a new array of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.ifftshift([-2, -1, 0, 1, 2]))
/// [ 0  1  2 -2 -1]
/// ```
///
/// See also `fftshift` and `ifftn`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn ifftshift(
    /// The spectrum.
    #[param(complex)]
    x: &Array,
    /// The axes to shift, by default all.
    axes: Option<PerAxis<i64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    rolled_by_half(x, &axes, -1)
}

fn rolled_by_half(x: &Array, axes: &Option<PerAxis<i64>>, sign: i64) -> Result<Array> {
    let half = |&axis: &usize| (sign * (x.shape()[axis] / 2) as i64, axis as i64);
    let (shifts, axes): (Vec<_>, Vec<_>) = chosen_axes(x, axes)?.iter().map(half).unzip();
    roll(x, shifts).axis(axes).run()
}
