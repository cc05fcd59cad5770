//! `scan`: running sums along an axis, as precise as `reduce`'s sums.

mod counts;
mod cpu;
mod gpu;

pub(in crate::primitives) use counts::{exclusive_sum, prepare_sums};

use crate::Array;
use crate::array::Memory;
use crate::primitives::array::reduce::Fold;
use crate::primitives::common::lines::Lines;
use voxmill_base::Result;

/// Each element plus those before it along `axis`. Integers give 64 bits, and wrap there.
pub fn sum(array: &Array, axis: usize) -> Result<Array> {
    let (device, dtype) = (array.device(), Fold::Sum.result_type(array.dtype()));
    if array.size() == 0 {
        return Array::zeros(device, array.shape(), dtype);
    }
    let (dense, lines) = Lines::gather(array, &[axis])?;
    let memory: Memory = match device.gpu()? {
        Some(gpu) => gpu::sum(gpu, &dense, lines, dtype)?.into(),
        None => cpu::sum(&dense, lines)?.into(),
    };
    Array::new(device, array.shape(), dtype, memory)
}
