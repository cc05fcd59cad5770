//! `octagon`: grows labels in steps that go by turns to all neighbours and through faces only.
//!
//! A step gives each open pixel beside a label the greatest label beside it. Only the pixels of the
//! last two steps are visited, so the cost follows the area that is filled.

mod cpu;
mod gpu;

use crate::array::Memory;
use crate::primitives::volume;
use crate::{Array, Expr, Shape};
use voxmill_base::{DType, Result, bail};

/// Takes up to `steps` steps into the pixels of the mask that have no label. The first goes to all neighbours.
pub fn grow(seeds: &Array, mask: Option<&Array>, steps: usize) -> Result<Array> {
    let (shape, device, size) = (seeds.shape(), seeds.device(), seeds.size());
    let extent = volume(shape)?;
    if seeds.dtype() != DType::U32 || u32::try_from(size).is_err() {
        bail!(Value, "growing takes uint32 seeds of fewer than 2³² pixels, not {}", Shape(shape));
    }
    let within = mask.map_or(Expr::from(true), |mask| mask.ne(0));
    let mut labels = (within.clone() * seeds).evaluate_as(device, shape)?.0;
    let mut open = (within & seeds.eq(0)).evaluate_as(device, shape)?.0;
    match (device.gpu()?, &mut labels, &mut open) {
        _ if size == 0 || steps == 0 => {}
        (None, Memory::Host(labels), Memory::Host(open)) => {
            cpu::grow(&mut labels.elements_mut()[..size], &mut open[..size], extent, steps)?;
        }
        (Some(gpu), labels, open) => {
            gpu::grow(gpu, labels.buffer()?, open.buffer()?, extent, steps)?
        }
        _ => bail!(Device, "expected host memory"),
    }
    Array::new(device, shape, DType::U32, labels)
}
