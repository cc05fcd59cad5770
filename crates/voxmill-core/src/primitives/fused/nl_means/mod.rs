//! `nl_means`: a mean weighted by the likeness of the patches around pixels (Buades et al. 2005).
//!
//! For each shift in turn, squared differences are summed down and then across (Darbon et al. 2008).

mod cpu;

use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::real::{dense_reals, encode_all, with_real};
use crate::primitives::volume;
use std::array::from_fn;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source { name: "nl_means", text: include_str!("nl_means.cl") };

/// The most pixels along a patch's side.
pub const MAX_SIDE: usize = 33;

/// Schraudolph's exponential is a straight line between powers of two, and lowered by this much of one.
const LOWERING: f64 = 60801.0 / (1 << 20) as f64;

/// How patches are compared. A weight is e to minus their distance, by Schraudolph's approximation.
pub struct Search {
    /// The weights along each side of a patch, of which the first lies `before` its centre.
    pub taps: Vec<f64>,
    /// See `taps`.
    pub before: usize,
    /// The greatest shift along each axis.
    pub radius: usize,
    /// Whether pixels past the image's edges are left out of the mean.
    pub stays_inside: bool,
    /// The distance is the weighted sum of squares less `noise`, and at least 0, times `factor`.
    pub noise: f64,
    /// See `noise`.
    pub factor: f64,
    /// The distance beyond which a patch counts for nothing.
    pub cutoff: f64,
}

struct Job<'a> {
    search: &'a Search,
    padded: Dense,
    channels: usize,
    extent: [usize; 3],
    /// The padded extent, and the pixels that it adds on each side.
    larger: [usize; 3],
    margins: [usize; 3],
    radii: [usize; 3],
    /// The taps along z, and how many lie before the centre.
    layers: (&'a [f64], usize),
}

/// From channels of 2 or 3 axes, stacked along the first, with `margin` pixels on every side. That
/// must hold the radius and half a patch.
pub fn average(padded: &Array, margin: usize, search: &Search) -> Result<Array> {
    let (channels, larger) = (padded.shape()[0], volume(&padded.shape()[1..])?);
    let only_spatial = |value| from_fn(|axis| if axis + padded.ndim() < 4 { 0 } else { value });
    let margins: [usize; 3] = only_spatial(margin);
    let job = Job {
        search,
        padded: dense_reals(padded)?,
        channels,
        extent: from_fn(|axis| larger[axis] - 2 * margins[axis]),
        larger,
        margins,
        radii: only_spatial(search.radius),
        layers: if padded.ndim() == 4 { (&search.taps, search.before) } else { (&[1.0], 0) },
    };
    let memory: Memory = match padded.device().gpu()? {
        Some(gpu) => launch(gpu, &job)?.into(),
        None => with_real!(job.padded.dtype, T => cpu::run::<T>(&job)?.into()),
    };
    let shape = [&[channels], &job.extent[4 - padded.ndim()..]].concat();
    Array::new(padded.device(), &shape, job.padded.dtype, memory)
}

fn launch(gpu: Gpu, job: &Job) -> Result<Buffer> {
    const LANES: usize = 64;
    const ROWS: usize = 8;
    let (search, dtype, [depth, height, width]) = (job.search, job.padded.dtype, job.extent);
    let flags = [
        format!("CHANNELS {}", job.channels),
        format!("TAPS {}", search.taps.len()),
        format!("LAYERS {}", job.layers.0.len()),
    ];
    let kernels = gpu.kernels(&SOURCE, &[("T", dtype)], &flags.each_ref().map(String::as_str))?;
    let across = width.div_ceil(LANES + 1 - search.taps.len());
    let down = height.div_ceil(ROWS * kernels.group() / LANES);
    let target = gpu.buffer(job.channels * depth * height * width * dtype.size())?;
    let xyz = |[z, y, x]: [usize; 3], w: usize| [x, y, z, w].map(|it| it as i64);
    let (extent, margins) = (xyz(job.extent, across), xyz(job.margins, down));
    let radii = xyz(job.radii, search.before).map(|it| it as i32);
    let numbers = [search.noise, search.factor, search.cutoff, LOWERING];
    let numbers = encode_all(&[&numbers, &search.taps[..]].concat(), dtype);
    let (numbers, inside) = (Argument::Value(&numbers), &i32::from(search.stays_inside));
    let all = arguments![&target, job.padded.buffer()?, &extent, &margins, &radii, inside, numbers];
    let shifts: usize = job.radii.iter().map(|radius| 2 * radius + 1).product();
    let steps = shifts * ROWS * (search.taps.len() + 4) * job.channels * job.layers.0.len();
    kernels.costing(steps).run_groups("blend_patches", across * down * depth, all)?;
    Ok(target)
}
