//! One pass of training over a forest.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::labels::Labels;
use super::tour::Tour;
use super::{Forest, RecursiveTrainer, Supervision};
use crate::data::{Pass, Rows, check};
use crate::parallel::Runner;
use crate::{Float, Result, Tally};

pub struct Lesson<'a, T> {
    tour: Tour<'a, T, std::vec::IntoIter<usize>>,
    supervision: Option<Supervision<'a>>,
    stays_open: bool,
    fed: usize,
    tally: Tally,
}

impl<T: Float> RecursiveTrainer<T> {
    /// Looks at every value, so that training can refuse rows before it changes anything.
    pub fn check(&self, forest: &Forest, rows: &Rows, runner: Runner) -> Result<()> {
        forest.check(rows.count(), self.settings.slots)?;
        check(self.inputs(), rows, runner).map_err(|error| forest.locate(error))
    }

    /// With a seed the items are shuffled. The frames within them never are.
    pub fn lesson<'a>(
        &self,
        forest: &'a Forest,
        rows: Rows<'a>,
        supervision: Option<Supervision<'a>>,
        seed: Option<u64>,
    ) -> Result<Lesson<'a, T>> {
        forest.check(rows.count(), self.settings.slots)?;
        let mut items: Vec<_> = (0..forest.item_count()).collect();
        if let Some(seed) = seed {
            items.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        let tour = Tour::new(forest, rows, items.into_iter());
        Ok(Lesson {
            tour,
            supervision,
            stays_open: forest.ends.stays_open,
            fed: 0,
            tally: Tally::default(),
        })
    }
}

impl<T: Float> Pass<RecursiveTrainer<T>> for Lesson<'_, T> {
    fn is_done(&self) -> bool {
        self.tour.is_done()
    }

    fn progress(&self) -> (usize, Tally) {
        (self.fed, self.tally)
    }

    fn advance(&mut self, trainer: &mut RecursiveTrainer<T>) -> Result<()> {
        if let Some(supervision) = self.supervision.filter(|_| trainer.units.labels.is_none()) {
            trainer.units.labels = Some(Labels::new(trainer.inputs(), supervision)?);
        }
        let (batch, visits) =
            self.tour.advance(trainer.inputs().space(), trainer.rows_per_turn())?;
        let classes = self.supervision.map_or(&[][..], |supervision| supervision.classes);
        trainer.learn(&batch, visits, classes, &mut self.tally);
        trainer.queried = None;
        self.fed += visits.len();
        if self.tour.is_done() && !self.stays_open {
            trainer.reset_context();
        }
        Ok(())
    }
}
