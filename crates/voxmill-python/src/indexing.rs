//! Python's subscripts and shapes.

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::error::raise;
use crate::host::{self, HostArray, assigned_from};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PySlice, PyString, PyTuple};
use voxmill::{Device, Index, Key};

#[pymethods]
impl PyArray {
    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (entries, keys) = keys_from(key, self.0.device())?;
        let is_whole = !entries.iter().any(|entry| entry.is(key.py().Ellipsis()));
        // One element is a value in NumPy, and must not change with the array.
        let result = unlocked(key.py(), || match self.0.get(&keys)? {
            element if element.ndim() == 0 && is_whole => element.copy(),
            part => Ok(part),
        });
        result.map(Self)
    }

    fn __setitem__(&self, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let keys = keys_from(key, self.0.device())?.1;
        let value = assigned_from(value, self.0.device(), self.0.dtype())?;
        unlocked(key.py(), || self.0.set(&keys, value))
    }
}

/// A subscript's entries, and their meaning.
fn keys_from<'py>(
    key: &Bound<'py, PyAny>,
    device: &Device,
) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<Key>)> {
    let entries =
        key.cast::<PyTuple>().map_or_else(|_| vec![key.clone()], |it| it.iter().collect());
    let keys = entries.iter().map(|entry| key_from(entry, device)).collect::<PyResult<_>>()?;
    Ok((entries, keys))
}

fn key_from(entry: &Bound<'_, PyAny>, device: &Device) -> PyResult<Key> {
    if let Ok(array) = entry.cast::<PyArray>() {
        return Ok((&array.get().0).into());
    }
    let (py, is_host_array) = (entry.py(), entry.is_instance_of::<PyUntypedArray>());
    if !is_host_array && (entry.is_instance_of::<PyString>() || !entry.hasattr("__len__")?) {
        return index_from(entry).map(Key::from);
    }
    if let Some(array) = crate::cuda::imported(entry, device)? {
        return Ok((&array).into());
    }
    let mut listed = host::converted(entry, None)?;
    // NumPy takes an empty list for floats.
    if !is_host_array && listed.cast::<PyUntypedArray>()?.is_empty() {
        listed = listed.call_method1("astype", ("int64",))?;
    }
    let dtype = listed.getattr("dtype")?;
    if !"biu".contains(dtype.getattr("kind")?.extract::<char>()?) {
        raise!(py, Index, "an index array holds integers or bool, not {dtype}");
    }
    Ok((&HostArray::new(&listed)?.upload(device)?).into())
}

pub fn index_from(entry: &Bound<'_, PyAny>) -> PyResult<Index> {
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
            "an index is an integer, a slice, ..., None or an array, not {}",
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
