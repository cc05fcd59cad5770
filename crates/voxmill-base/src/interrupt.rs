//! Stopping a long call on request, as Python's Ctrl-C does.
//!
//! One thread is *watched*: while it works or waits, it asks now and then whether to stop. If so,
//! it and the threads that work for it fail at their next check, and the calls of other threads go
//! on. A thread that holds a lock neither asks nor stops, so a write in place is never cut short,
//! and the one who is asked may wait for Python's own lock.

use crate::{Error, Result, error, locks, threads};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(50);

static IS_STOPPING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Unconcerned) };
}

#[derive(Clone, Copy)]
enum Role {
    Unconcerned,
    Watched {
        ask: fn() -> bool,
        next: Instant,
    },
    /// The watched thread has started it.
    Assistant,
    /// It belongs to the pool that serves those two.
    Worker,
}

fn acting_as<R>(role: Role, work: impl FnOnce() -> R) -> R {
    struct Restore(Role);
    impl Drop for Restore {
        fn drop(&mut self) {
            ROLE.set(self.0);
        }
    }
    let _restore = Restore(ROLE.replace(role));
    work()
}

/// Runs `work`, which fails soon after `ask` has said yes. Only ever call it on one thread.
pub fn watched<R>(ask: fn() -> bool, work: impl FnOnce() -> R) -> R {
    IS_STOPPING.store(false, Relaxed);
    acting_as(Role::Watched { ask, next: Instant::now() + PERIOD }, work)
}

/// Makes `work`, which is for a new thread, stop when this thread does.
pub fn inherited<R>(work: impl FnOnce() -> R + Send) -> impl FnOnce() -> R + Send {
    let role = if is_possible() { Role::Assistant } else { Role::Unconcerned };
    move || acting_as(role, work)
}

/// Stops the call of this thread, if it is the watched one, as if it had been asked to.
pub fn stop() {
    IS_STOPPING.fetch_or(is_watched(), Relaxed);
}

pub(crate) fn become_worker() {
    ROLE.set(Role::Worker);
}

pub(crate) fn is_watched() -> bool {
    matches!(ROLE.get(), Role::Watched { .. }) && is_possible()
}

pub(crate) fn is_worker() -> bool {
    matches!(ROLE.get(), Role::Worker)
}

/// Whether a [`check`] could fail here.
pub fn is_possible() -> bool {
    !matches!(ROLE.get(), Role::Unconcerned) && !locks::holds_any()
}

/// Fails if this thread's call is to stop.
pub fn check() -> Result<()> {
    if !is_possible() {
        return Ok(());
    }
    if let Role::Watched { ask, next } = ROLE.get()
        && !IS_STOPPING.load(Relaxed)
        && Instant::now() >= next
    {
        IS_STOPPING.store(ask(), Relaxed);
        ROLE.set(Role::Watched { ask, next: Instant::now() + PERIOD });
    }
    if IS_STOPPING.load(Relaxed) { Err(stopped()) } else { Ok(()) }
}

pub(crate) fn stopped() -> Error {
    error!(Device, "the call was interrupted")
}

/// The same for a loop within [`parallel`](crate::threads::parallel), which has no error to
/// return: it unwinds to there. It costs one load, and does nothing on other threads.
#[inline(always)]
pub fn checkpoint() {
    #[cold]
    fn unwind_if_concerned() {
        if is_worker() && is_possible() {
            threads::abandon(stopped());
        }
    }
    if IS_STOPPING.load(Relaxed) {
        unwind_if_concerned();
    }
}

/// The next message, or `None` if the senders are gone. A request to stop reaches them meanwhile.
pub fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    loop {
        let received = receiver.recv_timeout(PERIOD);
        let _ = check();
        if !matches!(received, Err(RecvTimeoutError::Timeout)) {
            return received.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lock;
    use std::sync::Mutex;

    fn endless() -> Result<()> {
        threads::parallel(|| {
            loop {
                checkpoint();
            }
        })
    }

    #[test]
    fn only_the_watched_call_stops_and_not_under_a_lock() {
        let finite = || threads::parallel(checkpoint);
        let call = || {
            assert!(endless().is_err());
            std::thread::scope(|scope| {
                assert!(scope.spawn(inherited(endless)).join().unwrap().is_err());
                assert!(scope.spawn(finite).join().unwrap().is_ok());
            });
            let mutex = Mutex::new(());
            let _held = lock(&mutex);
            assert!(finite().is_ok());
        };
        watched(|| true, call);
        assert!(watched(|| false, finite).is_ok());
    }
}
