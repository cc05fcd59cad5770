//! Things to tell the user beside a result.

use std::cell::RefCell;

thread_local! {
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Leaves a warning, once, for the front end that is collecting them on this thread.
pub fn warn(text: String) {
    COLLECTED.with_borrow_mut(|collected| {
        collected
            .iter_mut()
            .filter(|all| !all.contains(&text))
            .for_each(|all| all.push(text.clone()))
    });
}

/// Runs `work`, and gives its warnings too.
pub fn collected<R>(work: impl FnOnce() -> R) -> (R, Vec<String>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = work();
    (result, COLLECTED.replace(outer).unwrap_or_default())
}
