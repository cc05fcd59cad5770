//! Filters that clEsperanto defines in its own way.

use super::derivatives::blurred;
use super::{as_type, footprint_where, greatest, index_along, least, neighbourhood};
use crate::internal::ExprInternals;
use crate::ops::filters::{correlate, maximum_filter, mode_filter, sobel, variance_filter};
use crate::ops::stats::argmax;
use crate::{Array, DType, Device, Expr, Index, Mode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{Fold, whole};
use voxmill_macros::internal_operation;

/// The length of the Sobel gradient.
#[internal_operation]
fn sobel_magnitude(image: &Array) -> Result<Array> {
    let image = as_type(image, DType::F32)?;
    let square =
        |axis| sobel(&image).axis(axis as i64).mode(Mode::Nearest).run().map(|it| &it * &it);
    let squares = (0..image.ndim()).map(square).collect::<Result<Vec<_>>>()?;
    squares.into_iter().fold(Expr::from(0), |sum, square| sum + square).sqrt().eval()
}

/// The plane of a stack that is sharpest at each position: by the local variance, or by the gradient.
#[internal_operation]
fn sharpest_plane(stack: &Array, window: Option<&Array>, sigma: f64) -> Result<Array> {
    let sharpness = match window {
        Some(window) => variance_filter(stack).footprint(window).mode(Mode::Nearest).run()?,
        None => {
            let planes = 0..stack.shape().first().map_or(0, |&depth| depth as isize);
            let gradients = planes.map(|plane| sobel_magnitude(&stack.slice(&[plane.into()])?));
            crate::ops::array::stack(gradients.collect::<Result<Vec<_>>>()?).run()?
        }
    };
    argmax(&blurred(&sharpness, vec![0.0, sigma, sigma])?).run_along(0)
}

/// The commonest value among a window's pixels that lie in the image, and of several the least.
#[internal_operation]
fn commonest(image: &Array, footprint: &Array) -> Result<Array> {
    let reaches: Vec<_> = footprint.shape().iter().map(|side| side / 2).collect();
    let inner: Vec<Index> = reaches
        .iter()
        .zip(image.shape())
        .map(|(&by, &length)| (by as isize..(by + length) as isize).into())
        .collect();
    // Each pixel outside gets a value of its own, above all of the image's.
    let shape: Vec<_> =
        reaches.iter().zip(image.shape()).map(|(reach, length)| length + 2 * reach).collect();
    let padded = (Expr::position() + (1i64 << 40)).eval_as(image.device(), &shape)?;
    padded.slice(&inner)?.assign(image.astype(DType::I64))?;
    mode_filter(&padded).footprint(footprint).run()?.slice(&inner)?.copy()
}

/// The correlation of each window with a kernel, over the lengths of both.
#[internal_operation]
fn local_correlation(image: &Array, kernel: &Array) -> Result<Array> {
    let (image, kernel) =
        (as_type(image, DType::F32)?, as_type(&kernel.to_device(&Device::cpu())?, DType::F32)?);
    let filtered =
        |image: &Array, kernel: &Array| correlate(image, kernel).mode(Mode::Nearest).run();
    let ones = Array::ones(&Device::cpu(), kernel.shape(), DType::F32)?;
    let own = whole(&(&kernel * &kernel).eval()?, Fold::Sum)?.to_f64();
    (&filtered(&image, &kernel)? / (&filtered(&(&image * &image).eval()?, &ones)? * own).sqrt())
        .eval()
}

/// Whether a pixel is greater than all of its neighbours.
#[internal_operation]
pub(super) fn peaks(image: &Array) -> Result<Expr> {
    let lowest = image
        .dtype()
        .integer_range()
        .map_or(f64::NEG_INFINITY.into(), |range| Scalar::Int(range.0));
    let others = footprint_where(image.ndim(), |offsets| offsets.iter().any(|&it| it != 0))?;
    Ok(image.gt(&maximum_filter(image)
        .footprint(&others)
        .mode(Mode::Constant)
        .cval(lowest)
        .run()?))
}

/// The greatest or least of the neighbours that are not 0, at the pixels that are not 0.
#[internal_operation]
fn nonzero_extreme(image: &Array, is_box: bool, is_greatest: bool) -> Result<Array> {
    let ends = image.dtype().integer_range().map(|range| [range.0, range.1].map(Scalar::Int));
    let [low, high] = ends.unwrap_or([f64::NEG_INFINITY, f64::INFINITY].map(Scalar::from));
    let (neutral, filter) =
        if is_greatest { (low, greatest as fn(&Array, &Array) -> _) } else { (high, least as _) };
    let extremes: Array =
        filter(&image.eq(0).select(neutral, image).eval()?, &neighbourhood(image.ndim(), is_box)?)?;
    image.eq(0).select(image, &extremes).eval()
}

/// The pixels of a stack in the plane that each position names.
#[internal_operation]
fn planes_at(stack: &Array, planes: &Array) -> Result<Array> {
    let &[depth, height, width] = stack.shape() else { bail!(Value, "the stack must have 3 axes") };
    let planes = planes.reshape(&[height, width])?;
    let plane = planes.astype(DType::I64).maximum(0).minimum(depth.max(1) - 1);
    let places = (plane * height + index_along(&planes, 0)?) * width + index_along(&planes, 1)?;
    stack.reshape(&[stack.size()])?.get(&[(&places.eval()?).into()])
}
