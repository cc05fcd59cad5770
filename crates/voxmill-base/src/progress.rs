//! How far a long call has come, for a front end that shows it from another thread.

use crate::lock;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};

thread_local! {
    static FOLLOWED: RefCell<Option<Progress>> = const { RefCell::new(None) };
}

/// What is counted.
#[derive(Clone, Copy)]
pub enum Stage {
    /// The time points of one run through a film.
    Frames,
    /// The tiles of one pass.
    Tiles,
}

/// Counts that its clones share.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<[(usize, usize); 2]>>);

impl Progress {
    /// Runs `work`, whose reports on this thread go here.
    pub fn following<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer = FOLLOWED.replace(Some(self.clone()));
        let result = work();
        FOLLOWED.set(outer);
        result
    }

    /// How many are done, and of how many. Both are 0 before any report.
    pub fn of(&self, stage: Stage) -> (usize, usize) {
        lock(&self.0)[stage as usize]
    }
}

/// Tells whoever follows this thread.
pub fn report(stage: Stage, done: usize, count: usize) {
    FOLLOWED.with_borrow(|followed| {
        followed.iter().for_each(|it| lock(&it.0)[stage as usize] = (done, count))
    });
}
