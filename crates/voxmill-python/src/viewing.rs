//! What a viewer needs: the commands' work on its own arrays, and the parts of a pipeline's text.

use crate::array::PyArray;
use crate::array_like::source_of;
use crate::calling::unlocked;
use crate::device::default_device;
use crate::pipeline::Description;
use crate::stored::description_of;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::ffi::OsString;
use std::path::PathBuf;
use voxmill::internal::job::{self, Channel, Resources, Selection, Steps, Task, Viewed};
use voxmill::internal::layout::{Place, WrittenStep, WrittenValue, layout};
use voxmill_io::Header;

/// Each result by its suffix, and then the summary, the notes and the warnings.
type Outcome<'py> = (Vec<(String, Bound<'py, PyAny>)>, String, Vec<String>, Vec<String>);

/// A command's work, apart from any file.
#[pyclass(name = "Task", module = "voxmill._native", frozen)]
pub struct PyTask {
    task: Box<dyn Task + Send>,
    /// The suffixes of tables, each with that of the image which it measures.
    #[pyo3(get)]
    measured: Vec<(String, String)>,
}

#[pymethods]
impl PyTask {
    /// `voxmill segment` with these options.
    #[staticmethod]
    fn segment(py: Python<'_>, options: Vec<OsString>) -> PyResult<Self> {
        let task = unlocked(py, || voxmill_cli::segment_task(options))?;
        Ok(Self { task: Box::new(task), measured: Vec::new() })
    }

    /// `voxmill run` with these steps, `--time` and `--channel`.
    #[staticmethod]
    fn steps(
        py: Python<'_>,
        text: &str,
        time: Option<usize>,
        channel: Option<usize>,
    ) -> PyResult<Self> {
        let selection = Selection { time, channel: channel.map(Channel::Number) };
        let (task, measured) = unlocked(py, || Steps::for_viewing(text, selection))?;
        Ok(Self { task: Box::new(task), measured })
    }

    /// A result is an Array with its description, a table's CSV, or the path of an image that was
    /// too large to hold and lies in `folder`.
    fn run<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        description: Description,
        folder: PathBuf,
        memory: Option<u64>,
    ) -> PyResult<Outcome<'py>> {
        let (py, mut source) = (image.py(), source_of(image)?);
        let (spacing, axes, unit, channels, interval) = description;
        let axes = axes.unwrap_or(source.header.axes);
        source.header = Header { axes, spacing, unit, channels, interval, ..source.header };
        let resources = Resources { folder, memory, ..Resources::of(&default_device(py)?) };
        let (results, summary) = unlocked(py, || job::view(&*self.task, source, &resources))?;
        let object = |viewed| match viewed {
            Viewed::Image(array, header) => {
                (PyArray(array), description_of(&header)).into_bound_py_any(py)
            }
            Viewed::File(path) => path.into_bound_py_any(py),
            Viewed::Csv(text) => PyBytes::new(py, &text).into_bound_py_any(py),
        };
        let results = results.into_iter().map(|(suffix, viewed)| Ok((suffix, object(viewed)?)));
        Ok((results.collect::<PyResult<_>>()?, summary.result, summary.notes, summary.warnings))
    }
}

type Name = Option<&'static str>;
/// The parameter, and where its name starts, and its value starts and ends.
type Value = (Name, Place, Place, Place);
/// The fields of `WrittenStep`, in their order.
type Step = ((Place, Place), Name, Name, Vec<Value>, Place, bool, Vec<String>, bool);

/// Where each step of a pipeline's text lies, and each of its values.
#[pyfunction]
pub fn pipeline_layout(py: Python<'_>, text: &str) -> PyResult<Vec<Step>> {
    let value = |it: WrittenValue| (it.parameter, it.start, it.span.start, it.span.end);
    let step = |it: WrittenStep| {
        let (span, name) = ((it.span.start, it.span.end), it.operation.map(|it| it.name));
        let values = it.values.into_iter().map(value).collect();
        (
            span,
            name,
            it.takes_previous,
            values,
            it.values_end,
            it.is_enclosed,
            it.names,
            it.is_saved,
        )
    };
    Ok(unlocked(py, || layout(text))?.into_iter().map(step).collect())
}
