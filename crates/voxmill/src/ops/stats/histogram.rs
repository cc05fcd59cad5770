//! Histograms.

use crate::ops::common::operands::scalar_row;
use crate::registry::{Convert, Kind, Value};
use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
pub(crate) use voxmill_core::primitives::array::histogram::equal_edges;
use voxmill_core::primitives::array::{histogram, reduce};
use voxmill_macros::operation;

/// A histogram's bins. A number of equal bins, or a list of edges, converts into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins(BinsForm);

#[derive(Clone, Debug, PartialEq)]
enum BinsForm {
    Count(i64),
    Edges(Vec<f64>),
}

impl From<usize> for Bins {
    fn from(count: usize) -> Self {
        Self(BinsForm::Count(count.try_into().unwrap_or(i64::MAX)))
    }
}

impl From<&[f64]> for Bins {
    fn from(edges: &[f64]) -> Self {
        Self(BinsForm::Edges(edges.to_vec()))
    }
}

impl Convert for Bins {
    const KIND: Kind = Kind::Either(&Kind::Integer, &Kind::List(&Kind::Real));

    fn into_value(self) -> Value {
        match self.0 {
            BinsForm::Count(count) => count.into_value(),
            BinsForm::Edges(edges) => edges.into_value(),
        }
    }

    fn from_value(value: Value) -> Option<Self> {
        Some(Self(match value {
            Value::List(_) => BinsForm::Edges(Convert::from_value(value)?),
            _ => BinsForm::Count(Convert::from_value(value)?),
        }))
    }
}

/// How many elements fall into each bin, and the bins' edges.
///
/// A bin holds its lower edge, and the last one its upper edge too.
///
/// Returns the counts as int64, and the edges, of which there is one more. Those are float32 unless
/// the array is float64.
///
/// ```pycon
/// >>> counts, edges = vm.histogram([0, 1, 1, 5, 8], bins=2)
/// >>> print(counts, edges)
/// [3 2] [0. 4. 8.]
/// ```
///
/// See also `unique`, `percentile` and `threshold_otsu`.
#[operation(reach = Passes, gives = Values)]
pub fn histogram(
    /// The array.
    a: &Array,
    /// The number of equal bins, or their edges in increasing order.
    #[param(default = 10)]
    bins: Bins,
    /// The first and last edge of equal bins, by default the array's least and greatest element.
    /// Elements outside it, and NaN, are not counted.
    #[param(Finite)]
    range: Option<(f64, f64)>,
    /// Whether to divide each count by their total and by its bin's width. They are then floats.
    density: Option<bool>,
    /// What each element adds to its bin, in place of 1: finite numbers in the array's shape. The
    /// counts then have the type of their `sum`.
    weights: Option<&Array>,
) -> Result<(Array, Array)> {
    let mut counted = None;
    let (edges, limits) = match bins.0 {
        BinsForm::Count(count) => {
            let count = bin_count(count, "bins")?;
            let edges = match range {
                Some((low, high)) if low > high => {
                    bail!(Value, "range is ({low}, {high}), and must not decrease")
                }
                Some(range) => equal_edges(range, count, false),
                None if a.size() == 0 => equal_edges((0.0, 1.0), count, false),
                None if a.dtype() == DType::F32 && weights.is_none() => {
                    let spanned = checked_span(a, count)?;
                    counted = spanned.counts;
                    equal_edges((spanned.low.to_f64(), spanned.high.to_f64()), count, true)
                }
                None => {
                    let (low, high) = checked_range(a)?;
                    equal_edges((low.to_f64(), high.to_f64()), count, a.dtype() == DType::F32)
                }
            };
            let mut limits: Vec<Scalar> = edges.iter().map(|&edge| edge.into()).collect();
            // Rounding a 64-bit integer to an edge must not push the extremes out of the histogram.
            if range.is_none() && a.size() > 0 && matches!(a.dtype(), DType::I64 | DType::U64) {
                limits[0] = edges[0].next_down().into();
                limits[count] = edges[count].next_up().into();
            }
            (edges, limits)
        }
        BinsForm::Edges(edges) => {
            if edges.len() < 2 || !edges.is_sorted() {
                bail!(
                    Value,
                    "bins is {}, and must hold at least two edges in order",
                    edges.into_value()
                );
            }
            let limits = limits_for(&edges, a.dtype());
            (edges, limits)
        }
    };
    let mut totals = match weights {
        Some(weights) => weighted_totals(a, weights, &limits)?,
        None => counted
            .map_or_else(|| histogram::count(a, &limits), Ok)?
            .into_iter()
            .map(Scalar::from)
            .collect(),
    };
    let (real, density) = (a.dtype().float_result(), density.unwrap_or(false));
    let dtype = match weights.map_or(DType::I64, Array::dtype) {
        DType::F64 => DType::F64,
        _ if density => real,
        other => reduce::Fold::Sum.result_type(other),
    };
    if density {
        let all: f64 = totals.iter().map(|total| total.to_f64()).sum();
        for (total, ends) in totals.iter_mut().zip(edges.windows(2)) {
            *total = (total.to_f64() / (ends[1] - ends[0]) / all).into();
        }
    }
    let edges: Vec<_> = edges.into_iter().map(Scalar::from).collect();
    Ok((scalar_row(a.device(), &totals, dtype)?, scalar_row(a.device(), &edges, real)?))
}

