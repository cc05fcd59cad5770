//! Percentiles and medians, from exact order statistics.

use super::reduced_axes::{Reduced, Reduction, run_along};
use crate::ops::common::pixels::Pixels;
use crate::registry::{Convert, Either, Out, choices};
use crate::{Array, Expr, Index, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::{quantile, reduce};
use voxmill_macros::operation;

/// The percentiles that one formula blends, each from two arrays.
const TOGETHER: usize = 5;

/// What a [`percentile()`] is that falls between two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PercentileMethod {
    /// As far between their values as it is between their ranks.
    Linear,
    /// The lesser element.
    Lower,
    /// The greater element.
    Higher,
    /// The element of the nearer rank, or from halfway the even one.
    Nearest,
    /// Halfway between their values.
    Midpoint,
}

choices!(PercentileMethod {
    "linear" => Linear,
    "lower" => Lower,
    "higher" => Higher,
    "nearest" => Nearest,
    "midpoint" => Midpoint,
});

/// The value below which a given percentage of the elements lie.
///
/// The elements on either side of it are found exactly, for every type. The result is NaN if any
/// element is.
///
/// Returns a number, or with `axis` an array without the reduced axes. A list of percentages gives
/// an array with a new first axis. Arrays are float32 unless the input is float64, but `lower`,
/// `higher` and `nearest` keep its type.
///
/// ```pycon
/// >>> print(vm.percentile([0, 10, 20, 30, 40], [25, 90]))
/// [10. 36.]
/// ```
///
/// See also `median`, `percentile_filter` and `rescale_intensity`.
#[operation(temporaries = 3, reach = Lines, run = Scalar, voxel_size = Changed(|voxels| voxels.reduced(axis)))]
pub fn percentile(
    /// The array, which is not empty along the axes.
    a: &Array,
    /// The percentage, from 0 to 100, or a list of them.
    q: PerAxis<f64>,
    /// The axis or axes to reduce. By default all are, to a number on the host.
    #[param(changes_result)]
    axis: Option<PerAxis<i64>>,
    out: Out,
    /// How to choose between two elements.
    #[param(default = "linear", keyword)]
    method: PercentileMethod,
    /// Whether the reduced axes stay, with a length of 1. The result is then always an array.
    #[param(default = false, changes_result)]
    keepdims: bool,
) -> Result<Reduced> {
    if let Some(q) = q.listed().iter().find(|q| !(0.0..=100.0).contains(*q)) {
        bail!(Value, "q is {q}, and must be from 0 to 100");
    }
    percentiles(a, &q, Reduction::new(a, axis, keepdims)?, method)
}

/// The middle element in order, or the mean of the middle two.
///
/// The result is NaN if any element is, or if there are none.
///
/// Returns a number, or with `axis` an array without the reduced axes. An array is float32 unless
/// the input is float64.
///
/// ```pycon
/// >>> vm.median([1, 2, 4, 1000])
/// 3.0
/// ```
///
/// See also `percentile`, `mean` and `median_filter`.
#[operation(temporaries = 3, reach = Lines, run = Scalar, voxel_size = Changed(|voxels| voxels.reduced(axis)))]
pub fn median(
    /// The array.
    a: &Array,
    /// The axis or axes to reduce. By default all are, to a number on the host.
    #[param(changes_result)]
    axis: Option<PerAxis<i64>>,
    out: Out,
    /// Whether the reduced axes stay, with a length of 1. The result is then always an array.
    #[param(default = false, changes_result, keyword)]
    keepdims: bool,
) -> Result<Reduced> {
    let axes = Reduction::new(a, axis, keepdims)?;
    match &axes.shape {
        _ if a.size() > 0 => percentiles(a, &50.0.into(), axes, PercentileMethod::Linear),
        None => Ok(Either::First(f64::NAN.into())),
        Some(shape) => {
            Array::full(a.device(), shape, f64::NAN, a.dtype().float_result()).map(Either::Second)
        }
    }
}

run_along!(impl Into<PerAxis<i64>> => PerAxis<i64>: Percentile, Median);

impl Percentile {
    /// Runs the operation on the whole array for a list of percentages, with a result for each.
    pub fn run_each(self) -> Result<Array> {
        Convert::from_checked(self.0.run()?)
    }
}

