//! scikit-image's scale, on which an integer type's greatest value is 1.

use crate::{Array, DType, Expr, Result};
use voxmill_macros::internal_operation;

/// The image on that scale as the float type `dtype`. Floats keep their values.
#[internal_operation]
pub(crate) fn unit_scaled(image: &Array, dtype: DType) -> Result<Expr> {
    Ok(on_unit_scale(image.into(), image.dtype(), dtype))
}

/// The same for a formula's values, which have the type `stored`.
pub(crate) fn on_unit_scale(values: Expr, stored: DType, dtype: DType) -> Expr {
    let real = values.astype(dtype);
    match stored.integer_range() {
        Some((0, high)) if high > 1 => real * (1.0 / high as f64),
        Some((low, high)) if low < 0 => (real * (1.0 / high as f64)).maximum(-1.0),
        _ => real,
    }
}

/// The value of a type that is 1 on that scale.
pub(crate) fn full_scale(dtype: DType) -> f64 {
    dtype.integer_range().map_or(1.0, |range| range.1 as f64)
}
