//! The one trainer of sequences and trees (Hammer, Micheli, Sperduti and Strickert 2004).
//!
//! A unit's squared distance is a weighted sum: from the frame to its prototype, and from the past
//! to its context. A model is a [`ContextRule`], a [`Weighting`] and a way of [`Training`].

mod context;
mod forest;
mod joint;
mod memory;
mod neighbors;
mod pass;
mod queries;
mod state;
mod traversal;
mod units;
mod weighting;

pub use self::context::ContextRule;
use self::context::{Moves, Response};
use self::forest::Visit;
pub use self::forest::{Ends, Forest, MAX_CHILDREN};
use self::joint::Joint;
use self::neighbors::Neighbors;
pub use self::neighbors::Training;
pub use self::pass::SequencePass;
pub use self::queries::{Question, StreamContext};
use self::units::Units;
use self::weighting::WeightControl;
pub use self::weighting::Weighting;
use crate::data::{Batch, Row};
use crate::neighborhood::Rates;
use crate::parallel::Runner;
use crate::search::{Codebook, first_lowest};
use crate::seeding::Seeding;
use crate::simd::Aligned;
use crate::{Float, Tally};
use crate::{Learner, Refitting, Result};

#[derive(Clone)]
pub struct Settings {
    pub rule: ContextRule,
    pub weighting: Weighting,
    pub training: Training,
    /// The most children that a vertex can have. A sequence needs 1.
    pub slots: usize,
    /// Whether queries leave out the context of a sequence's first frame, if a stream has had too
    /// few of those for a unit to learn them.
    pub skips_rare_starts: bool,
}

#[derive(Clone)]
pub struct RecursiveTrainer<T: Float> {
    settings: Settings,
    units: Units<T>,
    neighbors: Neighbors<T>,
    weighting: WeightControl,
    seeding: Seeding,
    steps: i64,
    response: Response<T>,
    rates: Rates<T>,
    /// The response's rdists with the labels' term. Contexts never see that.
    supervised: Aligned<T>,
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

    /// The present weights of the input, and of each single context.
    #[inline]
    fn weights(&self) -> [T; 2] {
        let [input, contexts] = self.weighting.weights(self.steps);
        [input, contexts / self.settings.slots as f64].map(T::of)
    }

    /// The weights with which a query measures the first frame of a sequence.
    fn start_weights(&self) -> [T; 2] {
        let [input, context] = self.weights();
        let is_rare = |joint: &Joint<T>| {
            joint.starts.saturating_mul(self.inputs().count() as i64) < joint.trainer.steps()
        };
        let skips = self.settings.skips_rare_starts
            && matches!(&self.neighbors, Neighbors::Stream(joint) if is_rare(joint));
        [input, if skips { T::zero() } else { context }]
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

    /// Returns how many rows it has learned, which is all unless a refit has become due.
    fn learn(&mut self, batch: &Batch<T>, visits: &[Visit], tally: &mut Tally) -> usize {
        if let Neighbors::Stream(joint) = &mut self.neighbors {
            let (width, mut learned) = (self.units.inputs.space().width, 0);
            while learned < visits.len() && !joint.trainer.is_refit_due() {
                let (row, visit) = (batch.row(learned), visits[learned]);
                if row.weight > 0.0 {
                    joint.starts += i64::from(self.response.memory.begins_with(visit));
                    self.response.memory.enter(visit);
                    joint.step(row, width, &mut self.response, tally);
                    self.response.memory.leave(&mut self.response.next);
                }
                learned += 1;
            }
            joint.copy_to(&mut self.units);
            return learned;
        }
        for (position, &visit) in visits.iter().enumerate() {
            let row = batch.row(position);
            if row.weight > 0.0 {
                self.seeding.observe([&mut self.units.inputs], row);
                self.weighting.observe(row);
                self.response.memory.enter(visit);
                self.response.weights = self.weights();
                if self.seeding.is_done() {
                    self.step((batch, position), tally);
                } else {
                    self.seed((batch, position));
                }
                self.response.memory.leave(&mut self.response.next);
            }
        }
        visits.len()
    }

    #[inline]
    fn step(&mut self, frame: (&Batch<T>, usize), tally: &mut Tally) {
        let Self { units, response, rates, supervised, .. } = self;
        let (row, space) = (frame.0.row(frame.1), *units.inputs.space());
        units.context.measure(&units.inputs, frame, response);
        let mut rdists = &response.rdists;
        if let Some(labels) = &units.labels {
            supervised.resize(rdists.len(), T::zero());
            supervised.copy_from_slice(rdists);
            labels.add_terms(row.class, supervised);
            rdists = supervised;
        }
        let winner = self.neighbors.choose(&space, rdists, self.steps, rates);
        tally.add(space.metric, row.weight, response.rdists[winner]);
        self.weighting.record(winner, self.steps);
        self.steps = self.steps.saturating_add(1);

        let moves = Moves { winner, rates: rates.weighted(space.level, row.weight) };
        if let Neighbors::Annealed(..) = self.neighbors {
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
        let Neighbors::Growing(settings, topology) = &mut self.neighbors else { return };
        topology.nodes.record_win(winner, self.steps, row.weight, 0.0);
        topology.graph.age_around(winner, None, settings.max_edge_age, &mut topology.to_remove);
        if !topology.to_remove.is_empty() {
            topology.remove_marked(|node| {
                self.weighting.swap_remove(node, self.units.inputs.count() - 1);
                self.units.swap_remove(node);
            });
        }
        if topology.count() < settings.max_nodes
            && (self.steps as u64).is_multiple_of(settings.insertion_period)
        {
            let (level, kept) = (self.units.inputs.space().level, settings.split_decay);
            let ends = topology.split_worst(level, kept, 1.0 - kept);
            self.units.push_between(ends);
        }
        topology.nodes.decay(settings.error_decay);
    }

    /// Gives the next unit this frame in its context, unless some unit matches both already.
    #[cold]
    fn seed(&mut self, frame: (&Batch<T>, usize)) {
        let Self { units: Units { inputs, context, labels }, response, .. } = self;
        let measure = |inputs: &Codebook<T>| {
            context.measure(inputs, frame, response);
            response.rdists.to_vec()
        };
        for unit in self.seeding.seed(inputs, frame.0.row(frame.1), measure) {
            context.adopt(unit, &response.memory);
            labels.iter_mut().for_each(|labels| labels.seed(unit, None));
            if let Neighbors::Growing(_, topology) = &mut self.neighbors {
                topology.push_seed();
            }
        }
        context.measure(inputs, frame, response);
        context.remember(inputs, first_lowest(inputs.space().level, &response.rdists), response);
    }
}

impl<T: Float> Refitting for RecursiveTrainer<T> {
    fn is_refit_due(&self) -> bool {
        matches!(&self.neighbors, Neighbors::Stream(joint) if joint.trainer.is_refit_due())
    }

    fn refit(&mut self, runner: Runner) -> Result<()> {
        if let Neighbors::Stream(joint) = &mut self.neighbors {
            joint.refit(runner)?;
            joint.copy_to(&mut self.units);
        }
        Ok(())
    }
}