/// A percentile as the ranks on either side of it, and how far it is towards the upper.
struct Between {
    ranks: [usize; 2],
    fraction: f64,
}

impl PercentileMethod {
    fn locate(self, q: f64, length: usize) -> Between {
        let place = (length - 1) as f64 * (q / 100.0);
        let place = match self {
            Self::Linear => place,
            Self::Lower => place.floor(),
            Self::Higher => place.ceil(),
            Self::Nearest => place.round_ties_even(),
            Self::Midpoint => place.floor().midpoint(place.ceil()),
        };
        Between { ranks: [place.floor() as usize, place.ceil() as usize], fraction: place.fract() }
    }
}

fn percentiles(
    a: &Array,
    q: &PerAxis<f64>,
    axes: Reduction,
    method: PercentileMethod,
) -> Result<Reduced> {
    let length = axes.axes.iter().map(|&axis| a.shape()[axis]).product();
    if length == 0 {
        bail!(Value, "the array is empty, so it has no percentiles");
    }
    let places: Vec<_> = q.listed().iter().map(|&q| method.locate(q, length)).collect();
    // NaN sorts last, so the last rank tells whether a line holds one.
    let last = (a.dtype().is_float() || places.is_empty()).then_some(length - 1);
    let mut ranks: Vec<_> = places.iter().flat_map(|place| place.ranks).chain(last).collect();
    ranks.sort_unstable();
    ranks.dedup();
    let picks = |place: &Between| place.ranks.map(|rank| ranks.partition_point(|&it| it < rank));
    let blends = matches!(method, PercentileMethod::Linear | PercentileMethod::Midpoint);
    let dtype = if blends { a.dtype().float_result() } else { a.dtype() };

    let is_list = matches!(q.0, crate::per_axis::Spread::Each(_));
    if axes.shape.is_none() && !is_list {
        let found = quantile::ranked_whole(a, &ranks)?;
        let [low, high] = picks(&places[0]).map(|pick| found[pick]);
        return Ok(Either::First(match found[found.len() - 1] {
            nan if nan.to_f64().is_nan() => nan,
            _ if blends => blend(low.to_f64(), high.to_f64(), places[0].fraction).into(),
            _ => reduce::wrapped(low, dtype),
        }));
    }

    let found = quantile::ranked(a, &axes.axes, &ranks)?;
    let pick = |pick: usize| found.slice(&[(..).into(), Index::At(pick as isize)]).map(Expr::from);
    let result_of = |place: &Between| -> Result<Expr> {
        let [low, high] = picks(place).map(|at| pick(at).map(|it| it.astype(dtype)));
        let (low, high, greatest) = (low?, high?, pick(ranks.len() - 1)?);
        let value = match place.fraction {
            0.0 => low,
            fraction => {
                let blend = low.clone() * (1.0 - fraction) + high.clone() * fraction;
                blend.maximum(low).minimum(high)
            }
        };
        Ok(if a.dtype().is_float() {
            greatest.clone().isnan().select(greatest, value)
        } else {
            value
        })
    };
    let shape = axes.shape.unwrap_or_default();
    if !is_list {
        return result_of(&places[0])?.eval()?.reshape(&shape).map(Either::Second);
    }
    let stacked = [&[places.len()], &shape[..]].concat();
    if (1..=TOGETHER).contains(&places.len()) {
        let formulas = places.iter().map(result_of).collect::<Result<Vec<_>>>()?;
        let pixels = Pixels::of(&found.slice(&[(..).into(), Index::At(0)])?);
        return pixels.eval_planes(&formulas)?.reshape(&stacked).map(Either::Second);
    }
    let results =
        Array::empty(a.device(), &[places.len(), found.shape()[0], found.shape()[2]], dtype)?;
    for (at, place) in (0..).zip(&places) {
        results.slice(&[Index::At(at)])?.assign(result_of(place)?)?;
    }
    results.reshape(&stacked).map(Either::Second)
}

/// NumPy's value to the last bit, except that an infinity does not make NaN beside a number.
fn blend(low: f64, high: f64, fraction: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        gap if !gap.is_finite() => low * (1.0 - fraction) + high * fraction,
        gap if fraction < 0.5 => low + gap * fraction,
        gap => high - gap * (1.0 - fraction),
    }
}
