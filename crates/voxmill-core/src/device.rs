//! Devices, and choosing one.

use crate::backend::{Gpu, native};
use easy_ext::ext;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use voxmill_base::{Result, bail, error};
use voxmill_driver::{Adapter, Confinement, Counters, discover};

/// Where arrays live and operations run: an OpenCL device, or the native CPU.
///
/// A cheap handle. The device is opened when it is first used.
#[derive(Clone)]
pub struct Device {
    adapter: Option<&'static Adapter>,
}

/// A device's memory use, and totals of its slow events in this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceStats {
    /// Bytes that live arrays hold.
    pub bytes_in_use: u64,
    /// Bytes that are kept for reuse.
    pub bytes_cached: u64,
    /// The greatest sum of those two since the start, or since [`Device::release_memory`].
    pub peak_bytes: u64,
    /// The most that live arrays have held at once since then, which is what the work needed.
    pub peak_bytes_in_use: u64,
    /// Bytes copied from the host to an OpenCL device.
    pub bytes_uploaded: u64,
    /// Bytes copied from an OpenCL device to the host.
    pub bytes_downloaded: u64,
    /// OpenCL programs built from source.
    pub programs_compiled: u64,
    /// OpenCL programs read from the cache on disk.
    pub programs_loaded: u64,
}

/// Says whether a GPU may become the default. That takes operations, so the crate above submits it.
pub struct DefaultDeviceCheck(pub fn(&Device) -> Result<bool>);

inventory::collect!(DefaultDeviceCheck);

impl Device {
    /// The native CPU device, which needs no driver.
    pub fn cpu() -> Self {
        Self { adapter: None }
    }

    /// The device that `VOXMILL_DEVICE` [selects](Self::select), else the best GPU, else the CPU.
    ///
    /// A GPU whose driver voxmill has not been tried with is first compared with the CPU, once, and
    /// passed over if it differs.
    pub fn best() -> Result<Self> {
        match std::env::var("VOXMILL_DEVICE") {
            Ok(choice) if !choice.trim().is_empty() => {
                Self::select(&choice).map_err(|cause| error!(Device, "VOXMILL_DEVICE: {cause}"))
            }
            _ => Self::trusted_gpus().next().unwrap_or(Ok(Self::cpu())),
        }
    }

    /// Every device: the GPUs, best first, then the native CPU, then other OpenCL devices.
    pub fn all() -> Vec<Self> {
        let found = discover().adapters.iter().map(|adapter| Self { adapter: Some(adapter) });
        let (gpus, others): (Vec<_>, Vec<_>) = found.partition(Self::is_gpu);
        [gpus, vec![Self::cpu()], others].concat()
    }

    /// The first device that fits `"gpu"`, `"cpu"` (native), `"opencl"`, or part of a device's or
    /// its driver's name, in any letter case. `"gpu:1"` is the second that fits `"gpu"`.
    pub fn select(choice: &str) -> Result<Self> {
        let lower = choice.trim().to_lowercase();
        let numbered = lower.rsplit_once(':').and_then(|(name, n)| Some((name, n.parse().ok()?)));
        let (wanted, position) = numbered.unwrap_or((&lower, 0));
        if matches!(wanted, "cpu" | "native") && position == 0 {
            return Ok(Self::cpu());
        }
        let fits = |device: &Self| match wanted {
            "" | "cpu" => false,
            "gpu" => device.is_gpu(),
            "opencl" => device.is_opencl(),
            part => [device.name(), &device.driver()]
                .iter()
                .any(|text| text.to_lowercase().contains(part)),
        };
        if let Some(device) = Self::all().into_iter().filter(fits).nth(position) {
            return Ok(device);
        }
        if let ("gpu" | "opencl", 0) = (wanted, position)
            && let Some(advice) = Self::no_gpu_advice()
        {
            bail!(Device, "there is no {wanted} device, because {advice}");
        }
        let names: Vec<_> =
            Self::all().iter().map(|device| format!("{:?}", device.name())).collect();
        bail!(
            Device,
            "no device fits {choice:?}: choose \"gpu\", \"cpu\", \"opencl\" or part of {}",
            names.join(", ")
        )
    }

    /// The device's name.
    pub fn name(&self) -> &str {
        self.adapter.map_or("native CPU", |adapter| &adapter.name)
    }

    /// What runs the device, for people: its OpenCL driver, or the CPU's threads and instructions.
    pub fn driver(&self) -> String {
        match self.adapter {
            Some(adapter) => format!("{} {}", adapter.platform, adapter.driver),
            None => native::description(),
        }
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.adapter.is_some_and(|adapter| adapter.is_gpu)
    }

    /// Whether this device runs OpenCL.
    pub fn is_opencl(&self) -> bool {
        self.adapter.is_some()
    }

    /// Whether this device can hold float64 arrays.
    pub fn has_float64(&self) -> bool {
        self.adapter.is_none_or(|adapter| adapter.capabilities.float64)
    }

