//! `voxmill devices`.

use crate::say;
use voxmill::{Device, Result};
use voxmill_base::readable_size;

/// Lists the devices even if the chosen one does not exist, since that is when the list is needed.
pub fn run(chosen: Result<Device>) -> Result<()> {
    for device in Device::all() {
        let mark = if chosen.as_ref().is_ok_and(|chosen| *chosen == device) { '*' } else { ' ' };
        let kind = match (device.is_gpu(), device.is_opencl()) {
            (true, _) => "gpu",
            (_, true) => "opencl",
            _ => "cpu",
        };
        let memory = device
            .total_memory()
            .map_or(String::new(), |bytes| format!(", {}", readable_size(bytes)));
        say!("{mark} {kind:<6}  {device} ({}{memory})", device.driver());
    }
    say!("\nThe device marked * is used. Choose another with --device or VOXMILL_DEVICE.");
    if let Some(advice) = Device::no_gpu_advice() {
        say!("There is no GPU, because {advice}.");
    }
    chosen.map(drop)
}
