//! What iterative methods read from the device in each round.

use super::pixels::Pixels;
use crate::{Array, DType, Device, Expr, Result};
use voxmill_base::error;
use voxmill_core::primitives::array::reduce::{self, Fold};

/// An array's elements on the host.
pub(crate) fn reals_of(array: &Array) -> Result<Vec<f64>> {
    array.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec()
}

/// The sums of formulas of one type over all pixels, with one wait for them all.
pub(crate) fn totals<const N: usize>(pixels: &Pixels, terms: [Expr; N]) -> Result<[f64; N]> {
    let planes = pixels.eval_planes(&terms)?;
    let sums = reduce::along(&planes, &Vec::from_iter(1..planes.ndim()), Fold::Sum)?;
    reals_of(&sums)?.try_into().map_err(|_| error!(Value, "a sum is missing"))
}
