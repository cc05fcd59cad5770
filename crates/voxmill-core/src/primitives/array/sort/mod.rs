//! `sort`: each line in increasing order, with NaN last.

mod cpu;
pub(in crate::primitives) mod gpu;
pub(in crate::primitives) mod keys;
mod network;
#[cfg(target_arch = "x86_64")]
mod quick;
mod radix;

#[cfg(not(target_arch = "x86_64"))]
mod quick {
    pub(super) fn is_available() -> bool {
        false
    }

    pub(super) fn sort<K>(_: &mut [K], _: &mut [K], _: Option<&[usize]>) -> bool {
        false
    }
}

pub(in crate::primitives) use cpu::select;

use crate::array::{Dense, Memory};
use crate::backend::Gpu;
use crate::primitives::common::lines::Lines;
use crate::{Array, Storage};
use keys::Coding;
use voxmill_base::{DType, Result};

/// What a sort writes for each line.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::primitives) enum Wanted<'a> {
    Elements,
    /// Only the elements of these ranks, which increase.
    Ranks(&'a [usize]),
    /// Where the elements were. Ties keep their order.
    Positions,
}

impl<'a> Wanted<'a> {
    fn ranks(self) -> Option<&'a [usize]> {
        if let Self::Ranks(ranks) = self { Some(ranks) } else { None }
    }

    fn count(self, length: usize) -> usize {
        self.ranks().map_or(length, <[_]>::len)
    }

    fn result_type(self, dtype: DType) -> DType {
        if self == Self::Positions { DType::I64 } else { dtype }
    }

    fn coding(self, dtype: DType) -> Coding {
        if self == Self::Positions { Coding::of_ties(dtype) } else { Coding::of(dtype) }
    }
}

/// The elements in order along `axis`.
pub fn elements(array: &Array, axis: usize) -> Result<Array> {
    along(array, axis, Wanted::Elements)
}

/// The positions along `axis` that put the elements in order, as int64. Ties keep their order.
pub fn positions(array: &Array, axis: usize) -> Result<Array> {
    along(array, axis, Wanted::Positions)
}

fn along(array: &Array, axis: usize, wanted: Wanted) -> Result<Array> {
    let (device, dtype) = (array.device(), wanted.result_type(array.dtype()));
    if array.size() == 0 {
        return Array::zeros(device, array.shape(), dtype);
    }
    let (gpu, last) = (device.gpu()?, array.ndim() - 1);
    let is_long = |gpu| gpu::is_long(gpu, array.shape()[axis], array.dtype(), wanted);
    if axis != last && gpu.map_or(Ok(false), is_long)? {
        let mut swapped: Vec<_> = (0..array.ndim()).collect();
        swapped.swap(axis, last);
        let rows = along(&array.to_storage(Storage::Buffer)?.transpose(&swapped)?, last, wanted)?;
        return Array::stored(
            device,
            array.shape(),
            dtype,
            rows.transpose(&swapped)?.dense()?.memory,
            Storage::Buffer,
        );
    }
    let (dense, lines) = Lines::gather(array, &[axis])?;
    Array::new(device, array.shape(), dtype, run(gpu, &dense, lines, wanted)?)
}

/// Gives shape (outer, results, inner). On OpenCL, lines longer than a tile must be rows.
pub(in crate::primitives) fn run(
    gpu: Option<Gpu>,
    input: &Dense,
    lines: Lines,
    wanted: Wanted,
) -> Result<Memory> {
    Ok(match gpu {
        Some(gpu) => gpu::run(gpu, input, lines, wanted)?.into(),
        None => cpu::run(input, lines, wanted)?.into(),
    })
}
