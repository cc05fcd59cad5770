//! `compact`: the elements that a mask chooses, or their positions, packed in row-major order.

mod cpu;
mod gpu;

use crate::array::Memory;
use crate::backend::Gpu;
use crate::internal::SameDevice;
use crate::{Array, Device};
use voxmill_base::{DType, Result, bail};

/// The non-zero elements of an array, counted, so that each knows its place in a packed result.
pub struct Chosen {
    device: Device,
    size: usize,
    count: usize,
    ranks: Ranks,
}

enum Ranks {
    Native(cpu::Ranks),
    OpenCl(Gpu, Box<gpu::Ranks>),
}

impl Chosen {
    /// Only the count crosses to the host.
    pub fn by(mask: &Array) -> Result<Self> {
        let (device, size) = (mask.device().clone(), mask.size());
        let mask = mask.astype(DType::Bool).computed(&device)?.dense()?;
        let (ranks, count) = match device.gpu()? {
            Some(gpu) => {
                gpu::Ranks::of(gpu, &mask).map(|it| (Ranks::OpenCl(gpu, it.0.into()), it.1))?
            }
            None => cpu::Ranks::of(mask.host()?).map(|it| (Ranks::Native(it.0), it.1))?,
        };
        Ok(Self { device, size, count, ranks })
    }

    /// The chosen elements of an array of the mask's size.
    pub fn elements(&self, array: &Array) -> Result<Array> {
        array.ensure_on(&self.device)?;
        if array.size() != self.size {
            bail!(Index, "the mask has {} elements, and the array {}", self.size, array.size());
        }
        let source = array.dense()?;
        let memory: Memory = match &self.ranks {
            Ranks::Native(ranks) => ranks.elements(&source, self.count)?.into(),
            Ranks::OpenCl(gpu, ranks) => ranks.elements(*gpu, &source, self.count)?.into(),
        };
        Array::new(&self.device, &[self.count], array.dtype(), memory)
    }

    /// Their int64 coordinates along each axis of a shape of the mask's size.
    pub fn coordinates(&self, shape: &[usize]) -> Result<Vec<Array>> {
        let along = |axis: usize| {
            let (step, length) = (shape[axis + 1..].iter().product(), shape[axis]);
            let memory: Memory = match &self.ranks {
                Ranks::Native(ranks) => ranks.coordinates(step, length, self.count)?.into(),
                Ranks::OpenCl(gpu, ranks) => {
                    ranks.coordinates(*gpu, step, length, self.count)?.into()
                }
            };
            Array::new(&self.device, &[self.count], DType::I64, memory)
        };
        (0..shape.len()).map(along).collect()
    }
}
