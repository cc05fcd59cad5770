//! `Array`.

use crate::calling::unlocked;
use crate::device::{PyDevice, device_from};
use crate::download::download;
use crate::error::raise;
use crate::host::{self, dtype_from};
use crate::storage::{format_from, storage_name, storage_object};
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyTuple};
use voxmill::internal::ResultStorage;
use voxmill::{Array, DType, Device};

pub type Optional<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// An array of 0 to 5 axes on a device, in (z, y, x) order. Make one with `asarray`.
///
/// Operators follow NumPy and run on the device. Slices are views that write through.
#[pyclass(name = "Array", module = "voxmill", frozen, weakref)]
pub struct PyArray(pub Array);

#[pymethods]
impl PyArray {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.0.ndim()
    }

    /// The number of elements.
    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    /// The elements' type.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        host::numpy(py)?.call_method1("dtype", (self.0.dtype().name(),))
    }

    /// The device that holds the array.
    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice(self.0.device().clone())
    }

    /// "buffer", "image" or a Texture, as was asked for. Results take that of their first input.
    #[getter]
    fn storage<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        storage_object(py, self.0.storage())
    }

    /// The storage in use: "buffer" wherever the device has no image for this array.
    #[getter]
    fn physical_storage(&self, py: Python<'_>) -> PyResult<&'static str> {
        unlocked(py, || Ok(storage_name(self.0.physical_storage())))
    }

    /// A view of the real parts, which can be written and assigned to.
    #[getter]
    fn real(&self) -> Self {
        Self(self.0.real())
    }

    #[setter]
    fn set_real(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        assign(&self.0.real(), value)
    }

    /// The same for the imaginary parts. A real array gives zeros.
    #[getter]
    fn imag(&self, py: Python<'_>) -> PyResult<Self> {
        unlocked(py, || self.0.imag()).map(Self)
    }

    #[setter]
    fn set_imag(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if !self.0.dtype().is_complex() {
            raise!(value.py(), Type, "an array of {} has no imaginary part to set", self.0.dtype());
        }
        assign(&self.imag(value.py())?.0, value)
    }

    /// A copy of the elements as a new NumPy array, or in `out`, which may have any strides.
    #[pyo3(signature = (*, out=None))]
    fn numpy<'py>(&self, py: Python<'py>, out: Optional<'_, 'py>) -> PyResult<Bound<'py, PyAny>> {
        let copy = download(py, &self.0)?;
        let Some(out) = out else { return Ok(copy) };
        let fits = |name| {
            out.getattr(name).and_then(|theirs| theirs.eq(copy.getattr(name)?)).unwrap_or(false)
        };
        if !out.is_instance(&copy.get_type())? || !fits("shape") || !fits("dtype") {
            raise!(
                py,
                Value,
                "out must be a NumPy array of {} with shape {}",
                self.0.dtype(),
                self.shape(py)?
            );
        }
        out.set_item(py.Ellipsis(), copy).map(|()| out.clone())
    }

    /// Set every element to a stored value, or every pixel to one value a channel. It must fit.
    fn fill(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let values = host::numbers_from(value)?;
        unlocked(value.py(), || self.0.fill_channels(&values))
    }

    /// The only element, as a Python number.
    fn item<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if self.0.size() != 1 {
            raise!(
                py,
                Value,
                "an array of {} elements is not one number or truth value",
                self.0.size()
            );
        }
        download(py, &self.0)?.call_method0("item")
    }

    /// A new array with the same elements.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        unlocked(py, || self.0.copy()).map(Self)
    }

    /// A copy of another type. Floats are truncated toward zero, and integers wrap.
    ///
    /// With `copy=False`, an array that has the type is shared.
    #[pyo3(signature = (dtype, *, copy=true))]
    fn astype(&self, dtype: &Bound<'_, PyAny>, copy: bool) -> PyResult<Self> {
        let (py, dtype) = (dtype.py(), dtype_from(dtype)?);
        if !copy && dtype == self.0.dtype() {
            return Ok(Self(self.0.clone()));
        }
        unlocked(py, || self.0.astype(dtype).eval()).map(Self)
    }

    /// The array in another storage, on another device or of another type. If nothing changes, the
    /// elements are shared.
    #[pyo3(signature = (*, storage=None, device=None, dtype=None))]
    pub fn to(
        &self,
        py: Python<'_>,
        storage: Optional,
        device: Optional,
        dtype: Optional,
    ) -> PyResult<Self> {
        let (new_dtype, mut new_storage) =
            format_from(dtype, storage, (self.0.dtype(), self.0.storage()))?;
        if storage.is_none() && new_dtype != self.0.dtype() {
            new_storage = self.0.storage_of_result(self.0.shape(), new_dtype);
        }
        let device = device.map_or(Ok(self.0.device().clone()), device_from)?;
        unlocked(py, || converted(&self.0, &device, new_dtype)?.to_storage(new_storage)).map(Self)
    }

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Optional<'_, 'py>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            raise!(
                py,
                Value,
                "a voxmill array never shares memory with NumPy, so it must be copied"
            );
        }
        host::numpy(py)?.call_method1("asarray", (download(py, &self.0)?, dtype))
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        match self.0.shape().first() {
            Some(&length) => Ok(length),
            None => raise!(py, Type, "an array with no axes has no length"),
        }
    }

    fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
        self.item(py)?.is_truthy()
    }

    fn __float__(&self, py: Python<'_>) -> PyResult<f64> {
        self.item(py)?.extract()
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<PyComplex>().call1((self.item(py)?,))
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.item(py)?.call_method0("__int__")
    }
}

/// A PNG file of an image, its width and its height.
#[pyfunction]
pub fn thumbnail(py: Python<'_>, array: &PyArray) -> PyResult<Option<(Vec<u8>, usize, usize)>> {
    unlocked(py, || voxmill::internal::thumbnail::draw(&array.0))
}

fn assign(array: &Array, value: &Bound<'_, PyAny>) -> PyResult<()> {
    let formula = host::assigned_from(value, array.device(), array.dtype())?;
    unlocked(value.py(), || array.assign(formula))
}

fn converted(array: &Array, device: &Device, dtype: DType) -> voxmill::Result<Array> {
    match dtype {
        _ if dtype == array.dtype() => array.to_device(device),
        // Only one of the two devices may have float64.
        DType::F64 | DType::C128 => array.to_device(device)?.astype(dtype).eval(),
        _ => array.astype(dtype).eval()?.to_device(device),
    }
}
