//! Python objects as a pipeline's input and output, which are read and written box by box.

use crate::calling::{attempted, unlocked};
use crate::device::device_of;
use crate::download::download;
use crate::error::raise;
use crate::host::{
    HostArray, array_from, bytes_of, dtype_from, ensure_unmasked, is_half, numpy, own_array,
};
use numpy::{PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyTuple};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use voxmill::internal::job::{Source, Target, write_tiles};
use voxmill::internal::{BoxTransfer, CallEnds, ExprInternals};
use voxmill::{Array, DType, Device, Error, Expr, Pipeline, PipelineCall, Result};
use voxmill_base::boxes::{Region, shape_of, whole};
use voxmill_base::{bail, error, lock};

/// A string or a path-like object.
pub fn path_from(object: &Bound<'_, PyAny>) -> Option<PathBuf> {
    object.extract().ok()
}

fn is_sliced(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.is_instance_of::<PyUntypedArray>()
        || own_array(object).is_none() && object.hasattr("chunks")?)
}

/// Whether it is a NumPy array whose bytes can be used as they are.
fn is_plain(object: &Bound<'_, PyAny>) -> bool {
    object.cast::<PyUntypedArray>().is_ok_and(|it| {
        it.is_c_contiguous()
            && it.dtype().is_native_byteorder() != Some(false)
            && !is_half(&it.dtype())
    })
}

fn slices<'py>(py: Python<'py>, region: &Region) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(
        py,
        region.iter().map(|range| PySlice::new(py, range.start as isize, range.end as isize, 1)),
    )
}

fn failure(action: &str, cause: &PyErr) -> Error {
    error!(Io, "cannot {action}: {cause}")
}

/// A call on a file, an `Array`, something that can be sliced such as a NumPy or Zarr array, or
/// whatever else makes an array.
pub fn call_on(
    pipeline: &Pipeline,
    image: &Bound<'_, PyAny>,
    device: Option<&Device>,
) -> PyResult<PipelineCall> {
    let py = image.py();
    let device = device.cloned().map_or_else(|| device_of(py, [image.clone()]), Ok)?;
    if let Some(path) = path_from(image) {
        return unlocked(py, || Ok(pipeline.call_file(path, &device)));
    }
    if !is_sliced(image)? {
        return Ok(pipeline.call(&array_from(image, &device)?));
    }
    Ok(PipelineCall::new(pipeline, Ok(source_of(image)?), &device, &Device::cpu()))
}

/// For a NumPy array, or something else with a shape and a type that can be sliced.
pub fn source_of(image: &Bound<'_, PyAny>) -> PyResult<Source> {
    ensure_unmasked(image)?;
    let (shape, dtype) =
        (image.getattr("shape")?.extract::<Vec<usize>>()?, image.getattr("dtype")?);
    let (dtype, image) =
        (if is_half(&dtype) { DType::F32 } else { dtype_from(&dtype)? }, image.clone().unbind());
    let read = move |region: &Region, device: &Device| {
        let part = Python::attach(|py| match image.bind(py) {
            image if is_plain(image) => HostArray::new(image)?.upload_box(region, device),
            image => {
                let part = HostArray::new(&image.get_item(slices(py, region)?)?)?;
                part.upload_box(&whole(&part.shape), device)
            }
        });
        match part.map_err(|cause| failure("read the image", &cause))?? {
            part if (part.shape(), part.dtype()) == (&shape_of(region)[..], dtype) => Ok(part),
            part => bail!(Value, "the image gave {part:?} for the box {region:?}"),
        }
    };
    Ok(Source::new(&shape, dtype, read))
}

/// For a NumPy array, or something else whose slices can be assigned.
pub fn target_for(out: &Bound<'_, PyAny>, image: &Bound<'_, PyAny>) -> PyResult<Target> {
    let py = out.py();
    if !is_sliced(out)? {
        raise!(
            py,
            Type,
            "out must be a path, an Array, or a NumPy or Zarr array, not {}",
            out.get_type().name()?
        );
    }
    let are_numpy = [out, image].iter().all(|it| it.is_instance_of::<PyUntypedArray>());
    if out.is(image)
        || are_numpy && numpy(py)?.call_method1("may_share_memory", (out, image))?.is_truthy()?
    {
        raise!(
            py,
            Value,
            "out shares memory with the image, which tiles would overwrite too early"
        );
    }
    let (shape, dtype) =
        (out.getattr("shape")?.extract::<Vec<usize>>()?, dtype_from(&out.getattr("dtype")?)?);
    // One tile is written at a time, since two may share a chunk of a store.
    let (turn, out) = (Mutex::new(()), out.clone().unbind());
    Ok(Target::Receiver(Arc::new(move |header, origin, part| {
        if header.shape != shape {
            bail!(Value, "out has shape {shape:?}, and must have the result's {:?}", header.shape);
        }
        let part = if part.dtype() == dtype {
            part
        } else {
            &Expr::from(part).rounded_to(dtype).eval()?
        };
        write_tiles(
            part,
            (origin, &vec![1; shape.len()]),
            |_| false,
            |region, tile| {
                let _turn = lock(&turn);
                Python::attach(|py| write(out.bind(py), &shape, region, tile))
                    .map_err(|cause| failure("write to out", &cause))?
            },
        )
    })))
}

fn write(
    out: &Bound<'_, PyAny>,
    shape: &[usize],
    region: &Region,
    tile: &Array,
) -> PyResult<Result<()>> {
    let py = out.py();
    if !is_plain(out) {
        return out.set_item(slices(py, region)?, download(py, tile)?).map(Ok);
    }
    let mut bytes = bytes_of(&numpy(py)?.call_method1("asarray", (out,))?)?.try_readwrite()?;
    let bytes = bytes.as_slice_mut()?;
    attempted(py, || tile.read_into_box(bytes, shape, region))
}
