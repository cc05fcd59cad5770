//! Conversions that saturate, C's rounding, and running folds.

use crate::internal::ExprInternals;
use crate::registry::choices;
use crate::{Array, DType, Expr, Index, Result};
use voxmill_macros::internal_operation;

/// Clamped to a type's range and then truncated. NaN gives 0.
#[internal_operation]
fn saturated(x: Expr, dtype: DType) -> Result<Expr> {
    let own = x.dtype()?;
    Ok(match (own.integer_range(), dtype.integer_range()) {
        (None, Some(_)) => x.trunc().rounded_to(dtype),
        (Some(from), Some(to)) if from.0 < to.0 || from.1 > to.1 => {
            let [low, high] = [from.0.max(to.0), from.1.min(to.1)].map(crate::Scalar::Int);
            x.maximum(low).minimum(high).astype(dtype)
        }
        _ => x.astype(dtype),
    })
}

/// Integers in 64 bits, where sums and differences do not wrap.
#[internal_operation]
fn widened(x: Expr) -> Result<Expr> {
    Ok(if x.dtype()?.is_float() { x } else { x.astype(DType::I64) })
}

/// Of widened numbers. Where even 64 bits would wrap, it is large enough to saturate.
#[internal_operation]
fn product(first: Expr, second: Expr) -> Result<Expr> {
    let exact = first.clone() * second.clone();
    if exact.dtype()?.is_float() {
        return Ok(exact);
    }
    let estimate = first.astype(DType::F32) * second.astype(DType::F32);
    Ok(estimate.clone().abs().lt(1e18).select(exact, estimate.rounded_to(DType::I64)))
}

/// The remainder with the sign of `first`, as in C.
#[internal_operation]
pub(crate) fn truncated_remainder(first: Expr, second: Expr) -> Result<Expr> {
    Ok(first.clone().sign() * (first.abs() % second.abs()))
}

/// The nearest whole number, with halves away from zero, as in C.
#[internal_operation]
pub(crate) fn round_half_away(x: Expr) -> Result<Expr> {
    let whole = x.clone().trunc();
    let is_nearer_next = (x.clone() - whole.clone()).abs().ge(0.5);
    Ok(whole + is_nearer_next.select(x.sign(), 0))
}

#[derive(Clone, Copy, PartialEq)]
enum Running {
    Maximum,
    Minimum,
    Product,
}

choices!(Running { "maximum" => Maximum, "minimum" => Minimum, "product" => Product });

/// Each element folded with all before it, by doubling the distance.
#[internal_operation]
fn accumulated(array: &Array, axis: usize, fold: Running) -> Result<Array> {
    let (result, length) = (array.copy()?, array.shape().get(axis).copied().unwrap_or(0));
    for distance in std::iter::successors(Some(1), |it| Some(it * 2)).take_while(|&it| it < length)
    {
        let part = |range: Index| result.slice(&[vec![(..).into(); axis], vec![range]].concat());
        let (earlier, later) =
            (part((..-(distance as isize)).into())?, part((distance as isize..).into())?);
        let folded = match fold {
            Running::Maximum => later.maximum(&earlier),
            Running::Minimum => later.minimum(&earlier),
            Running::Product => {
                saturated(product(widened((&later).into())?, (&earlier).into())?, array.dtype())?
            }
        };
        later.assign(&folded.eval()?)?;
    }
    Ok(result)
}
