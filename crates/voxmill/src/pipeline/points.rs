//! Lists of points as tables, in the unit of the voxel size.

use super::assembly::table_of;
use super::grid::Grid;
use crate::registry::{Gives, Operation, Value};
use crate::{Result, Table};
use voxmill_core::primitives::regions::measure::Cells;

/// How a step's results give places in its image. Later steps get them in pixels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Points {
    /// A row for each point, with any widths after its position.
    Rows,
    /// A result for each axis.
    Columns,
    /// The first result has a number for each axis.
    Shift,
}

impl Points {
    pub fn of(operation: &Operation, result: &Value) -> Option<Self> {
        match (operation.gives, result) {
            (Gives::Points, _) => Some(Self::Rows),
            (Gives::Coordinates | Gives::CoordinatesWhere(_), Value::List(_)) => {
                Some(Self::Columns)
            }
            (Gives::Shift, _) => Some(Self::Shift),
            _ => None,
        }
    }

    /// The table for the result that was `named`, or for the step as a whole, if that has points.
    pub fn table(
        self,
        results: &[Value],
        named: Option<usize>,
        grid: &Grid,
    ) -> Result<Option<Table>> {
        let ndim = grid.shape.len();
        let columns_of = |result: &Value| {
            let table = table_of(result)?;
            Result::Ok(Vec::from_iter(table.columns().map(|it| table.reals(it.0))))
        };
        let mut columns = Vec::new();
        match (self, named) {
            (Self::Columns, _) => {
                for axis in (0..ndim).filter(|&axis| named.is_none_or(|it| it == axis)) {
                    columns.push(("position", axis, columns_of(&results[axis])?.concat()));
                }
            }
            (_, Some(1..)) => return Ok(None),
            (Self::Shift, _) => {
                let shifts = columns_of(&results[0])?.concat().into_iter().enumerate();
                columns.extend(shifts.map(|(axis, shift)| ("shift", axis, vec![shift])));
            }
            (Self::Rows, _) => {
                let all = columns_of(&results[0])?;
                let (positions, widths) = all.split_at(ndim);
                // One width stands for every axis.
                for (name, own) in [("position", positions), ("sigma", widths)] {
                    let along = (0..ndim).zip(own.iter().cycle());
                    columns.extend(along.map(|(axis, pixels)| (name, axis, pixels.clone())));
                }
            }
        }
        let is_whole = |name| name == "position" && grid.spacing.is_none();
        let scaled = |(name, axis, pixels): (&'static str, usize, Vec<f64>)| {
            let size = grid.spacing.as_ref().map_or(1.0, |spacing| spacing[axis]);
            let cells = match is_whole(name) {
                true => Cells::ints(pixels.len(), |row| pixels[row] as i64),
                false => Cells::reals(pixels.len(), |row| pixels[row] * size),
            };
            Ok((format!("{name}-{axis}"), cells?))
        };
        columns.into_iter().map(scaled).collect::<Result<Vec<_>>>().map(|it| Some(Table::new(it)))
    }
}
