//! `copy`: moves elements, unread, from one layout to another, by themselves or under a guide.

mod cpu;
mod gpu;

use crate::array::{Layout, Memory};
use crate::backend::{Gpu, native};
use crate::internal::SameDevice;
use crate::{Array, Device, Index};
use std::sync::Arc;
use voxmill_base::{DType, Result, bail, error};

/// One element moves for each position of the shape that all the layouts have.
pub(crate) struct Transfer<'a> {
    pub source: &'a Memory,
    pub dtype: DType,
    pub from: Layout,
    pub to: Layout,
    pub guide: Option<&'a Guide>,
}

/// An array that says for each element whether it moves, or from where or to where.
pub(crate) struct Guide {
    pub role: Role,
    pub memory: Arc<Memory>,
    pub dtype: DType,
    pub layout: Layout,
    /// What an index below 0 counts back from.
    pub length: usize,
    /// How far one step of an index goes.
    pub stride: isize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Mask,
    /// Indices shift the source. They are dense, vary along one axis, and have been checked.
    Gather,
    /// The same, but they are checked on the way. The axis is not empty.
    CheckedGather,
    /// Such indices shift the target. Any that are equal bring equal values.
    Scatter,
    /// The same, but of equal indices the last must win.
    OrderedScatter,
}

/// The layouts of the source, the target and the guide.
type Layouts = [Layout; 3];

impl Transfer<'_> {
    /// Writes into existing memory. The caller may hold a lock, so this waits for no worker threads.
    pub fn place(&self, gpu: Option<Gpu>, target: &mut Memory) -> Result<()> {
        self.run(gpu, target, false)
    }

    /// Writes into new memory, which `to` fills.
    pub fn collect(&self, gpu: Option<Gpu>) -> Result<Memory> {
        let mut target = allocate(gpu, self.to.size() * self.dtype.size())?;
        self.run(gpu, &mut target, true).map(|()| target)
    }

    fn run(&self, gpu: Option<Gpu>, target: &mut Memory, in_parallel: bool) -> Result<()> {
        let are_inside = match (gpu, target) {
            _ if self.to.size() == 0 => true,
            (Some(gpu), target) => gpu::run(gpu, self, self.in_target_order(), target.buffer()?)?,
            (None, Memory::Host(target)) => {
                cpu::run(self, self.in_target_order(), target, in_parallel)?
            }
            (None, _) => bail!(Device, "expected host memory"),
        };
        if are_inside { Ok(()) } else { bail!(Index, "an index is outside its axis") }
    }

    /// The layouts with the fewest axes that go through the target from its start to its end.
    fn in_target_order(&self) -> Layouts {
        let mut layouts = [self.from, self.to, self.guide.map_or(self.to, |guide| guide.layout)];
        let mut axes: Vec<_> = (0..self.to.shape().len()).collect();
        for &axis in axes.iter().filter(|&&axis| self.to.strides()[axis] < 0) {
            layouts = layouts.map(|layout| layout.flipped(axis));
        }
        axes.sort_by_key(|&axis| match (self.to.strides()[axis], self.guide) {
            (0, Some(guide)) => -guide.stride.abs(),
            (stride, _) => -stride.abs(),
        });
        Layout::merged(layouts.map(|layout| layout.permuted(&axes)))
    }
}

fn allocate(gpu: Option<Gpu>, bytes: usize) -> Result<Memory> {
    match gpu {
        Some(gpu) => gpu.buffer(bytes).map(Into::into),
        None => native::allocate(bytes).map(Into::into),
    }
}

/// The elements that `from` shows, in row-major order.
pub(crate) fn packed(
    gpu: Option<Gpu>,
    source: &Memory,
    from: Layout,
    dtype: DType,
) -> Result<Memory> {
    if let Some(gpu) = gpu.filter(|_| from.is_dense() && from.size() > 0) {
        return gpu.duplicate(source.buffer()?, from.size() * dtype.size()).map(Into::into);
    }
    Transfer { source, dtype, from, to: Layout::dense(from.shape())?, guide: None }.collect(gpu)
}

/// A new array with each piece broadcast into its slice. The caller must write what they leave out.
pub fn assemble(
    device: &Device,
    shape: &[usize],
    dtype: DType,
    pieces: impl IntoIterator<Item = (Vec<Index>, Array)>,
) -> Result<Array> {
    let (gpu, whole) = (device.gpu()?, Layout::dense(shape)?);
    let mut target = allocate(gpu, whole.size() * dtype.size())?;
    for (slice, piece) in pieces {
        piece.ensure_on(device)?;
        let (source, from) = piece.astype(dtype).computed(device)?.linear()?;
        let to = whole.indexed(&slice)?;
        let from = from.broadcast_to(to.shape());
        let from = from.ok_or_else(|| error!(Value, "a piece does not fit its place"))?;
        Transfer { source: &source, dtype, from, to, guide: None }.run(gpu, &mut target, true)?;
    }
    Array::new(device, shape, dtype, target)
}
