//! Running Rust without the GIL, with Ctrl-C and forks in mind.

use crate::error::exception;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use std::cell::Cell;
use voxmill_base::{fork, interrupt};

thread_local! {
    static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) };
    /// What a signal handler raised during the present call.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Runs `work` while other Python threads go on.
pub fn unlocked<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> voxmill::Result<T> + Send,
) -> PyResult<T> {
    attempted(py, work)?.map_err(|error| exception(py, &error))
}

/// The same with voxmill's own error, for a caller that acts on its kind.
pub fn attempted<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> voxmill::Result<T> + Send,
) -> PyResult<voxmill::Result<T>> {
    let handles_signals = is_main_thread(py)?;
    let outcome = py.detach(|| {
        fork::counted(|| if handles_signals { interrupt::watched(ask, work) } else { work() })
    });
    RAISED.take().map_or(Ok(outcome), Err)
}

/// Runs the handlers of the signals that have come, and says whether one raised.
fn ask() -> bool {
    let raised = Python::attach(|py| py.check_signals()).err();
    raised.map(|cause| RAISED.set(Some(cause))).is_some()
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    if let Some(known) = IS_MAIN.get() {
        return Ok(known);
    }
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?).inspect(|&is_main| IS_MAIN.set(Some(is_main)))
}

#[pyfunction]
fn after_fork() {
    IS_MAIN.set(None);
    fork::note_in_child();
}

/// Asks Python to tell of forks, where it has them.
pub fn watch_forks(py: Python<'_>) -> PyResult<()> {
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [("after_in_child", wrap_pyfunction!(after_fork, py)?)].into_py_dict(py)?;
        register.call((), Some(&hooks))?;
    }
    Ok(())
}
