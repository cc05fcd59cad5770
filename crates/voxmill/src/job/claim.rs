//! Spreading the processes of one machine over its devices.

use crate::internal::DeviceInternals;
use crate::{Device, Result};
use std::fs::File;
use std::sync::Mutex;
use voxmill_base::lock;

/// Beyond so many processes to a device, their spread no longer matters.
const MAX_PROCESSES_PER_DEVICE: usize = 64;

/// Of the devices that fit a choice, the one that the fewest living processes have claimed. A claim
/// is the lock of a file, so it ends with its process, however that ends. No choice means the default GPUs.
pub fn claim_device(choice: &str) -> Result<Device> {
    static CLAIMS: Mutex<Vec<(String, Device, Option<File>)>> = Mutex::new(Vec::new());
    let mut claims = lock(&CLAIMS);
    if let Some(claim) = claims.iter().find(|claim| claim.0 == choice) {
        return Ok(claim.1.clone());
    }
    let is_exact = choice.contains([':', ',']);
    let mut devices = match choice {
        "" => Device::trusted_gpus().collect(),
        _ if is_exact => Device::select_several(choice),
        _ => Device::select_several(&format!("{choice}:all")),
    }?;
    devices.extend(devices.is_empty().then(Device::cpu));
    let (all, mut slots) = (
        Device::all(),
        (0..MAX_PROCESSES_PER_DEVICE).flat_map(|slot| devices.iter().map(move |it| (slot, it))),
    );
    let take = |(slot, device): (usize, &Device)| {
        let number = all.iter().position(|it| it == device).filter(|_| devices.len() > 1)?;
        let path = std::env::temp_dir().join(format!("voxmill-device-{number}-{slot}.lock"));
        // Another user's file can only be read, which is enough to lock it.
        let file = File::create_new(&path).or_else(|_| File::open(&path)).ok()?;
        file.try_lock().ok().map(|()| (device.clone(), Some(file)))
    };
    let (device, file) = slots.find_map(take).unwrap_or((devices[0].clone(), None));
    claims.push((choice.to_owned(), device.clone(), file));
    Ok(device)
}
