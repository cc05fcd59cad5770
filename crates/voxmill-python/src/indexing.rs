//! Python's subscripts and shapes.

use crate::error::raise;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PySlice, PyTuple};
use voxmill::Index;

pub fn indices_from(key: &Bound<'_, PyAny>) -> PyResult<Vec<Index>> {
    match key.cast::<PyTuple>() {
        Ok(entries) => entries.iter().map(|entry| index_from(&entry)).collect(),
        Err(_) => Ok(vec![index_from(key)?]),
    }
}

fn index_from(entry: &Bound<'_, PyAny>) -> PyResult<Index> {
    let py = entry.py();
    if entry.is_none() {
        return Ok(Index::NewAxis);
    }
    if entry.is(py.Ellipsis()) {
        return Ok(Index::Ellipsis);
    }
    if entry.is_instance_of::<PySlice>() {
        let part = |name| {
            let part = entry.getattr(name)?;
            if part.is_none() { Ok(None) } else { position_from(&part).map(Some) }
        };
        return Ok(Index::Range {
            start: part("start")?,
            stop: part("stop")?,
            step: part("step")?.unwrap_or(1),
        });
    }
    position_from(entry).map(Index::At)
}

fn position_from(object: &Bound<'_, PyAny>) -> PyResult<isize> {
    match object.extract::<i128>() {
        Ok(position) if !object.is_instance_of::<PyBool>() => {
            Ok(position.clamp(-(isize::MAX as i128), isize::MAX as i128) as isize)
        }
        _ => raise!(
            object.py(),
            Index,
            "an index is an integer, a slice, ... or None, not {}",
            object.get_type().name()?
        ),
    }
}

/// One length, or any sequence of them.
pub fn shape_from(shape: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
    let listed = || shape.try_iter()?.map(|length| length?.extract()).collect::<PyResult<_>>();
    match shape.extract().map(|length| vec![length]).or_else(|_: PyErr| listed()) {
        Ok(lengths) => Ok(lengths),
        Err(_) => raise!(
            shape.py(),
            Value,
            "shape is {shape:?}, and must hold whole numbers of at least 0"
        ),
    }
}
