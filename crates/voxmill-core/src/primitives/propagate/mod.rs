//! `propagate`: grows labelled seeds through a mask.
//!
//! Each pixel has a key: its distance from a seed, and then that seed's label. Every device finds
//! the least key that any path gives, so the result does not depend on the order of the work.

mod cpu;
mod gpu;

use super::volume;
use crate::array::Memory;
use crate::{Array, Expr, Shape};
use voxmill_base::{DType, Result, bail};

/// The length of a step along the finest axis. Others are rounded to whole units.
const UNIT: f64 = 16.0;
const LONGEST_STEP: f64 = 65536.0;
/// The distance of a pixel that no seed has reached. Adding a step cannot overflow.
const FAR: u32 = 1 << 31;

/// The length of a step along the axes whose bits are set: 4 for z, 2 for y and 1 for x.
type StepLengths = [u32; 8];

/// Gives each pixel of `mask` the label of the seed nearest along paths within the mask, which may
/// step diagonally. Of equally near seeds the lowest label wins. Unreached pixels stay 0.
pub fn grow(seeds: &Array, mask: &Array, spacing: &[f64]) -> Result<Array> {
    let (shape, device) = (seeds.shape(), seeds.device());
    let extent = volume(shape)?;
    if (seeds.dtype(), mask.dtype()) != (DType::U32, DType::Bool) || mask.shape() != shape {
        bail!(Value, "growing takes uint32 seeds and a bool mask, both of shape {}", Shape(shape));
    }
    let mut labels = (Expr::from(seeds) * mask).evaluate_as(device, shape)?.0;
    let steps = step_lengths(spacing);
    match (device.gpu()?, &mut labels) {
        _ if seeds.size() == 0 => {}
        (None, Memory::Host(labels)) => {
            cpu::grow(&mut labels.elements_mut()[..seeds.size()], mask, extent, steps)?;
        }
        (Some(gpu), labels) => {
            gpu::grow(gpu, labels.buffer()?, mask.dense()?.buffer()?, extent, steps)?
        }
        (None, _) => bail!(Device, "expected host memory"),
    }
    Array::new(device, shape, DType::U32, labels)
}

fn step_lengths(spacing: &[f64]) -> StepLengths {
    let finest = spacing.iter().copied().fold(f64::INFINITY, f64::min);
    std::array::from_fn(|axes| {
        let moved = spacing.iter().rev().enumerate().filter(|(bit, _)| axes >> bit & 1 == 1);
        let length = moved.map(|(_, step)| (step / finest).powi(2)).sum::<f64>().sqrt();
        (length * UNIT).round().clamp(UNIT, LONGEST_STEP) as u32
    })
}
