//! Columns of tables. With tens of thousands of regions, making them can take longer than a GPU
//! needs to measure, so all threads write batches straight into pooled memory.

use super::extras::Extras;
use super::formulas::Formulas;
use super::{Job, Quantity, Region};
use crate::backend::native::{self, HostBlock, JOB};
use rayon::prelude::*;
use voxmill_base::{Result, threads};

/// Regions that stay in a thread's cache while it makes their part of every column.
pub(super) const BATCH: usize = 2048;

/// One column of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column<'a> {
    /// Ids, counts and pixel positions.
    Int(&'a [i64]),
    /// Measurements.
    Float(&'a [f64]),
}

/// The memory of a column.
pub struct Cells {
    block: HostBlock,
    rows: usize,
    is_float: bool,
}

impl Cells {
    /// Whole numbers, from a function of the row.
    pub fn ints(rows: usize, value: impl Fn(usize) -> i64 + Sync) -> Result<Self> {
        Self::of_bits(rows, false, |row| value(row) as u64)
    }

    /// Reals, from a function of the row.
    pub fn reals(rows: usize, value: impl Fn(usize) -> f64 + Sync) -> Result<Self> {
        Self::of_bits(rows, true, |row| value(row).to_bits())
    }

    /// Several columns of reals, each made by one thread.
    pub fn several(rows: usize, columns: &[impl Fn(usize) -> f64 + Sync]) -> Result<Vec<Self>> {
        threads::parallel(|| columns.par_iter().map(|value| Self::reals(rows, value)).collect())?
    }

    /// A column of these rows.
    pub fn picked(&self, rows: &[usize]) -> Result<Self> {
        let bits = self.values::<u64>();
        Self::of_bits(rows.len(), self.is_float, |row| bits[rows[row]])
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The values, with their type.
    pub fn column(&self) -> Column<'_> {
        if self.is_float { Column::Float(self.values()) } else { Column::Int(self.values()) }
    }

    /// The values, as a type of 64 bits that the caller knows.
    pub fn values<T: bytemuck::Pod>(&self) -> &[T] {
        &self.block.elements()[..self.rows]
    }

    fn of_bits(rows: usize, is_float: bool, bits: impl Fn(usize) -> u64 + Sync) -> Result<Self> {
        Self::in_jobs(rows, is_float, &|first, cells| {
            cells.iter_mut().zip(first..).for_each(|(cell, row)| *cell = bits(row));
        })
    }

    fn in_jobs(
        rows: usize,
        is_float: bool,
        fill: &(dyn Fn(usize, &mut [u64]) + Sync),
    ) -> Result<Self> {
        let mut column = Self::with_room(rows, is_float)?;
        match column.cells() {
            // Waking the threads would take longer.
            cells if rows <= 4 * JOB => fill(0, cells),
            cells => threads::parallel(|| {
                cells
                    .par_chunks_mut(JOB)
                    .enumerate()
                    .for_each(|(job, cells)| fill(job * JOB, cells));
            })?,
        }
        Ok(column)
    }

    fn with_room(rows: usize, is_float: bool) -> Result<Self> {
        Ok(Self { block: native::allocate(rows.saturating_mul(8))?, rows, is_float })
    }

    fn cells(&mut self) -> &mut [u64] {
        &mut self.block.elements_mut()[..self.rows]
    }
}

/// Room for up to [`BATCH`] rows in every column.
pub(super) struct Batch<'a> {
    parts: Vec<&'a mut [u64]>,
    rows: &'a mut Result<usize>,
}

impl Batch<'_> {
    pub fn fill(self, job: &Job, regions: &[impl Region], extras: &Extras) {
        *self.rows = Formulas::new(job, regions, extras).map(|formulas| {
            let parts = self.parts.into_iter().zip(job.quantities);
            parts.for_each(|(part, &quantity)| formulas.fill(quantity, part));
            regions.len()
        });
    }
}

/// The columns that `fill` makes in batches, which together have room for `max_rows` rows.
pub(super) fn build(
    quantities: &[Quantity],
    max_rows: usize,
    fill: impl FnOnce(Vec<Batch>) -> Result<()>,
) -> Result<Vec<Cells>> {
    let with_room = |it| Cells::with_room(max_rows, matches!(it, &Quantity::Real(_)));
    let mut columns: Vec<_> = quantities.iter().map(with_room).collect::<Result<_>>()?;
    let mut counts: Vec<_> = (0..max_rows.div_ceil(BATCH)).map(|_| Ok(0)).collect();
    let mut batches: Vec<_> =
        counts.iter_mut().map(|rows| Batch { parts: Vec::new(), rows }).collect();
    for column in &mut columns {
        let parts = batches.iter_mut().zip(column.cells().chunks_mut(BATCH));
        parts.for_each(|(batch, part)| batch.parts.push(part));
    }
    fill(batches)?;
    let counts: Vec<_> = counts.into_iter().collect::<Result<_>>()?;
    let rows = counts.iter().sum();
    if rows == max_rows {
        return Ok(columns);
    }
    let filled = (0..).step_by(BATCH).zip(counts).flat_map(|(first, rows)| first..first + rows);
    let mut kept = Vec::with_capacity(rows);
    kept.extend(filled);
    columns.into_iter().map(|column| column.picked(&kept)).collect()
}
