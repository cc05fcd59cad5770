//! `Pipeline`.

use crate::array::PyArray;
use crate::array_like::{call_on, path_from, target_for};
use crate::calling::unlocked;
use crate::device::device_from;
use crate::download::download;
use crate::error::raise;
use crate::host::{HostArray, items_of, own_array};
use crate::table::table_object;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::path::PathBuf;
use voxmill::internal::job::parse_memory;
use voxmill::internal::{CallEnds, Contents, DeviceInternals, LoadedFiles, StoreResult};
use voxmill::{Device, Pipeline, PipelineCall, PipelineResult};
use voxmill_base::bail;

/// A chain of operations, such as "gaussian_filter sigma=2 | threshold method=otsu | label".
///
/// The text is checked at once, and an error gives the line and the column. Files that it names
/// are loaded then, and a pickle holds their contents.
#[pyclass(name = "Pipeline", module = "voxmill", frozen)]
pub struct PyPipeline(pub Pipeline);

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
    /// size in (z, y, x) order, and lengths such as 2um need its `unit`. `channels` are the
    /// names for steps such as `channel DAPI`, and `interval`, the seconds between frames, gives
    /// tables a `time` column. With `return_saved`, a dictionary of the results that steps saved
    /// comes second.
    ///
    /// `image` may also be a file's path, or a Zarr or HDF5 array. One that needs more than `memory`
    /// (bytes, or a size such as "2G"; by default what the device has) is worked on in tiles, which
    /// `devices` share. `tile` sets their sides. `overlap` is how many pixels beyond a tile a step
    /// may look that cannot be tiled exactly. `out`, a path or an array, takes the last image.
    #[pyo3(signature = (
        image, *, spacing=None, axes=None, unit=None, channels=None, interval=None,
        return_saved=false, out=None, memory=None, overlap=None, tile=None, devices=None
    ))]
    #[allow(clippy::too_many_arguments)]
    fn __call__<'py>(
        &self,
        image: &Bound<'py, PyAny>,
        spacing: Option<Vec<f64>>,
        axes: Option<String>,
        unit: Option<String>,
        channels: Option<Vec<String>>,
        interval: Option<f64>,
        return_saved: bool,
        out: Option<Bound<'py, PyAny>>,
        memory: Option<Bound<'py, PyAny>>,
        overlap: Option<Bound<'py, PyAny>>,
        tile: Option<Bound<'py, PyAny>>,
        devices: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, devices) = (image.py(), devices.as_ref().map(devices_from).transpose()?);
        let call = call_on(&self.0, image, devices.as_ref().and_then(|it| it.first()))?;
        let mut call = described(call, (spacing, axes, unit, channels, interval), overlap)?;
        call = devices.iter().fold(call, |call, devices| call.devices(devices));
        if let Some(sides) = tile {
            call = call.tile(&pixels_from(&sides, "tile")?);
        }
        if let Some(memory) = memory {
            let text = memory.str()?.to_string();
            call = call.memory(unlocked(py, || parse_memory(&text))?);
        }
        let own_out = out.as_ref().and_then(own_array).map(|it| it.get().0.clone());
        if let (Some(out), None) = (&out, &own_out) {
            call = match path_from(out) {
                Some(path) => call.out_file(path),
                None => call.into_target(target_for(out, image)?),
            };
        }
        let results = unlocked(py, || {
            let results = call.run()?;
            match (&own_out, results.last().array()) {
                (Some(out), Some(result)) => out.store(&result.to_device(out.device())?)?,
                (Some(_), None) => {
                    bail!(Value, "the last step gives a table, and out takes only an image")
                }
                _ => {}
            }
            Ok(results)
        })?;
        warn(py, results.warnings())?;
        let (last, saved) =
            (out.map_or_else(|| object_from(py, results.last()), Ok)?, PyDict::new(py));
        if !return_saved {
            return Ok(last);
        }
        for (name, result) in results.iter_saved() {
            saved.set_item(name, object_from(py, result)?)?;
        }
        (last, saved).into_bound_py_any(py)
    }

    /// A hash of what the steps loaded from files.
    fn _digest(&self, py: Python<'_>) -> PyResult<String> {
        unlocked(py, || self.0.digest())
    }

    /// The steps for one of `count` time points, which is given as an image of its own.
    fn _at_time(&self, py: Python<'_>, time: usize, count: usize) -> PyResult<Self> {
        unlocked(py, || self.0.at_time(time, count)).map(Self)
    }

    /// Each of `contents` is a model's bytes, or an image and its axes.
    #[staticmethod]
    fn _restored(py: Python<'_>, text: &str, contents: Vec<Bound<'_, PyAny>>) -> PyResult<Self> {
        let restored = |item: &Bound<'_, PyAny>| match item.cast::<PyBytes>() {
            Ok(model) => Ok(Contents::Model(model.as_bytes().into())),
            Err(_) => {
                let (pixels, axes) = item.extract::<(Bound<'_, PyAny>, String)>()?;
                Ok(Contents::Image(HostArray::new(&pixels)?.upload(&Device::cpu())?, axes))
            }
        };
        let contents = contents.iter().map(restored).collect::<PyResult<_>>()?;
        unlocked(py, || Pipeline::with_contents(text, contents)).map(Self)
    }

    /// The files' contents go along, since another process may find other files by those names.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, pipeline) = (this.py(), &this.get().0);
        let stored = |contents: &Contents| match contents {
            Contents::Model(bytes) => PyBytes::new(py, bytes).into_bound_py_any(py),
            Contents::Image(pixels, axes) => (download(py, pixels)?, axes).into_bound_py_any(py),
        };
        let contents = pipeline.contents().iter().map(stored).collect::<PyResult<Vec<_>>>()?;
        (this.getattr("_restored")?, (pipeline.text(), contents)).into_bound_py_any(py)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// An image's voxel size, axes, unit, channel names and frame interval.
