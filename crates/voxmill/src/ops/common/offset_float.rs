//! Images as floats that keep their detail on a large offset.

use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_core::primitives::array::reduce::min_max;

/// Floats, and the number that they are measured from.
pub(crate) struct OffsetFloat {
    pub values: Array,
    pub base: f64,
}

impl OffsetFloat {
    /// Only integers too wide for the float type `dtype` get a base: their least.
    pub fn new(image: &Array, dtype: DType) -> Result<Self> {
        let is_wide = !image.dtype().is_float() && image.dtype().size() >= dtype.size();
        if !is_wide || image.size() == 0 {
            return Ok(Self { values: super::operands::converted(image, Some(dtype))?, base: 0.0 });
        }
        let least = min_max(image)?.0;
        let values = distance(image.into(), least.into()).astype(dtype).eval()?;
        Ok(Self { values, base: least.to_f64() })
    }
}

/// How far integers lie above others, exactly.
pub(crate) fn distance(high: Expr, low: Expr) -> Expr {
    high.astype(DType::U64) - low.astype(DType::U64)
}

/// The number of steps from an integer type's least value to its greatest.
pub(crate) fn type_span(dtype: DType) -> Option<f64> {
    dtype.integer_range().map(|(low, high)| Scalar::Int(high - low).to_f64())
}
