//! Sharing a memory among the files that are in flight.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Shares are counted in these parts of the whole, so that they add up exactly.
const WHOLE: u64 = 1 << 20;

/// Hands out shares in the order in which they were queued for, so a large one is never starved.
#[derive(Default)]
pub(super) struct Budget {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    tickets: u64,
    waiting: BTreeSet<u64>,
    taken: u64,
}

/// A place in the queue, and later a share. Dropping it gives up either.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    ticket: u64,
    parts: u64,
}

impl Budget {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn queue(&self) -> Reservation<'_> {
        let mut state = self.state();
        let ticket = state.tickets;
        state.tickets += 1;
        state.waiting.insert(ticket);
        Reservation { budget: self, ticket, parts: 0 }
    }
}

impl Reservation<'_> {
    /// Waits for a share from 0 to 1. More than that counts as all.
    pub fn take(mut self, share: f64) -> Self {
        let parts = (share.clamp(0.0, 1.0) * WHOLE as f64).ceil() as u64;
        let must_wait = |it: &mut State| {
            parts > 0 && (it.waiting.first() != Some(&self.ticket) || it.taken + parts > WHOLE)
        };
        let waited = self.budget.changed.wait_while(self.budget.state(), must_wait);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.waiting.remove(&self.ticket);
        state.taken += parts;
        drop(state);
        self.parts = parts;
        self.budget.changed.notify_all();
        self
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.waiting.remove(&self.ticket);
        state.taken -= self.parts;
        self.budget.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use voxmill_base::ordered::in_order;

    #[test]
    fn shares_never_exceed_the_whole_and_come_in_order() {
        let (budget, held) = (Budget::default(), Mutex::new(Vec::new()));
        let items = (0..200).map(|it| (it, [0.1, 0.3, 7.0, 0.6, 0.2][it % 5], budget.queue()));
        let work = |_, (item, share, place): (usize, f64, Reservation)| {
            let _share = place.take(share);
            held.lock().unwrap().push((item, share.min(1.0)));
            std::thread::yield_now();
            let mut held = held.lock().unwrap();
            let sum = held.iter().map(|it| it.1).sum::<f64>();
            let spread = held.iter().map(|it| it.0.abs_diff(item)).max();
            held.retain(|it| it.0 != item);
            sum < 1.001 && spread < Some(4)
        };
        assert!(
            in_order(items, [6, 200], work, |all| Ok(all.filter(|&it| it).count() == 200)).unwrap()
        );
    }
}
