//! Pipelines.

use crate::argument::vxm_arguments;
use crate::device::{device_from, vxm_device};
use crate::error::{giving, vxm_error};
use crate::handle::{Object, object};
use crate::options::{Setting, options_from, unknown};
use crate::pointer::text_at;
use crate::value::vxm_value;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;
use voxmill::internal::job::{Source, parse_memory};
use voxmill::internal::registry::Value;
use voxmill::internal::{CallEnds, DeviceInternals, ResultHeader};
use voxmill::{Device, Pipeline, PipelineCall, PipelineResult, Result};

/// Steps that have been checked, and can run on any image.
pub struct vxm_pipeline(Pipeline);

impl Object for vxm_pipeline {
    const NAME: &'static str = "vxm_pipeline";
}

const OPTIONS: &str = "axes spacing unit channels interval memory tile overlap devices out";

fn with_option(call: PipelineCall, setting: Setting) -> Result<PipelineCall> {
    Ok(match setting {
        Setting("axes", _) => call.axes(setting.text()?),
        Setting("spacing", _) => call.spacing(&setting.each(Setting::real)?),
        Setting("unit", _) => call.unit(setting.text()?),
        Setting("channels", _) => call.channels(&setting.each(Setting::text)?),
        Setting("interval", _) => call.interval(setting.real()?),
        Setting("memory", Value::Text(size)) => call.memory(parse_memory(size)?),
        Setting("memory", _) => call.memory(parse_memory(&setting.number()?.to_string())?),
        Setting("tile", _) => call.tile(&setting.each(Setting::integer)?),
        Setting("overlap", _) => call.overlap(&setting.each(Setting::integer)?),
        Setting("devices", _) => call.devices(&Device::select_several(setting.text()?)?),
        Setting("out", _) => call.out_file(setting.text()?),
        Setting(name, _) => Err(unknown("option", name, OPTIONS.split(' ')))?,
    })
}

fn value_of(result: &PipelineResult) -> vxm_value {
    match (result.array(), result.table()) {
        (Some(array), _) => vxm_value::image(array.clone(), result.header().cloned()),
        (_, table) => vxm_value::new(table.cloned().map_or(Value::None, Value::Table)),
    }
}

fn run(mut call: PipelineCall, options: *const vxm_arguments) -> Result<*mut vxm_value> {
    for (name, given) in options_from(options, "options")?.iter() {
        call = with_option(call, Setting(name, given.value(name)?))?;
    }
    let results = call.run()?;
    let saved = results.iter_saved().map(|(name, it)| (name.to_owned(), Arc::new(value_of(it))));
    let (saved, warnings) = (saved.collect(), results.warnings().to_vec());
    Ok(vxm_value { saved, warnings, ..value_of(results.last()) }.into_handle())
}

/// Checks steps such as "gaussian_filter 2um | threshold | label", and loads any files that they name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_pipeline_new(
    steps: *const c_char,
    result: Option<&mut MaybeUninit<*mut vxm_pipeline>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        Ok(vxm_pipeline(Pipeline::new(unsafe { text_at(steps, "steps") }?)?).into_handle())
    })
}

/// The same from a text file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_pipeline_load(
    path: *const c_char,
    result: Option<&mut MaybeUninit<*mut vxm_pipeline>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        Ok(vxm_pipeline(Pipeline::from_file(unsafe { text_at(path, "path") }?)?).into_handle())
    })
}

/// Runs the steps on an array, in the units of its calibration, and gives the last one's result.
///
/// That is a calibrated array or a table, and `vxm_value_saved` has the results that were saved.
/// `options` may be NULL. They are "axes", "spacing", "unit", "channels" and "interval" for the image,
/// and "memory", "tile", "overlap" and "devices" for tiles. With "out", the last image goes to that
/// file, and the result is of `VXM_KIND_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_pipeline_run(
    pipeline: *const vxm_pipeline,
    array: *const vxm_value,
    options: *const vxm_arguments,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let (pipeline, value) = (object(pipeline, "pipeline")?, object(array, "array")?);
        let array = value.array("array")?;
        let mut source = Source::of_array(array);
        value.header.iter().for_each(|header| source.header = header.clone());
        run(PipelineCall::new(&pipeline.0, Ok(source), array.device(), array.device()), options)
    })
}

/// The same on a file, which may be larger than memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_pipeline_run_file(
    pipeline: *const vxm_pipeline,
    path: *const c_char,
    device: *const vxm_device,
    options: *const vxm_arguments,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let (path, device) = (unsafe { text_at(path, "path") }?, device_from(device)?);
        run(object(pipeline, "pipeline")?.0.call_file(path, &device), options)
    })
}
