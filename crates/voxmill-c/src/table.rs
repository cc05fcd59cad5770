//! Tables of measurements.

use crate::constants::{VXM_FLOAT64, VXM_INT64, vxm_dtype};
use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::options::unknown;
use crate::pointer::{ensure_list, items_at, text_at};
use crate::value::vxm_value;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use voxmill::internal::registry::Value;
use voxmill::internal::table_of_arrays;
use voxmill::{Column, Result, Table};
use voxmill_base::bail;

/// One column of a table. Its pointers last as long as the table's handle.
#[repr(C)]
pub struct vxm_column {
    name: *const c_char,
    /// `VXM_INT64` or `VXM_FLOAT64`.
    dtype: vxm_dtype,
    rows: usize,
    data: *const c_void,
}

fn table_in(value: &vxm_value) -> Result<&Table> {
    match &value.value {
        Value::Table(table) => Ok(table),
        other => bail!(Type, "table is {other}, and must be a table"),
    }
}

/// A new table, from a name and an array of one axis for each column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_table_new(
    count: usize,
    names: *const *const c_char,
    columns: *const *mut vxm_value,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes `count` of each.
        let (names, columns) =
            unsafe { (items_at(names, count, "names")?, items_at(columns, count, "columns")?) };
        let mut all: Vec<(String, _)> = Vec::new();
        for (&name, &column) in names.iter().zip(columns) {
            // SAFETY: each name is a string.
            let name = unsafe { text_at(name, "one of names") }?;
            if all.iter().any(|earlier| earlier.0 == name) {
                bail!(Value, "two columns are called {name:?}");
            }
            let place = format!("the column {name:?}");
            all.push((name.to_owned(), object(column, &place)?.array(&place)?.clone()));
        }
        Ok(vxm_value::new(Value::Table(table_of_arrays(&all)?)).into_handle())
    })
}

/// One of a table's columns, without a copy. `vxm_value_describe` tells how many there are.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_table_column(
    table: *const vxm_value,
    index: usize,
    result: Option<&mut MaybeUninit<vxm_column>>,
) -> *mut vxm_error {
    giving(result, || {
        let value = object(table, "table")?;
        let table = table_in(&value)?;
        let Some((name, column)) = table.columns().nth(index) else {
            bail!(Index, "index is {index}, and the table has {} columns", table.columns().count());
        };
        let (dtype, data) = match column {
            Column::Int(values) => (VXM_INT64, values.as_ptr().cast()),
            Column::Float(values) => (VXM_FLOAT64, values.as_ptr().cast()),
            _ => bail!(Type, "the column {name:?} has a type that C cannot take"),
        };
        Ok(vxm_column { name: value.texts.lend(name), dtype, rows: table.len(), data })
    })
}

/// Copies the column of this name into `values`, which has room for `count` numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_table_read(
    table: *const vxm_value,
    name: *const c_char,
    count: usize,
    values: *mut f64,
) -> *mut vxm_error {
    guarded(|| {
        // SAFETY: the caller passes a string.
        let (name, value) = (unsafe { text_at(name, "name") }?, object(table, "table")?);
        let table = table_in(&value)?;
        if count < table.len() {
            bail!(Value, "count is {count}, and the table has {} rows", table.len());
        }
        ensure_list(values, count, "values")?;
        // SAFETY: the caller's memory has room for every row.
        let put = |(row, number)| unsafe { values.add(row).write(number) };
        match table.column(name) {
            Some(Column::Int(all)) => all.iter().map(|&it| it as f64).enumerate().for_each(put),
            Some(Column::Float(all)) => all.iter().copied().enumerate().for_each(put),
            Some(_) => bail!(Type, "the column {name:?} has a type that C cannot take"),
            None => Err(unknown("column", name, table.columns().map(|column| column.0)))?,
        }
        Ok(())
    })
}
