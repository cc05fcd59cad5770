//! `Kernel`, and how its launch went.

use crate::array::Optional;
use crate::calling::unlocked;
use crate::device::device_of;
use crate::download::download;
use crate::error::{exception, raise};
use crate::host::number_from;
use crate::indexing::shape_from;
use crate::kernel_arguments::argument_from;
use crate::storage::storage_name;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString, PyTuple};
use std::path::PathBuf;
use voxmill::internal::{DynamicLaunch, WrittenArguments, kernel_literal};
use voxmill::{Kernel, Profile};

/// How a launch went.
#[pyclass(name = "Profile", module = "voxmill", frozen, get_all)]
pub struct PyProfile {
    /// The kernel's time by the device's clock, without building or converting its arguments.
    seconds: f64,
    /// For each array parameter, whether the kernel got a "buffer" or an "image".
    storages: Py<PyDict>,
}

/// A kernel in OpenCL C, plain or in the CLIJ dialect, for any OpenCL device.
///
/// `source` is text or a `pathlib.Path`, and `constants` are defined as macros. Call it with its
/// arguments by position or name; they are checked against its real signature. `global_size` is
/// (z, y, x), and by default the pixel shape of the first array that is written. `local_size` need not
/// divide it.
#[pyclass(name = "Kernel", module = "voxmill", frozen)]
pub struct PyKernel(Kernel);

#[pymethods]
impl PyKernel {
    #[new]
    #[pyo3(signature = (source, name, constants=None))]
    fn new(source: &Bound<'_, PyAny>, name: &str, constants: Optional) -> PyResult<Self> {
        let py = source.py();
        let mut kernel = match (source.cast::<PyString>(), source.extract::<PathBuf>()) {
            (Ok(text), _) => Kernel::new(&text.to_cow()?, name),
            (_, Ok(path)) => Kernel::from_file(path, name),
            _ => {
                raise!(py, Type, "source must be text or a path, not {}", source.get_type().name()?)
            }
        };
        for item in constants
            .map(|it| it.call_method0("items")?.try_iter())
            .transpose()?
            .into_iter()
            .flatten()
        {
            let (name, value): (String, Bound<'_, PyAny>) = item?.extract()?;
            let value = constant_text(&value)?;
            kernel = kernel.and_then(|kernel| kernel.constant(&name, value));
        }
        kernel.map(Self).map_err(|error| exception(py, &error))
    }

    /// The kernel's name.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[pyo3(signature = (*arguments, global_size=None, local_size=None, **named))]
    fn __call__(
        &self,
        arguments: &Bound<'_, PyTuple>,
        global_size: Optional,
        local_size: Optional,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        self.launch(arguments, named, [global_size, local_size], false).map(drop)
    }

    /// Run the kernel as a call does, wait for it, and say how it went.
    #[pyo3(signature = (*arguments, global_size=None, local_size=None, **named))]
    fn profile(
        &self,
        arguments: &Bound<'_, PyTuple>,
        global_size: Optional,
        local_size: Optional,
        named: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<PyProfile> {
        let profile = self.launch(arguments, named, [global_size, local_size], true)?;
        let storages =
            profile.storages.into_iter().map(|(name, storage)| (name, storage_name(storage)));
        Ok(PyProfile {
            seconds: profile.time.as_secs_f64(),
            storages: storages.into_py_dict(arguments.py())?.unbind(),
        })
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

impl PyKernel {
    fn launch<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
        sizes: [Optional; 2],
        is_timed: bool,
    ) -> PyResult<Profile> {
        let py = positional.py();
        let mut given: Vec<_> = positional.iter().map(|value| (None, value)).collect();
        for (name, value) in named.into_iter().flatten() {
            given.push((Some(name.extract::<String>()?), value));
        }
        let device = device_of(py, given.iter().map(|entry| entry.1.clone()))?;
        let (mut call, mut copies) = (self.0.call(), Vec::new());
        for (index, (name, value)) in given.iter().enumerate() {
            let place = || {
                format!(
                    "kernel {}: {}",
                    self.name(),
                    name.clone().unwrap_or(format!("argument {}", index + 1))
                )
            };
            let (argument, copy) = argument_from(value, &device)
                .map_err(|cause| crate::error::blame(py, &place(), cause))?;
            call = match name {
                Some(name) => call.arg(name, argument),
                None => call.push(argument),
            };
            copies.push(copy);
        }
        let [global, local] = sizes.map(|size| size.map(shape_from).transpose());
        call = global?.into_iter().fold(call, |call, size| call.global_size(size));
        call = local?.into_iter().fold(call, |call, size| call.local_size(size));

        let profile = unlocked(py, || call.launch(is_timed))?;
        let mut written = profile.written().to_vec();
        // What is surely written goes last, in case NumPy arrays overlap.
        written.sort_by_key(|entry| entry.1);
        for (index, is_sure) in written {
            let Some((host, copy)) = &copies[index] else { continue };
            if host.getattr("flags")?.getattr("writeable")?.is_truthy()? {
                host.set_item(py.Ellipsis(), download(py, copy)?)?;
            } else if is_sure {
                raise!(
                    py,
                    Value,
                    "kernel {}: it writes argument {}, a read-only NumPy array",
                    self.name(),
                    index + 1
                );
            }
        }
        Ok(profile)
    }
}

fn constant_text(value: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(match number_from(value)?.map(|number| number.0) {
        Some(number) => kernel_literal(number).map_err(|error| exception(value.py(), &error))?,
        None if value.is_instance_of::<PyString>() => value.extract()?,
        None => raise!(
            value.py(),
            Type,
            "a constant is a number or text, not {}",
            value.get_type().name()?
        ),
    })
}
