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
const WAITING: &str = "waiting for the device";

#[derive(Default)]
pub(crate) struct Backlog {
    launched: usize,
    /// How many of those are known to have run.
    seen: usize,
    milestone: Option<Handle>,
}

impl Context {
    /// Notes a launch, and waits if too many are before it.
    pub(crate) fn launched(&self) -> Result<()> {
        let mut backlog = lock(&self.backlog);
        backlog.launched = backlog.launched.wrapping_add(1);
        let due = match backlog.launched % STRIDE {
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

    /// Comes before a driver call that would wait for the launches, since that cannot be interrupted.
    pub(crate) fn catch_up(&self) -> Result<()> {
        let Backlog { launched, seen, .. } = *lock(&self.backlog);
        if launched != seen && interrupt::is_possible() {
            self.poll(&self.marker()?)?;
            lock(&self.backlog).seen = launched;
        }
        Ok(())
    }

    /// Queues a command and waits for it on a thread that can be interrupted, with no marker between.
    pub(crate) fn awaited<'a>(&self, queue: impl FnOnce() -> Result<&'a Handle>) -> Result<()> {
        let launched = lock(&self.backlog).launched;
        self.poll(queue()?)?;
        if interrupt::is_possible() {
            lock(&self.backlog).seen = launched;
        }
        Ok(())
    }

    /// Hands what is queued to the device. A watchdog times all that is handed over together.
    pub fn flush(&self) -> Result<()> {
        cl3::command_queue::flush(self.queue()?).when("starting the queued work")
    }

    /// Waits for everything that is queued.
    pub fn finish(&self) -> Result<()> {
        self.catch_up()?;
        cl3::command_queue::finish(self.queue()?).when(WAITING)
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
