//! `Texture`, and the names of storages.

use crate::array::Optional;
use crate::error::raise;
use crate::host::{self, dtype_from};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use voxmill::{DType, Storage, Texture};

/// Image storage with a pixel format.
///
/// The 1 to 4 channels are the array's last axis. With `normalized`, kernels see 8- and 16-bit
/// integers as 0 to 1, or -1 to 1. With `half`, a float32 array is stored as 16-bit floats.
#[pyclass(name = "Texture", module = "voxmill", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct PyTexture(Texture);

#[pymethods]
impl PyTexture {
    #[new]
    #[pyo3(signature = (channels=1, *, normalized=false, half=false))]
    fn new(py: Python<'_>, channels: i64, normalized: bool, half: bool) -> PyResult<Self> {
        if !(1..=4).contains(&channels) {
            raise!(py, Value, "channels is {channels}, and must be from 1 to 4");
        }
        Ok(Self(Texture::new(channels as usize).normalized(normalized).half(half)))
    }

    #[getter]
    fn channels(&self) -> usize {
        self.0.channels
    }

    #[getter]
    fn normalized(&self) -> bool {
        self.0.normalized
    }

    #[getter]
    fn half(&self) -> bool {
        self.0.half
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<((usize,), Bound<'py, PyDict>)> {
        let flags = [("normalized", self.0.normalized), ("half", self.0.half)];
        Ok(((self.0.channels,), flags.into_py_dict(py)?))
    }

    fn __repr__(&self) -> String {
        let flag = |name, is_set| if is_set { format!(", {name}=True") } else { String::new() };
        format!(
            "Texture(channels={}{}{})",
            self.0.channels,
            flag("normalized", self.0.normalized),
            flag("half", self.0.half)
        )
    }
}

pub fn storage_name(storage: Storage) -> &'static str {
    if storage == Storage::Buffer { "buffer" } else { "image" }
}

pub fn storage_object(py: Python<'_>, storage: Storage) -> PyResult<Bound<'_, PyAny>> {
    match storage {
        Storage::Texture(texture) => PyTexture(texture).into_bound_py_any(py),
        plain => storage_name(plain).into_bound_py_any(py),
    }
}

pub fn storage_from(object: &Bound<'_, PyAny>) -> PyResult<Storage> {
    if let Ok(texture) = object.cast::<PyTexture>() {
        return Ok(texture.get().0.into());
    }
    let is_named = |storage: &Storage| object.eq(storage_name(*storage)).unwrap_or(false);
    match [Storage::Buffer, Storage::Image].into_iter().find(is_named) {
        Some(storage) => Ok(storage),
        None => raise!(
            object.py(),
            Value,
            "storage is {object:?}, and must be 'buffer', 'image' or a Texture"
        ),
    }
}

/// The storage in which float16 keeps its precision, if it is an image's.
fn with_half_floats(storage: Storage) -> Option<Storage> {
    match storage {
        Storage::Texture(texture) => Some(texture.half(true).into()),
        Storage::Image => Some(Texture::new(1).half(true).into()),
        _ => None,
    }
}

/// The type and storage that were asked for. An image holds float16 as float32 rounded to it.
pub fn format_from(
    dtype: Optional,
    storage: Optional,
    default: (DType, Storage),
) -> PyResult<(DType, Storage)> {
    let storage = storage.map_or(Ok(default.1), storage_from)?;
    match dtype.filter(|it| host::is_half(it)).and(with_half_floats(storage)) {
        Some(half) => Ok((DType::F32, half)),
        None => Ok((dtype.map_or(Ok(default.0), dtype_from)?, storage)),
    }
}
