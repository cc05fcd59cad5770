//! Turns regions into columns. With tens of thousands of regions this can take longer than a GPU
//! needs to measure them, so all threads write batches straight into pooled memory.

use super::{Quantity, Real, Region};
use crate::backend::native::{self, HostBlock};
use voxmill_base::Result;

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

/// One column for each of some quantities.
pub struct Columns {
    cells: HostBlock,
    quantities: Vec<Quantity>,
    /// Cells from the start of one column to the next.
    stride: usize,
    rows: usize,
}

/// Room for up to [`BATCH`] rows in every column.
pub(super) struct Batch<'a> {
    parts: Vec<&'a mut [u64]>,
    quantities: &'a [Quantity],
    rows: &'a mut usize,
}

impl Batch<'_> {
    pub fn fill<R: Region>(self, regions: &[R]) {
        *self.rows = regions.len();
        for (part, &quantity) in self.parts.into_iter().zip(self.quantities) {
            let cells = part.iter_mut().zip(regions);
            macro_rules! one_loop_each {
                ($($real:ident $(($axis:ident))?),+) => {
                    match quantity {
                        Quantity::Count(what) => cells.for_each(|(cell, it)| *cell = it.count(what) as u64),
                        $(Quantity::Real(Real::$real $(($axis))?, factor) => cells.for_each(|(cell, it)| {
                            *cell = (it.real(Real::$real $(($axis))?) * factor).to_bits();
                        }),)+
                    }
                };
            }
            one_loop_each!(Area, Centroid(axis), Mean, Min, Max, Deviation);
        }
    }
}

impl Columns {
    /// The table that `fill` makes in batches, which together have room for `max_rows` rows.
    pub(super) fn build(
        quantities: &[Quantity],
        max_rows: usize,
        fill: impl FnOnce(Vec<Batch>) -> Result<()>,
    ) -> Result<Self> {
        let mut table = Self::with_room(quantities, max_rows)?;
        let mut counts = vec![0; max_rows.div_ceil(BATCH)];
        let mut batches: Vec<_> =
            counts.iter_mut().map(|rows| Batch { parts: Vec::new(), quantities, rows }).collect();
        for column in table.columns_mut() {
            batches
                .iter_mut()
                .zip(column.chunks_mut(BATCH))
                .for_each(|(batch, part)| batch.parts.push(part));
        }
        fill(batches)?;
        if counts.iter().sum::<usize>() == max_rows {
            return Ok(table);
        }
        let filled = counts
            .iter()
            .enumerate()
            .flat_map(|(batch, &rows)| batch * BATCH..batch * BATCH + rows);
        table.rearranged(&filled.collect::<Vec<_>>())
    }

    /// A table of these rows.
    pub(super) fn rearranged(mut self, rows: &[usize]) -> Result<Self> {
        let mut table = Self::with_room(&self.quantities, rows.len())?;
        for (to, from) in table.columns_mut().zip(self.columns_mut()) {
            to.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = from[row]);
        }
        Ok(table)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in the order of their quantities.
    pub fn iter(&self) -> impl Iterator<Item = Column<'_>> {
        let columns =
            self.cells.elements::<u64>().chunks(self.stride).map(|column| &column[..self.rows]);
        self.quantities.iter().zip(columns).map(|(quantity, bits)| match quantity {
            Quantity::Count(_) => Column::Int(bytemuck::cast_slice(bits)),
            Quantity::Real(..) => Column::Float(bytemuck::cast_slice(bits)),
        })
    }

    fn with_room(quantities: &[Quantity], rows: usize) -> Result<Self> {
        let stride = rows.max(1);
        let cells = native::allocate(quantities.len() * stride * 8)?;
        Ok(Self { cells, quantities: quantities.to_vec(), stride, rows })
    }

    fn columns_mut(&mut self) -> impl Iterator<Item = &mut [u64]> {
        let columns = self.cells.elements_mut().chunks_mut(self.stride).take(self.quantities.len());
        columns.map(|column| &mut column[..self.rows])
    }
}
