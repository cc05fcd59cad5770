//! Making arrays.

use crate::array::{Optional, PyArray};
use crate::calling::unlocked;
use crate::cuda;
use crate::device::{default_device, device_from, device_of};
use crate::error::raise;
use crate::host::{self, HostArray, assigned_from, number_from, operand_from};
use crate::indexing::shape_from;
use crate::storage::{format_from, storage_from};
use pyo3::prelude::*;
use voxmill::internal::ExprInternals;
use voxmill::{Array, DType, Scalar, Storage};

/// An Array with the elements of a NumPy array or of anything like one, which are copied.
///
/// It goes to the current device and into a buffer unless told otherwise. An Array that already
/// fits is returned as it is. On a device without float64, such values become float32 if they fit
/// and no `dtype` is given. A PyTorch or CuPy array on the same NVIDIA GPU is copied there.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, device=None, storage=None))]
pub fn asarray<'py>(
    a: &Bound<'py, PyAny>,
    dtype: Optional<'_, 'py>,
    device: Optional,
    storage: Optional,
) -> PyResult<Bound<'py, PyArray>> {
    let py = a.py();
    if let Some(array) = host::own_array(a) {
        let (own, new) = (&array.get().0, array.get().to(py, storage, device, dtype)?);
        let is_same = (own.storage(), own.device(), own.dtype())
            == (new.0.storage(), new.0.device(), new.0.dtype());
        return if is_same { Ok(array.clone()) } else { Bound::new(py, new) };
    }
    let is_image = storage.map(storage_from).transpose()?.is_some_and(|it| it != Storage::Buffer);
    let own_half = a.getattr("dtype").ok().filter(|own| is_image && host::is_half(own));
    let dtype = dtype.or(own_half.as_ref());
    let (asked, storage) = format_from(dtype, storage, (DType::F32, Storage::Buffer))?;
    let device = device.map_or_else(|| default_device(py), device_from)?;
    let array = match (cuda::imported_or_stacked(a, &device)?, dtype) {
        (Some(array), Some(_)) if array.dtype() != asked => {
            unlocked(py, || array.astype(asked).eval())?
        }
        (Some(array), _) => array,
        (None, Some(_)) => HostArray::new(&host::converted(a, Some(asked))?)?.upload(&device)?,
        (None, None) => HostArray::new(a)?.upload_fitted(&device)?,
    };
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

/// A new Array with `fill_value`, a number or an array that is broadcast, everywhere.
///
/// The type is the value's unless told otherwise: int64 for an int, and float32 for a float.
#[pyfunction]
#[pyo3(signature = (shape, fill_value, dtype=None, *, device=None, storage=None))]
pub fn full(
    shape: &Bound<'_, PyAny>,
    fill_value: &Bound<'_, PyAny>,
    dtype: Optional,
    device: Optional,
    storage: Optional,
) -> PyResult<PyArray> {
    let (py, shape) = (shape.py(), shape_from(shape)?);
    let device = device.map_or_else(|| device_of(py, [fill_value.clone()]), device_from)?;
    let (asked, storage) = format_from(dtype, storage, (DType::F32, Storage::Buffer))?;
    let value = match dtype {
        Some(_) => assigned_from(fill_value, &device, asked)?.assigned_to(asked),
        None => operand_from(fill_value, &device)?,
    };
    unlocked(py, || value.eval_as(&device, &shape)?.to_storage(storage)).map(PyArray)
}

/// The numbers from `start` to before `stop` in steps of `step`. One number alone is the `stop`.
///
/// The type is int64 if all three are integers and float32 if not, unless told otherwise.
#[pyfunction]
#[pyo3(signature = (start=None, stop=None, step=None, dtype=None, *, device=None, storage=None))]
pub fn arange(
    py: Python<'_>,
    start: Optional,
    stop: Optional,
    step: Optional,
    dtype: Optional,
    device: Optional,
    storage: Optional,
) -> PyResult<PyArray> {
    let number = |given: Optional, default| {
        let Some(given) = given else { return Ok(Scalar::Int(default)) };
        match number_from(&given.call_method0("item").unwrap_or_else(|_| given.clone()))? {
            Some((number, _)) => Ok(number),
            None => raise!(py, Type, "arange: expected a number, not {given:?}"),
        }
    };
    let (start, stop) = match (start, stop) {
        (None, None) => raise!(py, Type, "arange: stop is missing"),
        (only, None) => (None, only),
        both => both,
    };
    let [start, stop, step] = [number(start, 0)?, number(stop, 0)?, number(step, 1)?];
    let are_whole = [start, stop, step].iter().all(|number| number.to_i128().is_some());
    let usual = if are_whole { DType::I64 } else { DType::F32 };
    let (dtype, storage) = format_from(dtype, storage, (usual, Storage::Buffer))?;
    let device = device.map_or_else(|| default_device(py), device_from)?;
    let make = || Array::arange(&device, start, stop, step, dtype)?.to_storage(storage);
    unlocked(py, make).map(PyArray)
}
