//! Turns the core's errors into exceptions, and Python's signals into interruptions.

use std::cell::Cell;
use std::time::{Duration, Instant};

use neuralgas::parallel::Runner;
use pyo3::exceptions::PyValueError;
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
        let outcome = work(Runner { threads, interrupted: &interrupted });
        exception.take().map_or_else(|| outcome.map_err(raise), Err)
    })
}
