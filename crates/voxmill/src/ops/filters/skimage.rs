//! The linear filters that only `voxmill.skimage.filters` has. Images are floats already.

use crate::internal::ExprInternals;
use crate::ops::common::channels::spatial_axes;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::operands::ensure_plane;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::common::spectra::power;
use crate::{Array, DType, Expr, Mode, PerAxis, Result};
use std::f64::consts::SQRT_2;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::stencil::separable::{Pass, correlate};
use voxmill_macros::internal_operation;

/// Correlates with centred weights along each axis. The constant past the edges is 0.
fn separable<'a>(image: &Array, mode: Mode, weights: impl Fn(usize) -> &'a [f64]) -> Result<Array> {
    let pass = |axis| {
        let weights = weights(axis);
        Pass::weighted(image.shape(), axis, mode, -(weights.len() as i64 / 2), weights)
    };
    correlate(image, &(0..image.ndim()).map(pass).collect::<Vec<_>>(), 0.into())
}

/// The image less the constant past its edges, so that the constant becomes 0.
fn above_constant(image: &Array, mode: Mode, cval: f64) -> Result<Array> {
    if mode == Mode::Constant && cval != 0.0 { (image - cval).eval() } else { Ok(image.clone()) }
}

/// The slope along one axis, smoothed along all others; or the magnitude of several, divided by the
/// root of the number of the image's axes.
#[internal_operation]
fn smoothed_slopes(
    image: &Array,
    axes: Vec<usize>,
    difference: Vec<f64>,
    smoothing: Vec<f64>,
    mode: Mode,
    cval: f64,
) -> Result<Array> {
    let image = &above_constant(image, mode, cval)?;
    let slope = |&along: &usize| {
        separable(image, mode, |axis| if axis == along { &difference } else { &smoothing })
    };
    match &axes.iter().map(slope).collect::<Result<Vec<_>>>()?[..] {
        [slope] => Ok(slope.clone()),
        slopes => {
            (sum_of(slopes.iter().map(|it| it * it)).sqrt() / (image.ndim() as f64).sqrt()).eval()
        }
    }
}

/// The difference along one diagonal of a square of four pixels, or the root mean square of both.
#[internal_operation]
fn roberts_cross(image: &Array, is_positive: Option<bool>) -> Result<Array> {
    ensure_plane(image)?;
    let pixels = Pixels::of(image);
    let (down, right) = (pixels.moved_along(0, 1), pixels.step(1, 1));
    let positive = (&down + &right).gather(image) - image;
    let negative = down.gather(image) - (pixels.position() + right).gather(image);
    pixels.eval(match is_positive {
        Some(true) => positive,
        Some(false) => negative,
        None => (&positive * &positive + &negative * &negative).sqrt() / SQRT_2,
    })
}

/// The real and imaginary parts of a 2D image's correlation with the product of complex weights
/// along y and along x, each given as its real and its imaginary parts.
#[internal_operation]
fn complex_separable(
    image: &Array,
    y: (Vec<f64>, Vec<f64>),
    x: (Vec<f64>, Vec<f64>),
    mode: Mode,
    cval: f64,
) -> Result<Vec<Array>> {
    let offset = if mode == Mode::Constant { cval } else { 0.0 };
    let image = &above_constant(image, mode, cval)?;
    let term = |y: &[f64], x: &[f64]| -> Result<Expr> {
        if [y, x].iter().any(|weights| weights.iter().all(|&it| it == 0.0)) {
            return Ok(Expr::from(0.0).astype(image.dtype()));
        }
        let total = y.iter().sum::<f64>() * x.iter().sum::<f64>();
        Ok(&separable(image, mode, |axis| if axis == 0 { y } else { x })? + offset * total)
    };
    let real = term(&y.0, &x.0)? - term(&y.1, &x.1)?;
    Pixels::of(image).eval_each(&[real, term(&y.0, &x.1)? + term(&y.1, &x.0)?])
}

/// An unsharp mask that stops at 1, and at 0 or, if the image has a negative pixel, at -1.
#[internal_operation]
fn clipped_unsharp_mask(
    image: &Array,
    radius: PerAxis<f64>,
    amount: f64,
    channel_axis: Option<i64>,
) -> Result<Array> {
    let gaussian = Gaussian::along(spatial_axes(image, channel_axis)?, &radius, "radius")?;
    let blurred = gaussian.smooth(image, Mode::Reflect, 0.into())?;
    let least = reduce::along(image, &Vec::from_iter(0..image.ndim()), Fold::Minimum)?;
    let floor = 0.0 - least.lt(0).astype(image.dtype());
    (image + (image - blurred) * amount).maximum(floor).minimum(1.0).eval()
}

/// A spectrum divided by a transfer function, but amplified by at most `max_gain`.
#[internal_operation]
fn limited_inverse(
    #[param(complex)] spectrum: &Array,
    #[param(complex)] transfer: &Array,
    max_gain: f64,
) -> Result<Array> {
    let inverse = 1.0 / transfer.abs();
    let phase = transfer.conj() * inverse.isinf().select(0, &inverse);
    (spectrum * phase * inverse.minimum(max_gain)).eval()
}

/// The same by Wiener's rule, for a ratio of the noise's power to the image's.
#[internal_operation]
fn wiener_inverse(
    #[param(complex)] spectrum: &Array,
    #[param(complex)] transfer: &Array,
    ratio: Expr,
) -> Result<Array> {
    (spectrum * transfer.conj() * (1.0 / (power(transfer) + ratio))).eval()
}

/// Where each pixel of an array reads a symmetric `profile` that is turned about its middle, and
/// stretched to fill each axis. The places are float32, as scikit-image's are.
#[internal_operation]
fn radial_places(profile: &Array, shape: Vec<usize>) -> Result<Array> {
    let (pixels, length) = (Pixels::new(profile.device(), &shape), profile.size() as f64);
    let middle = (length - 1.0) / 2.0;
    let squares = shape.iter().enumerate().map(|(axis, &side)| {
        let offset = pixels.index(axis).astype(DType::F32) * (length / side as f64) - middle;
        &offset * &offset
    });
    pixels.eval(sum_of(squares).sqrt() + middle)
}
