//! Tables as dictionaries of NumPy columns.

use crate::calling::unlocked;
use crate::error::{blame, raise};
use crate::host::array_from;
use numpy::ndarray::ArrayView1;
use numpy::{Element, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use voxmill::internal::table_of_arrays;
use voxmill::{Column, Device, Table};

/// Keeps a table's memory alive for the NumPy arrays that look at it.
#[pyclass(module = "voxmill._native", frozen)]
struct TableMemory(Table);

pub fn table_object(py: Python<'_>, table: Table) -> PyResult<Bound<'_, PyAny>> {
    let (owner, columns) = (Bound::new(py, TableMemory(table))?, PyDict::new(py));
    for (name, column) in owner.get().0.columns() {
        match column {
            Column::Int(values) => columns.set_item(name, view(values, &owner))?,
            Column::Float(values) => columns.set_item(name, view(values, &owner))?,
            _ => raise!(py, Type, "column {name} has a type that Python cannot take"),
        }
    }
    Ok(columns.into_any())
}

/// From a dictionary of columns, or anything else with `keys`, such as a data frame.
pub fn table_from(object: &Bound<'_, PyAny>) -> PyResult<Table> {
    let py = object.py();
    if !object.hasattr("keys")? {
        raise!(py, Type, "expected a dict of columns, not {}", object.get_type().name()?);
    }
    let mut columns = Vec::new();
    for key in object.call_method0("keys")?.try_iter()? {
        let key = key?;
        let name = key.str()?.to_cow()?.into_owned();
        let values = array_from(&object.get_item(key)?, &Device::cpu())
            .map_err(|cause| blame(py, &format!("the column {name:?}"), cause))?;
        columns.push((name, values));
    }
    unlocked(py, || table_of_arrays(&columns))
}

fn view<'py, T: Element>(values: &[T], owner: &Bound<'py, TableMemory>) -> Bound<'py, PyArray1<T>> {
    // SAFETY: the values lie in the owner's table, which never moves them. Rust does not look at
    // them again, so NumPy may change them.
    unsafe { PyArray1::borrow_from_array(&ArrayView1::from(values), owner.clone().into_any()) }
}
