//! Pixels to and from the caller's memory.

use crate::array::shape_at;
use crate::constants::{VXM_MAX_AXES, dtype_from, storage_from, vxm_dtype, vxm_storage};
use crate::device::{device_from, vxm_device};
use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::pointer::{ensure_list, items_at};
use crate::value::vxm_value;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use voxmill::internal::{RawBytes, StoreResult};
use voxmill::{Array, DType, Device, Result};
use voxmill_base::bail;

/// Where an array's elements lie in the caller's memory: in runs of equal length.
struct Runs {
    /// The bytes in a run.
    length: usize,
    /// The length and stride of each axis that is not part of a run.
    outer: Vec<(usize, usize)>,
}

impl Runs {
    /// Refuses a buffer that does not hold them all.
    ///
    /// # Safety
    /// `strides` is NULL, or leads to one for each axis.
    unsafe fn new(
        (shape, dtype): (&[usize], DType),
        strides: *const usize,
        (data, size): (*const u8, usize),
    ) -> Result<Self> {
        if shape.contains(&0) {
            return Ok(Self { length: 0, outer: Vec::new() });
        }
        let product = |so_far: usize, &length| so_far.checked_mul(length);
        let Some(dense) = shape.iter().try_fold(dtype.size(), product) else {
            bail!(OutOfMemory, "an array of shape {shape:?} is too large");
        };
        let mut runs = Self { length: dense, outer: Vec::new() };
        if !strides.is_null() {
            // SAFETY: the caller promises it.
            let strides = unsafe { items_at(strides, shape.len(), "strides") }?;
            let axes = shape.iter().copied().zip(strides.iter().copied());
            runs = Self { length: dtype.size(), outer: axes.filter(|axis| axis.0 > 1).collect() };
            while let Some((length, _)) = runs.outer.pop_if(|axis| axis.1 == runs.length) {
                runs.length *= length;
            }
        }
        let reach = runs.outer.iter().map(|&(length, stride)| (length - 1).saturating_mul(stride));
        let needed = reach.fold(runs.length, usize::saturating_add);
        if size < needed {
            bail!(Value, "size is {size} bytes, and {dtype} of shape {shape:?} needs {needed}");
        }
        ensure_list(data, size, "data").map(|()| runs)
    }

    /// The first byte of each, in row-major order, without end.
    fn starts(&self) -> impl Iterator<Item = usize> {
        let (mut place, mut next) = ([0; VXM_MAX_AXES], 0);
        std::iter::repeat_with(move || {
            let start = next;
            for (at, &(length, stride)) in place.iter_mut().zip(&self.outer).rev() {
                if *at + 1 < length {
                    (*at, next) = (*at + 1, next + stride);
                    break;
                }
                (*at, next) = (0, next - *at * stride);
            }
            start
        })
    }
}

/// A new array with the caller's elements.
///
/// # Safety
/// `strides` is NULL or has one for each axis, and `data` is NULL or leads to `size` bytes.
unsafe fn upload(
    device: &Device,
    (shape, dtype): (&[usize], DType),
    strides: *const usize,
    (data, size): (*const u8, usize),
) -> Result<Array> {
    // SAFETY: the caller promises it.
    let runs = unsafe { Runs::new((shape, dtype), strides, (data, size)) }?;
    let stored = if dtype == DType::Bool { DType::U8 } else { dtype };
    let array = if runs.outer.is_empty() {
        // SAFETY: the one run lies within the caller's bytes.
        Array::from_bytes(device, shape, stored, unsafe { items_at(data, runs.length, "data") }?)?
    } else {
        Array::filled_by(device, shape, stored, |bytes| {
            for (run, start) in bytes.chunks_exact_mut(runs.length).zip(runs.starts()) {
                // SAFETY: each run lies within the caller's bytes, which are not the new ones.
                unsafe { data.add(start).copy_to_nonoverlapping(run.as_mut_ptr(), run.len()) };
            }
            Ok(())
        })?
    };
    // A mask from ImageJ holds 255 for true.
    if dtype == DType::Bool { array.ne(0).eval() } else { Ok(array) }
}

/// A new array with a copy of the caller's elements. Its axes are in the order (z, y, x).
///
/// `data` has `size` bytes. `strides` gives the bytes between neighbours along each axis, and may be
/// NULL for elements that follow each other, row after row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_new(
    device: *const vxm_device,
    storage: vxm_storage,
    dtype: vxm_dtype,
    ndim: usize,
    shape: *const usize,
    strides: *const usize,
    data: *const c_void,
    size: usize,
    result: Option<&mut MaybeUninit<*mut vxm_value>>,
) -> *mut vxm_error {
    giving(result, || {
        let (device, storage) = (device_from(device)?, storage_from(storage)?);
        // SAFETY: the caller passes `ndim` lengths.
        let form = (unsafe { shape_at(shape, ndim, "shape") }?, dtype_from(dtype)?);
        // SAFETY: and as many strides, and `size` bytes.
        let array = unsafe { upload(&device, form, strides, (data.cast(), size)) }?;
        Ok(vxm_value::image(array.to_storage(storage)?, None).into_handle())
    })
}

/// Replaces all of an array's elements with the caller's, which lie as for `vxm_array_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_write(
    array: *const vxm_value,
    strides: *const usize,
    data: *const c_void,
    size: usize,
) -> *mut vxm_error {
    guarded(|| {
        let value = object(array, "array")?;
        let array = value.array("array")?;
        let form = (array.shape(), array.dtype());
        // SAFETY: the caller passes a stride for each axis, and `size` bytes.
        array.store(&unsafe { upload(array.device(), form, strides, (data.cast(), size)) }?)
    })
}

/// Copies an array's elements into the caller's memory, and leaves any bytes between them alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_array_read(
    array: *const vxm_value,
    strides: *const usize,
    data: *mut c_void,
    size: usize,
) -> *mut vxm_error {
    guarded(|| {
        let (value, data) = (object(array, "array")?, data.cast::<u8>());
        let array = value.array("array")?;
        // SAFETY: the caller passes a stride for each axis.
        let runs = unsafe { Runs::new((array.shape(), array.dtype()), strides, (data, size)) }?;
        if runs.length == 0 {
            return Ok(());
        }
        if runs.outer.is_empty() {
            // SAFETY: the one run lies within the caller's bytes, which are only written.
            return array.read_bytes(unsafe { std::slice::from_raw_parts_mut(data, runs.length) });
        }
        array.with_bytes(|bytes| {
            for (run, start) in bytes.chunks_exact(runs.length).zip(runs.starts()) {
                // SAFETY: each run lies within the caller's bytes, which are not the array's.
                unsafe { data.add(start).copy_from_nonoverlapping(run.as_ptr(), run.len()) };
            }
            Ok(())
        })
    })
}
