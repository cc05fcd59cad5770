//! Tables of measurements.

use crate::{Array, Column, DType, Device, Result};
use std::fmt;
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;

/// Named columns of equal length, on the host.
#[derive(Clone)]
pub struct Table {
    columns: Arc<[(String, Arc<Cells>)]>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = (impl Into<String>, Cells)>) -> Self {
        Self {
            columns: columns.into_iter().map(|(name, cells)| (name.into(), cells.into())).collect(),
        }
    }

    /// The table with one more column at its end.
    pub(crate) fn with_column(&self, name: &str, cells: Cells) -> Self {
        Self {
            columns: self.columns.iter().cloned().chain([(name.into(), cells.into())]).collect(),
        }
    }

    /// The table with another's columns at its end, each with a suffix to its name.
    pub(crate) fn beside(&self, other: &Self, suffix: &str) -> Self {
        let added =
            other.columns.iter().map(|(name, cells)| (name.clone() + suffix, cells.clone()));
        Self { columns: self.columns.iter().cloned().chain(added).collect() }
    }

    /// The table without the column of this name, if it has one.
    pub(crate) fn without_column(&self, name: &str) -> Self {
        Self { columns: self.columns.iter().filter(|it| it.0 != name).cloned().collect() }
    }

    /// These rows, in this order.
    pub(crate) fn rows_at(&self, rows: &[usize]) -> Result<Self> {
        let picked = self.columns.iter().map(|(name, cells)| Ok((name, cells.picked(rows)?)));
        picked.collect::<Result<Vec<_>>>().map(Self::new)
    }

    /// The rows of several tables, one after another.
    pub(crate) fn joined(tables: &[Self]) -> Result<Self> {
        let [first, others @ ..] = tables else { bail!(Value, "there are no tables to join") };
        if others.is_empty() {
            return Ok(first.clone());
        }
        let names = |table: &Self| table.columns.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
        if others.iter().any(|other| names(other) != names(first)) {
            bail!(Value, "the frames give tables with different columns");
        }
        let join = |name: String| {
            let whole = |table| {
                if let Some(Column::Int(values)) = Self::column(table, &name) {
                    Some(values)
                } else {
                    None
                }
            };
            let cells = match tables
                .iter()
                .map(whole)
                .collect::<Option<Vec<_>>>()
                .map(|parts| parts.concat())
            {
                Some(values) => Cells::ints(values.len(), |row| values[row]),
                None => {
                    let values: Vec<_> =
                        tables.iter().flat_map(|table| table.reals(&name)).collect();
                    Cells::reals(values.len(), |row| values[row])
                }
            };
            Ok((name, cells?))
        };
        names(first).into_iter().map(join).collect::<Result<Vec<_>>>().map(Self::new)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.1.rows())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<Column<'_>> {
        self.columns().find(|column| column.0 == name).map(|column| column.1)
    }

    /// The names and columns, in order.
    pub fn columns(&self) -> impl Iterator<Item = (&str, Column<'_>)> {
        self.columns.iter().map(|(name, cells)| (name.as_str(), cells.column()))
    }

    /// The `label` column; empty if there is none.
    pub(crate) fn ids(&self) -> &[i64] {
        if let Some(Column::Int(ids)) = self.column("label") { ids } else { &[] }
    }

    /// A column as reals; empty if there is none.
    pub(crate) fn reals(&self, name: &str) -> Vec<f64> {
        match self.column(name) {
            Some(Column::Float(values)) => values.to_vec(),
            Some(Column::Int(values)) => values.iter().map(|&value| value as f64).collect(),
            _ => Vec::new(),
        }
    }
}

/// A row of real numbers as a column.
pub(crate) fn cells_of(row: &Array) -> Result<Cells> {
    let row = row.to_device(&Device::cpu())?;
    if row.dtype().is_complex() {
        bail!(Type, "a table holds only real numbers");
    }
    if row.dtype().is_float() {
        let values = row.astype(DType::F64).eval()?.to_vec::<f64>()?;
        return Cells::reals(values.len(), |at| values[at]);
    }
    let values = row.astype(DType::I64).eval()?.to_vec::<i64>()?;
    Cells::ints(values.len(), |at| values[at])
}

/// A table from its columns' names and values.
pub fn table_of_arrays(columns: &[(String, Array)]) -> Result<Table> {
    let column = |(name, values): &(String, Array)| {
        if values.ndim() != 1 || values.shape() != columns[0].1.shape() {
            bail!(Value, "the column {name:?} must have one axis, and be as long as the others");
        }
        Ok((name.clone(), cells_of(values)?))
    };
    columns.iter().map(column).collect::<Result<Vec<_>>>().map(Table::new)
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.columns()).finish()
    }
}
