//! `voxmill check`.

use crate::say;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use voxmill::internal::DeviceInternals;
use voxmill::internal::check::{self, Agreement, CASES, Case};
use voxmill::{Device, Result};
use voxmill_base::{bail, host_memory, readable_size};

/// Compare a GPU's results with the CPU's, and print a report to send with a question or a fault
///
/// It checks every GPU, or the devices that --device names. A GPU that fails is no longer the
/// default, until it passes.
#[derive(clap::Args)]
pub struct Arguments {
    /// Run these cases for another voxmill process
    #[arg(long, hide = true, value_delimiter = ',')]
    serve: Vec<usize>,

    /// Write the native CPU's results, for a machine with other instructions to compare with
    #[arg(long, hide = true, value_name = "FILE")]
    save_native: Option<PathBuf>,

    /// Compare the native CPU's results with those that another machine saved
    #[arg(long, hide = true, value_name = "FILE")]
    compare_native: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, choice: Option<&str>) -> Result<u8> {
    if let Some(path) = &arguments.save_native {
        return check::save_native(path).map(|()| 0);
    }
    if let Some(path) = &arguments.compare_native {
        return compare_native(path);
    }
    let devices = match choice {
        Some(choice) => Device::select_several(choice)?,
        None if Device::all()[0].is_gpu() => {
            Device::all().into_iter().filter(Device::is_gpu).collect()
        }
        None => Device::all().into_iter().filter(Device::is_opencl).collect(),
    };
    if !devices.iter().all(Device::is_opencl) {
        bail!(Value, "the native CPU is what the others are compared with: choose another device");
    }
    if let ([device], [_, ..]) = (&devices[..], &arguments.serve[..]) {
        return check::serve(device, &arguments.serve).map(|()| 0);
    }
    let memory = host_memory().map_or("unknown".into(), readable_size);
    say!("voxmill {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"));
    say!("Native CPU: {}, {memory}", Device::cpu().driver());
    crate::devices::tell_faults();
    if devices.is_empty() {
        say!("There is no OpenCL device to check.");
    }
    let failures = devices.iter().map(report).sum::<Result<usize>>()?;
    Ok((failures > 0).into())
}

fn compare_native(path: &Path) -> Result<u8> {
    say!("Native CPU: {}", Device::cpu().driver());
    let (mut equal, mut near) = (0, 0);
    check::compare_native(path, &mut |case, agreement| match agreement {
        Agreement::Equal => equal += 1,
        Agreement::Near => {
            near += 1;
            say!("{:<12} {}: within its tolerance", case.primitive, case.name);
        }
        Agreement::Different(how) => say!("{:<12} {}: FAILED, {how}", case.primitive, case.name),
    })?;
    say!("Of {} cases, {equal} are equal and {near} are within their tolerance.", CASES.len());
    Ok((equal + near < CASES.len()).into())
}

/// Prints a line for each primitive as it ends, and counts the cases that fail.
fn report(device: &Device) -> Result<usize> {
    say!("\nDevice: {device}\nDriver: {}", device.driver());
    say!("{}\n", device.features().unwrap_or_default());
    let (mut done, mut failures, mut lines) = (0, 0, Vec::new());
    check::run(device, &mut |case: &Case, fault| {
        lines.extend(fault.map(|fault| format!("    {}: {fault}", case.name)));
        done += 1;
        if CASES.get(done).is_none_or(|next| next.primitive != case.primitive) {
            say!("{:<12} {}", case.primitive, if lines.is_empty() { "ok" } else { "FAILED" });
            failures += lines.len();
            lines.drain(..).for_each(|line| say!("{line}"));
        }
    })?;
    match failures {
        0 => say!("\nAll {done} cases agree with the native CPU."),
        _ => say!(
            "\n{failures} of {done} cases failed. Use another device or driver, and please send \
             this report to voxmill's authors."
        ),
    }
    Ok(failures)
}
