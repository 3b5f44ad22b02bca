//! Growing Neural Gas (Fritzke 1995), with removal by utility (GNG-U, Fritzke 1997).

mod settings;

use ndarray::{ArrayView2, arr0};

use self::settings::STEPS_PER_RATE;
pub use self::settings::{ErrorMeasure, Settings};
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::graph::Topology;
use crate::search::{Codebook, Lookahead, Match};
use crate::seeding::{Seeding, Seeds};
use crate::simd::Aligned;
use crate::{Float, Learner, Result, Space, Tally};

#[derive(Clone)]
pub struct GrowingGas<T> {
    settings: Settings,
    codebook: Codebook<T>,
    topology: Topology,
    seeding: Seeding,
    steps: i64,
    steps_to_insertion: u64,
    rates: [f64; 2],
    ahead: Lookahead<T>,
}

impl<T: Float> GrowingGas<T> {
    /// Starts from any graph. A node without an edge is linked to its nearest, and with fewer
    /// than two nodes the first distinct rows supply the rest.
    pub fn new(settings: Settings, codebook: Codebook<T>, edges: ArrayView2<i64>) -> Result<Self> {
        let seeding = Seeding::new(Seeds::Nodes(2), &codebook);
        let topology = Topology::new(&codebook, edges, settings.edge_aging)?;
        Self::assemble(settings, codebook, topology, seeding, 0)
    }

    /// Goes on from a saved state, under settings that need not be the same.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        let codebook = Codebook::restore(space, archive)?;
        let topology = Topology::restore(codebook.count(), settings.edge_aging, archive)?;
        let steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        let seeding = Seeding::restore(Seeds::Nodes(2), &codebook, archive)?;
        Self::assemble(settings, codebook, topology, seeding, steps)
    }

    fn assemble(
        settings: Settings,
        codebook: Codebook<T>,
        topology: Topology,
        seeding: Seeding,
        steps: i64,
    ) -> Result<Self> {
        settings.check(codebook.count())?;
        let steps_to_insertion =
            settings.insertion_period - steps as u64 % settings.insertion_period;
        let (rates, ahead) = (settings.rates(steps), Lookahead::default());
        Ok(Self { settings, codebook, topology, seeding, steps, steps_to_insertion, rates, ahead })
    }

    #[inline]
    fn step(&mut self, row: Row<T>, [winner, runner_up]: [Match<T>; 2]) {
        let Self { settings, codebook, topology, .. } = self;
        self.steps = self.steps.saturating_add(1);

        let Space { metric, level, .. } = *codebook.space();
        let error_of =
            |found: Match<T>| row.weight * settings.error.of(metric, found.rdist.double());
        let error = error_of(winner);
        let utility = settings.utility_ratio.map_or(0.0, |_| error_of(runner_up) - error);
        topology.nodes.record_win(winner.index, self.steps, error, utility);

        let [winner_rate, neighbor_rate] = self.rates.map(|rate| T::of(row.weighted_rate(rate)));
        let neighbors = topology.graph.neighbors(winner.index);
        codebook.pull(row, (winner, winner_rate), (neighbors, neighbor_rate));

        let nearest = [winner.index, runner_up.index];
        topology.graph.learn(nearest, settings.max_edge_age, &mut topology.to_remove);
        if !topology.to_remove.is_empty() {
            topology.remove_marked(|node| codebook.swap_remove(node));
            self.ahead.clear();
        }

        self.steps_to_insertion -= 1;
        if self.steps_to_insertion == 0 {
            self.steps_to_insertion = settings.insertion_period;
            if let Some(ratio) = settings.utility_ratio {
                topology.mark_least_useful(level, ratio);
                topology.remove_marked(|node| codebook.swap_remove(node));
                self.ahead.clear();
            }
            if codebook.count() < settings.max_nodes {
                let kept = settings.split_decay;
                codebook.push_between(topology.split_worst(level, kept, kept / 2.0));
                self.ahead.clear();
            }
        }
        topology.nodes.decay(settings.error_decay);
        if self.steps % STEPS_PER_RATE == 0 {
            self.rates = settings.rates(self.steps);
        }
    }
}

impl<T: Float> Learner<T> for GrowingGas<T> {
    fn codebook(&self) -> &Codebook<T> {
        &self.codebook
    }

    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally) -> usize {
        self.ahead.clear();
        for (position, row) in batch.rows().enumerate().filter(|(_, row)| row.weight > 0.0) {
            self.seeding.observe([&mut self.codebook], row);
            if self.seeding.is_done() {
                let nearest = self.codebook.next_nearest(batch, position, &mut self.ahead);
                tally.add(self.codebook().space().metric, row.weight, nearest[0].rdist);
                self.step(row, nearest);
            } else {
                let measure = |codebook: &Codebook<T>| {
                    codebook.rdists_of(batch, position, &mut Aligned::default()).to_vec()
                };
                self.seeding
                    .seed(&mut self.codebook, row, measure)
                    .for_each(|_| self.topology.push_seed());
            }
        }
        batch.count()
    }

    fn save(&self, archive: &mut Archive) {
        self.codebook.save(archive);
        self.topology.save(archive);
        self.seeding.save(archive);
        archive.put("steps", || arr0(self.steps));
    }
}
