//! How far each pixel has moved from one image to the next, found from coarse to fine.

mod lucas_kanade;
mod tv_l1;

pub use lucas_kanade::*;
pub use tv_l1::*;

use super::ResampleMode;
use super::cross_correlation::unit_of;
use super::interpolation::Interpolation;
use super::resizing::stretched;
use super::sampler::{Positions, Sampler};
use super::zoom;
use crate::internal::ExprInternals;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::operands::{converted, ensure_shape};
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::filters::median_filter;
use crate::{Array, DType, Expr, Mode, Result};
use voxmill_base::bail;
use voxmill_core::primitives::volume;
use voxmill_core::{Shape, promote};

const MAX_LEVELS: usize = 10;
/// An image is halved while every axis is longer than this.
const LONGEST_UNHALVED: usize = 32;

/// Both images at one size. A flow is an array for each axis.
struct Level {
    reference: Array,
    moving: Sampler,
    pixels: Pixels,
    dtype: DType,
}

impl Level {
    /// The moving image, read where the flow points.
    fn warped(&self, flow: &[Array]) -> Result<Array> {
        let real = widest_real(self.reference.device());
        let along = |(axis, by): (usize, &Array)| self.pixels.index(axis).astype(real) + by;
        self.pixels.eval(self.moving.at(&Vec::from_iter(flow.iter().enumerate().map(along))))
    }

    /// Central differences along each axis, and one-sided ones at the edges.
    fn gradient(&self, image: &Array) -> Vec<Expr> {
        let along = |axis: usize| {
            let [before, after] = [-1, 1].map(|by| self.pixels.moved_along(axis, by).gather(image));
            let difference = after - before;
            (self.pixels.has(axis, -1) & self.pixels.has(axis, 1))
                .select(&difference * 0.5, &difference)
        };
        (0..image.ndim()).map(along).collect()
    }
}

/// The flow without outliers.
fn median_filtered(flow: &[Array]) -> Result<Vec<Array>> {
    flow.iter().map(|it| median_filter(it).size(3).run()).collect()
}

fn halved(image: &Array) -> Result<Array> {
    let smooth = Gaussian::of_all_axes(image, &(2.0 / 3.0).into())?.smooth(
        image,
        Mode::Reflect,
        0.into(),
    )?;
    let shape: Vec<_> = image.shape().iter().map(|it| it.div_ceil(2)).collect();
    stretched(&smooth, &shape, &Interpolation::new(1, ResampleMode::Mirror, 0.into(), false)?)
}

/// Lets `refine` improve the flow at each size, starting from none at the smallest.
fn coarse_to_fine(
    images: [&Array; 2],
    refine: impl Fn(&Level, Vec<Array>) -> Result<Vec<Array>>,
) -> Result<Array> {
    let (shape, device) = (images[0].shape(), images[0].device());
    volume(shape)?;
    ensure_shape("moving_image", Some(images[1]), images[0])?;
    if shape.iter().any(|&it| it < 2) {
        bail!(
            Value,
            "the images have shape {}, and must have at least 2 pixels along each axis",
            Shape(shape)
        );
    }
    // The coarse sizes would carry one NaN everywhere.
    images.iter().try_for_each(|image| unit_of(image).map(drop))?;
    let dtype = promote(images[0].dtype().float_result(), images[1].dtype().float_result());
    let mut pyramid =
        vec![[converted(images[0], Some(dtype))?, converted(images[1], Some(dtype))?]];
    while let [.., [reference, moving]] = &pyramid[..]
        && pyramid.len() < MAX_LEVELS
        && reference.shape().iter().all(|&it| it > LONGEST_UNHALVED)
    {
        pyramid.push([halved(reference)?, halved(moving)?]);
    }
    let linear = Interpolation::new(1, ResampleMode::Nearest, f64::NAN.into(), false)?;
    let mut flow: Vec<Array> = Vec::new();
    while let Some([reference, moving]) = pyramid.pop() {
        let start = |axis: usize| {
            let Some(coarse) = flow.get(axis) else {
                return Array::zeros(device, reference.shape(), dtype);
            };
            let ratios = reference.shape().iter().zip(coarse.shape());
            let ratios: Vec<_> = ratios.map(|(&new, &old)| new as f64 / old as f64).collect();
            zoom(&(coarse * ratios[axis]).eval()?, ratios).order(0).run()
        };
        flow = (0..shape.len()).map(start).collect::<Result<_>>()?;
        let moving = Sampler::new(&moving, &vec![Positions::Anywhere; shape.len()], &linear)?;
        flow = refine(&Level { pixels: Pixels::of(&reference), reference, moving, dtype }, flow)?;
    }
    Pixels::of(images[0]).eval_planes(&Vec::from_iter(flow.iter().map(Expr::from)))
}
