//! Arrays on their devices.

use crate::constants::*;
use crate::device::{device_from, device_handle, vxm_device};
use crate::error::{giving, vxm_error};
use crate::handle::{Object, object};
use crate::pointer::items_at;
use crate::value::vxm_value;
use std::mem::MaybeUninit;
use voxmill::{Array, Index, Result, Storage, Texture};
use voxmill_base::bail;

/// The argument `name` as a number for each axis.
///
/// # Safety
/// As for [`items_at`].
pub unsafe fn shape_at<'a>(pointer: *const usize, ndim: usize, name: &str) -> Result<&'a [usize]> {
    if ndim > VXM_MAX_AXES {
        bail!(Value, "ndim is {ndim}, and an array has at most {VXM_MAX_AXES} axes");
    }
    // SAFETY: the caller promises it.
    unsafe { items_at(pointer, ndim, name) }
}

/// What `vxm_array_describe` tells.
#[repr(C)]
pub struct vxm_array_info {
    dtype: vxm_dtype,
    storage: vxm_storage,
    /// The number of axes.
    ndim: usize,
    /// The length of each axis, and then zeros.
    shape: [usize; VXM_MAX_AXES],
    /// The bytes that its elements take without gaps.
    size: usize,
}

/// A new array of zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_zeros(
    device: *const vxm_device,
    storage: vxm_storage,
    dtype: vxm_dtype,
    ndim: usize,
    shape: *const usize,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes `ndim` lengths.
        let (shape, storage) = (unsafe { shape_at(shape, ndim, "shape") }?, storage_from(storage)?);
        let array = Array::zeros(&device_from(device)?, shape, dtype_from(dtype)?)?;
        Ok(vxm_value::image(array.to_storage(storage)?, None).into_handle())
    })
}

/// An array's type, storage and shape.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_array_describe(
    array: *const vxm_value,
    result: Option<&mut MaybeUninit<vxm_array_info>>,
) -> *mut vxm_error {
    giving(result, || {
        let value = object(array, "array")?;
        let array = value.array("array")?;
        Ok(vxm_array_info {
            dtype: dtype_number(array.dtype())?,
            storage: if array.storage() == Storage::Buffer { VXM_BUFFER } else { VXM_IMAGE },
            ndim: array.ndim(),
            shape: std::array::from_fn(|axis| array.shape().get(axis).copied().unwrap_or(0)),
            size: array.size() * array.dtype().size(),
        })
    })
}

/// The device that holds an array.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_array_device(
    array: *const vxm_value,
    result: Option<&mut MaybeUninit<*mut vxm_device>>,
) -> *mut vxm_error {
    giving(result, || Ok(device_handle(object(array, "array")?.array("array")?.device().clone())))
}

/// `converted`, or a copy of it where it may still be the original's own memory.
fn copied(original: &vxm_value, converted: Array) -> Result<*mut vxm_value> {
    let array = original.array("array")?;
    let is_shared = (array.device(), array.storage()) == (converted.device(), converted.storage());
    let copy = if is_shared { converted.copy()? } else { converted };
    Ok(vxm_value::image(copy, original.header.clone()).into_handle())
}

/// A copy on any device and in either storage, with the same calibration.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_array_copy(
    array: *const vxm_value,
    device: *const vxm_device,
    storage: vxm_storage,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let (value, storage) = (object(array, "array")?, storage_from(storage)?);
        copied(&value, value.array("array")?.to_device(&device_from(device)?)?.to_storage(storage)?)
    })
}

/// A copy in an image with a pixel format, for your own kernels.
///
/// The 1 to 4 channels are the array's last axis. With `normalized`, kernels see 8- and 16-bit
/// integers as 0 to 1, or -1 to 1. With `half`, float32 is stored as 16-bit floats.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_array_texture(
    array: *const vxm_value,
    channels: usize,
    normalized: i32,
    half: i32,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let value = object(array, "array")?;
        let texture = Texture::new(channels).normalized(normalized != 0).half(half != 0);
        copied(&value, value.array("array")?.to_storage(texture)?)
    })
}

/// The box of `shape` that begins at `start`. It shares the array's pixels, and has its calibration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_view(
    array: *const vxm_value,
    ndim: usize,
    start: *const usize,
    shape: *const usize,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let value = object(array, "array")?;
        let whole = value.array("array")?;
        if ndim != whole.ndim() {
            bail!(Value, "ndim is {ndim}, and the array has {} axes", whole.ndim());
        }
        // SAFETY: the caller passes `ndim` of each.
        let (start, shape) =
            unsafe { (shape_at(start, ndim, "start")?, shape_at(shape, ndim, "shape")?) };
        let range = |axis: usize| match start[axis].checked_add(shape[axis]) {
            Some(end) if end <= whole.shape()[axis] => {
                Ok(Index::from(start[axis] as isize..end as isize))
            }
            _ => bail!(Index, "a box of {shape:?} at {start:?} leaves {:?}", whole.shape()),
        };
        let view = whole.slice(&(0..ndim).map(range).collect::<Result<Vec<_>>>()?)?;
        let mut header = value.header.clone();
        if let Some(header) = &mut header {
            header.shape = shape.to_vec();
            if let Some((names, axis)) = header.channels.as_mut().zip(header.axes.find('C')) {
                *names = names[start[axis]..][..shape[axis]].to_vec();
            }
        }
        Ok(vxm_value::image(view, header).into_handle())
    })
}
