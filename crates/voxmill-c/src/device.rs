//! Devices.

use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::pointer::{Texts, text_at};
use std::ffi::c_char;
use std::mem::MaybeUninit;
use voxmill::{Device, Result};
use voxmill_base::bail;

/// Where arrays live and operations run: a GPU, another OpenCL device, or the native CPU.
pub struct vxm_device {
    device: Device,
    texts: Texts,
}

impl Object for vxm_device {
    const NAME: &'static str = "vxm_device";
}

pub fn device_handle(device: Device) -> *mut vxm_device {
    vxm_device { device, texts: Texts::new() }.into_handle()
}

pub fn device_from(handle: *const vxm_device) -> Result<Device> {
    Ok(object(handle, "device")?.device.clone())
}

/// What `vxm_device_describe` tells.
#[repr(C)]
pub struct vxm_device_info {
    name: *const c_char,
    /// Its OpenCL driver, or the CPU's threads and instructions.
    driver: *const c_char,
    /// Bytes of memory on an OpenCL device, and otherwise 0.
    total_memory: u64,
    is_gpu: i32,
    is_opencl: i32,
    has_float64: i32,
}

/// The device that VOXMILL_DEVICE names, or else the best GPU, or else the native CPU.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_best(
    result: Option<&mut MaybeUninit<*mut vxm_device>>,
) -> *mut vxm_error {
    giving(result, || Device::best().map(device_handle))
}

/// The first device that fits "gpu", "cpu", "opencl", or part of a name. "gpu:1" is the second GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_device_select(
    choice: *const c_char,
    result: Option<&mut MaybeUninit<*mut vxm_device>>,
) -> *mut vxm_error {
    // SAFETY: the caller passes a string.
    giving(result, || Device::select(unsafe { text_at(choice, "choice") }?).map(device_handle))
}

/// How many devices there are.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_count(result: Option<&mut MaybeUninit<usize>>) -> *mut vxm_error {
    giving(result, || Ok(Device::all().len()))
}

/// One of them. The GPUs come first, then the native CPU, and then other OpenCL devices.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_at(
    index: usize,
    result: Option<&mut MaybeUninit<*mut vxm_device>>,
) -> *mut vxm_error {
    giving(result, || {
        let all = Device::all();
        match all.get(index) {
            Some(device) => Ok(device_handle(device.clone())),
            None => bail!(Index, "index is {index}, and there are {} devices", all.len()),
        }
    })
}

/// A device's name and abilities.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_describe(
    device: *const vxm_device,
    result: Option<&mut MaybeUninit<vxm_device_info>>,
) -> *mut vxm_error {
    giving(result, || {
        let vxm_device { device, texts } = &*object(device, "device")?;
        Ok(vxm_device_info {
            name: texts.lend(device.name()),
            driver: texts.lend(&device.driver()),
            total_memory: device.total_memory().unwrap_or(0),
            is_gpu: device.is_gpu().into(),
            is_opencl: device.is_opencl().into(),
            has_float64: device.has_float64().into(),
        })
    })
}

/// Waits until all queued work is done. Reading an array waits by itself.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_synchronize(device: *const vxm_device) -> *mut vxm_error {
    guarded(|| device_from(device)?.synchronize())
}

/// Gives back the memory that the device and the host keep for reuse.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_device_release_memory(device: *const vxm_device) -> *mut vxm_error {
    guarded(|| device_from(device)?.release_memory())
}
