//! `label`: connected regions of equal value.
//!
//! Both devices cut rows into runs of equal value, join touching runs in a union-find forest whose
//! root is always the earliest run, and number the roots in order. That is raster order.

pub(super) mod cpu;
mod gpu;

use super::volume;
use crate::Array;
use crate::array::Memory;
use crate::backend::Number;
use voxmill_base::{DType, Error, Result, Scalar, bail, error, with_type};

/// An earlier row whose runs can touch a row's.
#[derive(Clone, Copy)]
struct NeighbourRow {
    dz: i32,
    dy: i32,
    /// Whether runs also touch when they only meet at a corner along x.
    diagonal: bool,
}

fn neighbour_rows(
    [depth, height, _]: [usize; 3],
    connectivity: usize,
) -> impl Iterator<Item = NeighbourRow> {
    [(0, -1), (-1, 0), (-1, -1), (-1, 1)].into_iter().filter_map(move |(dz, dy): (i32, i32)| {
        let steps = (dz.abs() + dy.abs()) as usize;
        let exists = (dz == 0 || depth > 1) && (dy == 0 || height > 1);
        (exists && steps <= connectivity).then_some(NeighbourRow {
            dz,
            dy,
            diagonal: steps < connectivity,
        })
    })
}

fn too_many_runs() -> Error {
    error!(Value, "the image has more than {} runs of pixels, which uint32 cannot number", u32::MAX)
}

/// Numbers the regions from 1, as uint32, with 0 for `background`. Neighbours are pixels that
/// differ by one along at most `connectivity` axes.
pub fn label(image: &Array, background: i128, connectivity: usize) -> Result<Array> {
    let (extent, dtype) = (volume(image.shape())?, image.dtype());
    let Some((low, high)) = dtype.integer_range() else {
        bail!(Type, "labelling takes integers or bool, not {dtype}");
    };
    if image.size() == 0 {
        return Array::empty(image.device(), image.shape(), DType::U32);
    }
    if extent.iter().any(|&length| length > u32::MAX as usize) {
        bail!(Value, "an axis of a labelled image has at most {} pixels", u32::MAX);
    }
    let dense = image.dense()?;
    let memory: Memory = with_type!(dtype, T => {
        let background =
            (low..=high).contains(&background).then(|| T::saturating_from(Scalar::Int(background)));
        match image.device().gpu()? {
            Some(gpu) => gpu::label(gpu, &dense, extent, background, connectivity)?.into(),
            None => cpu::label(dense.host()?, extent, background, connectivity)?.into(),
        }
    });
    Array::new(image.device(), image.shape(), DType::U32, memory)
}
