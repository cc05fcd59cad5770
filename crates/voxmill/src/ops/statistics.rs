//! Reductions and histograms.

use crate::registry::{Convert, Kind, Value};
use crate::{Array, DType, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::{histogram, reduce};
use voxmill_macros::operation;

/// The sum of all elements, on the host.
///
/// Integers are summed exactly in 64 bits. Floats are summed with about twice float32's precision
/// or better, so the result does not drift on a large image.
#[operation(reach = Whole)]
pub fn sum(
    /// The array.
    a: &Array,
) -> Result<Scalar> {
    reduce::sum(a)
}

/// The least element, on the host. It is NaN if any element is.
#[operation(reach = Whole)]
pub fn min(
    /// The array, which is not empty.
    a: &Array,
) -> Result<Scalar> {
    Ok(element_of(a, reduce::min_max(a)?.0))
}

/// The greatest element, on the host. It is NaN if any element is.
#[operation(reach = Whole)]
pub fn max(
    /// The array, which is not empty.
    a: &Array,
) -> Result<Scalar> {
    Ok(element_of(a, reduce::min_max(a)?.1))
}

fn element_of(array: &Array, value: Scalar) -> Scalar {
    if array.dtype() == DType::Bool { Scalar::Bool(value.to_f64() != 0.0) } else { value }
}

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
/// A bin holds its lower edge, and the last one its upper edge too. The counts are int64. The
/// edges are float32 unless the array is float64.
#[operation(reach = Whole)]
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
) -> Result<(Array, Array)> {
    let (edges, limits) = match bins.0 {
        BinsForm::Count(count) => {
            let count = bin_count(count, "bins")?;
            let edges = match range {
                Some((low, high)) if low > high => {
                    bail!(Value, "range is ({low}, {high}), and must not decrease")
                }
                Some(range) => equal_edges(range, count, false),
                None if a.size() == 0 => equal_edges((0.0, 1.0), count, false),
                None => {
                    let (low, high) = finite_range(a)?;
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
    let counts: Vec<i64> =
        histogram::count(a, &limits)?.into_iter().map(|count| count as i64).collect();
    let (device, shape) = (a.device(), [edges.len()]);
    let edges = match a.dtype() {
        DType::F64 => Array::from_slice(device, &shape, &edges)?,
        _ => Array::from_slice(
            device,
            &shape,
            &edges.iter().map(|&edge| edge as f32).collect::<Vec<_>>(),
        )?,
    };
    Ok((Array::from_slice(device, &[counts.len()], &counts)?, edges))
}

/// Given edges as float32 values that sort a float32 array exactly as the edges do.
fn limits_for(edges: &[f64], dtype: DType) -> Vec<Scalar> {
    let limit = |(index, &edge): (usize, &f64)| match (edge as f32, index + 1 == edges.len()) {
        _ if dtype != DType::F32 => edge.into(),
        (near, false) if f64::from(near) < edge => near.next_up().into(),
        (near, true) if f64::from(near) > edge => near.next_down().into(),
        (near, _) => Scalar::from(near),
    };
    edges.iter().enumerate().map(limit).collect()
}

pub(super) fn bin_count(count: i64, parameter: &str) -> Result<usize> {
    if !(1..=histogram::MAX_BINS as i64).contains(&count) {
        bail!(Value, "{parameter} is {count}, and must be from 1 to {}", histogram::MAX_BINS);
    }
    Ok(count as usize)
}

pub(super) fn finite_range(array: &Array) -> Result<(Scalar, Scalar)> {
    let (low, high) = reduce::min_max(array)?;
    if !(low.to_f64().is_finite() && high.to_f64().is_finite()) {
        bail!(Value, "the image holds NaN or an infinity, so its values have no range to divide");
    }
    Ok((low, high))
}

/// NumPy's edges to the last bit, which it computes in float32 for a float32 array's own range.
pub(super) fn equal_edges((low, high): (f64, f64), count: usize, in_float32: bool) -> Vec<f64> {
    let in_float32 = in_float32 && ((high - low) as f32).is_finite();
    let round = |value: f64| if in_float32 { f64::from(value as f32) } else { value };
    let (low, high) = if low == high { (round(low - 0.5), round(high + 0.5)) } else { (low, high) };
    let edge = |index: usize| match round(round(high - low) / count as f64) {
        step if step.is_finite() => round(round(index as f64 * step) + low).min(high),
        _ => low / count as f64 * (count - index) as f64 + high / count as f64 * index as f64,
    };
    (0..count).map(edge).chain([high]).collect()
}
