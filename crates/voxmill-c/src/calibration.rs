//! What an array's axes are, and how large its voxels.

use crate::error::{giving, vxm_error};
use crate::handle::{Object, object};
use crate::pointer::text_at;
use crate::value::vxm_value;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use voxmill::Array;
use voxmill::internal::job::Source;
use voxmill_base::bail;
use voxmill_io::Header;

/// What is known about an image beside its pixels. NULL and 0 mean that something is not known.
#[repr(C)]
pub struct vxm_calibration {
    /// One letter of "TZCYXS" for each axis. Without them, up to three axes are spatial.
    axes: *const c_char,
    /// How many of `spacing` are set: one for each spatial axis, or 0.
    spacing_count: usize,
    /// The voxel size, as (z, y, x) for a volume and (y, x) for a plane.
    spacing: [f64; 3],
    /// The unit of `spacing`, such as "um".
    unit: *const c_char,
    /// The channels' names, one a line.
    channels: *const c_char,
    /// The seconds between frames.
    interval: f64,
}

/// That of an array with only spatial axes, which does not validate if it has more than three.
pub fn plain_header(array: &Array) -> Header {
    Source::of_array(array).header
}

/// An array's calibration. Files and pipelines give arrays one, and operations do not.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_array_calibration(
    array: *const vxm_value,
    result: Option<&mut MaybeUninit<vxm_calibration>>,
) -> *mut vxm_error {
    giving(result, || {
        let value = object(array, "array")?;
        value.array("array")?;
        let (header, texts) = (value.header.as_ref(), &value.texts);
        let spacing = header.and_then(|it| it.spacing.as_deref()).unwrap_or_default();
        Ok(vxm_calibration {
            axes: texts.lend_any(header.map(|it| &it.axes)),
            spacing_count: spacing.len(),
            spacing: std::array::from_fn(|axis| spacing.get(axis).copied().unwrap_or(0.0)),
            unit: texts.lend_any(header.and_then(|it| it.unit.as_ref())),
            channels: texts.lend_any(header.and_then(|it| Some(it.channels.as_ref()?.join("\n")))),
            interval: header.and_then(|it| it.interval).unwrap_or(0.0),
        })
    })
}

/// An array that shares these pixels, and has this calibration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_calibrate(
    array: *const vxm_value,
    calibration: Option<&vxm_calibration>,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let array = object(array, "array")?.array("array")?.clone();
        let Some(given) = calibration else {
            bail!(Value, "calibration is NULL, and must be an address");
        };
        let Some(spacing) = given.spacing.get(..given.spacing_count) else {
            bail!(Value, "spacing_count is {}, and must be at most 3", given.spacing_count);
        };
        let text = |pointer: *const c_char, name| {
            // SAFETY: the caller passes strings.
            (!pointer.is_null()).then(|| unsafe { text_at(pointer, name) }).transpose()
        };
        let (plain, names) = (plain_header(&array), text(given.channels, "channels")?);
        let header = Header {
            axes: text(given.axes, "axes")?.unwrap_or(&plain.axes).to_owned(),
            spacing: (!spacing.is_empty()).then(|| spacing.to_vec()),
            unit: text(given.unit, "unit")?.map(str::to_owned),
            channels: names.map(|names| names.split('\n').map(str::to_owned).collect()),
            interval: (given.interval != 0.0).then_some(given.interval),
            ..plain
        };
        header.validate()?;
        Ok(vxm_value::image(array, Some(header)).into_handle())
    })
}
