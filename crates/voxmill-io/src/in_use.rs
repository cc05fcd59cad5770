//! Files that another program has open, which Windows lets nobody rename, replace or remove.
//!
//! Virus scanners and indexers hold each new file for a moment. A spreadsheet holds one until it is closed.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};
use voxmill_base::Result;

/// Each wait is twice the last, from a millisecond, so together they take two seconds.
const WAITS: u32 = 11;

const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
const DELETE_PENDING: i32 = 303;

/// Tries again for a while if a file is in use.
pub(crate) fn patiently<T>(step: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retried(if cfg!(windows) { WAITS } else { 0 }, step)
}

fn retried<T>(waits: u32, mut step: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let may_pass = |cause: &io::Error| {
        matches!(cause.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION | DELETE_PENDING))
    };
    for wait in 0..waits {
        match step() {
            Err(cause) if may_pass(&cause) => std::thread::sleep(Duration::from_millis(1 << wait)),
            other => return other,
        }
    }
    step()
}

/// Gives a file or a folder another name, in place of any file that has it.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to))
}

/// Fails if a file cannot be replaced because it is open, so that this is known before the work.
#[cfg(windows)]
pub(crate) fn check_closed(path: &Path) -> Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE: u32 = 1 << 16;
    match patiently(|| fs::File::options().access_mode(DELETE).open(path)) {
        Err(cause) if cause.raw_os_error() == Some(SHARING_VIOLATION) => {
            voxmill_base::bail!(Io, "is open in another program: close it there")
        }
        _ => Ok(()),
    }
}

#[cfg(not(windows))]
pub(crate) fn check_closed(_: &Path) -> Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_in_use_is_waited_for_and_not_for_ever() {
        for (code, failures, outcome) in [
            (SHARING_VIOLATION, 3, (true, 4)),
            (ACCESS_DENIED, 1, (true, 2)),
            (DELETE_PENDING, 9, (false, 4)),
            (2, 1, (false, 1)),
        ] {
            let mut tries = 0;
            let done = retried(3, || {
                tries += 1;
                if tries > failures { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
            });
            assert_eq!((done.is_ok(), tries), outcome);
        }
    }
}
