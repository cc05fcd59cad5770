//! A fork while another thread is within a call, which leaves the child locks that nobody will free.

use crate::{Result, bail};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

static CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_TORN: AtomicBool = AtomicBool::new(false);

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
