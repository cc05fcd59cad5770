//! Working on several items at once, with the results in the items' order.

use crate::{Result, error, interrupt, lock};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel, sync_channel};
use std::time::Instant;

/// The results of [`in_order`].
pub struct Ordered<T> {
    queue: Receiver<Receiver<T>>,
    awaited: Option<Receiver<T>>,
}

/// Runs `work` on each item, on `threads` threads whose numbers it is told, while `consume` takes
/// the results on this one. At most `ahead` items are begun and not yet taken, and none is begun
/// after `consume` has returned.
///
/// These are not the threads of [`parallel`](crate::threads::parallel), so `work` may wait for
/// files, devices and locks.
pub fn in_order<I, T: Send, R>(
    items: impl Iterator<Item = I> + Send,
    [threads, ahead]: [usize; 2],
    work: impl Fn(usize, I) -> T + Sync,
    consume: impl FnOnce(&mut Ordered<T>) -> Result<R>,
) -> Result<R> {
    let (announce, queue) = sync_channel(ahead.saturating_sub(1));
    let pending = Mutex::new(Some((items, announce)));
    let next = || {
        let mut pending = lock(&pending);
        let begun = pending.as_mut().and_then(|(items, announce)| {
            let (item, (sender, receiver)) = (items.next()?, channel());
            announce.send(receiver).ok().map(|()| (item, sender))
        });
        // Closing the queue ends the results.
        pending.take_if(|_| begun.is_none());
        begun
    };
    std::thread::scope(|scope| {
        let mut results = Ordered { queue, awaited: None };
        for thread in 0..threads.max(1) {
            let (next, work) = (&next, &work);
            let serve = interrupt::inherited(move || {
                while let Some((item, sender)) = next() {
                    let _ = sender.send(work(thread, item));
                }
            });
            let started = std::thread::Builder::new().spawn_scoped(scope, serve);
            // Fewer threads do the same work.
            if let (Err(cause), 0) = (started, thread) {
                return Err(error!(Device, "cannot start a thread: {cause}"));
            }
        }
        consume(&mut results)
    })
}

impl<T> Ordered<T> {
    /// The next result, if there is one by then.
    pub fn next_before(&mut self, deadline: Instant) -> Option<T> {
        let left = || deadline.saturating_duration_since(Instant::now());
        let awaited = self.awaited.take().or_else(|| self.queue.recv_timeout(left()).ok())?;
        let received = awaited.recv_timeout(left());
        if matches!(received, Err(RecvTimeoutError::Timeout)) {
            self.awaited = Some(awaited);
        }
        received.ok()
    }
}

impl<T> Iterator for Ordered<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        interrupt::receive(&self.awaited.take().or_else(|| interrupt::receive(&self.queue))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    #[test]
    fn results_keep_their_order_while_several_are_made_at_once() {
        let together = Barrier::new(3);
        let work = |_, item: usize| {
            together.wait();
            item * 2
        };
        let results = in_order(0..30, [3, 3], work, |results| Ok(Vec::from_iter(results)));
        assert_eq!(results.unwrap(), Vec::from_iter((0..60).step_by(2)));
    }

    #[test]
    fn work_stops_with_its_consumer() {
        let begun = AtomicUsize::new(0);
        let work = |_, _| begun.fetch_add(1, Relaxed);
        in_order(0.., [4, 6], work, |results| Ok(results.nth(9))).unwrap();
        assert!((10..=16).contains(&begun.into_inner()));
    }
}
