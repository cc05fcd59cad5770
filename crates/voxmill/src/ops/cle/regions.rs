//! Measuring labels, with clEsperanto's columns.

use super::as_type;
use crate::ops::measure::regionprops_table;
use crate::ops::segmentation::map_array;
use crate::{Array, Column, DType, Device, Property, Result, Table};
use voxmill_core::primitives::cle::radii;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_macros::internal_operation;

/// Columns of reals, by name, which are computed together at the end.
#[derive(Default)]
pub(super) struct Columns<'a> {
    names: Vec<String>,
    values: Vec<Box<dyn Fn(usize) -> f64 + Sync + 'a>>,
    rows: usize,
    blank_rows: usize,
}

impl<'a> Columns<'a> {
    /// So many rows at the top hold 0.
    pub fn with_blank_rows(blank_rows: usize) -> Self {
        Self { blank_rows, ..Self::default() }
    }

    pub fn add(&mut self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) {
        let values = Vec::from_iter(values);
        self.rows = values.len();
        self.compute(name, move |row| values[row]);
    }

    fn compute(&mut self, name: impl Into<String>, value: impl Fn(usize) -> f64 + Sync + 'a) {
        let blank = self.blank_rows;
        self.names.push(name.into());
        self.values.push(Box::new(move |row| if row < blank { 0.0 } else { value(row) }));
    }

    pub fn into_table(self) -> Result<Table> {
        Ok(Table::new(self.names.into_iter().zip(Cells::several(self.rows, &self.values)?)))
    }
}

/// A column as a function of the row, which is `missing` if there is no such column.
fn reader<'a>(
    table: &'a Table,
    name: &str,
    missing: f64,
) -> impl Fn(usize) -> f64 + Copy + Sync + use<'a> {
    let column = table.column(name);
    move |row| match column {
        Some(Column::Float(values)) => values[row],
        Some(Column::Int(values)) => values[row] as f64,
        _ => missing,
    }
}

/// A property's columns for x, y and z, with `missing` for an axis that the labels lack.
pub(super) fn per_axis<'a>(
    table: &'a Table,
    name: &str,
    ndim: usize,
    first: usize,
    missing: f64,
) -> [impl Fn(usize) -> f64 + Copy + Sync + use<'a>; 3] {
    [0, 1, 2].map(|axis| {
        let own = ndim.checked_sub(axis + 1).map(|index| format!("{name}-{}", first + index));
        reader(table, &own.unwrap_or_default(), missing)
    })
}

/// The sum and the greatest of the distances from each label's pixels to its two centres.
fn spread_around(
    labels: &Array,
    ids: &[i64],
    centres: &[[impl Fn(usize) -> f64; 3]; 2],
) -> Result<Vec<[[f64; 2]; 2]>> {
    let row_of = |values: &[i64]| Array::from_slice(&Device::cpu(), &[values.len()], values);
    let numbers = Vec::from_iter(1..=ids.len() as i64);
    let numbered = if ids == numbers {
        labels.clone()
    } else {
        map_array(labels, &row_of(ids)?, &as_type(&row_of(&numbers)?, DType::U32)?).run()?
    };
    let points = |row| centres.each_ref().map(|axes| axes.each_ref().map(|axis| axis(row) as f32));
    radii::to_points(&numbered, &Vec::from_iter((0..ids.len()).map(points)))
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
    let centres = ["centroid", "centroid_weighted"].map(|it| per_axis(&table, it, ndim, 0, 0.0));
    let spreads = &spread_around(&labels, table.ids(), &centres)?;
    let mut columns = Columns { rows: table.len(), ..Columns::default() };
    let [ids, areas, masses] = ["label", "area", "intensity_sum"].map(|it| reader(&table, it, 0.0));
    columns.compute("label", move |row| ids(row) - f64::from(background));
    columns.compute("area", areas);
    for ours in ["min", "max", "sum", "mean", "std"] {
        let name = format!("{}_intensity", ours.replace("std", "standard_deviation"));
        columns.compute(name, reader(&table, &format!("intensity_{ours}"), 0.0));
    }
    let (starts, ends) =
        (per_axis(&table, "bbox", ndim, 0, 0.0), per_axis(&table, "bbox", ndim, ndim, 1.0));
    for (axis, (letter, side)) in
        [("x", "width"), ("y", "height"), ("z", "depth")].into_iter().enumerate()
    {
        let (start, end) = (starts[axis], ends[axis]);
        columns.compute(format!("bbox_min_{letter}"), start);
        columns.compute(format!("bbox_max_{letter}"), move |row| end(row) - 1.0);
        columns.compute(format!("bbox_{side}"), move |row| end(row) - start(row));
    }
    let kinds = [("centroid", "sum", areas), ("mass_center", "sum_intensity_times", masses)];
    for (side, (name, sums, weights)) in kinds.into_iter().enumerate() {
        for (letter, centre) in ["x", "y", "z"].into_iter().zip(centres[side]) {
            let sum = move |row| if weights(row) == 0.0 { 0.0 } else { centre(row) * weights(row) };
            columns.compute(format!("{name}_{letter}"), centre);
            columns.compute(format!("{sums}_{letter}"), sum);
        }
        let (sum, most) =
            (move |row: usize| spreads[row][side][0], move |row: usize| spreads[row][side][1]);
        let mean = move |row| sum(row) / areas(row);
        columns.compute(format!("mean_max_distance_to_{name}_ratio"), move |row| {
            most(row) / mean(row)
        });
        columns.compute(format!("sum_distance_to_{name}"), sum);
        columns.compute(format!("max_distance_to_{name}"), most);
        columns.compute(format!("mean_distance_to_{name}"), mean);
    }
    columns.into_table()
}
