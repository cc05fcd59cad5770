//! `Pipeline`.

use crate::array::PyArray;
use crate::device::device_of;
use crate::error::unlocked;
use crate::host::array_from;
use crate::table::table_object;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use std::path::PathBuf;
use voxmill::{Pipeline, PipelineResult};

/// A chain of operations, such as "gaussian_filter sigma=2 | threshold method=otsu | label".
///
/// The text is checked at once, and an error gives the line and the column.
#[pyclass(name = "Pipeline", module = "voxmill", frozen)]
pub struct PyPipeline(Pipeline);

#[pymethods]
impl PyPipeline {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        unlocked(py, || Pipeline::new(text)).map(Self)
    }

    /// Read the steps from a text file.
    #[staticmethod]
    fn from_file(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        unlocked(py, || Pipeline::from_file(path)).map(Self)
    }

    /// The steps as they were written.
    #[getter]
    fn text(&self) -> &str {
        self.0.text()
    }

    /// Run the steps, and return the last one's Array or table.
    ///
    /// With `axes` such as "TCYX", time points and channels are looped over. `spacing` is the voxel
    /// size in (z, y, x) order, and lengths such as 2um need its `unit`. With `return_saved`, a
    /// dictionary of the results that steps saved comes second.
    #[pyo3(signature = (image, *, spacing=None, axes=None, unit=None, return_saved=false))]
    fn __call__<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        spacing: Option<Vec<f64>>,
        axes: Option<&str>,
        unit: Option<&str>,
        return_saved: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = image.py();
        let mut call = self.0.call(&array_from(image, &device_of(py, [image.clone()])?)?);
        call = spacing.iter().fold(call, |call, spacing| call.spacing(spacing));
        call = axes.into_iter().fold(call, |call, axes| call.axes(axes));
        call = unit.into_iter().fold(call, |call, unit| call.unit(unit));
        let results = unlocked(py, || call.run())?;
        let (last, saved) = (object_from(py, results.last())?, PyDict::new(py));
        if !return_saved {
            return Ok(last);
        }
        for (name, result) in results.iter_saved() {
            saved.set_item(name, object_from(py, result)?)?;
        }
        (last, saved).into_bound_py_any(py)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, (String,)) {
        (this.get_type(), (this.get().0.text().to_owned(),))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

fn object_from<'py>(py: Python<'py>, result: &PipelineResult) -> PyResult<Bound<'py, PyAny>> {
    match result.table() {
        Some(table) => table_object(py, table.clone()),
        None => result.array().cloned().map(PyArray).into_bound_py_any(py),
    }
}
