//! The extension module behind the Python package. It only adapts, and holds no algorithm.

mod array;
mod device;
mod error;
mod files;
mod host;
mod indexing;
mod operation;
mod operators;

use pyo3::prelude::*;
use std::ffi::OsString;

#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| voxmill_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        array::{PyArray, asarray, empty},
        device::{PyDevice, current_device, devices, use_device},
        files::{read_file, write_file},
        operation::{PyOperation, operations},
        run_command,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
