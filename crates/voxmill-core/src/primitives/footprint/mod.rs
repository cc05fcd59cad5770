//! `footprint`: the maximum over a neighbourhood of any shape.

mod cpu;
mod gpu;

use super::border::{Border, Mode};
use super::volume;
use crate::Array;
use crate::array::Memory;
use crate::backend::encode;
use voxmill_base::{Result, Scalar, bail, with_type};

/// The greatest value at `offsets` (z, y, x) from each pixel, or NaN if there is one among them.
pub fn maximum(input: &Array, offsets: &[[i64; 3]], mode: Mode, constant: Scalar) -> Result<Array> {
    let (extent, dtype) = (volume(input.shape())?, input.dtype());
    if offsets.is_empty() {
        bail!(Value, "footprint is all false, and must select at least one pixel");
    }
    let shortest = |offset: &[i64; 3]| {
        std::array::from_fn(|axis| mode.shortest_offset(offset[axis], extent[axis]))
    };
    let mut offsets: Vec<[i64; 3]> = offsets.iter().map(shortest).collect();
    offsets.sort_unstable();
    offsets.dedup();

    let borders = extent.map(|length| Border::new(mode, length));
    let (dense, constant) = (input.dense()?, encode(constant, dtype));
    let memory: Memory = match input.device().gpu()? {
        Some(gpu) => gpu::maximum(gpu, &dense, &offsets, &borders, &constant)?.into(),
        None => with_type!(dtype, T => {
            let constant = bytemuck::pod_read_unaligned(&constant);
            cpu::maximum::<T>(dense.host()?, &offsets, &borders, constant)?.into()
        }),
    };
    Array::new(input.device(), input.shape(), dtype, memory)
}
