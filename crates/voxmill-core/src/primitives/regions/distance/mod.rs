//! `distance`: the exact Euclidean distance to the background, and the nearest pixel of it.
//!
//! Squared distances are separable (Saito and Toriwaki, 1994): the first pass finds the nearest
//! background pixel in each row, and each later pass the least of `before[j] + weight * (i - j)²`
//! along its axis. The best `j` never falls as `i` rises, so two solved positions bound the search
//! for all between them. Of equal sums the lowest `j` wins, which makes the nearest pixel the first
//! in raster order. All of it is in integers, and so the same on every device.

mod cpu;
mod gpu;
mod metric;
mod strip;

use crate::Array;
use crate::array::Memory;
use crate::primitives::volume;
use metric::Metric;
use voxmill_base::{DType, Result, bail};

/// The work along one axis.
#[derive(Clone, Copy)]
struct Pass {
    axis: usize,
    length: usize,
    /// Elements from one position along the axis to the next.
    stride: usize,
    /// The square of a step's length, in the metric's unit.
    weight: u64,
}

/// What a call computes.
struct Plan {
    /// From the last axis to the first, without those of one pixel. There is at least one.
    passes: Vec<Pass>,
    ndim: usize,
    /// The length whose square has the weight 1.
    unit: f32,
    with_indices: bool,
}

/// Each pixel's distance to the nearest false one of a bool mask, as float32, and if asked for that
/// pixel's indices as int32, along a new first axis. Without any they are infinity and -1.
pub fn euclidean(
    mask: &Array,
    spacing: &[f64],
    with_indices: bool,
) -> Result<(Array, Option<Array>)> {
    let (device, shape, ndim) = (mask.device(), mask.shape(), mask.ndim());
    volume(shape)?;
    if mask.dtype() != DType::Bool || spacing.len() != ndim {
        bail!(Value, "distances take a bool mask, and a spacing for each axis");
    }
    let index_shape = [&[ndim], shape].concat();
    if mask.size() == 0 {
        let indices = with_indices.then(|| Array::zeros(device, &index_shape, DType::I32));
        return Ok((Array::zeros(device, shape, DType::F32)?, indices.transpose()?));
    }
    let mut axes: Vec<_> = (0..ndim).rev().filter(|&axis| shape[axis] > 1).collect();
    axes.extend(axes.is_empty().then_some(0));
    let metric = Metric::new(&axes.iter().map(|&it| (shape[it], spacing[it])).collect::<Vec<_>>())?;
    let pass = |(&axis, &weight): (&usize, &u64)| Pass {
        axis,
        length: shape[axis],
        stride: shape[axis + 1..].iter().product(),
        weight,
    };
    let passes = axes.iter().zip(&metric.weights).map(pass).collect();
    let (plan, dense) = (Plan { passes, ndim, unit: metric.unit, with_indices }, mask.dense()?);

    fn memories<M: Into<Memory>>(made: (M, Option<M>)) -> (Memory, Option<Memory>) {
        (made.0.into(), made.1.map(Into::into))
    }
    let (distances, indices) = match (device.gpu()?, metric.dtype) {
        (Some(gpu), dtype) => memories(gpu::euclidean(gpu, &dense, &plan, dtype)?),
        (None, DType::U32) => memories(cpu::euclidean::<u32>(dense.host()?, &plan)?),
        (None, _) => memories(cpu::euclidean::<u64>(dense.host()?, &plan)?),
    };
    let indices = indices.map(|indices| Array::new(device, &index_shape, DType::I32, indices));
    Ok((Array::new(device, shape, DType::F32, distances)?, indices.transpose()?))
}
