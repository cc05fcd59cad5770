//! The images of an open file, of which any box is read when it is asked for.

use crate::calling::unlocked;
use crate::download::filled;
use crate::pipeline::Description;
use pyo3::prelude::*;
use std::path::PathBuf;
use voxmill::internal::ErrorContext;
use voxmill_io::{Header, Series, Stored};

/// One level of one series.
#[pyclass(name = "StoredImage", module = "voxmill._native", frozen)]
pub struct PyStored(Stored, PathBuf);

/// Each series' name and levels, from the headers alone. A palette picture comes as it looks.
#[pyfunction]
pub fn open_file(py: Python<'_>, path: PathBuf) -> PyResult<Vec<(Option<String>, Vec<PyStored>)>> {
    let level = |it: Stored| match it.as_it_looks() {
        Ok(image) => Ok(PyStored(image, path.clone())),
        Err(error) => Err(error.in_file(&path)),
    };
    let series = |Series { name, levels }| {
        Ok((name, levels.into_iter().map(level).collect::<voxmill::Result<_>>()?))
    };
    unlocked(py, || voxmill_io::open(&path)?.series.into_iter().map(series).collect())
}

pub fn description_of(header: &Header) -> Description {
    let Header { spacing, axes, unit, channels, interval, .. } = header.clone();
    (spacing, Some(axes), unit, channels, interval)
}

#[pymethods]
impl PyStored {
    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.header().shape.clone()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.0.header().dtype.name()
    }

    /// The voxel size, axes, unit, channel names and frame interval.
    #[getter]
    fn description(&self) -> Description {
        description_of(self.0.header())
    }

    /// Reads the box with this start and stop along each axis.
    fn read<'py>(
        &self,
        py: Python<'py>,
        region: Vec<(usize, usize)>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let in_file = |error: voxmill::Error| error.in_file(&self.1);
        let part = unlocked(py, || {
            let part = self.0.cropped(region.iter().map(|it| it.0..it.1).collect(), "");
            part.and_then(|it| it.header().checked_size().map(|_| it)).map_err(in_file)
        })?;
        let Header { shape, dtype, .. } = part.header();
        filled(py, shape, *dtype, |bytes| part.read_into(bytes).map_err(in_file))
    }
}
