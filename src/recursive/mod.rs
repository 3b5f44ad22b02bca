//! The one trainer of sequences and trees (Hammer, Micheli, Sperduti and Strickert 2004).
//!
//! A unit's squared distance is a weighted sum: from the frame to its prototype, and from the past
//! to its context. A model is a [`ContextRule`], a [`Weighting`] and a way of [`Training`].

mod balance;
mod context;
mod cooperation;
mod forest;
mod labels;
mod lesson;
mod memory;
mod queries;
mod state;
mod tour;
mod units;

use self::balance::Balance;
pub use self::balance::Weighting;
pub use self::context::ContextRule;
use self::context::{Moves, Response};
use self::cooperation::Cooperation;
pub use self::cooperation::Training;
use self::forest::Visit;
pub use self::forest::{Ends, Forest, MAX_CHILDREN};
pub use self::labels::Supervision;
pub use self::lesson::Lesson;
pub use self::queries::{Question, Recollection};
use self::units::Units;
use crate::data::{Batch, Row};
use crate::neighborhood::Rates;
use crate::search::{Aligned, Codebook, first_lowest};
use crate::seeding::Seeding;
use crate::{Float, Tally};

#[derive(Clone)]
pub struct Settings {
    pub rule: ContextRule,
    pub weighting: Weighting,
    pub training: Training,
    /// The most children that a vertex can have. A sequence needs 1.
    pub slots: usize,
}

#[derive(Clone)]
pub struct RecursiveTrainer<T: Float> {
    settings: Settings,
    units: Units<T>,
    cooperation: Cooperation,
    balance: Balance,
    seeding: Seeding,
    /// How many of the units that it takes to start have a frame of their own.
    seeded: usize,
    steps: i64,
    response: Response<T>,
    rates: Rates<T>,
    /// Where the last query of a stream left off, if no training has come since.
    queried: Option<Aligned<T>>,
}

impl<T: Float> RecursiveTrainer<T> {
    pub fn inputs(&self) -> &Codebook<T> {
        &self.units.inputs
    }

    /// The next frame starts a new sequence.
    pub fn reset_context(&mut self) {
        self.response.memory.forget();
        self.queried = None;
    }

    /// Of the input, and of each context.
    #[inline]
    fn weights(&self) -> [T; 2] {
        let [input, contexts] = self.balance.weights(self.steps);
        [input, contexts / self.settings.slots as f64].map(T::of)
    }

    /// Few enough rows for a pause to come soon.
    fn rows_per_turn(&self) -> usize {
        self.inputs().rows_per_turn(self.passes_per_row())
    }

    /// Over as many values as the prototypes have.
    fn passes_per_row(&self) -> usize {
        match self.settings.rule {
            ContextRule::Recursive | ContextRule::Feedback { .. } => {
                1 + self.inputs().count() / self.inputs().space().stride()
            }
            ContextRule::Structured { .. } => 1 + 64 * self.settings.slots,
            _ => 1 + self.settings.slots,
        }
    }

    fn learn(&mut self, batch: &Batch<T>, visits: &[Visit], classes: &[i64], tally: &mut Tally) {
        let wanted = self.settings.training.sizes().1;
        for (position, &visit) in visits.iter().enumerate() {
            let row = batch.row(position);
            if row.weight > 0.0 {
                self.seeding.observe(&mut self.units.inputs, row);
                self.balance.observe(row);
                self.response.memory.enter(visit);
                self.response.weights = self.weights();
                if self.seeded < wanted {
                    self.seed((batch, position));
                } else {
                    self.step(
                        (batch, position),
                        classes.get(visit.row).copied().unwrap_or(-1),
                        tally,
                    );
                }
                self.response.memory.leave(&mut self.response.next);
            }
        }
    }

    #[inline]
    fn step(&mut self, frame: (&Batch<T>, usize), class: i64, tally: &mut Tally) {
        let Self { units, response, rates, .. } = self;
        let (row, space) = (frame.0.row(frame.1), *units.inputs.space());
        units.context.measure(&units.inputs, frame, response);
        let sums = units
            .labels
            .as_mut()
            .map_or(&response.sums[..], |labels| labels.mix(class, &response.sums));
        let winner = self.cooperation.choose(&space, sums, self.steps, rates);
        tally.add(space.metric, row.weight, response.sums[winner]);
        self.balance.record(winner, self.steps);
        self.steps = self.steps.saturating_add(1);

        let moves = Moves { winner, rates: rates.weighted(space.level, row.weight) };
        if let Cooperation::Annealed(..) = self.cooperation {
            units.pull(row, response, moves);
            units.remember(winner, response);
        } else {
            units.remember(winner, response);
            units.pull(row, response, moves);
            self.grow(winner, row);
        }
    }

    /// Ages edges, drops the nodes that this isolates, and splits the busiest now and then.
    fn grow(&mut self, winner: usize, row: Row<T>) {
        let Cooperation::Growing(settings, topology) = &mut self.cooperation else { return };
        topology.nodes.record_win(winner, self.steps, row.weight, 0.0);
        topology.graph.age_around(winner, None, settings.max_edge_age, &mut topology.doomed);
        if !topology.doomed.is_empty() {
            topology.remove_doomed(|node| {
                self.balance.swap_remove(node, self.units.inputs.count() - 1);
                self.units.codebooks().for_each(|codebook| codebook.swap_remove(node));
            });
        }
        if topology.count() < settings.max_nodes
            && (self.steps as u64).is_multiple_of(settings.insertion_period)
        {
            let (level, kept) = (self.units.inputs.space().level, settings.split_decay);
            let ends = topology.split_worst(level, kept, 1.0 - kept);
            self.units.codebooks().for_each(|codebook| codebook.push_between(ends));
        }
        topology.nodes.decay(settings.error_decay);
    }

    /// Gives the next unit this frame in its context, unless some unit matches both already.
    #[cold]
    fn seed(&mut self, frame: (&Batch<T>, usize)) {
        let nearest = (self.seeded > 0).then(|| self.nearest(frame));
        if nearest.is_none_or(|unit| self.response.sums[unit] > T::zero()) {
            let prototype = Seeding::completed(self.inputs(), frame.0.row(frame.1), nearest);
            let takers = match &mut self.cooperation {
                Cooperation::Annealed(settings, _) if self.seeded == 0 => settings.prototypes,
                Cooperation::Annealed(..) => 1,
                Cooperation::Growing(_, topology) => {
                    topology.push_seed();
                    1
                }
            };
            for unit in self.seeded..self.seeded + takers {
                self.units.place(unit, &prototype, &self.response.memory);
            }
            self.seeded += 1;
        }
        let winner = self.nearest(frame);
        self.units.remember(winner, &mut self.response);
    }

    fn nearest(&mut self, frame: (&Batch<T>, usize)) -> usize {
        self.units.context.measure(&self.units.inputs, frame, &mut self.response);
        first_lowest(self.inputs().space().level, &self.response.sums)
    }
}
