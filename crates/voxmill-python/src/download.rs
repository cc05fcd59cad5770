//! New NumPy arrays.

use crate::calling::unlocked;
use crate::host::{bytes_of, numpy};
use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use voxmill::internal::RawBytes;
use voxmill::{Array, DType};
use voxmill_core::{HostBlock, host_block};

/// NumPy's own allocator reuses memory only for smaller arrays. The page faults in fresh memory
/// would cost more than the transfer.
const POOLED_BYTES: usize = 4 << 20;

/// Keeps a block out of the pool while a NumPy array looks at it.
#[pyclass(module = "voxmill._native", frozen)]
struct PooledMemory(HostBlock);

/// One whose bytes `fill` writes without the GIL.
pub fn filled<'py>(
    py: Python<'py>,
    shape: &[usize],
    dtype: DType,
    fill: impl FnOnce(&mut [u8]) -> voxmill::Result<()> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    let array = numpy(py)?.call_method1("empty", (shape, dtype.name()))?;
    let mut bytes = bytes_of(&array)?.try_readwrite()?;
    let bytes = bytes.as_slice_mut()?;
    unlocked(py, || fill(bytes))?;
    Ok(array)
}

pub fn download<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    let (shape, dtype) = (array.shape(), array.dtype());
    let len = array.size().saturating_mul(dtype.size());
    if len < POOLED_BYTES {
        return filled(py, shape, dtype, |bytes| array.read_bytes(bytes));
    }
    let block = unlocked(py, || {
        let mut block = host_block(len)?;
        array.read_bytes(&mut block[..len]).map(|()| block)
    })?;
    let owner = Bound::new(py, PooledMemory(block))?;
    let view = ArrayView1::from(&owner.get().0[..len]);
    // SAFETY: the bytes lie in the owner's block, which never moves them. Rust does not look at
    // them again while the owner lives, so NumPy may change them.
    let bytes = unsafe { PyArray1::borrow_from_array(&view, owner.clone().into_any()) };
    bytes.call_method1("view", (dtype.name(),))?.call_method1("reshape", (shape,))
}
