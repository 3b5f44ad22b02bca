//! The step that a row takes.

use super::summary::Summary;
use crate::data::Batch;
use crate::graph::Topology;
use crate::neighborhood::Neighborhood;
use crate::search::{Codebook, Lookahead, Match};
use crate::seeding::Seeding;
use crate::simd::Aligned;
use crate::{Float, Schedule, Tally};

/// A refit is due when the weight, the distances or their squares have grown by this share. The
/// error cannot grow by more than it before the prototypes answer.
const GROWTH: f64 = 1.0 / 3.0;
/// Between two refits, about so many means open for each prototype.
const OPENINGS: f64 = 3.0;
/// A map gets its order from its first refit, which it waits so many rows for.
const ROWS_BEFORE_A_MAP: i64 = 16;

/// A LiDAR sweep jumps at each edge of an object, but hardly ever this often in a row.
pub(super) const JUMPS_IN_A_ROW: i64 = 5;

#[derive(Clone)]
pub struct Settings {
    pub size: usize,
    /// Whether prototypes are added as their rows come, and always have an edge.
    pub is_net: bool,
    pub neighborhood: Neighborhood,
    /// A map's, over the epochs of a refit.
    pub radius: Schedule,
    pub max_edge_age: u32,
    /// A part of the summary that has taken no row for so many ticks of the clock is dropped.
    pub memory: Option<i64>,
    /// A row takes one tick, or this many while the rows jump about.
    /// Rows in scan order say little about the places that they miss, so they age those slowly.
    pub ticks_per_jump: i64,
}

#[derive(Clone)]
pub struct StreamTrainer<T> {
    pub(super) settings: Settings,
    pub(super) codebook: Codebook<T>,
    pub(super) topology: Topology,
    pub(super) seeding: Seeding,
    pub(super) summary: Summary<T>,
    /// The weight that each prototype stands for.
    pub(super) masses: Vec<f64>,
    /// The tally of all rows at the last refit. The next field tallies the rows since then.
    pub(super) settled: Tally,
    pub(super) recent: Tally,
    pub(super) steps: i64,
    pub(super) clock: i64,
    /// The clock at the last refit.
    pub(super) last_refit: i64,
    /// The last row's two nearest prototypes, and how many rows in a row have jumped.
    pub(super) last_pair: [i64; 2],
    pub(super) jumps: i64,
    pub(super) ahead: Lookahead<T>,
}

impl<T: Float> StreamTrainer<T> {
    pub fn steps(&self) -> i64 {
        self.steps
    }

    pub(crate) fn unseen_count(&self) -> usize {
        self.seeding.unseen_count()
    }

    pub(crate) fn is_due(&self) -> bool {
        let (recent, settled) = (self.recent, self.settled);
        let is_ready = match self.settings.neighborhood {
            Neighborhood::Ranks => self.seeding.is_done(),
            Neighborhood::Map(_) => {
                self.seeding.is_done()
                    || (self.steps >= ROWS_BEFORE_A_MAP && self.seeding.seeded() > 1)
            }
        };
        is_ready
            && (recent.weight > GROWTH * settled.weight
                || recent.distance > GROWTH * settled.distance
                || recent.squared > GROWTH * settled.squared
                || self
                    .settings
                    .memory
                    .is_some_and(|memory| self.clock - self.last_refit > memory / 8))
    }

    /// Required before each new batch.
    pub(crate) fn begin_batch(&mut self) {
        self.ahead.clear();
    }

    /// Learns a row of positive weight, and returns its winner.
    #[inline]
    pub(crate) fn step(&mut self, batch: &Batch<T>, position: usize, tally: &mut Tally) -> usize {
        let (row, metric) = (batch.row(position), self.codebook.space().metric);
        self.seeding.observe([&mut self.codebook, &mut self.summary.means], row);
        self.steps = self
            .steps
            .saturating_add(i64::from(!self.settings.is_net || self.codebook.count() > 1));
        if !self.seeding.is_done()
            && let Some(seed) = self.seed(batch, position)
        {
            return seed;
        }
        let [winner, runner_up] = match self.codebook.count() {
            1 => [Match { index: 0, rdist: self.codebook.measure(row, 0) }; 2],
            _ => self.codebook.next_nearest(batch, position, &mut self.ahead),
        };
        if self.settings.memory.is_some() {
            self.tick([winner.index as i64, runner_up.index as i64]);
        }
        tally.add(metric, row.weight, winner.rdist);
        self.recent.add(metric, row.weight, winner.rdist);
        let price = GROWTH * self.settled.squared / (OPENINGS * self.settings.size as f64);
        self.summary.add(&self.codebook, row, winner, price, self.clock);

        self.masses[winner.index] += row.weight;
        let rate = T::of(row.weight / self.masses[winner.index]);
        self.codebook.pull(row, (winner, rate), (std::iter::empty(), T::zero()));

        let error = row.weight * metric.length(winner.rdist.double());
        self.topology.nodes.record_win(winner.index, self.steps, error, 0.0);
        if matches!(self.settings.neighborhood, Neighborhood::Ranks)
            && winner.index != runner_up.index
        {
            let Topology { graph, to_remove, .. } = &mut self.topology;
            graph.learn([winner.index, runner_up.index], self.settings.max_edge_age, to_remove);
            // No node is removed: one that has lost its last edge gets it back.
            for node in to_remove.drain(..).filter(|_| self.settings.is_net) {
                graph.link(node, if node == winner.index { runner_up.index } else { winner.index });
            }
        }
        winner.index
    }

    /// A row jumps if its winner is neither of the two nearest of the row before it.
    fn tick(&mut self, pair: [i64; 2]) {
        let is_near = std::mem::replace(&mut self.last_pair, pair).contains(&pair[0]);
        self.jumps = if is_near { 0 } else { (self.jumps + 1).min(JUMPS_IN_A_ROW) };
        let ticks = if self.jumps == JUMPS_IN_A_ROW { self.settings.ticks_per_jump } else { 1 };
        self.clock = self.clock.saturating_add(ticks);
    }

    /// Makes the row a prototype, unless one equals it already.
    #[cold]
    fn seed(&mut self, batch: &Batch<T>, position: usize) -> Option<usize> {
        let (row, mut nearest) = (batch.row(position), None);
        let level = self.codebook.space().level;
        let measure = |codebook: &Codebook<T>| {
            let rdists = codebook.rdists_of(batch, position, &mut Aligned::default()).to_vec();
            nearest = Some(crate::search::first_lowest(level, &rdists));
            rdists
        };
        let seed = self.seeding.seed(&mut self.codebook, row, measure).next()?;
        self.ahead.clear();
        (self.topology.count()..self.codebook.count()).for_each(|_| self.topology.push_node());
        if let Some(nearest) = nearest.filter(|_| self.settings.is_net) {
            self.topology.graph.link(seed, nearest);
        }
        self.masses.resize(self.codebook.count(), 0.0);
        self.masses[seed] = row.weight;
        self.settled.weight += row.weight;
        self.summary.make_room(self.codebook.count());
        self.summary.open(seed, &self.codebook.prototype(seed), row.weight, self.clock);
        Some(seed)
    }
}
