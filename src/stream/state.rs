//! Starting, saving and restoring the trainer.

use ndarray::{Array1, ArrayView2, arr0, arr1};

use super::summary::Summary;
use super::trainer::JUMPS_IN_A_ROW;
use super::{Settings, StreamTrainer};
use crate::archive::Archive;
use crate::data::Batch;
use crate::error::require;
use crate::graph::{Aging, EdgeGraph, MAX_AGE, NodeStore, Topology};
use crate::parallel::Runner;
use crate::search::{Codebook, MAX_PROTOTYPES};
use crate::seeding::{Seeding, Seeds};
use crate::{Error, Float, Learner, Result, Space, Tally};

impl Settings {
    pub(crate) fn seeds(&self) -> Seeds {
        if self.is_net { Seeds::Nodes(self.size) } else { Seeds::All(self.size) }
    }

    pub(crate) fn check(&self, count: usize) -> Result<()> {
        let size = self.size;
        self.neighborhood.check_size(size)?;
        require!(
            !self.is_net || count <= size,
            "max_nodes is {size}, but there are {count} nodes already. Raise it."
        );
        require!(
            self.is_net || [0, size].contains(&count),
            "init has {count} prototypes, but the model has {size}."
        );
        require!(
            (1..=MAX_PROTOTYPES).contains(&size)
                && self.max_edge_age <= MAX_AGE
                && self.radius.is_within(f64::MAX)
                && (0..=1000).contains(&self.radius.last_step())
                && self.memory.is_none_or(|memory| memory > 0)
                && self.ticks_per_jump > 0,
            "A setting is out of range."
        );
        Ok(())
    }
}

impl<T: Float> StreamTrainer<T> {
    /// A given prototype counts as one row. The first distinct rows supply those that are missing.
    pub fn new(settings: Settings, codebook: Codebook<T>, edges: ArrayView2<i64>) -> Result<Self> {
        let count = codebook.count();
        let topology = Topology::of(
            NodeStore::new(count),
            EdgeGraph::with_edges(count, Aging::Winner, edges)?,
        );
        let seeding = Seeding::new(settings.seeds(), &codebook);
        Self::assemble(
            settings,
            codebook,
            (topology, seeding),
            (vec![1.0; count], vec![0.0; count]),
            0,
        )
    }

    /// Goes on from the saved state of this trainer or of a published one.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        Self::restore_around(settings, Codebook::restore(space, archive)?, archive)
    }

    /// Without a saved summary, each prototype stands for its `masses` and `scatters`, or else for
    /// an equal part of the steps.
    pub(crate) fn restore_around(
        settings: Settings,
        codebook: Codebook<T>,
        archive: &Archive,
    ) -> Result<Self> {
        let (count, space) = (codebook.count(), *codebook.space());
        require!(count > 0, "There are no prototypes.");
        let nodes = if settings.is_net {
            NodeStore::restore(count, archive)?
        } else {
            NodeStore::new(count)
        };
        let topology = Topology::of(nodes, EdgeGraph::restore(count, Aging::Winner, archive)?);
        let seeding = Seeding::restore(settings.seeds(), &codebook, archive)?;
        let steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        let is_amount = |value: f64| (0.0..f64::MAX).contains(&value);
        let amounts = |name: &str, default: f64| match archive.has(name) {
            true => archive.values(name, count, is_amount),
            false => Ok(vec![default; count]),
        };
        let past =
            (amounts("masses", (steps as f64 / count as f64).max(1.0))?, amounts("scatters", 0.0)?);
        let mut trainer = Self::assemble(settings, codebook, (topology, seeding), past, steps)?;
        if archive.has("summary") {
            trainer.summary = Summary::restore(space, count, archive)?;
            trainer.clock = archive.scalar("clock", |ticks: i64| ticks >= 0)?;
            trainer.last_refit =
                archive.scalar("last_refit", |ticks| (0..=trainer.clock).contains(&ticks))?;
            let pair =
                archive.values("last_pair", 2, |index| (0..count as i64).contains(&index))?;
            trainer.jumps =
                archive.scalar("jumps", |jumps| (0..=JUMPS_IN_A_ROW).contains(&jumps))?;
            trainer.last_pair = [pair[0], pair[1]];
            let [a, b, c, d, e, f] = archive.values("tallies", 6, is_amount)?[..] else {
                return Err(Error::Damaged("tallies".into()));
            };
            trainer.settled = Tally { weight: a, distance: b, squared: c };
            trainer.recent = Tally { weight: d, distance: e, squared: f };
        }
        Ok(trainer)
    }

    fn assemble(
        settings: Settings,
        codebook: Codebook<T>,
        (mut topology, seeding): (Topology, Seeding),
        (masses, scatters): (Vec<f64>, Vec<f64>),
        steps: i64,
    ) -> Result<Self> {
        settings.check(codebook.count())?;
        if settings.is_net {
            topology.link_isolated(&codebook)?;
        }
        let (mut settled, metric) = (Tally::default(), codebook.space().metric);
        for (&mass, scatter) in masses.iter().zip(&scatters).filter(|(mass, _)| **mass > 0.0) {
            settled.add(metric, mass, metric.norm().of((scatter / mass).sqrt()));
        }
        let summary = Summary::new(&codebook, &masses, &scatters, 0)?;
        let (recent, ahead) = Default::default();
        Ok(Self {
            settings,
            codebook,
            topology,
            seeding,
            summary,
            masses,
            settled,
            recent,
            steps,
            clock: 0,
            last_refit: 0,
            last_pair: [0; 2],
            jumps: 0,
            ahead,
        })
    }

    /// Writes all but the prototypes.
    pub(crate) fn save_around(&self, archive: &mut Archive) {
        if self.settings.is_net {
            self.topology.save(archive)
        } else {
            self.topology.graph.save(archive)
        }
        self.seeding.save(archive);
        self.summary.save(archive);
        archive.put("masses", || Array1::from(self.masses.clone()));
        archive.put("steps", || arr0(self.steps));
        archive.put("clock", || arr0(self.clock));
        archive.put("jumps", || arr0(self.jumps));
        archive.put("last_pair", || arr1(&self.last_pair));
        archive.put("last_refit", || arr0(self.last_refit));
        let tallies =
            [self.settled, self.recent].map(|tally| [tally.weight, tally.distance, tally.squared]);
        archive.put("tallies", || arr1(tallies.as_flattened()));
    }
}

impl<T: Float> Learner<T> for StreamTrainer<T> {
    fn codebook(&self) -> &Codebook<T> {
        &self.codebook
    }

    fn learn(&mut self, batch: &Batch<T>, tally: &mut Tally) -> usize {
        self.begin_batch();
        for (position, _) in batch.rows().enumerate().filter(|(_, row)| row.weight > 0.0) {
            self.step(batch, position, tally);
            if self.is_due() {
                return position + 1;
            }
        }
        batch.count()
    }

    fn is_refit_due(&self) -> bool {
        self.is_due()
    }

    fn refit(&mut self, runner: Runner) -> Result<()> {
        self.fit_to_summary(runner)
    }

    fn save(&self, archive: &mut Archive) {
        self.codebook.save(archive);
        self.save_around(archive);
    }
}
