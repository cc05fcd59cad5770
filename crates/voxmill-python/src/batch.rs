//! The command line's batches, with their events as calls into Python.

use crate::calling::unlocked;
use crate::device::default_device;
use crate::error::exception;
use crate::pipeline::devices_from;
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::Path;
use voxmill::internal::job::{Event, Subject};
use voxmill_base::interrupt;

/// The path, the series' number and name, and all that in words.
fn parts(input: Subject<'_>) -> (&Path, Option<usize>, Option<&str>, String) {
    let name = input.series.and_then(|it| it.name.as_deref());
    (input.path, input.series.map(|it| it.number), name, input.to_string())
}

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
                listener.call_method1(py, "skipped", (parts(input), outputs))
            }
            Event::Done(input, outputs, summary, _) => listener.call_method1(
                py,
                "done",
                (parts(input), outputs, summary.result, summary.notes, summary.warnings),
            ),
            Event::Failed(input, error) => {
                listener.call_method1(py, "failed", (parts(input), exception(py, &error)))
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
