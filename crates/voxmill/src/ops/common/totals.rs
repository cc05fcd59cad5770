//! What iterative methods read from the device in each round.

use super::pixels::Pixels;
use crate::{Array, DType, Device, Expr, Result};
use voxmill_base::error;

/// An array's elements on the host.
pub(crate) fn reals_of(array: &Array) -> Result<Vec<f64>> {
    array.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec()
}

/// The sums of formulas of one type over all pixels, with one wait for them all.
pub(crate) fn totals<const N: usize>(pixels: &Pixels, terms: [Expr; N]) -> Result<[f64; N]> {
    pixels.sums(&terms)?.try_into().map_err(|_| error!(Value, "a sum is missing"))
}
