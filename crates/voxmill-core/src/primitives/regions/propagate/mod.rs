//! `propagate`: grows labelled seeds through a mask.
//!
//! Each pixel has a key: its distance from a seed, and then that seed's label. Every device finds
//! the least key that any path gives, so the result does not depend on the order of the work.

mod contract;
pub(in crate::primitives) mod cpu;
mod front;
pub(in crate::primitives) mod gpu;
mod moves;

pub(in crate::primitives) use moves::Moves;

use crate::array::Memory;
use crate::internal::{ExprInternals, SameDevice};
use crate::primitives::volume;
use crate::{Array, Expr, Shape};
use voxmill_base::{DType, Result, bail};

/// The distance of a pixel that no seed has reached. Adding a step cannot overflow.
pub(in crate::primitives) const FAR: u32 = 1 << 31;

/// Gives each pixel of `mask` the label of the seed nearest along paths within the mask, which may
/// step diagonally. Of equally near seeds the lowest label wins. Unreached pixels stay 0.
pub fn grow(seeds: &Array, mask: &Array, spacing: &[f64]) -> Result<Array> {
    let (shape, device) = (seeds.shape(), seeds.device());
    let extent = volume(shape)?;
    if (seeds.dtype(), mask.dtype()) != (DType::U32, DType::Bool) || mask.shape() != shape {
        bail!(Value, "growing takes uint32 seeds and a bool mask, both of shape {}", Shape(shape));
    }
    let (moves, size) = (Moves::new(extent, shape.len(), spacing), seeds.size());
    if size == 0 {
        return Array::zeros(device, shape, DType::U32);
    }
    mask.ensure_on(device)?;
    if let Some(gpu) = device.gpu()? {
        let (distances, labels) = (gpu.buffer(size * 4)?, gpu.buffer(size * 4)?);
        let (seeds, mask) = (seeds.dense()?, mask.dense()?);
        gpu::settle(gpu, [&distances, &labels], Some(seeds.buffer()?), mask.buffer()?, &moves)?;
        return Array::new(device, shape, DType::U32, labels);
    }
    let distances = (Expr::from(mask) & seeds.eq(0)).select(Expr::typed(FAR.into(), DType::U32), 0);
    let (Memory::Host(mut distances), Memory::Host(mut labels)) = (
        distances.evaluate_as(device, shape)?.0,
        (Expr::from(seeds) * mask).evaluate_as(device, shape)?.0,
    ) else {
        bail!(Device, "expected host memory");
    };
    let keys = [&mut distances, &mut labels].map(|block| &mut block.elements_mut()[..size]);
    cpu::settle(keys, mask, &moves)?;
    Array::new(device, shape, DType::U32, labels)
}
