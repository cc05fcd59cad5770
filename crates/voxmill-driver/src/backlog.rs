//! The launches that a device has yet to run.

use crate::Context;
use crate::handle::Handle;
use crate::status::Status;
use cl3::command_queue::enqueue_marker_with_wait_list;
use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, get_event_info, wait_for_events};
use std::ptr::null;
use std::time::{Duration, Instant};
use voxmill_base::{Result, interrupt, lock};

/// The host runs ahead by at most twice so many launches. That keeps the device busy, and bounds
/// the driver's memory and the work that is left to drain after an interrupt.
const STRIDE: usize = 32;
/// So long a GPU is polled without a pause, as its own driver would.
const EAGER: Duration = Duration::from_millis(100);
/// So long a wait need not be interruptible.
const BRIEF: Duration = Duration::from_millis(20);
const WAITING: &str = "waiting for the device";

#[derive(Default)]
pub(crate) struct Backlog {
    count: usize,
    milestone: Option<Handle>,
    /// The most that all launches so far may take, and the part of it that is known to be over.
    queued: Duration,
    over: Duration,
}

impl Context {
    /// Notes a launch that takes at most so long, and waits if too many are before it.
    pub(crate) fn launched(&self, longest: Duration) -> Result<()> {
        let mut backlog = lock(&self.backlog);
        backlog.queued = backlog.queued.saturating_add(longest);
        backlog.count = (backlog.count + 1) % STRIDE;
        let due = match backlog.count {
            0 => backlog.milestone.replace(self.marker()?),
            _ => None,
        };
        drop(backlog);
        let Some(due) = due else { return interrupt::check() };
        self.poll(&due)?;
        wait_for_events(&[due.raw()]).when(WAITING)
    }

    /// An event for all that is queued. Launches have none of their own, which on NVIDIA would make
    /// each half as slow again.
    fn marker(&self) -> Result<Handle> {
        // SAFETY: the list of events is empty.
        let event = unsafe { enqueue_marker_with_wait_list(self.queue()?, 0, null()) };
        event.when(WAITING).map(Handle::event)
    }

    /// Comes before a driver call that would wait for the launches, since that cannot be
    /// interrupted. Brief work is left to that call, because a marker costs as much as a launch.
    pub(crate) fn catch_up(&self) -> Result<()> {
        let Backlog { queued, over, .. } = *lock(&self.backlog);
        if queued.saturating_sub(over) > BRIEF && interrupt::is_possible() {
            self.draining(|| self.poll(&self.marker()?))?;
        }
        Ok(())
    }

    /// Runs `wait`, which ends after everything that is queued now.
    pub(crate) fn draining(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let queued = lock(&self.backlog).queued;
        wait().map(|()| lock(&self.backlog).over = queued)
    }

    /// Hands what is queued to the device. A watchdog times all that is handed over together.
    pub fn flush(&self) -> Result<()> {
        cl3::command_queue::flush(self.queue()?).when("starting the queued work")
    }

    /// Waits for everything that is queued.
    pub fn finish(&self) -> Result<()> {
        self.catch_up()?;
        self.draining(|| cl3::command_queue::finish(self.queue()?).when(WAITING))
    }

    /// Waits for an event, but only on a thread that can be interrupted.
    pub(crate) fn poll(&self, event: &Handle) -> Result<()> {
        if !interrupt::is_possible() {
            return Ok(());
        }
        let (queue, start) = (self.queue()?, Instant::now());
        cl3::command_queue::flush(queue).when(WAITING)?;
        while is_pending(event)? {
            interrupt::check()?;
            match start.elapsed() {
                waited if waited < EAGER && self.adapter.is_gpu => std::thread::yield_now(),
                waited => std::thread::sleep(waited.min(EAGER) / 32),
            }
        }
        Ok(())
    }
}

/// Whether a command has neither ended nor failed.
pub(crate) fn is_pending(event: &Handle) -> Result<bool> {
    let status = get_event_info(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    status.map(|status| i32::from(status) > CL_COMPLETE).when(WAITING)
}
