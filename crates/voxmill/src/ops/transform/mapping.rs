//! An image at other positions: from the `resample` primitive where it fits, or else the sampler.

use super::interpolation::Interpolation;
use super::sampler::{Positions, Sampler};
use crate::ops::common::axes::slice_at;
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::{Array, DType, Expr, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::transform::resample::{self, Sampling};
use voxmill_macros::internal_operation;

/// Where the result's pixels lie along one axis of the image: `offset`, to which each step times
/// (the result's index + `lead`) is added in turn.
#[derive(Clone)]
pub(super) struct Coordinate {
    offset: f64,
    lead: f64,
    steps: Vec<f64>,
    /// The one axis of the result that it follows, if it has no other.
    axis: Option<usize>,
    is_kept: bool,
}

impl Coordinate {
    /// With a step for each of the result's axes.
    pub fn new(offset: f64, steps: &[f64]) -> Self {
        Self { offset, lead: 0.0, steps: steps.to_vec(), axis: None, is_kept: false }
    }

    /// `offset + step * (index + lead)`, with the index along one of the result's `ndim` axes.
    pub fn along(axis: usize, ndim: usize, [offset, step, lead]: [f64; 3]) -> Self {
        let steps = (0..ndim).map(|it| if it == axis { step } else { 0.0 }).collect();
        Self { offset, lead, steps, axis: Some(axis), is_kept: false }
    }

    /// For an axis along which nothing is moved or blended, as for a stack's planes.
    pub fn kept(axis: usize, ndim: usize) -> Self {
        Self { is_kept: true, ..Self::along(axis, ndim, [0.0, 1.0, 0.0]) }
    }

    fn of_primitive(&self) -> resample::Coordinate {
        let (ndim, offset, lead) = (self.steps.len(), self.offset, self.lead);
        match self.axis {
            Some(axis) if self.is_kept => resample::Coordinate::kept(axis, ndim),
            Some(axis) => resample::Coordinate::along(axis, ndim, [offset, self.steps[axis], lead]),
            None => resample::Coordinate::new(offset, &self.steps),
        }
    }

    fn positions(&self, pixels: &Pixels, real: DType, how: &Interpolation) -> (Positions, Expr) {
        let term = |axis: usize| (pixels.index(axis).astype(real) + self.lead) * self.steps[axis];
        let formula = match self.axis {
            Some(axis) if self.is_kept => return (Positions::Indices, pixels.index(axis).clone()),
            Some(axis) => term(axis) + self.offset,
            None => {
                (0..self.steps.len()).map(term).fold(self.offset.into(), |sum: Expr, it| sum + it)
            }
        };
        let first = self.steps.iter().fold(self.offset, |sum, step| sum + step * self.lead);
        let is_whole = self.steps.iter().chain([&first]).all(|it| it.fract() == 0.0);
        match is_whole && how.keeps_pixels() {
            true => (Positions::OnPixels, formula),
            false => (Positions::Anywhere, formula),
        }
    }
}

fn primitive_for(image: &Array, how: &Interpolation) -> Result<Option<Sampling>> {
    if image.ndim() == 0 {
        bail!(Value, "the image has shape (), and must have at least one axis");
    }
    Ok(how.of_primitive().filter(|_| image.ndim() <= 3))
}

/// An array of `shape` from an image, given one coordinate for each of the image's axes.
pub(super) fn affine(
    image: &Array,
    coordinates: &[Coordinate],
    shape: &[usize],
    how: &Interpolation,
) -> Result<Array> {
    if let Some(sampling) = primitive_for(image, how)?.filter(|_| shape.len() <= 3) {
        let coordinates: Vec<_> = coordinates.iter().map(Coordinate::of_primitive).collect();
        return resample::affine(image, &coordinates, shape, &sampling);
    }
    let (pixels, real) = (pixels_for(image, shape)?, widest_real(image.device()));
    let (kinds, positions): (Vec<_>, Vec<_>) =
        coordinates.iter().map(|it| it.positions(&pixels, real, how)).unzip();
    sampled(image, &pixels, &kinds, &positions, how)
}

/// The image at `points`, whose first axis is as long as the image has axes.
pub(super) fn at_points(image: &Array, points: &Array, how: &Interpolation) -> Result<Array> {
    if let Some(sampling) = primitive_for(image, how)? {
        return resample::at_points(image, points, &sampling);
    }
    let real = widest_real(image.device());
    let along = |axis: usize| Ok(slice_at(points, 0, axis)?.astype(real));
    let positions: Vec<_> = (0..image.ndim()).map(along).collect::<Result<_>>()?;
    let kinds = vec![Positions::Anywhere; image.ndim()];
    sampled(image, &pixels_for(image, &points.shape()[1..])?, &kinds, &positions, how)
}

/// An image of rows, columns and perhaps channels, at the row and column that `map` gives for each
/// of the result's `size`.
pub(super) fn mapped(
    image: &Array,
    size: [usize; 2],
    how: &Interpolation,
    map: impl FnOnce(&Expr, &Expr) -> [Expr; 2],
) -> Result<Array> {
    let shape = [&size, &image.shape()[2..]].concat();
    let (pixels, real) = (pixels_for(image, &shape)?, widest_real(image.device()));
    let mut positions = map(&pixels.index(0).astype(real), &pixels.index(1).astype(real)).to_vec();
    // A few points are not worth the sampler's copy of the image.
    let is_sparse = image.ndim() == 2 && size[0] * size[1] < image.size() / 2;
    if let Some(sampling) = how.of_primitive().filter(|_| is_sparse) {
        return resample::at_points(image, &pixels.eval_planes(&positions)?, &sampling);
    }
    positions.extend((2..shape.len()).map(|axis| pixels.index(axis).clone()));
    let kind = |axis| if axis < 2 { Positions::Anywhere } else { Positions::Indices };
    sampled(image, &pixels, &Vec::from_iter((0..shape.len()).map(kind)), &positions, how)
}

/// Natively, a plane by a projective map and at order 0 or 1.
pub(super) fn projective(
    image: &Array,
    matrix: [f64; 9],
    shape: [usize; 2],
    how: &Interpolation,
) -> Result<Array> {
    ensure_possible(&shape)?;
    let Some(sampling) = how.of_primitive() else {
        bail!(Value, "order is {}, and must be 0 or 1", how.order)
    };
    resample::projective(image, matrix, shape, &sampling)
}

/// Refuses a shape that no array can have.
pub(super) fn ensure_possible(shape: &[usize]) -> Result<()> {
    if shape.iter().map(|&it| it.max(1) as f64).product::<f64>() > 1e15 {
        bail!(Value, "the result would have shape {}, which is too large", Shape(shape));
    }
    Ok(())
}

pub(super) fn pixels_for(image: &Array, shape: &[usize]) -> Result<Pixels> {
    ensure_possible(shape).map(|()| Pixels::new(image.device(), shape))
}

fn sampled(
    image: &Array,
    pixels: &Pixels,
    kinds: &[Positions],
    positions: &[Expr],
    how: &Interpolation,
) -> Result<Array> {
    if image.size() == 0 {
        let (dtype, constant) = how.result_and_constant(image.dtype());
        return pixels.eval(Expr::from(constant).astype(dtype));
    }
    Sampler::new(image, kinds, how)?.eval(pixels, positions)
}

/// Interpolated values as SciPy stores them in an integer type: halves go away from zero.
#[internal_operation]
pub(super) fn rounded_away_from_zero(values: &Array, dtype: DType) -> Result<Expr> {
    let Some((low, high)) = dtype.integer_range().filter(|_| dtype != DType::Bool) else {
        return Ok(if dtype == DType::Bool { values.abs().ge(1) } else { values.astype(dtype) });
    };
    let (low, high) = (low as f64, (high as f64 + 1.0).next_down());
    let moved = if low == 0.0 { values + 0.5 } else { values + values.sign() * 0.5 };
    let wide = if dtype.size() > 2 { widest_real(values.device()) } else { values.dtype() };
    let high = if wide == DType::F64 { high } else { f64::from((high as f32).next_down()) };
    Ok(moved.astype(wide).maximum(low).minimum(high).astype(dtype))
}
