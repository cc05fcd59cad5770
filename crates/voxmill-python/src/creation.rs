//! Making arrays.

use crate::array::{Optional, PyArray};
use crate::device::{default_device, device_from};
use crate::error::unlocked;
use crate::host::{self, HostArray};
use crate::indexing::shape_from;
use crate::storage::{format_from, storage_from};
use pyo3::prelude::*;
use voxmill::{Array, DType, Storage};

/// An Array with the elements of a NumPy array or of anything like one, which are copied.
///
/// It goes to the current device and into a buffer unless told otherwise. An Array that already
/// fits is returned as it is.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, device=None, storage=None))]
pub fn asarray<'py>(
    a: &Bound<'py, PyAny>,
    dtype: Optional<'_, 'py>,
    device: Optional,
    storage: Optional,
) -> PyResult<Bound<'py, PyArray>> {
    let py = a.py();
    if let Ok(array) = a.cast::<PyArray>() {
        let (own, new) = (&array.get().0, array.get().to(py, storage, device, dtype)?);
        let is_same = (own.storage(), own.device(), own.dtype())
            == (new.0.storage(), new.0.device(), new.0.dtype());
        return if is_same { Ok(array.clone()) } else { Bound::new(py, new) };
    }
    let is_image = storage.map(storage_from).transpose()?.is_some_and(|it| it != Storage::Buffer);
    let own_half = a.getattr("dtype").ok().filter(|own| is_image && host::is_half(own));
    let dtype = dtype.or(own_half.as_ref());
    let (asked, storage) = format_from(dtype, storage, (DType::F32, Storage::Buffer))?;
    let host = match dtype {
        Some(_) => HostArray::new(&host::numpy(py)?.call_method1("asarray", (a, asked.name()))?)?,
        None => HostArray::new(a)?,
    };
    let array = host.upload(&device.map_or_else(|| default_device(py), device_from)?)?;
    Bound::new(py, PyArray(unlocked(py, || array.to_storage(storage))?))
}

/// A new Array whose elements are unspecified. The type is float32 unless told otherwise.
#[pyfunction]
#[pyo3(signature = (shape, dtype=None, *, device=None, storage=None))]
pub fn empty(
    shape: &Bound<'_, PyAny>,
    dtype: Optional,
    device: Optional,
    storage: Optional,
) -> PyResult<PyArray> {
    let (py, shape) = (shape.py(), shape_from(shape)?);
    let (dtype, storage) = format_from(dtype, storage, (DType::F32, Storage::Buffer))?;
    let device = device.map_or_else(|| default_device(py), device_from)?;
    unlocked(py, || Array::empty(&device, &shape, dtype)?.to_storage(storage)).map(PyArray)
}
