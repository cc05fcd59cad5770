//! Reading and writing image files.

use crate::calling::unlocked;
use crate::download::filled;
use crate::error::raise;
use crate::host::HostArray;
use crate::indexing::index_from;
use numpy::PyArrayMethods;
use pyo3::prelude::*;
use std::path::PathBuf;
use voxmill::internal::{ErrorContext, LazyReading, ScanParts};
use voxmill::io::{self, ReadOptions, Scan};
use voxmill_base::HostBytes;

/// The pixels, axes, voxel size, unit, channel names and frame interval.
type Contents<'py> =
    (Bound<'py, PyAny>, String, Option<Vec<f64>>, Option<String>, Option<Vec<String>>, Option<f64>);

#[pyfunction]
pub fn read_file<'py>(
    py: Python<'py>,
    path: PathBuf,
    series: Option<i64>,
    level: i64,
    region: Vec<Bound<'py, PyAny>>,
    named: Vec<(String, Bound<'py, PyAny>)>,
    apply_palette: bool,
) -> PyResult<Contents<'py>> {
    let (Ok(series), Ok(level)) = (series.map(usize::try_from).transpose(), usize::try_from(level))
    else {
        raise!(py, Index, "series and level are counted from 0");
    };
    let region: Vec<_> = region.iter().map(index_from).collect::<PyResult<_>>()?;
    let mut options = series
        .into_iter()
        .fold(ReadOptions::new(), ReadOptions::series)
        .level(level)
        .apply_palette(apply_palette)
        .region(&region);
    for (axis, index) in named {
        let Ok(letter) = axis.parse() else {
            raise!(py, Value, "a region's axis is one letter, not {axis:?}")
        };
        options = options.along(letter, index_from(&index)?);
    }
    let image = unlocked(py, || {
        let image = options.open(&path)?;
        image.header().checked_size().map(|_| image).map_err(|error| error.in_file(&path))
    })?;
    let header = image.header().clone();
    let fill = |bytes: &mut [u8]| image.read_into(bytes).map_err(|error| error.in_file(&path));
    let pixels = filled(py, &header.shape, header.dtype, fill)?;
    Ok((pixels, header.axes, header.spacing, header.unit, header.channels, header.interval))
}

#[pyfunction]
pub fn write_file(
    path: PathBuf,
    data: &Bound<'_, PyAny>,
    axes: Option<&str>,
    spacing: Option<Vec<f64>>,
    unit: Option<&str>,
    channels: Option<Vec<String>>,
    interval: Option<f64>,
) -> PyResult<()> {
    let HostArray { shape, dtype, bytes } = HostArray::new(data)?;
    let bytes = bytes.try_readonly()?;
    let bytes = bytes.as_slice()?;
    unlocked(data.py(), || {
        let axes = match (axes, shape.len()) {
            (Some(axes), _) => axes,
            (None, count @ ..=3) => &"ZYX"[3 - count..],
            (None, count) => voxmill_base::bail!(Value, "give axes= for an image of {count} axes"),
        };
        let scan = Scan::from_bytes(HostBytes::copy_of(bytes)?, &shape, dtype, axes)
            .and_then(|scan| scan.calibrated(spacing.as_deref(), unit))
            .and_then(|scan| channels.iter().try_fold(scan, |scan, it| scan.with_channels(it)))
            .and_then(|scan| interval.into_iter().try_fold(scan, Scan::with_interval));
        io::write(&path, &scan.map_err(|error| error.in_file(&path))?)
    })
}
