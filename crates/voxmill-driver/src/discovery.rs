//! Which OpenCL devices this machine has, and why it may have no GPU.

use crate::handle::{Raw, ensure_not_forked};
use crate::properties::Properties;
use crate::{Capabilities, Context, nvidia};
use cl3::device::*;
use cl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED, error_text};
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use std::sync::{Mutex, OnceLock};
use voxmill_base::{Result, lock};

const GPU_DRIVERS: &str = "install your GPU vendor's driver (on Debian or Ubuntu: \
    nvidia-opencl-icd or NVIDIA's own driver, intel-opencl-icd, or mesa-opencl-icd for AMD)";

/// An OpenCL device that has been found, and may not be open yet.
pub struct Adapter {
    /// The device's address, as a number so that the adapter can be shared between threads.
    id: usize,
    context: Mutex<Option<&'static Context>>,
    /// The device's own name.
    pub name: String,
    /// The name of its OpenCL implementation.
    pub platform: String,
    /// The driver's version.
    pub driver: String,
    /// Whether it is a GPU.
    pub is_gpu: bool,
    /// What it can do.
    pub capabilities: Capabilities,
}

/// What a search for OpenCL devices found.
pub struct Discovery {
    /// The usable devices, best first.
    pub adapters: Vec<Adapter>,
    /// If none of them is a GPU: why, and what to install.
    pub no_gpu_advice: Option<String>,
}

/// Searches once a process. No device is opened.
pub fn discover() -> &'static Discovery {
    static FOUND: OnceLock<Discovery> = OnceLock::new();
    FOUND.get_or_init(search)
}

fn search() -> Discovery {
    // Claims the runtime for this process, so that a forked child is told rather than hung.
    let _ = ensure_not_forked();
    let listed = get_platform_ids();
    let mut platforms = listed.clone().unwrap_or_default();
    let has_loader = listed != Err(DLOPEN_RUNTIME_LOAD_FAILED);
    // A library named in OPENCL_DYLIB_PATH need not be a loader that can dispatch to NVIDIA's.
    if has_loader && std::env::var_os("OPENCL_DYLIB_PATH").is_none() {
        platforms.extend(nvidia::platforms().unwrap_or_default());
    }

    let (mut adapters, mut refused, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for platform in platforms {
        for id in get_device_ids(platform, CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            if !seen.contains(&id) {
                seen.push(id);
                match Adapter::describe(platform, id) {
                    Ok(adapter) => adapters.push(adapter),
                    Err(reason) => refused.push(reason),
                }
            }
        }
    }
    adapters.sort_by_key(|adapter| {
        let can = &adapter.capabilities;
        std::cmp::Reverse((adapter.is_gpu, !can.shares_host_memory, can.memory))
    });
    let has_gpu = adapters.iter().any(|adapter| adapter.is_gpu);
    let no_gpu_advice = (!has_gpu).then(|| advice(listed.map(|list| list.len()), &refused));
    Discovery { adapters, no_gpu_advice }
}

fn advice(platform_count: std::result::Result<usize, i32>, refused: &[String]) -> String {
    const LOADER: &str = "the OpenCL loader (ocl-icd-libopencl1 on Debian or Ubuntu)";
    match platform_count {
        Err(DLOPEN_RUNTIME_LOAD_FAILED) if nvidia::is_installed() => {
            format!("NVIDIA's driver is there, but no OpenCL library: install {LOADER}")
        }
        Err(DLOPEN_RUNTIME_LOAD_FAILED) => {
            format!("no OpenCL library is installed: {GPU_DRIVERS}, and {LOADER}")
        }
        _ if !refused.is_empty() => format!("{}: update the driver", refused.join("; ")),
        _ if nvidia::is_installed() => "NVIDIA's driver is there but offers no GPU: check \
            nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with --gpus all"
            .into(),
        Ok(0) | Err(CL_PLATFORM_NOT_FOUND_KHR) => {
            format!("the OpenCL loader is installed, but no driver: {GPU_DRIVERS}")
        }
        Err(code) => format!("the OpenCL loader failed ({}): {GPU_DRIVERS}", error_text(code)),
        Ok(_) => format!("no OpenCL driver here offers a GPU: if there is one, {GPU_DRIVERS}"),
    }
}

impl Adapter {
    /// Describes a device, or says why voxmill cannot use it.
    fn describe(platform: Raw, id: Raw) -> std::result::Result<Self, String> {
        let device = Properties::of(id);
        let (name, version) = (device.text(CL_DEVICE_NAME), device.text(CL_DEVICE_VERSION));
        let lacks = |property| device.number(property) == 0;
        let flaw = match () {
            _ if version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1") => {
                return Err(format!("{name} has {version}, and voxmill needs 1.2"));
            }
            _ if lacks(CL_DEVICE_AVAILABLE) => Some("is unavailable"),
            _ if lacks(CL_DEVICE_COMPILER_AVAILABLE) => Some("has no compiler"),
            _ if lacks(CL_DEVICE_ENDIAN_LITTLE) => Some("is big-endian"),
            _ if device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE) < 64 => {
                Some("has no work-groups of 64 items")
            }
            _ => None,
        };
        let adapter = Self {
            id: id as usize,
            context: Mutex::new(None),
            name,
            platform: device
                .answer(get_platform_info(platform, CL_PLATFORM_NAME).map(String::from)),
            driver: device.text(CL_DRIVER_VERSION),
            is_gpu: device.number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0,
            capabilities: Capabilities::query(&device),
        };
        match (device.failure(), flaw) {
            (Some(code), _) => {
                Err(format!("a device does not describe itself ({})", error_text(code)))
            }
            (None, Some(flaw)) => Err(format!("{} {flaw}", adapter.name)),
            (None, None) => Ok(adapter),
        }
    }

    pub(crate) fn id(&self) -> Raw {
        self.id as Raw
    }

    /// The device's context, made on first use and kept for the life of the process.
    pub fn open(&'static self) -> Result<&'static Context> {
        ensure_not_forked()?;
        let mut slot = lock(&self.context);
        Ok(match *slot {
            Some(context) => context,
            None => slot.insert(Box::leak(Box::new(Context::new(self)?))),
        })
    }
}
