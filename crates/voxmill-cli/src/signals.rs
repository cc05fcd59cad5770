//! Ending on Ctrl-C or a scheduler's signal, without leaving a partial file.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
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
        let signal = seen.load(Relaxed) as i32;
        voxmill_io::abandon_writing(|| die_of(signal));
    })?;
    #[cfg(windows)]
    let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGBREAK];
    #[cfg(not(windows))]
    let signals = [SIGINT, SIGTERM];
    signals.into_iter().try_for_each(|signal| {
        flag::register_usize(signal, received.clone(), signal as usize).map(drop)
    })
}

/// Dying of the signal itself tells a shell's loop to stop too.
fn die_of(signal: i32) {
    // Windows's own status for Ctrl-C. Raising the signal there gives 3, as a crash does.
    if cfg!(windows) {
        std::process::exit(0xC000_013A_u32 as i32);
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
