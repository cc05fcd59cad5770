//! Native arrays and NumPy's in the same memory, for calls that take and give NumPy's.

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::device::device_of;
use crate::download::download;
use crate::host::HostArray;
use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use voxmill::internal::RawBytes;
use voxmill::{Array, DType};

/// Below this, a copy costs less than the bookkeeping.
const SHARED_BYTES: usize = 1 << 16;

/// A NumPy array's bytes, and the reference that keeps them.
struct Lent {
    _owner: Py<PyArray1<u8>>,
    address: usize,
    len: usize,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: these are the contiguous bytes of the owner, which NumPy neither moves nor frees
        // while it is referred to. As with NumPy's own functions, no thread may write them meanwhile.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) }
    }
}

#[pyclass(module = "voxmill._native", frozen)]
struct SharedMemory(Box<dyn AsRef<[u8]> + Send + Sync>);

/// An Array on the current device. On the native one it shows later changes to `array`.
#[pyfunction]
pub fn borrowed(array: &Bound<'_, PyAny>) -> PyResult<PyArray> {
    let (py, host) = (array.py(), HostArray::new(array)?);
    let (device, len) = (device_of(py, [])?, host.bytes.len());
    if device.is_opencl() || len < SHARED_BYTES {
        return host.upload_fitted(&device).map(PyArray);
    }
    let address = host.bytes.data().expose_provenance();
    let (lent, shape) = (Lent { _owner: host.bytes.unbind(), address, len }, host.shape);
    let made = unlocked(py, || match host.dtype {
        // NumPy takes any non-zero byte for true.
        DType::Bool => Array::borrowing(&shape, DType::U8, lent)?.ne(0).eval(),
        dtype => Array::borrowing(&shape, dtype, lent),
    });
    made.map(PyArray)
}

/// The elements of an Array that is not read again, for NumPy. They are copied only if they must be.
#[pyfunction]
pub fn released<'py>(py: Python<'py>, array: &PyArray) -> PyResult<Bound<'py, PyAny>> {
    let Some(memory) = array.0.sole_memory().filter(|it| (**it).as_ref().len() >= SHARED_BYTES)
    else {
        return download(py, &array.0);
    };
    let owner = Bound::new(py, SharedMemory(memory))?;
    let view = ArrayView1::from((*owner.get().0).as_ref());
    // SAFETY: the owner keeps the bytes in place. No other array shares them, and the caller has
    // given up this one, so NumPy may change them.
    let bytes = unsafe { PyArray1::borrow_from_array(&view, owner.clone().into_any()) };
    bytes
        .call_method1("view", (array.0.dtype().name(),))?
        .call_method1("reshape", (array.0.shape(),))
}
