use dyn_clone::DynClone;

use crate::archive::Archive;
use crate::data::Batch;
use crate::parallel::Runner;
use crate::search::Codebook;
use crate::{Float, Result, Tally};

/// A model that learns from one row after another.
///
/// Its state after a stream of rows does not depend on how the stream was cut into batches.
pub trait Learner<T: Float>: DynClone + Send + Sync {
    fn codebook(&self) -> &Codebook<T>;

    /// Passes over the prototypes that one row takes, where that is far more than one.
    fn passes_per_row(&self) -> usize {
        1
    }

    /// Adds to the tally each row's distance to its winner, before that moves.
    ///
    /// Returns how many rows it has learned, which is all unless a refit has become due.
    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally) -> usize;

    fn is_refit_due(&self) -> bool {
        false
    }

    /// See [`Refitting`].
    fn refit(&mut self, _runner: Runner) -> Result<()> {
        Ok(())
    }

    /// Writes all that is needed to go on from here, bit for bit.
    fn save(&self, archive: &mut Archive);
}

dyn_clone::clone_trait_object!(<T> Learner<T> where T: Float);

/// A trainer that now and then stops for a long computation, which may use all threads.
///
/// A refit that is interrupted leaves the trainer in no usable state, so callers refit a copy.
pub trait Refitting {
    fn is_refit_due(&self) -> bool;

    fn refit(&mut self, runner: Runner) -> Result<()>;
}

impl<T: Float> Refitting for Box<dyn Learner<T>> {
    fn is_refit_due(&self) -> bool {
        (**self).is_refit_due()
    }

    fn refit(&mut self, runner: Runner) -> Result<()> {
        (**self).refit(runner)
    }
}
