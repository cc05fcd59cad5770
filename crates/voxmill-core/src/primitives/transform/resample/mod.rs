//! `resample`: an image's values at other positions, from the nearest pixel or a spline.
//!
//! A position is what float64 arithmetic makes of it, on every device. So all devices pick the
//! same pixels, and the same as SciPy, even where rounding decides a tie or an edge.

mod axis;
mod bilinear;
pub mod bin;
mod coordinate;
mod cpu;
mod gpu;
mod mode;
mod patch;
mod samplers;
mod scattered;
mod shuffles;
mod spline;
mod stacks;
mod taps;

pub use coordinate::Coordinate;
pub use mode::ResampleMode;
pub use spline::{prefilter_radius, prefiltered};

use crate::Array;
use crate::array::{Dense, Layout, Memory};
use crate::backend::encode;
use crate::internal::RawBytes;
use crate::primitives::common::grid::strides;
use crate::primitives::volume;
use axis::Axis;
use std::array::from_fn;
use voxmill_base::{DType, Result, Scalar, bail};

/// A position that is farther out counts as this far, so that whole periods stay exact in float64.
const FARTHEST: f64 = (1u64 << 50) as f64;

/// The spline's degree. Each one's value is its number of taps along an axis.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Order {
    Nearest = 1,
    Linear = 2,
    Cubic = 4,
}

/// How values are made between and beyond the pixels.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// The nearest pixel keeps its type. A spline gives float32 unless the image is float64.
    pub order: Order,
    /// How the image continues past its edges.
    pub mode: ResampleMode,
    /// The value there in the constant modes.
    pub constant: Scalar,
    /// Whether a cubic spline passes through the pixels. Otherwise they are its coefficients.
    pub prefilter: bool,
    /// The least and the greatest value that a spline may give. NaN stays as it is.
    pub limits: Option<[f64; 2]>,
}

impl Sampling {
    /// How far from a position the pixels that make its value may lie.
    pub fn reach(&self, dtype: DType) -> usize {
        self.order as usize / 2 + if self.is_prefiltered() { prefilter_radius(3, dtype) } else { 0 }
    }

    fn is_prefiltered(&self) -> bool {
        self.order == Order::Cubic && self.prefilter
    }

    fn result_type(&self, dtype: DType) -> DType {
        if self.order == Order::Nearest { dtype } else { dtype.float_result() }
    }

    fn constant_in(&self, dtype: DType) -> Vec<u8> {
        match self.constant {
            Scalar::Float(real) if !dtype.is_float() => encode(real.round().into(), dtype),
            exact => encode(exact, dtype),
        }
    }
}

enum Positions {
    Affine([Coordinate; 3]),
    /// A list for each sampled axis, and what is added to them all.
    Listed(Dense, usize),
    /// A matrix on (column, row, 1), and the result's width.
    Projective([f64; 9], usize),
}

struct Job {
    input: Dense,
    axes: [Axis; 3],
    positions: Positions,
    order: Order,
    mode: ResampleMode,
    /// The result's type and extent, and the constant in that type.
    dtype: DType,
    extent: [usize; 3],
    outside: Vec<u8>,
    limits: Option<[f64; 2]>,
}

