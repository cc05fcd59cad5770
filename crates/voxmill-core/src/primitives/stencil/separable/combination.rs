//! A last step for each pixel, which saves a trip through memory if a pass takes it on.

use crate::internal::ExprInternals;
use crate::{Array, Expr};
use voxmill_base::DType;

/// What becomes of a filter's result, together with another array of its shape.
#[derive(Clone, Copy, Debug)]
pub enum Combination {
    /// For sums: the other array over the result plus `offset`, but 0 where the result is below `least`.
    #[allow(missing_docs)]
    Quotient { offset: f64, least: f64 },
    /// For sums: their product.
    Product,
    /// The other array less the result. Integers stop at the ends of their type.
    Shortfall,
    /// Likewise, the result less the other array.
    Excess,
    /// For sums: their sum.
    Sum,
    /// For sums: the root of the sum of their squares.
    Hypot,
    /// For sums: the other array, and so many times what the result falls short of it.
    Sharpened(f64),
}

impl Combination {
    /// As a pass of its own.
    pub fn of(self, result: &Array, other: &Array) -> Expr {
        let difference = |larger: &Array, smaller: &Array| match larger.dtype() {
            DType::Bool => larger.gt(smaller),
            _ => (larger - smaller).saturating(),
        };
        match self {
            Self::Quotient { offset, least } => {
                result.lt(least).select(0, other / (result + offset))
            }
            Self::Product => other * result,
            Self::Shortfall => difference(other, result),
            Self::Excess => difference(result, other),
            Self::Sum => other + result,
            Self::Hypot => other.hypot(result),
            Self::Sharpened(amount) => other + (other - result) * amount,
        }
    }
}
