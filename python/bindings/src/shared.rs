//! A trainer that can be read while it trains, and that a fork never finds locked.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use neuralgas::{Pass, Refitting};
use pyo3::prelude::*;

use crate::errors::{SIGNAL_INTERVAL, guarded, interruptible, raise};
use crate::results::Tally;

/// How many threads hold or await a trainer's lock. It only rises under the GIL.
static LOCKING: AtomicUsize = AtomicUsize::new(0);

/// Call this just before a fork, whose child would inherit a held lock for ever. No new turn can
/// begin while the caller keeps the GIL.
#[pyfunction]
pub fn wait_for_turns() {
    while LOCKING.load(SeqCst) > 0 {
        std::thread::yield_now();
    }
}

/// Readers take the `Arc` and let go of the lock. The trainer holds the lock for one short turn at
/// a time, never while Python code runs, and copies its state first if a reader still has it.
pub struct Shared<L> {
    learner: Mutex<Arc<L>>,
    /// Held while waiting for the learner, so that the trainer cannot take turn after turn.
    queue: Mutex<()>,
}

impl<L: Refitting + Clone + Send + Sync> Shared<L> {
    pub fn new(learner: impl Into<Arc<L>>) -> Self {
        Self { learner: Mutex::new(learner.into()), queue: Mutex::new(()) }
    }

    /// Runs `work` under the lock, and without the GIL since it may have to wait.
    fn locked<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Arc<L>) -> R + Send,
    ) -> PyResult<R> {
        LOCKING.fetch_add(1, SeqCst);
        py.detach(|| {
            let outcome = guarded(|| {
                let place = self.queue.lock();
                let mut learner = self.learner.lock().unwrap_or_else(PoisonError::into_inner);
                drop(place);
                Ok(work(&mut learner))
            });
            LOCKING.fetch_sub(1, SeqCst);
            outcome
        })
    }

    pub fn read(&self, py: Python) -> PyResult<Arc<L>> {
        let at_once = self.learner.try_lock().ok().map(|learner| learner.clone());
        at_once.map_or_else(|| self.locked(py, |learner| learner.clone()), Ok)
    }

    pub fn change<R: Send>(
        &self,
        py: Python,
        turn: impl FnOnce(&mut L) -> R + Send,
    ) -> PyResult<R> {
        self.locked(py, |learner| turn(Arc::make_mut(learner)))
    }

    /// Calls `progress` with the rows of each turn.
    pub fn train(
        &self,
        py: Python,
        mut pass: impl Pass<L> + Send,
        threads: Option<usize>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Tally> {
        while !pass.is_done() {
            let before = pass.progress().0;
            py.check_signals()?;
            if self.change(py, |learner| take_turn(learner, &mut pass))?.map_err(raise)? {
                self.refit(py, threads)?;
            }
            if let Some(progress) = &progress {
                progress.call1((pass.progress().0 - before,))?;
            }
        }
        Ok(pass.progress().1.into())
    }

    /// A copy is refitted outside the lock, so that readers go on and an interruption loses nothing.
    fn refit(&self, py: Python, threads: Option<usize>) -> PyResult<()> {
        let present = self.read(py)?;
        let refitted = interruptible(py, threads, move |runner| {
            let mut copy = L::clone(&present);
            copy.refit(runner).map(|()| Arc::new(copy))
        })?;
        self.locked(py, |learner| *learner = refitted)
    }
}

/// Trains until the rows run out, Python is due its turn, or a refit is. Tells if it is the refit.
fn take_turn<L: Refitting>(learner: &mut L, pass: &mut impl Pass<L>) -> neuralgas::Result<bool> {
    let mut start = None;
    while !pass.is_done() && !learner.is_refit_due() {
        pass.advance(learner)?;
        if !pass.is_done() && start.get_or_insert_with(Instant::now).elapsed() > SIGNAL_INTERVAL {
            break;
        }
    }
    Ok(learner.is_refit_due())
}
