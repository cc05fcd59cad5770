//! Comparing an OpenCL device with the native one, for drivers that voxmill has never met.
//!
//! The [`cases`] launch every kernel. They run in another process where there can be one, since a
//! driver's compiler may crash or hang. The [`verdict`] is kept, and decides the default device.

mod cases;
mod comparison;
mod inputs;
mod machines;
mod process;
mod verdict;

pub use cases::{CASES, Case};
pub use machines::{Agreement, compare_native, save_native};
pub use process::{serve, set_command};
pub use verdict::known_fault;

use crate::internal::DeviceInternals;
use crate::{Device, ErrorKind, Result};
use inputs::Inputs;
use std::fmt;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Mutex;
use verdict::Verdict;
use voxmill_base::{interrupt, lock, warning};
use voxmill_core::{DefaultDeviceCheck, with_split_launches};

/// Why a case failed.
pub struct Fault {
    text: String,
    /// Whether it may be gone next time, as when another program holds the memory.
    is_passing: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Takes each case's outcome, and says whether to go on.
type Listener<'a> = dyn FnMut(&Case, Option<Fault>) -> ControlFlow<()> + 'a;

inventory::submit!(DefaultDeviceCheck(is_trusted));

impl Case {
    /// Runs it in this process, with launches whole and then in pieces.
    fn fault_on(&self, device: &Device) -> Result<Option<Fault>> {
        let on = |place: &Device| {
            warning::collected(|| (self.run)(&Inputs::new(place, device.has_float64()))).0
        };
        let compare = || {
            let native = on(&Device::cpu())?;
            let differs = |own| comparison::difference(&own, &native, self.tolerance);
            if let Some(difference) = differs(on(device)?)? {
                return Ok(Some(difference));
            }
            let in_pieces = differs(with_split_launches(|| on(device))?)?;
            Result::Ok(in_pieces.map(|it| format!("{it}, when launched in pieces")))
        };
        let outcome = compare();
        interrupt::check()?;
        Ok(match outcome {
            Ok(difference) => difference.map(|text| Fault { text, is_passing: false }),
            Err(error) => Some(Fault {
                text: error.to_string().replace(['\n', '\r'], " "),
                is_passing: error.kind() == ErrorKind::OutOfMemory,
            }),
        })
    }
}

/// Runs the cases that are `wanted`, keeps the verdict, and gives the first fault.
fn examine(
    device: &Device,
    verdict: &mut Verdict,
    wanted: fn(&Case) -> bool,
    listener: &mut Listener,
) -> Result<Option<String>> {
    let numbers = Vec::from_iter((0..CASES.len()).filter(|&number| wanted(&CASES[number])));
    let (mut first, mut is_lasting) = (None, false);
    let mut note = |case: &Case, fault: Option<Fault>| {
        if let Some(fault) = fault.as_ref().filter(|_| !is_lasting) {
            (first, is_lasting) = (Some(format!("{}: {fault}", case.name)), !fault.is_passing);
        }
        listener(case, fault)
    };
    for case in process::run(device, &numbers, &mut note)?.iter().map(|&number| &CASES[number]) {
        let fault = verdict.guarded(case.name, || case.fault_on(device))?;
        if note(case, fault).is_break() {
            break;
        }
    }
    if is_lasting || first.is_none() {
        verdict.keep(first.as_deref());
    }
    Ok(first)
}

/// Runs every case, tells of each as it ends, and keeps the verdict.
pub fn run(device: &Device, tell: &mut dyn FnMut(&Case, Option<Fault>)) -> Result<()> {
    let mut listener = |case: &Case, fault| {
        tell(case, fault);
        ControlFlow::Continue(())
    };
    examine(device, &mut Verdict::claim(device)?, |_| true, &mut listener).map(drop)
}

/// What is wrong with a GPU, by its verdict or else by the short form of the check.
fn fault_of(device: &Device) -> Result<Option<String>> {
    match Verdict::read(device) {
        Some(fault) => return Ok(fault),
        None if device.is_tried() => return Ok(None),
        None => {}
    }
    let mut verdict = Verdict::claim(device)?;
    if let Some(fault) = verdict.found() {
        return Ok(fault);
    }
    say(format_args!("checking the results of {device}, whose driver is new to voxmill"));
    let mut until_a_fault = |_: &Case, fault: Option<Fault>| match fault {
        Some(_) => ControlFlow::Break(()),
        None => ControlFlow::Continue(()),
    };
    examine(device, &mut verdict, |case| case.is_short, &mut until_a_fault)
}

/// Looks into each GPU once a process.
fn is_trusted(device: &Device) -> Result<bool> {
    static KNOWN: Mutex<Vec<(Device, bool)>> = Mutex::new(Vec::new());
    if let Some(known) = lock(&KNOWN).iter().find(|it| it.0 == *device) {
        return Ok(known.1);
    }
    let fault = fault_of(device)?;
    if let Some(fault) = &fault {
        let is_last = Device::all().iter().rfind(|it| it.is_gpu()) == Some(device);
        say(format_args!(
            "{device} failed its check ({fault}), so {} is used. `voxmill check` tries again, and prints a report",
            if is_last && !lock(&KNOWN).iter().any(|it| it.1) {
                "the native CPU"
            } else {
                "another device"
            }
        ));
    }
    lock(&KNOWN).push((device.clone(), fault.is_none()));
    Ok(fault.is_none())
}

fn say(text: fmt::Arguments) {
    // A program with a window may have nowhere to write.
    let _ = writeln!(std::io::stderr(), "voxmill: {text}");
}