pub type Description =
    (Option<Vec<f64>>, Option<String>, Option<String>, Option<Vec<String>>, Option<f64>);

/// The call with the image's description and the overlap, as far as they are given.
pub fn described(
    mut call: PipelineCall,
    (spacing, axes, unit, channels, interval): Description,
    overlap: Option<Bound<'_, PyAny>>,
) -> PyResult<PipelineCall> {
    call = spacing.iter().fold(call, |call, spacing| call.spacing(spacing));
    call = axes.iter().fold(call, |call, axes| call.axes(axes));
    call = unit.iter().fold(call, |call, unit| call.unit(unit));
    call = channels.iter().fold(call, |call, names| call.channels(names));
    call = interval.into_iter().fold(call, PipelineCall::interval);
    overlap
        .iter()
        .try_fold(call, |call, overlap| Ok(call.overlap(&pixels_from(overlap, "overlap")?)))
}

fn pixels_from(object: &Bound<'_, PyAny>, name: &str) -> PyResult<Vec<usize>> {
    match object.extract().map(|one| vec![one]).or_else(|_| object.extract()) {
        Ok(pixels) => Ok(pixels),
        Err(_) => {
            raise!(object.py(), Value, "{name} is {object}, and must be whole numbers of pixels")
        }
    }
}

pub fn devices_from(object: &Bound<'_, PyAny>) -> PyResult<Vec<Device>> {
    match (object.extract::<String>(), items_of(object)) {
        (Ok(choice), _) => unlocked(object.py(), || Device::select_several(&choice)),
        (_, items) => items.unwrap_or(vec![object.clone()]).iter().map(device_from).collect(),
    }
}

pub fn warn(py: Python<'_>, warnings: &[String]) -> PyResult<()> {
    warnings.iter().try_for_each(|it| py.import("warnings")?.call_method1("warn", (it,)).map(drop))
}

fn object_from<'py>(py: Python<'py>, result: &PipelineResult) -> PyResult<Bound<'py, PyAny>> {
    match result.table() {
        Some(table) => table_object(py, table.clone()),
        None => result.array().cloned().map(PyArray).into_bound_py_any(py),
    }
}
