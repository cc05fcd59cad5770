//! Joining tables, and computing their columns.

use crate::formula::parse;
use crate::internal::ExprInternals;
use crate::ops::common::operands::row_of;
use crate::registry::{choices, suggestion};
use crate::table::cells_of;
use crate::{Column, DType, Device, Expr, PerAxis, Result, Table};
use rustc_hash::FxHashMap;
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_macros::operation;

/// Which rows a join keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Join {
    /// Every row of the left table.
    Left,
    /// Those that have a match in the right table.
    Inner,
}

choices!(Join { "left" => Left, "inner" => Inner });

/// Adds one table's columns to another, matching their rows by label.
///
/// Several rows on the left may match the same row on the right, as spots do their parent. A row
/// with no match gets NaN. In Python a table is a dict of columns of numbers, or a data frame.
///
/// Returns a table with the left one's rows in their order. It has the left one's columns, and then
/// the right one's apart from those that were matched.
///
/// ```pycon
/// >>> nuclei, cells = {"label": [1, 2], "area": [9, 12]}, {"label": [2, 1], "area": [50, 40]}
/// >>> both = vm.join_tables(nuclei, cells, suffix="_cell")
/// >>> print(both["area"], both["area_cell"])
/// [ 9 12] [40 50]
/// ```
///
/// See also `compute_column` and `regionprops_table`.
#[operation(reach = Passes)]
pub fn join_tables(
    /// The table whose rows are kept.
    left: &Table,
    /// The table whose columns are added. No two of its rows may have the same label.
    right: &Table,
    /// The column to match, or several, such as `frame` and `label`.
    #[param(default = "label")]
    on: PerAxis<String>,
    /// What follows the name of a column on the right if the left has that name too.
    #[param(keyword, default = "_right")]
    suffix: String,
    /// The left table's name for `on`, if it differs, such as `parent`.
    left_on: Option<PerAxis<String>>,
    /// Whether rows with no match stay (`left`) or go (`inner`).
    #[param(default = "left")]
    how: Join,
) -> Result<Table> {
    let (on, left_on) = (on.listed(), left_on.as_ref().unwrap_or(&on).listed());
    if on.is_empty() || on.len() != left_on.len() {
        bail!(Value, "on must name at least one column, and left_on as many");
    }
    let mut places = FxHashMap::default();
    for (row, key) in keys(right, "right", on)?.into_iter().enumerate() {
        if let Some(first) = key.and_then(|key| places.insert(key, row)) {
            let on = on.join(" and ");
            bail!(Value, "rows {first} and {row} of right have the same {on}, which must differ");
        }
    }
    let matches = keys(left, "left", left_on)?.into_iter().map(|key| places.get(&key?).copied());
    let (rows, matches): (Vec<_>, Vec<_>) =
        matches.enumerate().filter(|it| how == Join::Left || it.1.is_some()).unzip();
    let all: Option<Vec<_>> = matches.iter().copied().collect();
    let mut table = left.rows_at(&rows)?;
    for (name, column) in right.columns().filter(|it| !on.iter().any(|key| key == it.0)) {
        let cells = match (column, &all) {
            (Column::Int(values), Some(all)) => Cells::ints(rows.len(), |row| values[all[row]])?,
            _ => {
                let values = right.reals(name);
                Cells::reals(rows.len(), |row| matches[row].map_or(f64::NAN, |at| values[at]))?
            }
        };
        let name = name.to_owned() + if left.column(name).is_some() { &suffix } else { "" };
        if table.column(&name).is_some() {
            bail!(Value, "two columns would be called {name:?}: give another suffix");
        }
        table = table.with_column(&name, cells);
    }
    Ok(table)
}

/// A number that is equal for equal values, whether they are stored as integers or as reals.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Whole(i64),
    Real(u64),
}

/// Each row's values in some columns, or `None` if one is NaN.
fn keys(table: &Table, parameter: &str, names: &[String]) -> Result<Vec<Option<Vec<Key>>>> {
    let columns = names.iter().map(|name| column_of(table, parameter, name));
    let columns: Vec<_> = columns.collect::<Result<_>>()?;
    let key = |column: &Column, row: usize| match *column {
        Column::Int(values) => Some(Key::Whole(values[row])),
        Column::Float(values) if values[row] as i64 as f64 == values[row] => {
            Some(Key::Whole(values[row] as i64))
        }
        Column::Float(values) if !values[row].is_nan() => Some(Key::Real(values[row].to_bits())),
        _ => None,
    };
    Ok((0..table.len()).map(|row| columns.iter().map(|it| key(it, row)).collect()).collect())
}

/// `parameter` names the table in the error.
pub(crate) fn column_of<'a>(table: &'a Table, parameter: &str, name: &str) -> Result<Column<'a>> {
    let Some(column) = table.column(name) else {
        let names = Vec::from_iter(table.columns().map(|it| it.0));
        let advice =
            suggestion(name, names.clone()).unwrap_or(format!("it has {}", names.join(", ")));
        bail!(Value, "{parameter} has no column {name:?}: {advice}");
    };
    Ok(column)
}

/// Computes a column of a table from its other columns.
///
/// The formula is written as in Python, and may use pointwise operations such as `sqrt`, `log2` and
/// `where`. A column such as `centroid-0` is written `centroid_0`, or by its axis as `centroid_y`.
/// A comparison gives 1 or 0.
///
/// Returns the table with the new column at its end. An earlier column of that name is left out.
///
/// ```pycon
/// >>> table = {"nucleus": [30.0, 10.0], "cytoplasm": [10.0, 20.0]}
/// >>> print(vm.compute_column(table, "ratio", "nucleus / cytoplasm")["ratio"])
/// [3.  0.5]
/// ```
///
/// See also `join_tables` and `regionprops_table`.
#[operation(reach = Passes)]
pub fn compute_column(
    /// The table.
    table: &Table,
    /// The new column's name, of letters, digits and underscores.
    name: String,
    /// The formula. In a pipeline, put it in quotes.
    formula: String,
) -> Result<Table> {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(is_in_name) {
        bail!(Value, "name is {name:?}, and must be a letter and then letters, digits or _");
    }
    let mut variables = Vec::new();
    for (own, column) in table.columns() {
        let values = match column {
            Column::Int(values) => row_of(values, DType::I64)?,
            _ => row_of(&table.reals(own), DType::F64)?,
        };
        let names = [Some(own.replace('-', "_")), by_axis(table, own)].into_iter().flatten();
        variables.extend(names.map(|name| (name, Expr::from(&values))));
    }
    let formula = parse(&formula, &variables)?;
    let values = formula.eval_as(&Device::cpu(), &[table.len()])?;
    Ok(table.without_column(&name).with_column(&name, cells_of(&values)?))
}

/// The name that a file gives a coordinate, such as `centroid_x` for the last of `centroid`.
fn by_axis(table: &Table, name: &str) -> Option<String> {
    let (property, rest) = name.split_once('-')?;
    let (axis, suffix) = rest.split_at(rest.find('_').unwrap_or(rest.len()));
    let has = |axis: &usize| table.column(&format!("{property}-{axis}{suffix}")).is_some();
    let back = (0..3).filter(has).count().checked_sub(axis.parse::<usize>().ok()? + 1)?;
    let is_position = ["centroid", "centroid_weighted", "position"].contains(&property);
    is_position.then(|| format!("{property}_{}{suffix}", ["x", "y", "z"][back]))
}
