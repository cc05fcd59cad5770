//! Reading and writing image files.

use crate::argument::vxm_arguments;
use crate::calibration::plain_header;
use crate::device::{device_from, vxm_device};
use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::options::{Setting, options_from, unknown};
use crate::pointer::text_at;
use crate::value::vxm_value;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::path::Path;
use voxmill::internal::{ErrorContext, LazyReading, RawBytes};
use voxmill::io::ReadOptions;
use voxmill::{Array, Result};
use voxmill_base::{bail, warning};
use voxmill_io::Image;

fn with_option(options: ReadOptions, setting: Setting) -> Result<ReadOptions> {
    Ok(match setting.0 {
        "series" => options.series(setting.integer()?),
        "level" => options.level(setting.integer()?),
        "apply_palette" => options.apply_palette(setting.integer::<u8>()? != 0),
        name => match (name.parse(), &setting.each(Setting::integer::<isize>)) {
            (Err(_), _) => Err(unknown("option", name, ["series", "level", "apply_palette"]))?,
            (Ok(axis), Ok(ends)) if ends.len() == 2 => options.along(axis, ends[0]..ends[1]),
            (Ok(axis), Ok(position)) if position.len() == 1 => options.along(axis, position[0]),
            _ => bail!(Value, "{name} is {}, and must be a position or two", setting.1),
        },
    })
}

/// Reads an image file, a Zarr store or a folder of slices onto a device, with its calibration.
///
/// `options` may be NULL. They are "series", "level", "apply_palette", and an axis's letter with one
/// position, or with the first position and the one to stop before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_file_read(
    path: *const c_char,
    device: *const vxm_device,
    options: *const vxm_arguments,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes a string.
        let (path, device) = (Path::new(unsafe { text_at(path, "path") }?), device_from(device)?);
        let mut chosen = ReadOptions::new();
        for (name, given) in options_from(options, "options")?.iter() {
            chosen = with_option(chosen, Setting(name, given.value(name)?))?;
        }
        let (value, warnings) = warning::collected(|| {
            let stored = chosen.open(path)?;
            let header = stored.header();
            let array = header.checked_size().and_then(|_| {
                Array::filled_by(&device, &header.shape, header.dtype, |it| stored.read_into(it))
            });
            let array = array.map_err(|error| error.in_file(path));
            array.map(|array| vxm_value::image(array, Some(header.clone())))
        });
        Ok(vxm_value { warnings, ..value? }.into_handle())
    })
}

/// Writes an array with its calibration, as .tif, .ome.tif, .zarr, .png or .npy.
///
/// The file appears whole or not at all, and replaces any of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_file_write(
    path: *const c_char,
    array: *const vxm_value,
) -> *mut vxm_error {
    guarded(|| {
        // SAFETY: the caller passes a string.
        let (path, value) = (Path::new(unsafe { text_at(path, "path") }?), object(array, "array")?);
        let array = value.array("array")?;
        let header = value.header.clone().unwrap_or_else(|| plain_header(array));
        header.validate().map_err(|error| error.in_file(path))?;
        voxmill_io::write(path, &Image { header, data: array.to_bytes()? })
    })
}
