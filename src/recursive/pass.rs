//! One pass of training over a forest.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::traversal::Traversal;
use super::{Forest, RecursiveTrainer};
use crate::data::Rows;
use crate::parallel::Runner;
use crate::{Float, Pass, Result, Tally};

pub struct SequencePass<'a, T> {
    traversal: Traversal<'a, T, std::vec::IntoIter<usize>>,
    stays_open: bool,
    done: usize,
    tally: Tally,
}

impl<T: Float> RecursiveTrainer<T> {
    /// Looks at every value, so that training can refuse rows before it changes anything.
    pub fn check(&self, forest: &Forest, rows: &Rows, runner: Runner) -> Result<()> {
        forest.check(rows.count(), self.settings.slots)?;
        self.inputs().check(rows, runner).map_err(|error| forest.locate(error))
    }

    /// With a seed the items are shuffled. The frames within them never are.
    pub fn pass<'a>(
        &self,
        forest: &'a Forest,
        rows: Rows<'a>,
        seed: Option<u64>,
    ) -> Result<SequencePass<'a, T>> {
        forest.check(rows.count(), self.settings.slots)?;
        let mut items: Vec<_> = (0..forest.item_count()).collect();
        if let Some(seed) = seed {
            items.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        let traversal = Traversal::new(forest, rows, items.into_iter());
        Ok(SequencePass {
            traversal,
            stays_open: forest.ends.stays_open,
            done: 0,
            tally: Tally::default(),
        })
    }
}

impl<T: Float> Pass<RecursiveTrainer<T>> for SequencePass<'_, T> {
    fn is_done(&self) -> bool {
        self.traversal.is_done()
    }

    fn progress(&self) -> (usize, Tally) {
        (self.done, self.tally)
    }

    fn advance(&mut self, trainer: &mut RecursiveTrainer<T>) -> Result<()> {
        let (batch, visits) =
            self.traversal.advance(trainer.inputs().space(), trainer.rows_per_turn())?;
        let (offered, learned) = (visits.len(), trainer.learn(&batch, visits, &mut self.tally));
        self.traversal.take_back(offered - learned);
        trainer.queried = None;
        self.done += learned;
        if self.traversal.is_done() && !self.stays_open {
            trainer.reset_context();
        }
        Ok(())
    }
}
