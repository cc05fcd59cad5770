//! Reading and writing image files.

use crate::error::unlocked;
use crate::host::{HostArray, filled};
use numpy::PyArrayMethods;
use pyo3::prelude::*;
use std::path::PathBuf;
use voxmill::io::{self, Scan};
use voxmill_base::HostBytes;

type Contents<'py> = (Bound<'py, PyAny>, String, Option<Vec<f64>>, Option<String>);

#[pyfunction]
pub fn read_file(py: Python<'_>, path: PathBuf) -> PyResult<Contents<'_>> {
    let scan = unlocked(py, || io::read(path))?;
    let (shape, axes) = (scan.shape().to_vec(), scan.axes().to_owned());
    let (spacing, unit) = (scan.spacing().map(<[f64]>::to_vec), scan.unit().map(str::to_owned));
    let data = filled(py, &shape, scan.dtype(), |bytes| {
        bytes.copy_from_slice(&scan.into_bytes());
        Ok(())
    })?;
    Ok((data, axes, spacing, unit))
}

#[pyfunction]
pub fn write_file(
    path: PathBuf,
    data: &Bound<'_, PyAny>,
    axes: Option<&str>,
    spacing: Option<Vec<f64>>,
    unit: Option<&str>,
) -> PyResult<()> {
    let HostArray { shape, dtype, bytes } = HostArray::new(data)?;
    let bytes = bytes.try_readonly()?;
    let bytes = bytes.as_slice()?;
    unlocked(data.py(), || {
        let axes = match (axes, shape.len()) {
            (Some(axes), _) => axes,
            (None, 2) => "YX",
            (None, 3) => "ZYX",
            (None, count) => voxmill_base::bail!(Value, "give axes= for an image of {count} axes"),
        };
        let scan = Scan::from_bytes(HostBytes::copy_of(bytes)?, &shape, dtype, axes)
            .and_then(|scan| scan.calibrated(spacing.as_deref(), unit));
        io::write(&path, &scan.map_err(|error| error.in_file(&path))?)
    })
}
