//! `segment`'s spots: their table, and their counts in each nucleus's row.

use super::{Channel, Length};
use crate::internal::ErrorContext;
use crate::ops::feature::{Detection, tally};
use crate::ops::measure::ObjectSize;
use crate::pipeline::grid::Grid;
use crate::{Array, Result, Table};
use serde_json::{Value, json};
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_io::Header;

pub struct Spots {
    channels: Vec<Channel>,
    sigma: Option<Length>,
    threshold: f64,
}

/// The labels that spots belong to.
pub(super) struct Parents<'a> {
    /// With cells, twice their ids, and 1 more in their nuclei.
    pub labels: &'a Array,
    pub has_cells: bool,
    pub size: ObjectSize,
}

impl Spots {
    pub fn new(
        channels: Vec<Channel>,
        sigma: Option<Length>,
        threshold: Option<f64>,
    ) -> Result<Self> {
        let threshold = threshold.unwrap_or(Detection::THRESHOLD);
        if !(threshold.is_finite() && threshold > 0.0) {
            bail!(Value, "the spots' threshold is {threshold}, and must be a number above 0");
        }
        Ok(Self { channels, sigma, threshold })
    }

    pub(super) fn settings(&self) -> Value {
        let sigma = self.sigma.as_ref().map(Length::to_string);
        json!({"channels": self.channels, "sigma": sigma, "threshold": self.threshold})
    }

    /// Their numbers in an image, each once.
    pub(super) fn channels_in(&self, header: &Header) -> Result<Vec<usize>> {
        self.sigma_in(&Grid::of(header))?;
        let numbers = self.channels.iter().map(|it| it.index_in(header));
        let mut numbers =
            numbers.collect::<Result<Vec<_>>>().map_err(|it| it.in_operation("spots"))?;
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }

    fn sigma_in(&self, grid: &Grid) -> Result<Option<f64>> {
        let convert = |it: &Length| it.in_units_of(grid.spacing.as_deref(), grid.unit.as_deref());
        self.sigma.as_ref().map(convert).transpose()
    }

    /// One channel's spots, and the columns that count them for the nuclei with these ids.
    pub(super) fn found(
        &self,
        (channel, image): (usize, &Array),
        grid: &Grid,
        parents: &Parents,
        ids: &[i64],
    ) -> Result<(Table, Table)> {
        let (sigma, max_sigma) = (self.sigma_in(grid)?, Some(Detection::widest_in(parents.size)));
        let spots = Detection { sigma, max_sigma, threshold: self.threshold }
            .spots(image, Some(parents.labels), &grid.steps())
            .map_err(|error| error.in_operation("detect_spots"))?;
        let (codes, rows) = (spots.reals("parent"), spots.len());
        let parent = |row: usize| codes[row] as i64 >> u8::from(parents.has_cells);
        let mut table = Table::new([("channel", Cells::ints(rows, |_| channel as i64)?)])
            .with_column("parent", Cells::ints(rows, parent)?);
        let mut counts = Table::new([("spots", tally((0..rows).map(parent), ids)?)]);
        if parents.has_cells {
            let in_nucleus = |row: usize| codes[row] as i64 & 1;
            table = table.with_column("in_nucleus", Cells::ints(rows, in_nucleus)?);
            let nuclear = (0..rows).filter(|&row| in_nucleus(row) == 1).map(parent);
            counts = counts.with_column("nucleus_spots", tally(nuclear, ids)?);
        }
        Ok((table.beside(&spots.without_column("parent"), ""), counts))
    }
}
