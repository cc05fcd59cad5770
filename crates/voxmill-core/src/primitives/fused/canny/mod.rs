//! `canny`: the Sobel gradient's magnitude, and the pixels where it is greatest across the edge.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::primitives::common::real::{dense_reals, with_real};
use crate::primitives::volume;
use voxmill_base::{DType, Result};

/// A neighbour counts as equal if it is at most this many times as strong. The two sides of a
/// symmetric step are then both kept, however a device rounds.
const TIE: f64 = 1.0 + 4e-6;

/// The magnitude, with the nearest pixel past the edges. In any number of axes it is scaled as in
/// two, where a slope of 1 gives 8. It is NaN unless the gradient is finite.
pub fn magnitude(smooth: &Array) -> Result<Array> {
    let (extent, dense) = (volume(smooth.shape())?, dense_reals(smooth)?);
    let memory: Memory = match smooth.device().gpu()? {
        Some(gpu) => gpu::magnitude(gpu, &dense, extent)?.into(),
        None => with_real!(dense.dtype, T => cpu::magnitude::<T>(dense.host()?, extent)?.into()),
    };
    Array::new(smooth.device(), smooth.shape(), dense.dtype, memory)
}

/// For each pixel, how many of the two `thresholds` its magnitude reaches, as uint8. It is 0 on the
/// image's border, and where the magnitude is 0 or is exceeded one step along the gradient either
/// way. That step ends on the surface of the box of neighbours, and is interpolated there.
pub fn thin(smooth: &Array, magnitude: &Array, thresholds: [f64; 2]) -> Result<Array> {
    let (extent, rank) = (volume(smooth.shape())?, smooth.ndim());
    let (dense, magnitude) = (dense_reals(smooth)?, magnitude.dense()?);
    let memory: Memory = match smooth.device().gpu()? {
        Some(gpu) => gpu::thin(gpu, &dense, &magnitude, extent, rank, thresholds)?.into(),
        None => with_real!(dense.dtype, T => {
            cpu::thin::<T>(dense.host()?, magnitude.host()?, extent, rank, thresholds)?.into()
        }),
    };
    Array::new(smooth.device(), smooth.shape(), DType::U8, memory)
}
