//! `bilateral`: a mean weighted by distance and by likeness (Tomasi and Manduchi, 1998).

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::primitives::common::border::Mode;
use crate::primitives::common::real::{dense_reals, finite_factor, with_real};
use crate::primitives::volume;
use std::array::from_fn;
use voxmill_base::Result;

/// A window, and the deviations of its two Gaussians.
pub struct Window {
    /// Pixels each way along every axis.
    pub radius: usize,
    /// In pixels.
    pub sigma_spatial: f64,
    /// In the image's units.
    pub sigma_color: f64,
    /// How the image continues past its edges.
    pub mode: Mode,
    /// The value there in the constant mode.
    pub constant: f64,
}

struct Job<'a> {
    window: &'a Window,
    channels: usize,
    extent: [usize; 3],
    radii: [usize; 3],
    /// The extent with the radii on both sides. A padded copy frees the many taps from all borders.
    padded: [usize; 3],
    /// A weight is e to minus the sum of the squares of distance and of difference, each times its factor.
    factors: [f64; 2],
}

/// Filters an image, not empty, whose first axis holds its channels. A window that is not finite gives NaN.
pub fn average(channels: &Array, window: &Window) -> Result<Array> {
    let (extent, dense) = (volume(&channels.shape()[1..])?, dense_reals(channels)?);
    let radii: [usize; 3] =
        from_fn(|axis| if axis + channels.ndim() < 4 { 0 } else { window.radius });
    let job = Job {
        window,
        channels: channels.shape()[0],
        extent,
        radii,
        padded: from_fn(|axis| extent[axis] + 2 * radii[axis]),
        // Halved, to leave room for a change of base.
        factors: [window.sigma_spatial, window.sigma_color]
            .map(|sigma| finite_factor(2f64.sqrt() / sigma, dense.dtype) / 2.0),
    };
    let memory: Memory = match channels.device().gpu()? {
        Some(gpu) => gpu::average(gpu, &dense, &job)?.into(),
        None => with_real!(dense.dtype, T => cpu::average::<T>(dense.host()?, &job)?.into()),
    };
    Array::new(channels.device(), channels.shape(), dense.dtype, memory)
}
