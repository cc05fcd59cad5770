//! Running Rust without the GIL, with Ctrl-C, cancelling and forks in mind.

use crate::error::exception;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use voxmill_base::progress::{Progress, Stage};
use voxmill_base::{fork, interrupt};

thread_local! {
    static IS_MAIN: Cell<Option<bool>> = const { Cell::new(None) };
    /// What a signal handler raised during the present call.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
    /// The flag of the monitor that this thread runs under.
    static IS_CANCELLED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Lets one thread follow and cancel the calls that another makes.
#[pyclass(name = "Monitor", module = "voxmill._native", frozen)]
#[derive(Default)]
pub struct PyMonitor {
    is_cancelled: Arc<AtomicBool>,
    progress: Progress,
}

#[pymethods]
impl PyMonitor {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Calls `work` on this thread. Its calls into voxmill fail soon after `cancel`.
    fn run<'py>(&self, work: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let outer = IS_CANCELLED.replace(Some(self.is_cancelled.clone()));
        let outcome = self.progress.following(|| work.call0());
        IS_CANCELLED.set(outer);
        outcome
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    #[getter]
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// How many time points are done, and of how many.
    #[getter]
    fn frames(&self) -> (usize, usize) {
        self.progress.of(Stage::Frames)
    }

    /// The same for the tiles of the present pass.
    #[getter]
    fn tiles(&self) -> (usize, usize) {
        self.progress.of(Stage::Tiles)
    }
}

fn is_cancelled() -> bool {
    IS_CANCELLED.with_borrow(|flag| flag.as_ref().is_some_and(|it| it.load(Relaxed)))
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
    let is_monitored = IS_CANCELLED.with_borrow(Option::is_some);
    let question: Option<fn() -> bool> = match is_main_thread(py)? {
        true => Some(ask),
        false => is_monitored.then_some(is_cancelled),
    };
    let outcome = py.detach(|| {
        fork::counted(|| match question {
            Some(ask) => interrupt::watched(ask, work),
            None => work(),
        })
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
