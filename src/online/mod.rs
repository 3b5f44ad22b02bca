//! The online trainer of vector quantization, Neural Gas and self-organizing maps.
//!
//! A step pulls every prototype towards the row by the learning rate times its weight in the
//! neighborhood. A gas also learns edges: it links each row's two nearest prototypes.

use ndarray::{ArrayView2, arr0};

use crate::archive::Archive;
use crate::data::Batch;
use crate::error::require;
use crate::graph::{Aging, EdgeGraph, MAX_AGE};
use crate::neighborhood::{Neighborhood, Rates, rank_weights, weighted_ranks};
use crate::search::{Codebook, Lookahead, MAX_PROTOTYPES, Match, Usage};
use crate::seeding::{Seeding, Seeds};
use crate::simd::Aligned;
use crate::{Error, Float, Learner, Result, Schedule, Space, Tally};

#[derive(Clone)]
pub struct Settings {
    pub prototypes: usize,
    pub neighborhood: Neighborhood,
    pub learning_rate: Schedule,
    pub radius: Schedule,
    /// For a gas. A map's edges are its lattice's, and are not kept here.
    pub max_edge_age: Schedule,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        self.neighborhood.check_size(self.prototypes)?;
        require!(
            (1..=MAX_PROTOTYPES).contains(&self.prototypes)
                && self.learning_rate.is_within(1.0)
                && self.radius.is_within(f64::MAX)
                && self.max_edge_age.is_within(MAX_AGE.into()),
            "A setting is out of range."
        );
        Ok(())
    }

    /// The edges to start from, given so many prototypes.
    pub(crate) fn first_graph(&self, count: usize, edges: ArrayView2<i64>) -> Result<EdgeGraph> {
        let wanted = self.prototypes;
        require!(
            count == 0 || count == wanted,
            "init has {count} prototypes, but the model has {wanted}."
        );
        EdgeGraph::with_edges(wanted.min(MAX_PROTOTYPES), Aging::Winner, edges)
    }

    /// A gas links the two nearest prototypes of each step.
    #[inline]
    pub(crate) fn link(&self, graph: &mut EdgeGraph, nearest: [usize; 2], step: i64) {
        if matches!(self.neighborhood, Neighborhood::Ranks) && self.prototypes > 1 {
            graph.learn(nearest, self.max_edge_age.at(step) as u32, &mut Vec::new());
        }
    }
}

#[derive(Clone)]
pub struct OnlineTrainer<T> {
    settings: Settings,
    codebook: Codebook<T>,
    graph: EdgeGraph,
    seeding: Seeding,
    steps: i64,
    ahead: Lookahead<T>,
    rdists: Aligned<T>,
    rates: Rates<T>,
}

impl<T: Float> OnlineTrainer<T> {
    /// With an empty codebook, the first distinct rows become the prototypes.
    pub fn new(settings: Settings, codebook: Codebook<T>, edges: ArrayView2<i64>) -> Result<Self> {
        let seeding = Seeding::new(Seeds::All(settings.prototypes), &codebook);
        let graph = settings.first_graph(codebook.count(), edges)?;
        Self::assemble(settings, codebook, graph, seeding, 0)
    }

    /// Goes on from a saved state, under settings that need not be the same.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        let codebook = Codebook::restore(space, archive)?;
        let count = codebook.count();
        if count != settings.prototypes {
            return Err(Error::Damaged("prototypes".into()));
        }
        let graph = EdgeGraph::restore(count, Aging::Winner, archive)?;
        let seeding = Seeding::restore(Seeds::All(count), &codebook, archive)?;
        let steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        Self::assemble(settings, codebook, graph, seeding, steps)
    }

    fn assemble(
        settings: Settings,
        codebook: Codebook<T>,
        graph: EdgeGraph,
        seeding: Seeding,
        steps: i64,
    ) -> Result<Self> {
        settings.check()?;
        let (ahead, rdists, rates) = Default::default();
        Ok(Self { settings, codebook, graph, seeding, steps, ahead, rdists, rates })
    }

    /// Returns the nearest prototype, and the next if that was needed.
    #[inline]
    fn step(&mut self, batch: &Batch<T>, position: usize) -> [Match<T>; 2] {
        let (rate, radius) =
            (self.settings.learning_rate.at(self.steps), self.settings.radius.at(self.steps));
        let (row, count) = (batch.row(position), self.codebook.count());
        let few_move = count > 1
            && match self.settings.neighborhood {
                Neighborhood::Ranks => weighted_ranks(radius, count) <= 2,
                Neighborhood::Map(_) => radius == 0.0,
            };
        self.codebook.arrange_for(if few_move { Usage::Steps } else { Usage::Dense });
        if few_move {
            let nearest = self.codebook.next_nearest::<2>(batch, position, &mut self.ahead);
            let second_weight = rank_weights(radius, count).nth(1);
            let [first_rate, second_rate] = [1.0, second_weight.unwrap_or(0.0)]
                .map(|weight| T::of(row.weighted_rate(rate * weight)));
            let second = second_weight.map(|_| nearest[1].index).into_iter();
            self.codebook.pull(row, (nearest[0], first_rate), (second, second_rate));
            return nearest;
        }
        self.ahead.clear();
        let (space, rdists) =
            (*self.codebook.space(), self.codebook.rdists_of(batch, position, &mut self.rdists));
        let nearest =
            self.rates.fill(&self.settings.neighborhood, &space, rdists, count, radius, rate);
        let nearest = nearest.map(|index| Match { index, rdist: rdists[index] * row.scale });
        self.codebook.pull_all(row, nearest[0], self.rates.weighted(space.level, row.weight));
        nearest
    }
}

impl<T: Float> Learner<T> for OnlineTrainer<T> {
    fn codebook(&self) -> &Codebook<T> {
        &self.codebook
    }

    fn passes_per_row(&self) -> usize {
        self.settings.neighborhood.passes_per_row()
    }

    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally) -> usize {
        self.ahead.clear();
        for (position, row) in batch.rows().enumerate().filter(|(_, row)| row.weight > 0.0) {
            self.seeding.observe([&mut self.codebook], row);
            if !self.seeding.is_done() {
                self.codebook.arrange_for(Usage::Dense);
                self.seeding.seed(&mut self.codebook, row, |codebook| {
                    codebook.rdists_of(batch, position, &mut self.rdists).to_vec()
                });
                continue;
            }
            let nearest = self.step(batch, position);
            tally.add(self.codebook.space().metric, row.weight, nearest[0].rdist);
            self.settings.link(&mut self.graph, nearest.map(|found| found.index), self.steps);
            self.steps = self.steps.saturating_add(1);
        }
        batch.count()
    }

    fn save(&self, archive: &mut Archive) {
        self.codebook.save(archive);
        self.graph.save(archive);
        self.seeding.save(archive);
        archive.put("steps", || arr0(self.steps));
    }
}
