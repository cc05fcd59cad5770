//! Tables of measurements.

use crate::Column;

/// Named columns of equal length, on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) columns: Vec<(String, Column)>,
}

impl Table {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self.columns.first() {
            Some((_, Column::Int(values))) => values.len(),
            Some((_, Column::Float(values))) => values.len(),
            _ => 0,
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The column with this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns().find(|column| column.0 == name).map(|column| column.1)
    }

    /// The names and columns, in order.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The names and columns, without a copy.
    pub fn into_columns(self) -> Vec<(String, Column)> {
        self.columns
    }

    /// A column as reals; empty if there is none.
    pub(crate) fn reals(&self, name: &str) -> Vec<f64> {
        match self.column(name) {
            Some(Column::Float(values)) => values.clone(),
            Some(Column::Int(values)) => values.iter().map(|&value| value as f64).collect(),
            _ => Vec::new(),
        }
    }
}
