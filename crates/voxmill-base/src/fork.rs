//! Forks. One that comes while another thread is within a call leaves the child locks that nobody
//! will free.

use crate::{Result, bail};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_TORN: AtomicBool = AtomicBool::new(false);

/// A number that differs in a forked child. Asking for the process's id would be a system call,
/// of which a launch would make several.
pub fn generation() -> usize {
    static FORKS: AtomicUsize = AtomicUsize::new(0);
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        extern "C" fn in_child() {
            FORKS.fetch_add(1, SeqCst);
        }
        WATCHING.call_once(|| {
            // SAFETY: the handler only adds to an atomic, which is allowed straight after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        });
    }
    FORKS.load(SeqCst)
}

/// Counts `call` as under way, or refuses it in such a child.
pub fn counted<R>(call: impl FnOnce() -> Result<R>) -> Result<R> {
    struct UnderWay;
    impl Drop for UnderWay {
        fn drop(&mut self) {
            CALLS.fetch_sub(1, SeqCst);
        }
    }
    if is_torn() {
        bail!(
            Device,
            "this process was forked while another thread was using voxmill: \
             start workers with the \"spawn\" method"
        );
    }
    CALLS.fetch_add(1, SeqCst);
    let _under_way = UnderWay;
    call()
}

/// For a child to call straight after the fork.
pub fn note_in_child() {
    IS_TORN.fetch_or(CALLS.load(SeqCst) > 0, SeqCst);
}

/// Whether this is such a child, in which no lock may be waited for.
pub fn is_torn() -> bool {
    IS_TORN.load(SeqCst)
}
