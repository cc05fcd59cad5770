//! What a check has found of a device, in a file beside the compiled kernels.
//!
//! It holds one line: `passed`, or `failed` or `running` with a text. Like that cache it is only an
//! aid, so a file that cannot be written or read means checking again.

use crate::internal::DeviceInternals;
use crate::{Device, Result};
use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::time::Duration;
use voxmill_base::interrupt;

/// The file, locked so that of several processes one checks and the others wait.
pub(super) struct Verdict(Option<File>);

/// The fault that a check has found in a device, if one has.
pub fn known_fault(device: &Device) -> Option<String> {
    Verdict::read(device).flatten()
}

fn parse(text: &str) -> Option<Option<String>> {
    match text.strip_suffix('\n')? {
        "passed" => Some(None),
        line => line.strip_prefix("failed ").map(|fault| Some(fault.to_owned())),
    }
}

impl Verdict {
    /// A finished check's fault or lack of one, without waiting.
    pub fn read(device: &Device) -> Option<Option<String>> {
        parse(&fs::read_to_string(device.verdict_file()?).ok()?)
    }

    pub fn claim(device: &Device) -> Result<Self> {
        let open = |path| {
            File::options().read(true).write(true).create(true).truncate(false).open(path).ok()
        };
        let file = device.verdict_file().and_then(open);
        while let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
            interrupt::check()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Self(file))
    }

    /// The same as [`Self::read`]. A case that is running although the lock was free has ended its process.
    pub fn found(&mut self) -> Option<Option<String>> {
        let text = self.text();
        if let Some(case) = text.strip_prefix("running ") {
            self.keep(Some(&format!("{}: the program ended within the check", case.trim())));
        }
        parse(&self.text())
    }

    pub fn keep(&mut self, fault: Option<&str>) {
        self.write(&fault.map_or("passed\n".into(), |fault| format!("failed {fault}\n")));
    }

    /// Runs a case in this process, with a note that only a crash leaves behind.
    pub fn guarded<R>(&mut self, case: &str, work: impl FnOnce() -> R) -> R {
        let before = self.text();
        self.write(&format!("running {case}\n"));
        let result = work();
        self.write(&before);
        result
    }

    fn text(&mut self) -> String {
        let mut text = String::new();
        if let Some(file) = &mut self.0 {
            let _ = file.rewind().and_then(|()| file.read_to_string(&mut text));
        }
        text
    }

    fn write(&mut self, text: &str) {
        if let Some(file) = &mut self.0 {
            let _ =
                file.set_len(0).and(file.rewind()).and_then(|()| file.write_all(text.as_bytes()));
        }
    }
}
