use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Picks, Rows, Stage};
use crate::{Float, Learner, Result, Tally};

/// One pass over some data, handed to a learner a batch at a time so that it can be paused.
pub trait Pass<Pupil: ?Sized> {
    fn is_done(&self) -> bool;

    /// The rows so far, and their tally.
    fn progress(&self) -> (usize, Tally);

    /// Trains on the next batch.
    fn advance(&mut self, learner: &mut Pupil) -> Result<()>;
}

/// The pass over the rows of a matrix.
pub struct Feed<'a, T> {
    rows: Rows<'a>,
    fed: usize,
    tally: Tally,
    /// The rows not yet fed, and the generator that draws from them.
    shuffle: Option<(Vec<usize>, Xoshiro256PlusPlus)>,
    stage: Stage<T>,
}

impl<'a, T: Float> Feed<'a, T> {
    /// Without a seed the rows come in their order.
    pub fn new(rows: Rows<'a>, seed: Option<u64>) -> Self {
        let shuffle =
            seed.map(|seed| ((0..rows.count()).collect(), SeedableRng::seed_from_u64(seed)));
        Self { rows, fed: 0, tally: Tally::default(), shuffle, stage: Stage::default() }
    }
}

impl<T: Float> Pass<Box<dyn Learner<T>>> for Feed<'_, T> {
    fn is_done(&self) -> bool {
        self.fed == self.rows.count()
    }

    fn progress(&self) -> (usize, Tally) {
        (self.fed, self.tally)
    }

    fn advance(&mut self, learner: &mut Box<dyn Learner<T>>) -> Result<()> {
        let space = *learner.codebook().space();
        let left = self.rows.count() - self.fed;
        let count = left.min(learner.codebook().rows_per_turn(learner.passes_per_row()));
        let picks = match &mut self.shuffle {
            Some((order, random)) => Picks::Listed(order[..left].partial_shuffle(random, count).0),
            None => Picks::Range(self.fed..self.fed + count),
        };
        learner.learn(&self.stage.load(&space, &self.rows, picks)?, &mut self.tally);
        self.fed += count;
        Ok(())
    }
}
