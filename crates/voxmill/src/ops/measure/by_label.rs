//! Statistics of the pixels that share a label, as short arrays on the host.

use crate::internal::ExprInternals;
use crate::ops::common::pixels::{Pixels, index_type};
use crate::registry::choices;
use crate::{Array, DType, Device, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::histogram::tally;
use voxmill_core::primitives::array::lookup::{replace, search::places};
use voxmill_core::primitives::regions::measure::{Column, Count, Quantity, Real, measure};
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Statistic {
    Sum,
    Mean,
    Deviation,
    Minimum,
    Maximum,
    Median,
    Centre,
    Bounds,
}

choices!(Statistic {
    "sum" => Sum, "mean" => Mean, "deviation" => Deviation, "minimum" => Minimum,
    "maximum" => Maximum, "median" => Median, "centre" => Centre, "bounds" => Bounds,
});

/// The positive labels that occur, and then the quantities.
fn columns(labels: &Array, input: Option<&Array>, quantities: &[Quantity]) -> Result<Vec<Array>> {
    let quantities = [&[Quantity::Count(Count::Label)], quantities].concat();
    let (spacing, host) = (vec![1.0; labels.ndim()], &Device::cpu());
    let cells = measure(labels, input, &spacing, &quantities)?;
    let arrays = cells.iter().map(|cells| match cells.column() {
        Column::Int(whole) => Array::from_slice(host, &[cells.rows()], whole),
        _ => Array::from_slice(host, &[cells.rows()], cells.values::<f64>()),
    });
    arrays.collect()
}

/// The positive labels that occur, and a column for each statistic. A centre has one for each axis,
/// and bounds have a start and an end for each.
#[internal_operation]
fn statistics_by_label(
    labels: &Array,
    input: Option<&Array>,
    statistics: Vec<Statistic>,
) -> Result<Vec<Array>> {
    let axes = || 3usize.saturating_sub(labels.ndim())..3;
    let of = |statistic| match statistic {
        Statistic::Sum => vec![Quantity::Real(Real::Sum)],
        Statistic::Mean => vec![Quantity::Real(Real::Mean)],
        Statistic::Deviation => vec![Quantity::Real(Real::Deviation)],
        Statistic::Minimum => vec![Quantity::Real(Real::Min)],
        Statistic::Maximum => vec![Quantity::Real(Real::Max)],
        Statistic::Median => vec![Quantity::Real(Real::Median)],
        Statistic::Centre => axes().map(Real::WeightedCentroid).map(Quantity::Real).collect(),
        Statistic::Bounds => {
            axes().flat_map(|it| [Count::Start(it), Count::End(it)]).map(Quantity::Count).collect()
        }
    };
    columns(labels, input, &statistics.into_iter().flat_map(of).collect::<Vec<_>>())
}

/// For each of `ids`, which are all the positive labels, the first and the last row-major position
/// where it has its value. NaN always counts, as it wins every extreme.
#[internal_operation]
fn positions_by_label(
    labels: &Array,
    input: &Array,
    #[param(host)] ids: &Array,
    #[param(host)] values: &Array,
) -> Result<Vec<Array>> {
    let pixels = Pixels::of(labels);
    let wanted = replace(labels, ids, &values.astype(input.dtype()).eval()?)?;
    let holders = labels * (wanted.eq(input) | input.isnan());
    let found = pixels.eval_each(&[holders, pixels.position().clone()])?;
    columns(&found[0], Some(&found[1]), &[Real::Min, Real::Max].map(Quantity::Real))
}

/// Each label's place from 1 among increasing `ids` of the same type, or 0, as uint32.
#[internal_operation]
fn places_among(labels: &Array, ids: &Array) -> Result<Array> {
    let place = places(ids, labels)?.minimum(ids.size().saturating_sub(1));
    place.clone().gather(ids).eq(labels).select(place + 1, 0).astype(DType::U32).eval()
}

/// A row for each of the labels from 0 to `count`, with the pixels between each two `edges` and then
/// all its others. The last bin includes its end. The edges have the input's type.
#[internal_operation]
fn histograms_by_label(
    labels: &Array,
    count: usize,
    input: &Array,
    edges: &Array,
) -> Result<Array> {
    let (columns, rows) = (edges.size(), count + 1);
    let Some(cells) = rows.checked_mul(columns).filter(|_| columns > 1) else {
        bail!(Value, "bins must be at least 1, and few enough to count for each label");
    };
    let (dtype, bins) = (index_type(cells), columns - 1);
    let below = places(edges, input)?.astype(dtype);
    let is_on_edge = below.minimum(bins).gather(edges).eq(input);
    let bin = is_on_edge.select(below.minimum(bins - 1), below.eq(0).select(bins, &below - 1));
    tally(&(labels.astype(dtype) * columns + bin).eval()?, 0, cells)?.reshape(&[rows, columns])
}