/// Floats are added as integers, since their order then does not matter: first the high bits of
/// each, and then what those left over.
pub(crate) fn weighted_totals(
    a: &Array,
    weights: &Array,
    limits: &[Scalar],
) -> Result<Vec<Scalar>> {
    if weights.shape() != a.shape() {
        let (own, wanted) = (Shape(weights.shape()), Shape(a.shape()));
        bail!(Value, "weights has shape {own}, and must have the array's {wanted}");
    }
    let weigh = |whole: Expr| histogram::weigh(a, &whole.astype(DType::I64).eval()?, limits);
    if !weights.dtype().is_float() || a.size() == 0 {
        let dtype = reduce::Fold::Sum.result_type(weights.dtype());
        let totals = weigh(weights.into())?.into_iter();
        return Ok(totals.map(|total| reduce::wrapped(total.into(), dtype)).collect());
    }
    let (low, high) = reduce::min_max(weights)?;
    let largest = low.to_f64().abs().max(high.to_f64().abs());
    if !largest.is_finite() {
        bail!(Value, "weights holds NaN or an infinity, and must be finite");
    }
    let bits = 61 - a.size().ilog2() as i32;
    let exponent = bits - (largest.max(f64::MIN_POSITIVE).log2().ceil() as i32);
    // In two steps, since the whole factor may not fit the type.
    let exponent = if weights.dtype() == DType::F32 { exponent.min(254) } else { exponent };
    let factors = [exponent / 2, exponent - exponent / 2].map(|part| 2f64.powi(part));
    let scaled = weights * factors[0] * factors[1];
    let coarse = weigh(scaled.clone().rint())?;
    let fine = weigh(((scaled.clone() - scaled.rint()) * 2f64.powi(bits)).rint())?;
    let total = |(coarse, fine): (u64, u64)| {
        let units = coarse as i64 as f64 + fine as i64 as f64 / 2f64.powi(bits);
        Scalar::Float(units / factors[0] / factors[1])
    };
    Ok(coarse.into_iter().zip(fine).map(total).collect())
}

/// Given edges as float32 values that sort a float32 array exactly as the edges do.
pub(crate) fn limits_for(edges: &[f64], dtype: DType) -> Vec<Scalar> {
    let limit = |(index, &edge): (usize, &f64)| match (edge as f32, index + 1 == edges.len()) {
        _ if dtype != DType::F32 => edge.into(),
        (near, false) if f64::from(near) < edge => near.next_up().into(),
        (near, true) if f64::from(near) > edge => near.next_down().into(),
        (near, _) => Scalar::from(near),
    };
    edges.iter().enumerate().map(limit).collect()
}

pub(crate) fn bin_count(count: i64, parameter: &str) -> Result<usize> {
    if !(1..=histogram::MAX_BINS as i64).contains(&count) {
        bail!(Value, "{parameter} is {count}, and must be from 1 to {}", histogram::MAX_BINS);
    }
    Ok(count as usize)
}

/// The least and the greatest value, which must be finite.
pub(crate) fn checked_range(array: &Array) -> Result<(Scalar, Scalar)> {
    let (low, high) = reduce::min_max(array)?;
    ensure_finite(low, high).map(|()| (low, high))
}

/// The same, with the histogram over that range where it comes cheaply.
pub(crate) fn checked_span(array: &Array, bins: usize) -> Result<histogram::Spanned> {
    let spanned = histogram::spanning(array, bins)?;
    ensure_finite(spanned.low, spanned.high).map(|()| spanned)
}

fn ensure_finite(low: Scalar, high: Scalar) -> Result<()> {
    if !(low.to_f64().is_finite() && high.to_f64().is_finite()) {
        bail!(Value, "the image holds NaN or an infinity, so its values have no range to divide");
    }
    Ok(())
}
