//! Stopping a long call on request, as Python's Ctrl-C does.
//!
//! A call's thread is *watched*: while it works or waits, it asks now and then whether to stop. If
//! so, it and the threads that work for it fail at their next check, and the calls of other threads
//! go on. A thread that holds a lock neither asks nor stops, so a write in place is never cut short,
//! and the one who is asked may wait for Python's own lock.
//!
//! Each watched call has a *lane* to itself, which is a bit that says to stop and a pool of workers.

use crate::{Error, Result, error, locks, threads};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(50);

/// How many calls can be watched at once.
pub(crate) const LANES: usize = u32::BITS as usize;

/// Each has a bit for each lane.
static TAKEN: AtomicU32 = AtomicU32::new(0);
static STOPPING: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Unconcerned) };
}

#[derive(Clone, Copy)]
enum Role {
    Unconcerned,
    Watched {
        ask: fn() -> bool,
        next: Instant,
        lane: usize,
    },
    /// The watched thread has started it.
    Assistant(usize),
    /// It belongs to the pool that serves those two.
    Worker(usize),
}

/// A lane, for as long as one call has it.
struct Claim(usize);

impl Claim {
    fn first_free() -> Option<Self> {
        (0..LANES).find(|lane| TAKEN.fetch_or(1 << lane, SeqCst) & 1 << lane == 0).map(Self)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        STOPPING.fetch_and(!(1 << self.0), SeqCst);
        TAKEN.fetch_and(!(1 << self.0), SeqCst);
    }
}

fn lane() -> Option<usize> {
    match ROLE.get() {
        Role::Unconcerned => None,
        Role::Watched { lane, .. } | Role::Assistant(lane) | Role::Worker(lane) => Some(lane),
    }
}

fn is_stopping() -> bool {
    lane().is_some_and(|lane| STOPPING.load(Relaxed) & 1 << lane != 0)
}

/// The lane whose workers this thread's jobs go to, if they can be stopped.
pub(crate) fn lane_for_jobs() -> Option<usize> {
    lane().filter(|_| is_possible() || is_worker())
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

/// Runs `work`, which fails soon after `ask` has said yes. Within another watched call, it is a part
/// of that one.
pub fn watched<R>(ask: fn() -> bool, work: impl FnOnce() -> R) -> R {
    let claim = if lane().is_none() { Claim::first_free() } else { None };
    let Some(Claim(lane)) = claim.as_ref() else { return work() };
    acting_as(Role::Watched { ask, next: Instant::now() + PERIOD, lane: *lane }, work)
}

/// Makes `work`, which is for a new thread, stop when this thread does.
pub fn inherited<R>(work: impl FnOnce() -> R + Send) -> impl FnOnce() -> R + Send {
    let role = lane().filter(|_| is_possible()).map_or(Role::Unconcerned, Role::Assistant);
    move || acting_as(role, work)
}

/// Stops the call of this thread, if it is the watched one, as if it had been asked to.
pub fn stop() {
    if let Some(lane) = lane().filter(|_| is_watched()) {
        STOPPING.fetch_or(1 << lane, Relaxed);
    }
}

pub(crate) fn become_worker(lane: usize) {
    ROLE.set(Role::Worker(lane));
}

pub(crate) fn is_watched() -> bool {
    matches!(ROLE.get(), Role::Watched { .. }) && is_possible()
}

fn is_worker() -> bool {
    matches!(ROLE.get(), Role::Worker(_))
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
    if let Role::Watched { ask, next, lane } = ROLE.get()
        && !is_stopping()
        && Instant::now() >= next
    {
        // What is asked may call voxmill, which must not ask again at once.
        ROLE.set(Role::Watched { ask, next: Instant::now() + PERIOD, lane });
        if ask() {
            stop();
        }
    }
    if is_stopping() { Err(stopped()) } else { Ok(()) }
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
        if is_worker() && is_stopping() && is_possible() {
            threads::abandon(stopped());
        }
    }
    if STOPPING.load(Relaxed) != 0 {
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

    #[test]
    fn two_watched_calls_stop_apart() {
        let other = || watched(|| false, || threads::parallel(checkpoint).and_then(|()| check()));
        let call = || {
            assert!(endless().is_err());
            assert!(std::thread::spawn(other).join().unwrap().is_ok());
            assert!(check().is_err());
        };
        watched(|| true, call);
    }
}
