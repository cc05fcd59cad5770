//! What the operations that work on spectra share.

use crate::internal::ComplexPairs;
use crate::{Array, DType, Expr, Result};
use voxmill_core::primitives::array::reduce::min_max;

/// The largest magnitude of any real or imaginary part, or NaN if there is one. The array is not empty.
pub(crate) fn largest_part(array: &Array) -> Result<f64> {
    let (low, high) =
        min_max(&if array.dtype().is_complex() { array.as_pairs()? } else { array.clone() })?;
    Ok(low.to_f64().abs().max(high.to_f64().abs()))
}

/// Each element's magnitude, squared.
pub(crate) fn power(spectrum: &Array) -> Result<Expr> {
    let (real, imaginary) = (spectrum.real(), spectrum.imag()?);
    Ok(&real * &real + &imaginary * &imaginary)
}

/// Every axis with its length, for a transform.
pub(crate) fn all_sizes(shape: &[usize]) -> Vec<(usize, usize)> {
    shape.iter().copied().enumerate().collect()
}

/// The step from 1 to the next number, and the least normal number, in the type's precision.
pub(crate) fn precision(dtype: DType) -> [f64; 2] {
    match dtype.float_result() {
        DType::F64 => [f64::EPSILON, f64::MIN_POSITIVE],
        _ => [f32::EPSILON, f32::MIN_POSITIVE].map(f64::from),
    }
}
