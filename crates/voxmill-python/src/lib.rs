//! The extension module behind the Python package. It only adapts, and holds no algorithm.

mod array;
mod array_like;
mod batch;
mod calling;
mod chunked;
mod creation;
mod cuda;
mod device;
mod dlpack;
mod download;
mod error;
mod files;
mod formula;
mod host;
mod indexing;
mod kernel;
mod kernel_arguments;
mod operation;
mod operators;
mod pipeline;
mod sharing;
mod storage;
mod stored;
mod table;
mod viewing;
mod wavelets;

use pyo3::prelude::*;
use std::ffi::OsString;

#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| voxmill_cli::run(arguments))
}

/// Names the command line that starts `voxmill` in another process.
#[pyfunction]
fn set_command(words: Vec<OsString>) {
    voxmill::internal::check::set_command(words);
}

/// The model's file, for training to start from.
#[pyfunction]
fn built_in_model() -> &'static [u8] {
    voxmill::internal::job::BUILT_IN_MODEL
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        array::{PyArray, thumbnail},
        batch::run_batch,
        built_in_model,
        calling::PyMonitor,
        chunked::{PyChunkedCall, claimed_device},
        creation::{arange, asarray, empty, full},
        cuda::{PyCudaCopy, cuda_capsule, cuda_ordinal},
        device::{PyDevice, current_device, devices, use_device},
        files::{read_file, write_file},
        formula::{PyFormula, parse_formula, run_formula, trace},
        kernel::{PyKernel, PyProfile},
        kernel_arguments::{PyLocalMemory, PySampler},
        operation::{PyOperation, internal_operations, operations},
        pipeline::PyPipeline,
        run_command, set_command,
        sharing::{borrowed, released},
        storage::PyTexture,
        stored::{PyStored, open_file},
        viewing::{PyTask, pipeline_layout},
        wavelets::{PyTransform, filter_columns, wavelet_filters},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::calling::watch_forks(module.py())
    }
}
