//! Convolution that wraps round, and Richardson and Lucy's iteration with it.

use super::{as_type, floats_on};
use crate::ops::array::roll;
use crate::ops::filters::correlate1d;
use crate::ops::fourier::{irfftn, rfftn};
use crate::ops::restoration::psf::Blur;
use crate::{Array, DType, Device, Expr, Index, Mode, Result};
use voxmill_macros::internal_operation;

/// Convolves an image, or correlates it if told that it is mirrored.
type Filter = dyn Fn(&Array, bool) -> Result<Array>;

fn corner(shape: &[usize]) -> Vec<Index> {
    shape.iter().map(|&length| (..length as isize).into()).collect()
}

/// The array at the start of a larger one of zeros.
fn padded(array: &Array, shape: &[usize]) -> Result<Array> {
    let padded = Array::zeros(array.device(), shape, DType::F32)?;
    padded.slice(&corner(array.shape()))?.assign(array.astype(DType::F32)).map(|()| padded)
}

/// The spectrum of a kernel whose centre is at the origin.
fn spectrum_of(kernel: &Array, shape: &[usize]) -> Result<Array> {
    let shifts: Vec<_> = kernel.shape().iter().map(|&side| -((side as i64 - 1) / 2)).collect();
    rfftn(&roll(&padded(kernel, shape)?, shifts).axis(Vec::from_iter(0..shape.len() as i64)).run()?)
        .run()
}

fn filtered(image: &Array, spectrum: &Array, is_mirrored: bool) -> Result<Array> {
    let factor = if is_mirrored { spectrum.conj() } else { spectrum.into() };
    let (lengths, axes): (Vec<_>, Vec<_>) =
        image.shape().iter().zip(0i64..).map(|(&it, axis)| (it as i64, axis)).unzip();
    irfftn(&(&rfftn(image).run()? * factor).eval()?).s(lengths).axes(axes).run()
}

/// The convolution or correlation within a shape that holds both arrays.
#[internal_operation]
fn convolved(image: &Array, kernel: &Array, shape: Vec<usize>, is_mirrored: bool) -> Result<Array> {
    filtered(&padded(image, &shape)?, &spectrum_of(kernel, &shape)?, is_mirrored)?
        .slice(&corner(image.shape()))?
        .copy()
}

/// The divergence of the gradient's direction (Dey and others, Microsc. Res. Tech. 69, 2006).
fn curvature(image: &Array) -> Result<Expr> {
    let difference = |image: &Array, axis: usize, weights: [f64; 3]| {
        correlate1d(image, &floats_on(&Device::cpu(), &[3], weights)?)
            .axis(axis as i64)
            .mode(Mode::Nearest)
            .run()
    };
    let steps = |weights| {
        (0..image.ndim()).map(|axis| difference(image, axis, weights)).collect::<Result<Vec<_>>>()
    };
    let (ahead, behind) = (steps([0.0, -1.0, 1.0])?, steps([-1.0, 1.0, 0.0])?);
    let mut divergence = Expr::from(0);
    for axis in 0..image.ndim() {
        let mut length = ahead[axis].abs();
        for other in (0..image.ndim()).filter(|&other| other != axis) {
            let agree = (&ahead[other] * &behind[other]).gt(0);
            length = length.hypot(ahead[other].abs().minimum(behind[other].abs()) * agree);
        }
        let direction = length.clone().gt(0).select(&ahead[axis] / length, 0).eval()?;
        divergence = divergence + &difference(&direction, axis, [-1.0, 1.0, 0.0])?;
    }
    Ok(divergence)
}

/// Starts from 1 everywhere. Each round's estimate is divided by `normalization`, where that is above 0.
#[internal_operation]
fn deconvolved(
    image: &Array,
    psf: &Array,
    shape: Vec<usize>,
    normalization: Option<&Array>,
    rounds: usize,
    regularization: f64,
) -> Result<Array> {
    let observed =
        if image.shape() == shape { as_type(image, DType::F32)? } else { padded(image, &shape)? };
    // Only for odd sides is the mirror image about the same centre.
    let is_odd = psf.ndim() == shape.len() && psf.shape().iter().all(|side| side % 2 == 1);
    let sums = is_odd
        .then(|| Blur::by_sums(&shape, &as_type(psf, DType::F32)?, Mode::Wrap))
        .transpose()?;
    let blurred: Box<Filter> = match sums.flatten() {
        Some(blurs) => {
            Box::new(move |image, is_mirrored| blurs[usize::from(is_mirrored)].blurred(image))
        }
        None => {
            let spectrum = spectrum_of(psf, &shape)?;
            Box::new(move |image, is_mirrored| filtered(image, &spectrum, is_mirrored))
        }
    };
    let normalization = normalization.map(|it| padded(it, &shape)).transpose()?;
    let over = |above: Expr, below: &Array| below.gt(0).select(above / below, 0);
    let mut estimate = Array::ones(image.device(), &shape, DType::F32)?;
    for _ in 0..rounds {
        let ratio = over((&observed).into(), &blurred(&estimate, false)?).eval()?;
        let mut next = &estimate * &blurred(&ratio, true)?;
        if regularization > 0.0 {
            next = next / (curvature(&estimate)? * -regularization + 1);
        }
        estimate = normalization.iter().fold(next, over).eval()?;
    }
    if image.shape() == shape {
        Ok(estimate)
    } else {
        estimate.slice(&corner(image.shape()))?.copy()
    }
}
