//! Measuring labels, with clEsperanto's columns.

use super::as_type;
use crate::ops::{map_array, regionprops_table};
use crate::{Array, DType, Device, Property, Result, Table};
use voxmill_core::primitives::{measure::Cells, radii};
use voxmill_macros::internal_operation;

/// Columns of reals, by name.
#[derive(Default)]
pub(super) struct Columns(pub Vec<(String, Vec<f64>)>);

impl Columns {
    pub fn add(&mut self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) {
        self.0.push((name.into(), values.into_iter().collect()));
    }

    pub fn into_table(self) -> Result<Table> {
        let cells = |(name, values): (String, Vec<f64>)| {
            Ok((name, Cells::reals(values.len(), |row| values[row])?))
        };
        self.0.into_iter().map(cells).collect::<Result<Vec<_>>>().map(Table::new)
    }
}

/// A property's columns for x, y and z, with `missing` for an axis that the labels lack.
pub(super) fn per_axis(
    table: &Table,
    name: &str,
    ndim: usize,
    first: usize,
    missing: f64,
) -> [Vec<f64>; 3] {
    [0, 1, 2].map(|axis| match ndim.checked_sub(axis + 1) {
        Some(index) => table.reals(&format!("{name}-{}", first + index)),
        None => vec![missing; table.len()],
    })
}

/// The sum and the greatest of the distances from each label's pixels to its centre.
fn spread_around(labels: &Array, ids: &[i64], centres: &[Vec<f64>; 3]) -> Result<[Vec<f64>; 2]> {
    let row_of = |values: &[i64]| Array::from_slice(&Device::cpu(), &[values.len()], values);
    let numbers = Vec::from_iter(1..=ids.len() as i64);
    let numbered = if ids == numbers {
        labels.clone()
    } else {
        map_array(labels, &row_of(ids)?, &as_type(&row_of(&numbers)?, DType::U32)?).run()?
    };
    let points = (0..ids.len()).map(|row| centres.each_ref().map(|axis| axis[row] as f32));
    let radii = radii::to_points(&numbered, &points.collect::<Vec<_>>())?;
    let call = regionprops_table(labels).intensity_image(&radii);
    let table = call.properties([Property::IntensitySum, Property::IntensityMax]).run()?;
    Ok([table.reals("intensity_sum"), table.reals("intensity_max")])
}

/// A row for each label that occurs, and for the background if asked.
#[internal_operation]
fn label_statistics(labels: &Array, intensity: &Array, background: bool) -> Result<Table> {
    use Property::*;
    let labels = if background {
        (labels.astype(DType::U32) + 1).eval()?
    } else {
        as_type(labels, DType::U32)?
    };
    let wanted = [
        Label,
        Area,
        Bbox,
        Centroid,
        CentroidWeighted,
        IntensityMean,
        IntensityMin,
        IntensityMax,
        IntensityStd,
        IntensitySum,
    ];
    let (table, ndim) = (
        regionprops_table(&labels).intensity_image(intensity).properties(wanted).run()?,
        labels.ndim(),
    );
    let (mut columns, areas, masses) =
        (Columns::default(), table.reals("area"), table.reals("intensity_sum"));
    let combined = |first: &[f64], second: &[f64], how: fn(f64, f64) -> f64| {
        first.iter().zip(second).map(|(&first, &second)| how(first, second)).collect::<Vec<_>>()
    };
    columns.add("label", table.reals("label").into_iter().map(|id| id - f64::from(background)));
    columns.add("area", areas.clone());
    for (theirs, ours) in [
        ("min", "min"),
        ("max", "max"),
        ("sum", "sum"),
        ("mean", "mean"),
        ("standard_deviation", "std"),
    ] {
        columns.add(format!("{theirs}_intensity"), table.reals(&format!("intensity_{ours}")));
    }
    let (starts, ends) =
        (per_axis(&table, "bbox", ndim, 0, 0.0), per_axis(&table, "bbox", ndim, ndim, 1.0));
    for (axis, (letter, side)) in
        [("x", "width"), ("y", "height"), ("z", "depth")].into_iter().enumerate()
    {
        columns.add(format!("bbox_min_{letter}"), starts[axis].clone());
        columns.add(format!("bbox_max_{letter}"), ends[axis].iter().map(|end| end - 1.0));
        columns.add(
            format!("bbox_{side}"),
            combined(&ends[axis], &starts[axis], |end, start| end - start),
        );
    }
    for (name, ours, sums, weights) in [
        ("centroid", "centroid", "sum", &areas),
        ("mass_center", "centroid_weighted", "sum_intensity_times", &masses),
    ] {
        let centres = per_axis(&table, ours, ndim, 0, 0.0);
        for (letter, centres) in ["x", "y", "z"].into_iter().zip(&centres) {
            columns.add(format!("{name}_{letter}"), centres.clone());
            columns.add(
                format!("{sums}_{letter}"),
                combined(
                    centres,
                    weights,
                    |at, weight| if weight == 0.0 { 0.0 } else { at * weight },
                ),
            );
        }
        let [total, farthest] = spread_around(&labels, table.ids(), &centres)?;
        let means = combined(&total, &areas, |total, area| total / area);
        columns.add(
            format!("mean_max_distance_to_{name}_ratio"),
            combined(&farthest, &means, |most, mean| most / mean),
        );
        for (what, values) in [("sum", total), ("max", farthest), ("mean", means)] {
            columns.add(format!("{what}_distance_to_{name}"), values);
        }
    }
    columns.into_table()
}
