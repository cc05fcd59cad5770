//! Which OpenCL devices this machine has, and why it may have no GPU.

use crate::disk_cache::DiskCache;
use crate::handle::{Raw, ensure_not_forked};
use crate::properties::Properties;
use crate::{Capabilities, Context, installed, nvidia};
use cl3::device::*;
use cl3::error_codes::{
    CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED, error_text,
};
use cl3::platform::{CL_PLATFORM_NAME, get_platform_ids, get_platform_info};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use voxmill_base::{Result, lock};

const GPU_DRIVERS: &str = "install your GPU vendor's driver (on Debian or Ubuntu: \
    nvidia-opencl-icd or NVIDIA's own driver, intel-opencl-icd, or mesa-opencl-icd for AMD)";

/// An OpenCL device that has been found, and may not be open yet.
pub struct Adapter {
    /// The device's address, as a number so that the adapter can be shared between threads.
    id: usize,
    context: OnceLock<&'static Context>,
    opening: Mutex<()>,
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
    /// How many drivers the loader lists.
    listed: std::result::Result<usize, i32>,
    /// Drivers and devices that answer, and cannot be used.
    refused: Vec<String>,
    /// Whether Mesa's driver is there with no device, as it is until it is told to offer one.
    is_mesa_idle: bool,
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
    let mut is_mesa_idle = false;
    for platform in platforms {
        let name =
            || get_platform_info(platform, CL_PLATFORM_NAME).map(String::from).unwrap_or_default();
        let ids = get_device_ids(platform, CL_DEVICE_TYPE_ALL).unwrap_or_else(|code| {
            let fault = || {
                format!(
                    "the driver {:?} is installed but fails to start ({})",
                    name(),
                    error_text(code)
                )
            };
            refused.extend((code != CL_DEVICE_NOT_FOUND).then(fault));
            Vec::new()
        });
        is_mesa_idle |= ids.is_empty() && name() == "rusticl";
        for id in ids {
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
        // Windows can offer each GPU a second time, through Direct3D.
        let is_direct = adapter.platform != "OpenCLOn12";
        std::cmp::Reverse((adapter.is_gpu, is_direct, !can.shares_host_memory, can.memory))
    });
    Discovery { adapters, listed: listed.map(|list| list.len()), refused, is_mesa_idle }
}

impl Discovery {
    /// A phrase for each driver or device that is there and cannot be used.
    pub fn faults(&self) -> Vec<String> {
        [installed::broken_drivers(), self.refused.clone()].concat()
    }

    /// If there is no GPU: why, and what to install.
    pub fn no_gpu_advice(&self) -> Option<String> {
        const LOADER: &str = "the OpenCL loader (ocl-icd-libopencl1 on Debian or Ubuntu)";
        if self.adapters.iter().any(|adapter| adapter.is_gpu) {
            return None;
        }
        let faults = self.faults();
        Some(match self.listed {
            _ if !faults.is_empty() => format!("{}: update or reinstall it", faults.join("; ")),
            _ if cfg!(windows) => "no OpenCL driver here offers a GPU: if there is one, install \
                the graphics driver from NVIDIA, AMD or Intel, which includes OpenCL"
                .into(),
            _ if cfg!(target_os = "macos") => {
                "macOS offers no GPU through OpenCL here, as in most virtual machines".into()
            }
            Err(DLOPEN_RUNTIME_LOAD_FAILED) if nvidia::is_installed() => {
                format!("NVIDIA's driver is there, but no OpenCL library: install {LOADER}")
            }
            Err(DLOPEN_RUNTIME_LOAD_FAILED) => {
                format!("no OpenCL library is installed: {GPU_DRIVERS}, and {LOADER}")
            }
            _ if nvidia::is_installed() => "NVIDIA's driver is there but offers no GPU: check \
                nvidia-smi and CUDA_VISIBLE_DEVICES, and start a container with --gpus all"
                .into(),
            _ if self.is_mesa_idle => "Mesa's driver is there but offers no GPU: set \
                RUSTICL_ENABLE to radeonsi for AMD's, or to iris for Intel's"
                .into(),
            Ok(0) | Err(CL_PLATFORM_NOT_FOUND_KHR) => {
                format!("the OpenCL loader is installed, but no driver: {GPU_DRIVERS}")
            }
            Err(code) => format!("the OpenCL loader failed ({}): {GPU_DRIVERS}", error_text(code)),
            Ok(_) => format!("no OpenCL driver here offers a GPU: if there is one, {GPU_DRIVERS}"),
        })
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
        let platform: String =
            device.answer(get_platform_info(platform, CL_PLATFORM_NAME).map(String::from));
        let adapter = Self {
            id: id as usize,
            context: OnceLock::new(),
            opening: Mutex::default(),
            name,
            driver: device.text(CL_DRIVER_VERSION),
            is_gpu: device.number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0,
            capabilities: Capabilities::query(&device, &platform),
            platform,
        };
        match (device.failure(), flaw) {
            (Some(code), _) => {
                Err(format!("a device does not describe itself ({})", error_text(code)))
            }
            (None, Some(flaw)) => Err(format!("{} {flaw}", adapter.name)),
            (None, None) => Ok(adapter),
        }
    }

    /// Whether voxmill's tests have been run on GPUs with this driver.
    pub fn is_tried(&self) -> bool {
        self.platform == "NVIDIA CUDA"
    }

    /// Where to keep what a check has found of this device, driver and set of features.
    pub fn verdict_file(&self) -> Option<PathBuf> {
        let hidden = std::env::var("VOXMILL_OPENCL_DISABLE").unwrap_or_default();
        let key = [&*self.platform, &self.name, &self.driver, &hidden];
        Some(DiskCache::locate()?.path(&key).with_extension("verdict"))
    }

    pub(crate) fn id(&self) -> Raw {
        self.id as Raw
    }

    /// The device's context, made on first use and kept for the life of the process.
    pub fn open(&'static self) -> Result<&'static Context> {
        ensure_not_forked()?;
        if let Some(context) = self.context.get() {
            return Ok(context);
        }
        let _opening = lock(&self.opening);
        let context = match self.context.get() {
            Some(context) => *context,
            None => Box::leak(Box::new(Context::new(self)?)),
        };
        Ok(self.context.get_or_init(|| context))
    }
}
