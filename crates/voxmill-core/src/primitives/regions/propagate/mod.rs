//! `propagate`: grows labelled seeds through a mask.
//!
//! Each pixel has a key: its distance from a seed, and then that seed's label. Every device finds
//! the least key that any path gives, so the result does not depend on the order of the work.

mod contract;
pub(in crate::primitives) mod cpu;
pub(in crate::primitives) mod gpu;
mod moves;

pub(in crate::primitives) use moves::Moves;

use crate::array::Memory;
use crate::internal::ExprInternals;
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
    let mut labels = (Expr::from(seeds) * mask).evaluate_as(device, shape)?.0;
    let (moves, size) = (Moves::new(extent, shape.len(), spacing), seeds.size());
    match (device.gpu()?, &mut labels) {
        _ if size == 0 => {}
        (None, Memory::Host(labels)) => {
            let unreached = Expr::from(mask) & seeds.eq(0);
            let distances = unreached.select(Expr::typed(FAR.into(), DType::U32), 0);
            let Memory::Host(mut distances) = distances.evaluate_as(device, shape)?.0 else {
                bail!(Device, "expected host memory");
            };
            let keys = [&mut distances, labels].map(|block| &mut block.elements_mut()[..size]);
            cpu::settle(keys, mask, &moves)?;
        }
        (Some(gpu), labels) => {
            let keys = [&gpu.zeroed(size * 4)?, labels.buffer()?];
            gpu::settle(gpu, keys, mask.dense()?.buffer()?, &moves)?;
        }
        (None, _) => bail!(Device, "expected host memory"),
    }
    Array::new(device, shape, DType::U32, labels)
}
