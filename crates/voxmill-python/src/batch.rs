//! The command line's batches, with their events as calls into Python.

use crate::calling::unlocked;
use crate::device::default_device;
use crate::error::exception;
use crate::pipeline::devices_from;
use pyo3::prelude::*;
use std::ffi::OsString;
use voxmill::job::Event;
use voxmill_base::interrupt;

/// Calls the methods of `listener` that are named after the events.
#[pyfunction]
pub fn run_batch(
    py: Python<'_>,
    arguments: Vec<OsString>,
    devices: Option<Bound<'_, PyAny>>,
    listener: Py<PyAny>,
) -> PyResult<()> {
    let devices = devices.map_or_else(|| Ok(vec![default_device(py)?]), |it| devices_from(&it))?;
    let mut raised = None;
    let tell = |event: Event| {
        Python::attach(|py| match event {
            Event::Started(count, _) => listener.call_method1(py, "started", (count,)),
            Event::Skipped(input, outputs) => {
                listener.call_method1(py, "skipped", (input, outputs))
            }
            Event::Done(input, outputs, summary, _) => listener.call_method1(
                py,
                "done",
                (input, outputs, summary.result, summary.notes, summary.warnings),
            ),
            Event::Failed(input, error) => {
                listener.call_method1(py, "failed", (input, exception(py, &error)))
            }
            Event::Warning(text) | Event::Note(text) => {
                listener.call_method1(py, "warning", (text,))
            }
        })
    };
    let outcome = unlocked(py, || {
        voxmill_cli::run_batch(arguments, devices, &mut |event| {
            // Ctrl-C may be raised within the listener.
            if let Some(cause) = raised.is_none().then(|| tell(event).err()).flatten() {
                raised = Some(cause);
                interrupt::stop();
            }
        })
    });
    raised.map_or(outcome, Err)
}