/// An array of `shape` from an image, given one coordinate for each of the image's axes.
pub fn affine(
    image: &Array,
    coordinates: &[Coordinate],
    shape: &[usize],
    sampling: &Sampling,
) -> Result<Array> {
    let (lengths, extent, first) = (volume(image.shape())?, volume(shape)?, 3 - image.ndim());
    let mut all = [Coordinate::NONE; 3];
    for (own, &given) in all[first..].iter_mut().zip(coordinates) {
        if !given.reach(extent).is_finite() {
            bail!(Value, "the positions are too large for float64");
        }
        let keeps_pixels = sampling.order != Order::Cubic || sampling.prefilter;
        *own = if keeps_pixels { given.sampled_if_needed(extent) } else { given };
    }
    let (image, margin) = spline::coefficients(image, all.map(|it| it.is_sampled), sampling)?;
    all.iter_mut().filter(|it| it.is_sampled).for_each(|it| it.offset += margin as f64);
    let run_affine = |image: &Array, all: [Coordinate; 3], shape: &[usize], sampling: &Sampling| {
        run(image, all.map(|it| it.is_sampled), Positions::Affine(all), shape, sampling)
    };

    // Where z keeps to itself, 16 taps and then 4 do for 64. Native code shares them along rows.
    let [z, y, x] = all;
    let is_apart = z.steps[1..] == [0.0; 2] && y.steps[0] == 0.0 && x.steps[0] == 0.0;
    if sampling.order == Order::Cubic
        && image.device().gpu()?.is_some()
        && (is_apart && all.iter().all(|it| it.is_sampled))
        && (shape.len() == 3 && lengths[0] <= 2 * extent[0])
    {
        let kept = |axis| Coordinate::kept(axis, 3);
        let planes = run_affine(
            &image,
            [kept(0), y, x],
            &[image.shape()[0], shape[1], shape[2]],
            &Sampling { limits: None, ..*sampling },
        )?;
        return run_affine(&planes, [z, kept(1), kept(2)], shape, sampling);
    }
    run_affine(&image, all, shape, sampling)
}

/// The image at `points`, whose first axis is as long as the image has axes. A point that is not
/// finite gives the constant.
pub fn at_points(image: &Array, points: &Array, sampling: &Sampling) -> Result<Array> {
    volume(image.shape())?;
    let sampled = from_fn(|axis| axis + image.ndim() >= 3);
    let (image, margin) = spline::coefficients(image, sampled, sampling)?;
    let listed = match points.dtype() {
        DType::F32 | DType::F64 | DType::I64 => points.dense()?,
        DType::U64 => points.minimum(i64::MAX).astype(DType::I64).eval()?.dense()?,
        _ => points.astype(DType::I64).eval()?.dense()?,
    };
    run(&image, sampled, Positions::Listed(listed, margin), &points.shape()[1..], sampling)
}

/// A plane of `shape` from another, by a matrix on (column, row, 1) as `warp` has it. It is for the
/// native device, where a formula takes several times as long, and for orders without a prefilter.
pub fn projective(
    image: &Array,
    matrix: [f64; 9],
    shape: [usize; 2],
    sampling: &Sampling,
) -> Result<Array> {
    run(image, [false, true, true], Positions::Projective(matrix, shape[1]), &shape, sampling)
}

fn run(
    image: &Array,
    sampled: [bool; 3],
    positions: Positions,
    shape: &[usize],
    sampling: &Sampling,
) -> Result<Array> {
    let (device, dtype) = (image.device(), sampling.result_type(image.dtype()));
    let (size, outside) = (Layout::dense(shape)?.size(), sampling.constant_in(dtype));
    if size == 0 || image.size() == 0 {
        let constant = Array::from_bytes(device, &[], dtype, &outside)?;
        return constant.broadcast_to(shape)?.copy();
    }
    let (lengths, order) = (volume(image.shape())?, sampling.order);
    let axes = from_fn(|axis| Axis {
        length: lengths[axis],
        stride: strides(lengths)[axis],
        is_sampled: sampled[axis],
        taps: if sampled[axis] { order as usize } else { 1 },
    });
    // Only cameras' types are worth code of their own.
    let input = match image.dtype() {
        own if own == dtype || matches!(own, DType::U8 | DType::U16) => image.dense()?,
        _ => image.astype(dtype).eval()?.dense()?,
    };
    let extent = match positions {
        Positions::Affine(_) => volume(shape)?,
        _ => [1, 1, size],
    };
    let Sampling { mode, limits, .. } = *sampling;
    let job = Job { input, axes, positions, order, mode, dtype, extent, outside, limits };
    let memory: Memory = match device.gpu()? {
        Some(gpu) => gpu::run(gpu, &job)?.into(),
        None => cpu::run(&job)?.into(),
    };
    Array::new(device, shape, dtype, memory)
}
