//! Turns the core's errors into exceptions, and Python's signals into interruptions.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use neuralgas::memory::OutOfMemory;
use neuralgas::parallel::Runner;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// How long the core may work before Python gets to handle signals.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(40);

pub fn raise(error: neuralgas::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The option of this name.
pub fn choice<'a, V>(name: &str, options: impl IntoIterator<Item = (&'a str, V)>) -> PyResult<V> {
    let found = options.into_iter().find(|(option, _)| *option == name);
    found.map(|(_, value)| value).ok_or_else(|| unknown(name))
}

pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("{name} is no option here."))
}

/// Runs `work`, and raises `MemoryError` if it asks for more than there is.
pub fn guarded<R>(work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.downcast_ref() {
        Some(OutOfMemory(bytes)) => Err(PyMemoryError::new_err(format!(
            "Unable to allocate {} MiB. Take fewer prototypes, or fewer rows at a time.",
            bytes >> 20
        ))),
        None => resume_unwind(payload),
    })
}

/// Runs `work` without the GIL. An exception from a signal handler, such as Ctrl-C, stops it.
pub fn interruptible<R: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(Runner) -> neuralgas::Result<R> + Send,
) -> PyResult<R> {
    py.detach(|| {
        let (last_look, exception) = (Cell::new(None), Cell::new(None));
        let interrupted = || {
            let now = Instant::now();
            let since = last_look.get().unwrap_or(now);
            let is_due = now - since > SIGNAL_INTERVAL;
            last_look.set(Some(if is_due { now } else { since }));
            is_due
                && Python::attach(|py| py.check_signals())
                    .map_err(|e| exception.set(Some(e)))
                    .is_err()
        };
        let outcome =
            guarded(|| work(Runner { threads, interrupted: &interrupted }).map_err(raise));
        exception.take().map_or(outcome, Err)
    })
}
