//! `voxmill devices`.

use crate::say;
use serde_json::{Value, json};
use voxmill::internal::DeviceInternals;
use voxmill::{Device, Result};
use voxmill_base::{host_memory, readable_size};

/// Lists the devices even if the chosen one does not exist, since that is when the list is needed.
pub fn run(chosen: Result<Device>, as_json: bool) -> Result<()> {
    let is_chosen = |device: &Device| chosen.as_ref().is_ok_and(|chosen| chosen == device);
    if as_json {
        let describe = |it: &Device| json!({"name": it.name(), "kind": kind_of(it), "driver": it.driver(), "memory": it.total_memory(), "chosen": is_chosen(it)});
        say!("{:#}", Value::from_iter(Device::all().iter().map(describe)));
        return chosen.map(drop);
    }
    for device in Device::all() {
        let (mark, kind) = (if is_chosen(&device) { '*' } else { ' ' }, kind_of(&device));
        let memory = device
            .total_memory()
            .or_else(host_memory)
            .map_or(String::new(), |bytes| format!(", {}", readable_size(bytes)));
        say!("{mark} {kind:<6}  {device} ({}{memory})", device.driver());
        if let Some(fault) = voxmill::internal::check::known_fault(&device) {
            say!("          It failed `voxmill check`: {fault}.");
        }
    }
    say!("\nThe device marked * is used. Choose another with --device or VOXMILL_DEVICE.");
    tell_faults();
    chosen.map(drop)
}

/// Says why there is no GPU, or else which other drivers are of no use.
pub fn tell_faults() {
    match Device::no_gpu_advice() {
        Some(advice) => say!("There is no GPU, because {advice}."),
        None => Device::driver_faults().iter().for_each(|fault| say!("Besides, {fault}.")),
    }
}

fn kind_of(device: &Device) -> &'static str {
    match (device.is_gpu(), device.is_opencl()) {
        (true, _) => "gpu",
        (_, true) => "opencl",
        _ => "cpu",
    }
}
