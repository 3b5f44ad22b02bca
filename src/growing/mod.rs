//! Growing Neural Gas (Fritzke 1995), with removal by utility (GNG-U, Fritzke 1997).

mod net;
mod settings;

use ndarray::{ArrayView2, arr0};

use self::net::Net;
use self::settings::STAGE;
pub use self::settings::{ErrorMeasure, Settings};
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::error::require;
use crate::search::{Codebook, Lookahead, Match, Space};
use crate::seeding::Seeding;
use crate::{Float, Learner, Result, Tally};

#[derive(Clone)]
pub struct GrowingGas<T> {
    settings: Settings,
    net: Net<T>,
    seeding: Seeding,
    steps: i64,
    steps_to_insertion: u64,
    rates: [f64; 2],
    ahead: Lookahead<T>,
    isolated: Vec<usize>,
}

impl<T: Float> GrowingGas<T> {
    /// Starts from any graph. A node without an edge is linked to its nearest, and with fewer
    /// than two nodes the first distinct rows supply the rest.
    pub fn new(settings: Settings, codebook: Codebook<T>, edges: ArrayView2<i64>) -> Result<Self> {
        let seeding = Seeding::new(&codebook);
        Self::assemble(settings, Net::new(codebook, edges, settings.edge_aging)?, seeding, 0)
    }

    /// Goes on from a saved state, under settings that need not be the same.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        let net = Net::restore(space, settings.edge_aging, archive)?;
        let steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        Self::assemble(settings, net, Seeding::restore(space.width, archive)?, steps)
    }

    fn assemble(settings: Settings, net: Net<T>, seeding: Seeding, steps: i64) -> Result<Self> {
        settings.check()?;
        let (count, most) = (net.count(), settings.max_nodes);
        require!(
            count <= most,
            "max_nodes is {most}, but there are {count} nodes already. Raise it."
        );
        let steps_to_insertion =
            settings.insertion_period - steps as u64 % settings.insertion_period;
        let (ahead, isolated) = Default::default();
        Ok(Self {
            settings,
            net,
            seeding,
            steps,
            steps_to_insertion,
            rates: settings.rates(steps),
            ahead,
            isolated,
        })
    }

    #[inline]
    fn step(&mut self, row: Row<T>, [winner, runner_up]: [Match<T>; 2]) {
        let Self { settings, net, .. } = self;
        self.steps = self.steps.saturating_add(1);

        let metric = net.codebook.space().metric;
        let error_of = |found: Match<T>| row.weight * settings.error.of(metric, found.sum.double());
        let error = error_of(winner);
        let utility = settings.utility_ratio.map_or(0.0, |_| error_of(runner_up) - error);
        net.nodes.record_win(winner.index, self.steps, error, utility);

        let [winner_rate, neighbor_rate] = self.rates.map(|rate| T::of(row.weighted_rate(rate)));
        let neighbors = net.graph.neighbors(winner.index);
        net.codebook.pull(row, (winner, winner_rate), (neighbors, neighbor_rate));

        net.graph.learn([winner.index, runner_up.index], settings.max_edge_age, &mut self.isolated);
        if !self.isolated.is_empty() {
            net.remove(&mut self.isolated);
            self.ahead.clear();
        }

        self.steps_to_insertion -= 1;
        if self.steps_to_insertion == 0 {
            self.steps_to_insertion = settings.insertion_period;
            if let Some(ratio) = settings.utility_ratio {
                net.remove_useless(ratio);
                self.ahead.clear();
            }
            if net.count() < settings.max_nodes {
                net.split_worst(settings.split_decay);
                self.ahead.clear();
            }
        }
        net.nodes.decay(settings.error_decay);
        if self.steps % STAGE == 0 {
            self.rates = settings.rates(self.steps);
        }
    }
}

impl<T: Float> Learner<T> for GrowingGas<T> {
    fn codebook(&self) -> &Codebook<T> {
        &self.net.codebook
    }

    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally) {
        self.ahead.clear();
        for (position, row) in batch.rows().enumerate().filter(|(_, row)| row.weight > 0.0) {
            self.seeding.observe(&mut self.net.codebook, row);
            if self.net.count() >= 2 {
                let nearest = self.net.codebook.next_nearest(batch, position, &mut self.ahead);
                tally.add(self.codebook().space().metric, row.weight, nearest[0].sum);
                self.step(row, nearest);
            } else if let Some(seed) = Seeding::sprout(&self.net.codebook, batch, position) {
                self.net.push_seed(&seed);
            }
        }
    }

    fn save(&self, archive: &mut Archive) {
        self.net.save(archive);
        self.seeding.save(archive);
        archive.put("steps", || arr0(self.steps));
    }
}
