//! Drivers that are installed and do not load. The OpenCL loader passes over those in silence.

use libloading::Library;
use std::path::{Path, PathBuf};
use std::{env, fs};

const LOADER: &str = "libOpenCL.so.1";

/// Why the system refuses a library, if it does.
fn refusal(library: &str) -> Option<String> {
    // SAFETY: the OpenCL loader has opened the same library, or tried to.
    match unsafe { Library::new(library) } {
        // Drivers do not survive being unloaded.
        Ok(library) => {
            std::mem::forget(library);
            None
        }
        Err(error) => Some(std::error::Error::source(&error).unwrap_or(&error).to_string()),
    }
}

/// The same for one that nothing announces, and that may just not be there.
fn refusal_if_present(library: &str) -> Option<String> {
    refusal(library).filter(|reason| !reason.starts_with(&format!("{library}: cannot open")))
}

/// The `.icd` files that the loader reads.
fn announcements() -> Vec<PathBuf> {
    let chosen = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"].into_iter().filter_map(env::var_os);
    let place = chosen.map(PathBuf::from).find(|it| it != Path::new(""));
    let place = place.unwrap_or("/etc/OpenCL/vendors".into());
    let mut files = match fs::read_dir(&place) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![place],
    };
    files.retain(|file| file.extension().is_some_and(|it| it == "icd"));
    files.sort();
    files
}

/// A phrase for each such driver. Only Linux lists its drivers in files.
pub(crate) fn broken_drivers() -> Vec<String> {
    if !cfg!(target_os = "linux") {
        return Vec::new();
    }
    let (mut faults, mut is_nvidia_announced) = (Vec::new(), false);
    for file in announcements() {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        is_nvidia_announced |= text.contains(crate::nvidia::LIBRARY);
        faults.extend(refusal(text.trim()).map(|reason| {
            format!("the driver in {} is installed but fails to load ({reason})", file.display())
        }));
    }
    let unannounced = [("the OpenCL loader", LOADER), ("NVIDIA's driver", crate::nvidia::LIBRARY)];
    for (name, library) in &unannounced[..2 - usize::from(is_nvidia_announced)] {
        let reason = refusal_if_present(library);
        faults.extend(reason.map(|it| format!("{name} is installed but fails to load ({it})")));
    }
    faults
}
