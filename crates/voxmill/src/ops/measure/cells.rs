//! Measurements of cells beside their nuclei.

use super::{Property, regionprops_table};
use crate::ops::common::axes::pixel_size;
use crate::ops::common::operands::ensure_shape;
use crate::ops::filters::{maximum_filter, minimum_filter};
use crate::{Array, DType, PerAxis, Result, Table};
use std::f64::consts::PI;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_macros::operation;

pub(crate) const INTENSITY: [Property; 4] = [
    Property::IntensityMean,
    Property::IntensityMin,
    Property::IntensityMax,
    Property::IntensityStd,
];
/// How many pixels at an edge are left out of a ratio, since blur mixes the two sides there.
const EDGE: f64 = 2.0;
/// What stands for a diameter where there is no object, in pixels.
const USUAL_DIAMETER: f64 = 20.0;

/// Measures each cell and its cytoplasm, which is the cell without the nucleus.
///
/// The columns are `label`, `cell_area`, `cytoplasm_area` and `cell_touches_border`. An intensity
/// image adds `cell_intensity_mean`, then `cytoplasm_intensity_mean`, `_min`, `_max` and `_std`, and
/// `nucleus_cytoplasm_ratio`, which divides the nucleus's mean by the cytoplasm's. For that, each
/// goes without the 2 pixels at its edges, unless it is too thin. No background is
/// taken off, so subtract it first. A cell with no cytoplasm has NaN for those of the cytoplasm.
///
/// Returns a table with a row for each nucleus, in the order of their labels.
///
/// ```pycon
/// >>> table = vm.measure_cells([0, 1, 0, 0], [1, 1, 1, 0], [10, 60, 30, 0])
/// >>> print(table["cell_area"], table["nucleus_cytoplasm_ratio"])
/// [3.] [3.]
/// ```
///
/// See also `segment_cells`, `regionprops_table` and `join_tables`.
#[operation(reach = Passes)]
pub fn measure_cells(
    /// The nuclei's labels, of 1 to 3 axes.
    nuclei: &Array,
    /// The cells' labels, with the nuclei's ids.
    cells: &Array,
    /// An image of the same shape.
    intensity_image: Option<&Array>,
    /// The size of a pixel. With it, areas are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    ensure_shape("cells", Some(cells), nuclei)?;
    ensure_shape("intensity_image", intensity_image, nuclei)?;
    let spacing = pixel_size(nuclei, &spacing)?;
    let call = regionprops_table(nuclei).spacing(spacing.clone());
    let mut properties = vec![Property::Label, Property::Area, Property::Bbox];
    properties.extend(intensity_image.map(|_| Property::IntensityMean));
    let call = intensity_image.into_iter().fold(call, |call, it| call.intensity_image(it));
    let own = call.properties(properties).run()?;
    let cytoplasm = Cytoplasm::new(nuclei, cells, &own, &spacing)?;
    let labels = Table::new([("label", Cells::ints(own.len(), |row| own.ids()[row])?)]);
    let table = labels.beside(&cytoplasm.sizes()?, "");
    let Some(image) = intensity_image else { return Ok(table) };
    Ok(table.beside(&cytoplasm.intensities(image, &own.reals("intensity_mean"))?, ""))
}

/// The cells without their nuclei. Its tables have a row for each nucleus.
pub(crate) struct Cytoplasm {
    labels: Array,
    /// Without the pixels at their edges: cytoplasms as twice their ids, and nuclei as 1 more.
    cores: Array,
    /// With their areas and boxes.
    nuclei: Table,
    own: Table,
    /// Each nucleus's row in `own`.
    rows: Vec<Option<usize>>,
}

impl Cytoplasm {
    /// `table` has the nuclei's labels, areas and boxes.
    pub fn new(nuclei: &Array, cells: &Array, table: &Table, spacing: &[f64]) -> Result<Self> {
        let labels = nuclei.gt(0).select(0, cells).eval()?;
        let properties = [Property::Label, Property::Area, Property::Bbox];
        let own = regionprops_table(&labels).properties(properties).spacing(spacing).run()?;
        let rows = table.ids().iter().map(|id| own.ids().binary_search(id).ok()).collect();
        let [inner, outer] =
            [nuclei, cells].map(|it| it.gt(0).select(it, 0).astype(DType::U32) * 2);
        let parts = nuclei.gt(0).select(inner + 1, outer).eval()?;
        let pixel = spacing.last().unwrap_or(&1.0);
        let side = |step: &f64| 2 * (EDGE * pixel / step).round().min(EDGE) as usize + 1;
        let sides = Vec::from_iter(spacing.iter().map(side));
        let least = minimum_filter(&parts).size(sides.clone()).run()?;
        let cores =
            maximum_filter(&parts).size(sides).run()?.eq(&least).select(&least, 0).eval()?;
        Ok(Self { labels, cores, nuclei: table.clone(), own, rows })
    }

