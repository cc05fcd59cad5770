//! What the operations that work on spectra share.

use super::pixels::Pixels;
use crate::internal::ComplexPairs;
use crate::{Array, DType, Expr, Result};
use std::f64::consts::{FRAC_PI_2, TAU};
use voxmill_core::primitives::array::matmul::multiply;
use voxmill_core::primitives::array::reduce::min_max;

/// The largest magnitude of any real or imaginary part, or NaN if there is one. The array is not empty.
pub(crate) fn largest_part(array: &Array) -> Result<f64> {
    let (low, high) =
        min_max(&if array.dtype().is_complex() { array.as_pairs()? } else { array.clone() })?;
    Ok(low.to_f64().abs().max(high.to_f64().abs()))
}

/// Each element's magnitude, squared.
pub(crate) fn power(spectrum: impl Into<Expr>) -> Expr {
    let spectrum: Expr = spectrum.into();
    let (real, imaginary) = (spectrum.clone().real(), spectrum.imag());
    &real * &real + &imaginary * &imaginary
}

/// Every axis with its length, for a transform.
pub(crate) fn all_sizes(shape: &[usize]) -> Vec<(usize, usize)> {
    shape.iter().copied().enumerate().collect()
}

/// The angle of so many `steps` of a turn that has `length` of them. It loses no digits to whole turns.
pub(crate) fn angle_of(steps: Expr, length: usize, real: DType) -> Expr {
    (steps % length as i64).astype(real) * (TAU / length as f64)
}

/// A few terms of a Fourier transform along the last axis, as a product of matrices: for each of
/// `count` results, the sum of a complex row's elements times `factor(element, result)`, which
/// is an angle and a magnitude in the rows' precision. Both indices are int64.
pub(crate) fn turned_sums(
    rows: &Array,
    count: usize,
    factor: impl FnOnce(&Expr, &Expr) -> (Expr, Expr),
) -> Result<Array> {
    let (others, real) = (&rows.shape()[..rows.ndim() - 1], rows.dtype().float_result());
    let length = rows.shape()[others.len()];
    // A complex product is a real one with each factor as a rotation of the plane.
    let entries = Pixels::new(rows.device(), &[length, 2, count, 2]);
    let [element, from, result, to] = [0, 1, 2, 3].map(|it| entries.index(it).astype(DType::I64));
    let (angle, weight) = factor(&element, &result);
    let rotations = entries.eval((angle + (from - to).astype(real) * FRAC_PI_2).cos() * weight)?;
    let sums = multiply(
        &rows.as_pairs()?.reshape(&[rows.size() / length, 2 * length])?,
        &rotations.reshape(&[2 * length, 2 * count])?,
    )?;
    Array::from_pairs(&sums, &[others, &[count]].concat())
}

/// The array with its last axis in front, which brings the next one to the back.
pub(crate) fn last_axis_first(array: &Array) -> Result<Array> {
    let ndim = array.ndim();
    array.transpose(&Vec::from_iter((0..ndim).map(|axis| (axis + ndim - 1) % ndim)))
}

/// The step from 1 to the next number, and the least normal number, in the type's precision.
pub(crate) fn precision(dtype: DType) -> [f64; 2] {
    match dtype.float_result() {
        DType::F64 => [f64::EPSILON, f64::MIN_POSITIVE],
        _ => [f32::EPSILON, f32::MIN_POSITIVE].map(f64::from),
    }
}
