//! Fits the prototypes to the summary, and brings the edges along.

use ndarray::{Array2, Axis};

use super::StreamTrainer;
use crate::batch::BatchTrainer;
use crate::data::Rows;
use crate::graph::{Aging, EdgeGraph};
use crate::neighborhood::{Map, Neighborhood, Winner};
use crate::parallel::Runner;
use crate::queries::matches;
use crate::relocation::relocate;
use crate::search::Codebook;
use crate::{Float, Result, Schedule, Tally, memory};

/// After a refit, the summary has at most so many means for each prototype.
const MEANS_PER_PROTOTYPE: usize = 4;
/// A map is ordered anew only if that lowers its cost by this share.
const LEAST_MAP_GAIN: f64 = 0.05;

impl<T: Float> StreamTrainer<T> {
    pub(crate) fn fit_to_summary(&mut self, runner: Runner) -> Result<()> {
        if let Some(memory) = self.settings.memory {
            self.summary.forget(self.clock - memory);
            self.fade(memory);
        }
        let (vectors, masses) = (self.summary.vectors(), self.summary.masses.clone());
        let rows = Rows::from(T::values(vectors.view())).weighted(Some(&masses))?;
        let winners = match &self.settings.neighborhood {
            Neighborhood::Ranks => {
                let floor = self.summary.scatters.iter().sum();
                let settled = relocate(self.codebook.clone(), &rows, floor, runner)?;
                let before = std::mem::replace(&mut self.codebook, settled.codebook);
                self.relink(&before, &rows, runner)?;
                settled.winners
            }
            Neighborhood::Map(map) => {
                self.codebook = ordered(&self.codebook, map, self.settings.radius, &rows, runner)?;
                self.seeding.finish();
                matches(&self.codebook, &rows, runner)?
            }
        };

        let metric = self.codebook.space().metric;
        (self.settled, self.recent, self.last_refit) =
            (Tally::default(), Tally::default(), self.clock);
        self.topology.nodes.clear_errors();
        for (([winner], &mass), scatter) in winners.iter().zip(&masses).zip(&self.summary.scatters)
        {
            let squared = metric.squared_length(winner.rdist.double()) + scatter / mass;
            let rdist = metric.norm().of(squared.sqrt());
            self.settled.add(metric, mass, rdist);
            self.topology.nodes.errors[winner.index] += mass * squared.sqrt();
        }
        self.summary.assign(winners.iter().map(|[winner]| winner.index));
        self.summary.shrink(MEANS_PER_PROTOTYPE * self.settings.size);
        self.masses = self.summary.cell_masses();
        Ok(())
    }

    /// Keeps the summary as light as the rows that it should remember, so that it stays mobile.
    fn fade(&mut self, memory: i64) {
        let per_tick = self.recent.weight / (self.clock - self.last_refit).max(1) as f64;
        let factor = per_tick * memory as f64 / self.summary.masses.iter().sum::<f64>();
        if factor < 1.0 && factor > 0.0 {
            let amounts = self.summary.masses.iter_mut().chain(&mut self.summary.scatters);
            amounts.for_each(|amount| *amount = (*amount * factor).max(f64::MIN_POSITIVE));
        }
    }

    /// Links the two nearest prototypes of each mean, and of the middle of each old edge.
    ///
    /// The means alone are too few for a whole graph, and rows may never come their way again.
    fn relink(&mut self, before: &Codebook<T>, means: &Rows, runner: Runner) -> Result<()> {
        let count = self.codebook.count();
        if count < 2 {
            return Ok(());
        }
        let mut is_remembered = vec![false; count];
        matches(before, means, runner)?
            .into_iter()
            .for_each(|[winner]| is_remembered[winner.index] = true);
        let mut old = self.topology.graph.edges();
        old.retain(|(ends, _)| ends.iter().all(|&end| is_remembered[end]));
        let mut aged = Vec::from_iter(
            matches::<T, 2>(&self.codebook, means, runner)?.into_iter().map(|pair| (pair, 0)),
        );
        let points = before.prototypes();
        for edges in old.chunks(count) {
            memory::ensure::<T>(points.len());
            // Slightly off the middle, since between opposite directions there is none.
            let middles =
                Array2::from_shape_fn((edges.len(), points.len_of(Axis(1))), |(edge, feature)| {
                    let [a, b] = edges[edge].0.map(|end| points[(end, feature)]);
                    a + (b - a) * T::of(0.49)
                });
            let pairs = matches::<T, 2>(&self.codebook, &T::values(middles.view()).into(), runner)?;
            aged.extend(pairs.into_iter().zip(edges.iter().map(|&(_, age)| age)));
        }
        let aged = aged.into_iter().map(|(pair, age)| (pair.map(|found| found.index), age));
        self.topology.graph = EdgeGraph::with_ages(count, Aging::Winner, aged.collect());
        if self.settings.is_net { self.topology.link_isolated(&self.codebook) } else { Ok(()) }
    }
}

/// The map after a few epochs at its final radius, or after all epochs if that is clearly better.
fn ordered<T: Float>(
    codebook: &Codebook<T>,
    map: &Map,
    radius: Schedule,
    rows: &Rows,
    runner: Runner,
) -> Result<Codebook<T>> {
    let last = radius.last_step();
    let trained = |epochs: &[i64]| {
        let mut trainer = BatchTrainer::new(codebook.clone(), Neighborhood::Map(map.clone()))?;
        for radius in epochs.iter().map(|&epoch| radius.at(epoch)) {
            let statistics = trainer.accumulate(rows, 0, radius, runner)?;
            trainer.update(statistics, radius, runner)?;
        }
        // At a radius of 1, Heskes' cost feels both a poor fit and a twist.
        let judge = Map { winner: Winner::Heskes, is_normalized: true, ..map.clone() };
        let mut trainer = BatchTrainer::new(trainer.into_codebook(), Neighborhood::Map(judge))?;
        let statistics = trainer.accumulate(rows, 0, radius.at(last).max(1.0), runner)?;
        Ok::<_, crate::Error>((statistics.cost * statistics.tally.squared, trainer.into_codebook()))
    };
    let (polished, reordered) = (trained(&[last; 2])?, trained(&Vec::from_iter(0..=last))?);
    Ok(if reordered.0 < (1.0 - LEAST_MAP_GAIN) * polished.0 { reordered.1 } else { polished.1 })
}
