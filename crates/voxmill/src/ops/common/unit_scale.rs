//! scikit-image's scale, on which an integer type's greatest value is 1.

use crate::{Array, DType, Expr, Result};
use voxmill_macros::internal_operation;

/// The image on that scale as the float type `dtype`. Floats keep their values.
#[internal_operation]
pub(crate) fn unit_scaled(image: &Array, dtype: DType) -> Result<Expr> {
    let real = image.astype(dtype);
    Ok(match image.dtype().integer_range() {
        Some((0, high)) if high > 1 => real * (1.0 / high as f64),
        Some((low, high)) if low < 0 => (real * (1.0 / high as f64)).maximum(-1.0),
        _ => real,
    })
}
