//! Puts an affine map into fixed point, and launches the kernels.

use super::{Axis, Coordinate, Job, Order, Positions, ResampleMode};
use crate::backend::{Gpu, Kernels, Source, arguments, unsigned_of_size};
use crate::primitives::common::border::Border;
use crate::primitives::common::grid::{Grid, ROWS};
use crate::primitives::common::real::encode_all;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "resample",
    text: concat!(
        include_str!("../../common/grid/grid.cl"),
        include_str!("position.cl"),
        include_str!("resample.cl")
    ),
};

/// Listed positions for each work-item.
const POINTS: usize = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ImageAxis {
    border: Border,
    stride: i64,
    /// 0 if positions do not repeat.
    period: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Image {
    axes: [ImageAxis; 3],
    mode: i64,
    /// The least and the greatest result, in the type of the weights.
    limits: [u8; 16],
}

/// A coordinate in units of 2^-32 pixels, modulo 2^64.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Fixed {
    start: u64,
    steps: [u64; 3],
    /// The steps' next 32 bits, without which a long axis would drift.
    finer_steps: [u32; 3],
    /// How far a position can be from the one in float64.
    doubt: u32,
    /// The start and the number of first taps for which the mode does not matter.
    inner: [u32; 2],
    /// The same for those beyond which there is only the constant.
    outer: [u32; 2],
    /// The offset, the lead and the steps in float64.
    exact: [f64; 5],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Affine {
    coordinates: [Fixed; 3],
    /// Whether fixed point holds the positions, and precisely enough.
    is_fixed: i32,
    /// Whether the taps of a pixel also fit into the image.
    has_interior: i32,
}

impl Fixed {
    fn new(coordinate: &Coordinate, axis: &Axis, job: &Job) -> Self {
        let wide = |number: f64| (number * 2f64.powi(64)) as i128;
        let span =
            |range: Range<i64>| [range.start as u32, (range.end - range.start).max(0) as u32];
        let (length, taps) = (axis.length.min(1 << 30) as i64, axis.taps as i64);
        // The nearest pixel does not tell on which side of its centre a position is.
        let rim = i64::from(axis.is_sampled && taps == 1);
        let Coordinate { offset, lead, steps, .. } = *coordinate;
        Self {
            start: (wide(coordinate.at([0.0; 3])) >> 32) as u64,
            steps: steps.map(|step| (wide(step) >> 32) as u64),
            finer_steps: steps.map(|step| wide(step) as u32),
            doubt: coordinate.doubt(job.extent),
            inner: span(rim..length - rim - (taps - 1)),
            outer: match job.mode {
                ResampleMode::Constant => span(-(taps / 4)..length - taps / 4),
                ResampleMode::GridConstant => span(1 - taps..length),
                _ => [1 << 31, u32::MAX],
            },
            exact: [offset, lead, steps[0], steps[1], steps[2]],
        }
    }
}

impl Affine {
    fn new(coordinates: &[Coordinate; 3], job: &Job) -> Self {
        let mut lengths = job.extent.into_iter().chain(job.axes.map(|axis| axis.length));
        let is_fixed = (job.dtype != DType::F64 || job.order == Order::Nearest)
            && lengths.all(|length| length <= 1 << 30)
            && coordinates.iter().all(|it| it.is_near(job.extent));
        Self {
            coordinates: [0, 1, 2].map(|it| Fixed::new(&coordinates[it], &job.axes[it], job)),
            is_fixed: is_fixed.into(),
            has_interior: (is_fixed && job.axes.iter().all(|it| it.taps <= it.length)).into(),
        }
    }
}

fn grid_for(kernels: &Kernels, [z, y, x]: &[Coordinate; 3], extent: [usize; 3]) -> Grid {
    // Where the result's rows run down the image's columns, a wide group's loads share one bank.
    let is_steep = z.steps[2].abs().max(y.steps[2].abs()) > 1.5 * x.steps[2].abs();
    let to_fill_group = kernels.group() / extent[1].div_ceil(ROWS).next_power_of_two();
    let lanes = to_fill_group.max(if is_steep { 8 } else { 64 });
    Grid::with_tile(kernels, extent, lanes.min(extent[2].next_power_of_two()), ROWS)
}

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let bits = unsigned_of_size(job.dtype.size());
    let (source, result, weight) = match job.order {
        Order::Nearest => (bits, bits, DType::F32),
        _ => (job.input.dtype, job.dtype, job.dtype),
    };
    let sampled: usize = (0..3).map(|axis| usize::from(job.axes[axis].is_sampled) << axis).sum();
    let flags = [format!("TAPS {}", job.order as usize), format!("SAMPLED {sampled}")];
    let kernels = |own| {
        let types = [("SOURCE", source), ("T", result), ("WEIGHT", weight), own];
        gpu.kernels(&SOURCE, &types, &[&flags[0], &flags[1]])
    };
    let axes = job.axes.map(|axis| ImageAxis {
        border: Border::new(job.mode.of_taps(), axis.length),
        stride: axis.stride as i64,
        period: job.mode.period(axis.length).unwrap_or(0),
    });
    let mut image = Image { axes, mode: job.mode as i64, limits: [0; 16] };
    let limits = encode_all(&job.limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]), weight);
    image.limits[..limits.len()].copy_from_slice(&limits);
    let size = job.extent.iter().product::<usize>();
    let target = gpu.buffer(size.saturating_mul(job.dtype.size()))?;
    let shared = arguments![&target, job.input.buffer()?, &image, Argument::Value(&job.outside)];
    let steps = 32 + 4 * job.axes.iter().map(|it| it.taps).product::<usize>();
    match &job.positions {
        Positions::Listed(points, margin) => {
            let (count, margin) = (size as u64, *margin as i64);
            let all = [&shared[..], arguments![points.buffer()?, &count, &margin]].concat();
            let kernels = kernels(("POINT", points.dtype))?.costing(POINTS * steps);
            kernels.run_groups("at_points", size.div_ceil(POINTS * kernels.group()), &all)?;
        }
        Positions::Projective(..) => bail!(Value, "on OpenCL, a projective map is a formula"),
        Positions::Affine(coordinates) => {
            let offset = if job.input.size > u32::MAX as usize { DType::U64 } else { DType::U32 };
            let (kernels, affine) = (kernels(("OFFSET", offset))?, Affine::new(coordinates, job));
            let grid = grid_for(&kernels, coordinates, job.extent);
            let all = [&shared[..], arguments![&grid, &affine]].concat();
            kernels.costing(ROWS * steps).run_groups("transform", grid.groups(), &all)?;
        }
    }
    Ok(target)
}
