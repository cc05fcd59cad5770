//! `quantile`: the elements that would stand at given ranks if each line were sorted, NaN last.
//!
//! Short lines are sorted. In long ones the ranks are found by counting digits of the keys.

mod cpu;
mod gpu;
mod tiled;

use crate::Array;
use crate::array::Memory;
use crate::backend::{Number, with_size};
use crate::internal::{Deferral, RawBytes};
use crate::primitives::array::sort::{self, Wanted};
use crate::primitives::common::lines::Lines;
use voxmill_base::{Result, Scalar, with_type};

/// The elements of `ranks`, which increase and lie within the lines that `axes` span. The result
/// has shape (outer, ranks, inner), where outer and inner together are the other axes.
pub fn ranked(array: &Array, axes: &[usize], ranks: &[usize]) -> Result<Array> {
    let (device, dtype, wanted) = (array.device(), array.dtype(), Wanted::Ranks(ranks));
    let (gpu, length) = (device.gpu()?, axes.iter().map(|&axis| array.shape()[axis]).product());
    let is_long = match gpu {
        Some(gpu) => sort::gpu::is_long(gpu, length, dtype, wanted)?,
        None => length > cpu::LONG,
    };
    let (dense, lines) = if is_long { Lines::gather_rows } else { Lines::gather }(array, axes)?;
    let shape = [lines.outer, ranks.len(), lines.inner];
    let memory: Memory = match gpu {
        _ if lines.count() == 0 => return Array::zeros(device, &shape, dtype),
        Some(gpu) if is_long && ranks.len() <= gpu::MAX_RANKS => {
            gpu::select(gpu, &dense, lines, ranks)?.into()
        }
        None if is_long => with_size!(dtype, K => cpu::select::<K>(&dense, length, ranks))?.into(),
        _ => sort::run(gpu, &dense, lines, wanted)?,
    };
    Array::new(device, &shape, dtype, memory)
}

/// The same for all elements as one line, on the host. Bool gives 0 and 1.
pub fn ranked_whole(array: &Array, ranks: &[usize]) -> Result<Vec<Scalar>> {
    if array.is_deferred() {
        return tiled::ranked(array, ranks);
    }
    let bytes = ranked(array, &Vec::from_iter(0..array.ndim()), ranks)?.to_bytes()?;
    let elements = bytes.chunks(array.dtype().size()).take(ranks.len());
    Ok(with_type!(array.dtype(), T => {
        elements.map(|bytes| bytemuck::pod_read_unaligned::<T>(bytes).to_scalar()).collect()
    }))
}