    /// A column for the cytoplasms that there are, with `missing` for the others.
    fn spread(&self, values: &[f64], missing: f64) -> Vec<f64> {
        self.rows.iter().map(|row| row.map_or(missing, |it| values[it])).collect()
    }

    pub fn sizes(&self) -> Result<Table> {
        let (inner, outer) = (self.nuclei.reals("area"), self.spread(&self.own.reals("area"), 0.0));
        let [by_nucleus, by_own] =
            [&self.nuclei, &self.own].map(|it| touching_border(it, self.labels.shape()));
        let touches = |row: usize| by_nucleus[row] || self.rows[row].is_some_and(|it| by_own[it]);
        Ok(Table::new([
            ("cell_area", Cells::reals(inner.len(), |row| inner[row] + outer[row])?),
            ("cytoplasm_area", Cells::reals(inner.len(), |row| outer[row])?),
            ("cell_touches_border", Cells::ints(inner.len(), |row| touches(row).into())?),
        ]))
    }

    /// `means` are the image's in the nuclei.
    pub fn intensities(&self, image: &Array, means: &[f64]) -> Result<Table> {
        let call = regionprops_table(&self.labels).intensity_image(image);
        let (measured, count) = (call.properties(INTENSITY).run()?, self.rows.len());
        let column = |name: &str| self.spread(&measured.reals(name), f64::NAN);
        let (inner, outer) = (self.nuclei.reals("area"), self.spread(&self.own.reals("area"), 0.0));
        let around = column("intensity_mean");
        let overall = |row: usize| match self.rows[row] {
            Some(_) => {
                (means[row] * inner[row] + around[row] * outer[row]) / (inner[row] + outer[row])
            }
            None => means[row],
        };
        let mut table = Table::new([("cell_intensity_mean", Cells::reals(count, overall)?)]);
        for (name, _) in measured.columns() {
            let values = column(name);
            let cells = Cells::reals(count, |row| values[row])?;
            table = table.with_column(&format!("cytoplasm_{name}"), cells);
        }
        let call = regionprops_table(&self.cores).intensity_image(image);
        let cores = call.properties([Property::Label, Property::IntensityMean]).run()?;
        let levels = cores.reals("intensity_mean");
        let core = |row: usize, part: i64| {
            let place = cores.ids().binary_search(&(2 * self.nuclei.ids()[row] + part));
            place.ok().map(|it| levels[it])
        };
        let ratio = |row: usize| match core(row, 0).unwrap_or(around[row]) {
            // An infinite ratio would spoil every mean that it enters.
            0.0 => f64::NAN,
            outer => core(row, 1).unwrap_or(means[row]) / outer,
        };
        Ok(table.with_column("nucleus_cytoplasm_ratio", Cells::reals(count, ratio)?))
    }
}

/// Whether each box of a table reaches an edge. A single slice has no top or bottom to be cut by.
pub(crate) fn touching_border(table: &Table, shape: &[usize]) -> Vec<bool> {
    let mut touches = vec![false; table.len()];
    for (axis, &length) in shape.iter().enumerate().filter(|side| *side.1 > 1) {
        let [starts, ends] =
            [axis, shape.len() + axis].map(|at| table.reals(&format!("bbox-{at}")));
        for (touches, (start, end)) in touches.iter_mut().zip(starts.into_iter().zip(ends)) {
            *touches |= start == 0.0 || end == length as f64;
        }
    }
    touches
}

/// How large some labelled objects are. Lengths are in the unit of the spacing.
#[derive(Clone, Copy)]
pub(crate) struct ObjectSize {
    /// That of a disc or ball as large as the median object.
    pub diameter: f64,
    /// The finest step of the grid.
    pub pixel: f64,
    /// Of all objects.
    pub pixels: usize,
}

impl ObjectSize {
    pub fn of(labels: &Array, spacing: &[f64]) -> Result<Self> {
        let table =
            regionprops_table(labels).properties([Property::Area]).spacing(spacing).run()?;
        Ok(Self::from_areas(table.reals("area"), labels.shape(), spacing))
    }

    pub fn from_areas(mut areas: Vec<f64>, shape: &[usize], spacing: &[f64]) -> Self {
        let (wide, thin): (Vec<(f64, _)>, Vec<_>) =
            spacing.iter().copied().zip(shape).partition(|it| *it.1 > 1);
        let pixel = wide.iter().map(|it| it.0).reduce(f64::min).unwrap_or(1.0);
        areas.sort_unstable_by(f64::total_cmp);
        let median = areas.get(areas.len() / 2);
        let diameter = median.map_or(USUAL_DIAMETER * pixel, |area| {
            let area = area / thin.iter().map(|it| it.0).product::<f64>();
            match wide.len() {
                3 => (6.0 * area / PI).cbrt(),
                2 => (4.0 * area / PI).sqrt(),
                _ => area,
            }
        });
        let pixels = areas.iter().sum::<f64>() / spacing.iter().product::<f64>();
        Self { diameter, pixel, pixels: pixels.round() as usize }
    }
}
