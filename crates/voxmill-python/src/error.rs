//! Errors as Python exceptions.

use pyo3::prelude::*;
use voxmill::{Error, ErrorKind};

pub fn exception(py: Python<'_>, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Value | ErrorKind::Format | ErrorKind::Tiling => "BadValueError",
        ErrorKind::Type => "BadTypeError",
        ErrorKind::Index => "BadIndexError",
        ErrorKind::Overflow => "IntegerOverflowError",
        ErrorKind::OutOfMemory => "OutOfMemoryError",
        ErrorKind::Build => "BuildError",
        ErrorKind::NotFound => "MissingFileError",
        ErrorKind::Io => "FileError",
        _ => "DeviceError",
    };
    let instance = py.import("voxmill._errors").and_then(|module| {
        let instance = module.call_method1(class, (error.to_string(),))?;
        error.build_log().map_or(Ok(()), |log| instance.setattr("log", log)).map(|()| instance)
    });
    instance.map_or_else(|failure| failure, PyErr::from_value)
}

/// Puts `place` before the message of one of our exceptions.
pub fn blame(py: Python<'_>, place: &str, cause: PyErr) -> PyErr {
    let class = cause.get_type(py);
    if !class.module().is_ok_and(|module| module == "voxmill._errors") {
        return cause;
    }
    class.call1((format!("{place}: {}", cause.value(py)),)).map_or(cause, PyErr::from_value)
}

/// Returns a voxmill exception from the enclosing function.
macro_rules! raise {
    ($py:expr, $($arguments:tt)+) => {
        return Err($crate::error::exception($py, &voxmill_base::error!($($arguments)+)))
    };
}
pub(crate) use raise;
