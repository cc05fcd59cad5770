//! Ending on Ctrl-C or a scheduler's signal, without leaving a partial file.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// A handler may do next to nothing, so a thread looks for its flag.
pub fn watch() -> std::io::Result<()> {
    let received = Arc::new(AtomicUsize::new(0));
    let seen = received.clone();
    std::thread::Builder::new().spawn(move || {
        while seen.load(Relaxed) == 0 {
            std::thread::sleep(Duration::from_millis(20));
        }
        // Dying of the signal itself tells a shell's loop to stop too.
        let signal = seen.load(Relaxed) as i32;
        voxmill_io::abandon_writing(|| drop(low_level::emulate_default_handler(signal)));
    })?;
    [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
        flag::register_usize(signal, received.clone(), signal as usize).map(drop)
    })
}
