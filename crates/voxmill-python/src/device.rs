//! `Device`, and the default device for new arrays.

use crate::calling::unlocked;
use crate::error::raise;
use crate::formula::PyFormula;
use crate::host::own_array;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};
use std::cell::RefCell;
use std::sync::Mutex;
use voxmill::Device;
use voxmill_base::lock;

static PROCESS_DEFAULT: Mutex<Option<Device>> = Mutex::new(None);

thread_local! {
    /// The devices of this thread's open `with` blocks, innermost last.
    static ENTERED: RefCell<Vec<Device>> = const { RefCell::new(Vec::new()) };
}

/// Where arrays live and operations run. `with device:` makes it this thread's default.
#[pyclass(name = "Device", module = "voxmill", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct PyDevice(pub Device);

#[pymethods]
impl PyDevice {
    /// The device's name.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Its OpenCL driver, or the CPU's threads and instructions.
    #[getter]
    fn driver(&self) -> String {
        self.0.driver()
    }

    /// Whether this is a GPU.
    #[getter]
    fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    /// Whether this device runs OpenCL.
    #[getter]
    fn is_opencl(&self) -> bool {
        self.0.is_opencl()
    }

    /// Whether this device can hold float64 arrays.
    #[getter]
    fn has_float64(&self) -> bool {
        self.0.has_float64()
    }

    /// Bytes of memory on an OpenCL device, else None.
    #[getter]
    fn total_memory(&self) -> Option<u64> {
        self.0.total_memory()
    }

    /// Wait until all queued work is done.
    fn synchronize(&self, py: Python<'_>) -> PyResult<()> {
        unlocked(py, || self.0.synchronize())
    }

    /// Give back the memory that is kept for reuse, and measure the peak afresh.
    fn release_memory(&self, py: Python<'_>) -> PyResult<()> {
        unlocked(py, || self.0.release_memory())
    }

    /// Memory use, and this process's totals of transfers and program builds.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let stats = unlocked(py, || self.0.stats())?;
        [
            ("bytes_in_use", stats.bytes_in_use),
            ("bytes_cached", stats.bytes_cached),
            ("peak_bytes", stats.peak_bytes),
            ("peak_bytes_in_use", stats.peak_bytes_in_use),
            ("bytes_uploaded", stats.bytes_uploaded),
            ("bytes_downloaded", stats.bytes_downloaded),
            ("programs_compiled", stats.programs_compiled),
            ("programs_loaded", stats.programs_loaded),
        ]
        .into_py_dict(py)
    }

    fn __enter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        ENTERED.with_borrow_mut(|entered| entered.push(this.get().0.clone()));
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        ENTERED.with_borrow_mut(Vec::pop);
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// The device for new arrays on this thread.
pub fn default_device(py: Python<'_>) -> PyResult<Device> {
    let entered = ENTERED.with_borrow(|entered| entered.last().cloned());
    let chosen = entered.or_else(|| lock(&PROCESS_DEFAULT).clone());
    chosen.map_or_else(|| unlocked(py, Device::best), Ok)
}

/// The device of the first array or formula among some arguments, or else the default.
pub fn device_of<'py>(
    py: Python<'py>,
    arguments: impl IntoIterator<Item = Bound<'py, PyAny>>,
) -> PyResult<Device> {
    let found = arguments.into_iter().find_map(|argument| match own_array(&argument) {
        Some(array) => Some(array.get().0.device().clone()),
        None => Some(argument.cast::<PyFormula>().ok()?.get().device.clone()),
    });
    found.map_or_else(|| default_device(py), Ok)
}

/// A `Device`, or the one that a name selects.
pub fn device_from(choice: &Bound<'_, PyAny>) -> PyResult<Device> {
    if let Ok(device) = choice.cast::<PyDevice>() {
        return Ok(device.get().0.clone());
    }
    let Ok(name) = choice.extract::<String>() else {
        raise!(choice.py(), Type, "device is {choice:?}, and must be a Device or a name");
    };
    unlocked(choice.py(), || Device::select(&name))
}

/// Make a device the process's default for new arrays, and return it.
///
/// Choose "gpu", "cpu" (native), "opencl", part of a device's or its driver's name, or a Device.
/// "gpu:1" is the second GPU.
#[pyfunction(name = "use")]
pub fn use_device(device: &Bound<'_, PyAny>) -> PyResult<PyDevice> {
    let device = device_from(device)?;
    *lock(&PROCESS_DEFAULT) = Some(device.clone());
    Ok(PyDevice(device))
}

/// The device that new arrays go to: the one chosen by `with`, `use` or VOXMILL_DEVICE, else the
/// best GPU, else the native CPU.
#[pyfunction]
pub fn current_device(py: Python<'_>) -> PyResult<PyDevice> {
    default_device(py).map(PyDevice)
}

/// Every device: the GPUs, best first, then the native CPU, then other OpenCL devices.
#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<Vec<PyDevice>> {
    unlocked(py, || Ok(Device::all().into_iter().map(PyDevice).collect()))
}
