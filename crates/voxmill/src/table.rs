//! Tables of measurements.

use crate::Column;
use std::fmt;
use std::sync::Arc;
use voxmill_core::primitives::measure::Cells;

/// Named columns of equal length, on the host.
#[derive(Clone)]
pub struct Table {
    columns: Arc<[(String, Cells)]>,
}

impl Table {
    pub(crate) fn new(columns: impl IntoIterator<Item = (impl Into<String>, Cells)>) -> Self {
        Self { columns: columns.into_iter().map(|(name, cells)| (name.into(), cells)).collect() }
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

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.columns()).finish()
    }
}
