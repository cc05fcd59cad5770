//! Other libraries' arrays on a GPU, to and from voxmill's.

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::dlpack::{self, CUDA, CUDA_MANAGED, HOST, PINNED_HOST, dense_strides};
use crate::error::raise;
use crate::host::{array_from, dtype_from, is_half, numpy};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyTuple};
use voxmill::{Array, DType, Device};
use voxmill_core::internal::{CudaCopy, CudaDevice, CudaElement, CudaExchange, Strided};

const INTERFACE: &str = "__cuda_array_interface__";

/// DLPack's type and number for an array's device, unless NumPy can read the array where it is.
pub fn gpu_of(object: &Bound<'_, PyAny>) -> PyResult<Option<(i32, i32)>> {
    if object.is_instance_of::<PyUntypedArray>() {
        return Ok(None);
    }
    let Some(ask) = object.getattr_opt(intern!(object.py(), "__dlpack_device__"))? else {
        return Ok(None);
    };
    // A library may have devices that DLPack has no name for, and still convert to NumPy.
    let place = ask.call0().and_then(|it| it.extract::<(i32, i32)>()).ok();
    Ok(place.filter(|(kind, _)| *kind != HOST && !PINNED_HOST.contains(kind)))
}

/// Whether it offers its elements as an array on a GPU does.
pub fn is_foreign(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(gpu_of(object)?.is_some() || object.hasattr(INTERFACE)?)
}

/// PyTorch negates some views lazily, and its capsules do not say so.
fn resolved<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let resolve = object.getattr_opt(intern!(object.py(), "resolve_neg"))?;
    resolve.map_or_else(|| Ok(object.clone()), |it| it.call0())
}

/// A NumPy copy of an array on a GPU, or else the object itself.
pub fn on_host<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if gpu_of(object)?.is_none() {
        return Ok(object.clone());
    }
    let options = [("device", "cpu")].into_py_dict(object.py())?;
    options.set_item("copy", true)?;
    numpy(object.py())?.call_method("from_dlpack", (resolved(object)?,), Some(&options))
}

/// As [`imported`], or a stack of a list's arrays if the first is on a GPU.
pub fn imported_or_stacked(object: &Bound<'_, PyAny>, device: &Device) -> PyResult<Option<Array>> {
    let first = (object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>())
        .then(|| object.get_item(0).ok());
    match first.flatten() {
        Some(first) if gpu_of(&first)?.is_some() => array_from(object, device).map(Some),
        _ => imported(object, device),
    }
}

/// A copy of an array in CUDA's memory, if it lies on the GPU that `device` is.
pub fn imported(object: &Bound<'_, PyAny>, device: &Device) -> PyResult<Option<Array>> {
    let py = object.py();
    if !device.is_opencl() || object.is_instance_of::<PyUntypedArray>() {
        return Ok(None);
    }
    let (_owner, source, element) = match gpu_of(object)? {
        Some((CUDA | CUDA_MANAGED, ordinal)) => {
            let cuda = unlocked(py, || device.cuda())?.filter(|it| it.ordinal() == ordinal);
            let Some(cuda) = cuda else { return Ok(None) };
            dlpack::request(&resolved(object)?, cuda.stream())?
        }
        Some(_) => return Ok(None),
        None => {
            let Some(interface) = object.getattr_opt(intern!(py, INTERFACE))? else {
                return Ok(None);
            };
            let Some(cuda) = unlocked(py, || device.cuda())? else { return Ok(None) };
            let (source, element) = described(interface.cast()?)?;
            if !source.shape.contains(&0) && !unlocked(py, || cuda.holds(source.address))? {
                return Ok(None);
            }
            // Older versions of the interface name no stream, so this waits for all.
            unlocked(py, || cuda.synchronize())?;
            (interface, source, element)
        }
    };
    // Such values are checked on the host before they are narrowed.
    if !device.has_float64() && matches!(element, CudaElement::Plain(DType::F64 | DType::C128)) {
        return Ok(None);
    }
    // SAFETY: the library has described its own array on this device, and we hold its owner.
    unlocked(py, || unsafe { Array::from_cuda(device, &source, element) }).map(Some)
}

/// Reads a `__cuda_array_interface__`.
fn described(interface: &Bound<'_, PyDict>) -> PyResult<(Strided, CudaElement)> {
    let py = interface.py();
    let optional = |key| interface.get_item(key).map(|it| it.filter(|it| !it.is_none()));
    let needed = |key| match optional(key)? {
        Some(value) => Ok(value),
        None => raise!(py, Value, "the array's {INTERFACE} has no {key}"),
    };
    if optional("mask")?.is_some() {
        raise!(py, Type, "voxmill's arrays have no mask: fill the masked elements first");
    }
    let dtype = PyArrayDescr::new(py, needed("typestr")?)?;
    if dtype.is_native_byteorder() == Some(false) {
        raise!(py, Type, "an array on a GPU must be little-endian, not {dtype}");
    }
    let element = match is_half(&dtype) {
        true => CudaElement::Half,
        false => CudaElement::Plain(dtype_from(&dtype)?),
    };
    let (shape, item) = (needed("shape")?.extract::<Vec<usize>>()?, dtype.itemsize());
    let strides = match optional("strides")?.map(|it| it.extract::<Vec<isize>>()).transpose()? {
        Some(bytes) if bytes.iter().any(|it| it % item as isize != 0) => {
            raise!(py, Value, "strides {bytes:?} are no whole numbers of {dtype}: copy the array")
        }
        Some(bytes) => bytes.iter().map(|it| it / item as isize).collect(),
        None => dense_strides(&shape),
    };
    let address = needed("data")?.get_item(0)?.extract()?;
    Ok((Strided { address, item, shape, strides }, element))
}

/// An Array's elements at one moment, in CUDA's memory.
#[pyclass(name = "CudaCopy", module = "voxmill._native", frozen)]
pub struct PyCudaCopy {
    copy: CudaCopy,
    source: Array,
}

#[pymethods]
impl PyCudaCopy {
    #[new]
    fn new(py: Python<'_>, array: &PyArray) -> PyResult<Self> {
        Ok(Self { copy: unlocked(py, || array.0.to_cuda())?, source: array.0.clone() })
    }

    /// Where the elements start.
    #[getter]
    fn address(&self) -> u64 {
        self.copy.address
    }

    /// Whether the copy and the Array still hold the same.
    fn is_current(&self, py: Python<'_>) -> PyResult<bool> {
        unlocked(py, || self.source.is_same_as(&self.copy))
    }
}

/// CUDA's number for the GPU that holds an array, if the two can share memory.
#[pyfunction]
pub fn cuda_ordinal(py: Python<'_>, array: &PyArray) -> PyResult<Option<i32>> {
    unlocked(py, || Ok(array.0.device().cuda()?.map(|cuda| cuda.ordinal())))
}

/// A DLPack capsule with a copy of an array in CUDA's memory.
#[pyfunction]
pub fn cuda_capsule<'py>(
    py: Python<'py>,
    array: &PyArray,
    is_versioned: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let Some(ordinal) = cuda_ordinal(py, array)? else {
        raise!(py, Device, "{} cannot share memory with CUDA", array.0.device())
    };
    let copy = unlocked(py, || array.0.to_cuda())?;
    dlpack::capsule(py, copy, (array.0.shape(), array.0.dtype()), ordinal, is_versioned)
}
