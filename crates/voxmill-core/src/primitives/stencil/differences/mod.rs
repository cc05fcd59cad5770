//! `differences`: second derivatives by finite differences.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Memory;
use crate::primitives::common::border::Mode;
use crate::primitives::common::real::{dense_reals, with_real};
use crate::primitives::volume;
use voxmill_base::{Result, Scalar};

/// The sum of the second differences along those axes that have a mode, as floats.
pub fn laplace(input: &Array, modes: &[Option<Mode>], constant: Scalar) -> Result<Array> {
    let (extent, dense) = (volume(input.shape())?, dense_reals(input)?);
    let mut padded = [None; 3];
    padded[3 - modes.len()..].copy_from_slice(modes);
    let constant = constant.to_f64();
    let memory: Memory = match input.device().gpu()? {
        Some(gpu) => gpu::laplace(gpu, &dense, extent, padded, constant)?.into(),
        None => with_real!(dense.dtype, T => {
            cpu::laplace::<T>(dense.host()?, extent, padded, constant)?.into()
        }),
    };
    Array::new(input.device(), input.shape(), dense.dtype, memory)
}

/// The upper triangle of the Hessian, stacked by rows or in the reverse order. Each derivative is
/// a central difference, one-sided at an end of the axis, and 0 along an axis of one pixel.
pub fn hessian(input: &Array, is_reversed: bool) -> Result<Array> {
    let (extent, dense) = (volume(input.shape())?, dense_reals(input)?);
    let axes = 3 - input.ndim()..3;
    let mut pairs: Vec<_> =
        axes.flat_map(|row| (row..3).map(move |column| [row, column])).collect();
    if is_reversed {
        pairs.reverse();
    }
    let memory: Memory = match input.device().gpu()? {
        Some(gpu) => gpu::hessian(gpu, &dense, extent, pairs.len(), is_reversed)?.into(),
        None => {
            with_real!(dense.dtype, T => cpu::hessian::<T>(dense.host()?, extent, &pairs)?.into())
        }
    };
    Array::new(input.device(), &[&[pairs.len()], input.shape()].concat(), dense.dtype, memory)
}
