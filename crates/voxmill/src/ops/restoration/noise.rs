//! The deviation of white noise, from the finest details (Donoho and Johnstone 1994).

use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, element_at, sum_of};
use crate::ops::stats::median;
use crate::{Array, DType, Expr, Result};
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_macros::internal_operation;

/// The median size of normal noise of deviation 1.
const MEDIAN_SIZE: f64 = 0.674_489_750_196_081_7;

/// The high-pass filter of Daubechies' wavelet with two vanishing moments.
fn high_pass() -> [f64; 4] {
    let root = 3f64.sqrt();
    [-1.0 - root, 3.0 + root, root - 3.0, 1.0 - root].map(|it| it / 32f64.sqrt())
}

/// Along the axes from `first_axis` on. Details that are 0 or not finite are left out, and without
/// any it is NaN.
#[internal_operation]
pub(super) fn noise_level(image: &Array, dtype: DType, first_axis: usize) -> Result<f64> {
    if image.size() == 0 {
        return Ok(f64::NAN);
    }
    let mut details = image.clone();
    for axis in first_axis..image.ndim() {
        let (mut shape, length) = (details.shape().to_vec(), image.shape()[axis] as i64);
        shape[axis] = (shape[axis] + 3) / 2;
        let pixels = Pixels::new(image.device(), &shape);
        let mirrored = |index: Expr| {
            let index = index.maximum(-1 - &index);
            index.minimum(2 * length - 1 - &index).maximum(0)
        };
        let term = |(tap, weight): (i64, f64)| {
            let mut indices = Vec::from_iter((0..shape.len()).map(|it| pixels.index(it).clone()));
            indices[axis] = mirrored(&indices[axis] * 2 + (1 - tap));
            element_at(&details, &indices).astype(dtype) * weight
        };
        details = sum_of((0..).zip(high_pass()).map(term)).eval_as(image.device(), &shape)?;
    }
    let sizes = details.abs().eval()?;
    let sizes = Chosen::by(&(sizes.gt(0) & sizes.isfinite()).eval()?)?.elements(&sizes)?;
    Ok(if sizes.size() == 0 { f64::NAN } else { median(&sizes).run()?.to_f64() / MEDIAN_SIZE })
}
