use dyn_clone::DynClone;

use crate::archive::Archive;
use crate::data::Batch;
use crate::search::Codebook;
use crate::{Float, Tally};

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
    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally);

    /// Writes all that is needed to go on from here, bit for bit.
    fn save(&self, archive: &mut Archive);
}

dyn_clone::clone_trait_object!(<T> Learner<T> where T: Float);
