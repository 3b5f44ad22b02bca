//! A learner that can be read while it trains.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use neuralgas::Pass;
use pyo3::prelude::*;

use crate::errors::{SIGNAL_INTERVAL, raise};
use crate::results::Tally;

/// Readers take the `Arc` and let go of the lock. The trainer holds the lock for one short turn at
/// a time, never while Python code runs, and copies the learner first if a reader still has it.
pub struct Shared<L> {
    learner: Mutex<Arc<L>>,
    /// Held while waiting for the learner, so that the trainer cannot take turn after turn.
    queue: Mutex<()>,
}

impl<L: Clone + Send + Sync> Shared<L> {
    pub fn new(learner: L) -> Self {
        Self { learner: Mutex::new(Arc::new(learner)), queue: Mutex::new(()) }
    }

    /// This may wait for a turn to end, so call it without the GIL.
    fn lock(&self) -> MutexGuard<'_, Arc<L>> {
        let _place = self.queue.lock();
        self.learner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, py: Python) -> Arc<L> {
        let at_once = self.learner.try_lock().ok().map(|learner| learner.clone());
        at_once.unwrap_or_else(|| py.detach(|| self.lock().clone()))
    }

    pub fn change<R: Send>(&self, py: Python, turn: impl FnOnce(&mut L) -> R + Send) -> R {
        py.detach(|| turn(Arc::make_mut(&mut self.lock())))
    }

    /// Calls `progress` with the rows of each turn.
    pub fn train(
        &self,
        py: Python,
        mut pass: impl Pass<L> + Send,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Tally> {
        while !pass.is_done() {
            let before = pass.progress().0;
            py.check_signals()?;
            self.change(py, |learner| take_turn(learner, &mut pass)).map_err(raise)?;
            if let Some(progress) = &progress {
                progress.call1((pass.progress().0 - before,))?;
            }
        }
        Ok(pass.progress().1.into())
    }
}

/// Trains until the rows run out or Python is due its turn.
fn take_turn<L>(learner: &mut L, pass: &mut impl Pass<L>) -> neuralgas::Result<()> {
    let mut start = None;
    while !pass.is_done() {
        pass.advance(learner)?;
        if !pass.is_done() && start.get_or_insert_with(Instant::now).elapsed() > SIGNAL_INTERVAL {
            break;
        }
    }
    Ok(())
}