    /// Bytes of memory on an OpenCL device.
    pub fn total_memory(&self) -> Option<u64> {
        self.adapter.map(|adapter| adapter.capabilities.memory)
    }

    /// Waits until all queued work is done.
    pub fn synchronize(&self) -> Result<()> {
        self.gpu()?.map_or(Ok(()), |gpu| gpu.finish())
    }

    /// Memory use and counters.
    pub fn stats(&self) -> Result<DeviceStats> {
        let gpu = self.gpu()?;
        let usage = gpu.map_or_else(|| native::pool().usage(), |gpu| gpu.usage());
        let total = |counter: fn(&Counters) -> &AtomicU64| {
            gpu.map_or(0, |gpu| counter(&gpu.counters).load(Relaxed))
        };
        Ok(DeviceStats {
            bytes_in_use: usage.in_use,
            bytes_cached: usage.cached,
            peak_bytes: usage.peak,
            peak_bytes_in_use: usage.most_in_use,
            bytes_uploaded: total(|counters| &counters.bytes_uploaded),
            bytes_downloaded: total(|counters| &counters.bytes_downloaded),
            programs_compiled: total(|counters| &counters.programs_compiled),
            programs_loaded: total(|counters| &counters.programs_loaded),
        })
    }

    /// Gives back the memory that it and the host keep for reuse, as before another library needs it.
    pub fn release_memory(&self) -> Result<()> {
        native::pool().release();
        self.gpu()?.map_or(Ok(()), |gpu| gpu.release_memory())
    }

    /// The open OpenCL device, or `None` for the native one.
    pub(crate) fn gpu(&self) -> Result<Option<Gpu>> {
        self.adapter.map(|adapter| adapter.open().map(Gpu::new)).transpose()
    }

    fn address(&self) -> Option<*const Adapter> {
        self.adapter.map(std::ptr::from_ref)
    }
}

/// What planning and the commands ask of a device.
#[ext(DeviceInternals)]
pub impl Device {
    /// The GPUs that may be a default, best first.
    fn trusted_gpus() -> impl Iterator<Item = Result<Device>> {
        Self::all().into_iter().filter(Self::is_gpu).filter_map(|gpu| {
            let keeper = inventory::iter::<DefaultDeviceCheck>().next();
            let is_trusted = keeper.map_or(Ok(true), |keeper| keeper.0(&gpu));
            is_trusted.map(|it| it.then_some(gpu)).transpose()
        })
    }

    /// The devices of a choice that may list several with commas, where `"gpu:all"` is every one that fits `"gpu"`.
    fn select_several(choice: &str) -> Result<Vec<Device>> {
        let mut devices = Vec::new();
        let is_one = !choice.contains(',') || Self::select(choice).is_ok();
        for item in if is_one { vec![choice] } else { choice.split(',').collect() } {
            let all = item.trim().strip_suffix(":all");
            let others = (1..).map_while(|place| Self::select(&format!("{}:{place}", all?)).ok());
            for device in [Self::select(all.unwrap_or(item))?].into_iter().chain(others) {
                devices.extend((!devices.contains(&device)).then_some(device));
            }
        }
        Ok(devices)
    }

    /// If there is no GPU: why, and what to install.
    fn no_gpu_advice() -> Option<String> {
        discover().no_gpu_advice()
    }

    /// A phrase for each driver or device that is there and cannot be used.
    fn driver_faults() -> Vec<String> {
        discover().faults()
    }

    /// Whether voxmill's tests have been run with its driver.
    fn is_tried(&self) -> bool {
        self.adapter.is_none_or(Adapter::is_tried)
    }

    /// Where to keep what a check has found of it.
    fn verdict_file(&self) -> Option<PathBuf> {
        self.adapter?.verdict_file()
    }

    /// An OpenCL device's features and limits, for a report.
    fn features(&self) -> Option<String> {
        self.adapter.map(|adapter| format!("{:?}", adapter.capabilities))
    }

    /// Whether its arrays take the host's memory.
    fn shares_host_memory(&self) -> bool {
        self.adapter.is_none_or(|it| !it.is_gpu || it.capabilities.shares_host_memory)
    }

    /// While the result lives, memory is kept for reuse only as long as the device holds less than
    /// `bytes` more than now.
    fn confine_memory(&self, bytes: u64) -> Result<Confinement> {
        Ok(self.gpu()?.map_or_else(|| native::pool().confine(bytes), |it| it.confine_memory(bytes)))
    }

    /// The bytes of the largest array that it can hold.
    fn largest_allocation(&self) -> u64 {
        self.adapter.map_or(u64::MAX, |adapter| adapter.capabilities.max_allocation)
    }

    /// Whether several threads may use it at once.
    fn takes_threads(&self) -> bool {
        self.adapter.is_none_or(|adapter| adapter.capabilities.thread_safe)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({:?})", self.name())
    }
}
