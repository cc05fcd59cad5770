//! `moments`: means and variances in a separable window, which do not cancel on a large offset.
//!
//! By the law of total variance, a pass along one axis adds the variance of the means so far to the
//! mean of the variances so far. A mean is kept as its distance from the pixel's own value, and a
//! pass measures from the mean at its centre. So only differences are ever rounded, and a pixel
//! costs the sum of the window's sides.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::{Dense, Memory};
use crate::primitives::Mode;
use crate::primitives::common::real::{dense_reals, finite_factor, with_real};
use voxmill_base::{DType, Result, bail};

/// Weights along one axis, centred on the pixel. There is an odd number, and their sum is free.
pub type Weights = (usize, Vec<f64>);

/// What the windows of `N` images hold, in the unit that was asked for.
pub struct Moments<const N: usize> {
    /// For each image, the window's mean less the pixel.
    pub shifts: [Array; N],
    /// The sum of the images' variances and, for two, the variance of their difference.
    pub variances: [Array; N],
}

/// What a pass reads.
struct Pass<'a> {
    images: &'a [Dense],
    /// The shifts and then the variances so far, or nothing before the first pass.
    state: &'a [Dense],
    length: usize,
    /// Elements between neighbours along the axis.
    stride: usize,
    mode: Mode,
    weights: &'a [f64],
    /// What makes a weighted sum a mean.
    normaliser: f64,
    scale: f64,
}

/// An image's moments, which are float32 unless it is float64. The mode is `Reflect` or `Mirror`.
/// Squares are taken in `unit`s, which keeps them from overflowing.
pub fn of_one(image: &Array, window: &[Weights], mode: Mode, unit: f64) -> Result<Moments<1>> {
    local([image], window, mode, unit)
}

/// The same for two images of one shape and precision.
pub fn of_two(
    images: [&Array; 2],
    window: &[Weights],
    mode: Mode,
    unit: f64,
) -> Result<Moments<2>> {
    local(images, window, mode, unit)
}

fn local<const N: usize>(
    images: [&Array; N],
    window: &[Weights],
    mode: Mode,
    unit: f64,
) -> Result<Moments<N>> {
    let (device, shape) = (images[0].device(), images[0].shape());
    let (size, dtype) = (images[0].size(), images[0].dtype().float_result());
    let is_alike = |image: &&Array| image.shape() == shape && image.dtype().float_result() == dtype;
    if !images.iter().all(is_alike) || !matches!(mode, Mode::Reflect | Mode::Mirror) {
        bail!(Value, "local moments take images of one shape and precision, in a mirroring mode");
    }
    let images = images.into_iter().map(dense_reals).collect::<Result<Vec<_>>>()?;
    let mut state = Vec::new();
    // The last axis goes first, since its pass is the slowest to read and the first reads least.
    for (axis, weights) in window.iter().rev().filter(|_| size > 0) {
        let (length, stride) = (shape[*axis], shape[axis + 1..].iter().product());
        let (scale, normaliser) =
            (finite_factor(1.0 / unit, dtype), 1.0 / weights.iter().sum::<f64>());
        let pass = Pass {
            images: &images,
            state: &state,
            length,
            stride,
            mode,
            weights,
            normaliser,
            scale,
        };
        let planes: Vec<Memory> = match device.gpu()? {
            Some(gpu) => gpu::run(gpu, &pass)?,
            None => with_real!(dtype, T => cpu::run::<T, N>(&pass))?,
        };
        state = planes.into_iter().map(|it| Dense { memory: it.into(), size, dtype }).collect();
    }
    let plane = |index: usize| match state.get(index) {
        Some(it) => Array::stored(device, shape, dtype, it.memory.clone(), Default::default()),
        None => Array::zeros(device, shape, dtype),
    };
    let planes = (0..2 * N).map(plane).collect::<Result<Vec<_>>>()?;
    let [shifts, variances] =
        [0, N].map(|first| std::array::from_fn(|it| planes[first + it].clone()));
    Ok(Moments { shifts, variances })
}

impl Pass<'_> {
    fn size(&self) -> usize {
        self.images[0].size
    }

    fn dtype(&self) -> DType {
        self.images[0].dtype
    }
}
