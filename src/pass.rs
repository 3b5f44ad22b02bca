//! One pass of online training over some rows.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::data::{BatchBuffer, Picks, Rows};
use crate::{Float, Learner, Result, Tally, memory};

/// One pass over some data, handed to a learner a batch at a time so that it can be paused.
pub trait Pass<Trainer: ?Sized> {
    fn is_done(&self) -> bool;

    /// The rows so far, and their tally.
    fn progress(&self) -> (usize, Tally);

    /// Trains on the next batch.
    fn advance(&mut self, learner: &mut Trainer) -> Result<()>;
}

/// The pass over the rows of a matrix.
pub struct RowPass<'a, T> {
    rows: Rows<'a>,
    done: usize,
    tally: Tally,
    /// The rows not yet done, and the generator that draws from them.
    shuffle: Option<(Vec<usize>, Xoshiro256PlusPlus)>,
    buffer: BatchBuffer<T>,
}

impl<'a, T: Float> RowPass<'a, T> {
    /// Without a seed the rows come in their order, as a learner that refits needs them.
    pub fn new(rows: Rows<'a>, seed: Option<u64>) -> Self {
        memory::ensure::<usize>(seed.map_or(0, |_| rows.count()));
        let shuffle =
            seed.map(|seed| ((0..rows.count()).collect(), SeedableRng::seed_from_u64(seed)));
        Self { rows, done: 0, tally: Tally::default(), shuffle, buffer: BatchBuffer::default() }
    }
}

impl<T: Float> Pass<Box<dyn Learner<T>>> for RowPass<'_, T> {
    fn is_done(&self) -> bool {
        self.done == self.rows.count()
    }

    fn progress(&self) -> (usize, Tally) {
        (self.done, self.tally)
    }

    fn advance(&mut self, learner: &mut Box<dyn Learner<T>>) -> Result<()> {
        let space = *learner.codebook().space();
        let left = self.rows.count() - self.done;
        let count = left.min(learner.codebook().rows_per_turn(learner.passes_per_row()));
        let picks = match &mut self.shuffle {
            Some((order, random)) => Picks::Listed(order[..left].partial_shuffle(random, count).0),
            None => Picks::Range(self.done..self.done + count),
        };
        self.done += learner.learn(&self.buffer.load(&space, &self.rows, picks)?, &mut self.tally);
        Ok(())
    }
}
