//! Starting, saving and restoring the trainer.

use ndarray::{Array1, ArrayView2, arr0};

use super::joint::Source;
use super::{
    ContextRule, MAX_CHILDREN, Neighbors, RecursiveTrainer, Response, Settings, Training, Units,
    WeightControl,
};
use crate::archive::Archive;
use crate::error::require;
use crate::search::{Codebook, Usage};
use crate::seeding::Seeding;
use crate::simd::Aligned;
use crate::{Float, Result, Space};

impl<T: Float> RecursiveTrainer<T> {
    /// With an empty codebook, the first frames that differ in value or context become the units.
    pub fn new(settings: Settings, given: Codebook<T>, edges: ArrayView2<i64>) -> Result<Self> {
        let mut inputs = given.always_dense()?;
        let seeding = Seeding::new(settings.training.seeds(), &inputs);
        if let Training::Annealed(annealed) = &settings.training
            && inputs.count() == 0
        {
            annealed.check()?;
            let origin = vec![T::zero(); inputs.space().width];
            (0..annealed.prototypes).for_each(|_| inputs.push(&origin));
        }
        Self::assemble(settings, inputs, seeding, Source::Edges(edges))
    }

    /// Goes on from a saved state, under settings that need not be the same.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        let inputs = Codebook::restore(Space { is_always_dense: true, ..space }, archive)?;
        require!(inputs.count() > 0, "There are no prototypes.");
        let seeding = Seeding::restore(settings.training.seeds(), &inputs, archive)?;
        let mut trainer = Self::assemble(settings, inputs, seeding, Source::Saved(archive))?;
        trainer.steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        trainer.weighting.restore(trainer.inputs().count(), archive)?;
        let carried = trainer.restore_past("carried_past", archive)?;
        trainer.response.memory.resume(carried);
        trainer.queried = Some(trainer.restore_past("queried_past", archive)?);
        Ok(trainer)
    }

    fn assemble(
        settings: Settings,
        mut inputs: Codebook<T>,
        seeding: Seeding,
        source: Source,
    ) -> Result<Self> {
        let Space { metric, width, .. } = *inputs.space();
        let Settings { rule, training, slots, .. } = &settings;
        training.check(inputs.count())?;
        require!(
            (1..=MAX_CHILDREN).contains(slots)
                && metric.norm().has_dot_product()
                && !metric.has_unit_length(),
            "A setting is out of range."
        );
        inputs.arrange_for(Usage::Dense);
        let mut context = rule.build(&inputs, training.map(), *slots)?;
        if let Source::Saved(archive) = source {
            context.restore(archive)?;
        }
        let weighting = WeightControl::new(settings.weighting, training.size(), width)?;
        let mut units = Units { labels: inputs.labels.take(), inputs, context };
        let [input, contexts] = weighting.weights(i64::MAX);
        let merge = match *rule {
            ContextRule::Merge { weight, .. } => Some(([input, contexts / *slots as f64], weight)),
            _ => None,
        };
        Ok(Self {
            neighbors: Neighbors::new(training.clone(), &mut units, merge, source)?,
            response: Response::new(&*units.context, *slots),
            weighting,
            units,
            settings,
            seeding,
            steps: 0,
            rates: Default::default(),
            supervised: Aligned::default(),
            queried: None,
        })
    }

    pub fn save(&self, archive: &mut Archive) {
        self.units.inputs.save(archive);
        self.units.context.save(archive);
        self.weighting.save(self.inputs().count(), archive);
        self.seeding.save(archive);
        archive.put("steps", || arr0(self.steps));
        // A stream's trainer has its own seeding and steps, which replace those above.
        self.neighbors.save(archive);
        archive.put("weights", || Array1::from(self.weighting.weights(self.steps).to_vec()));
        for (name, past) in
            [("carried_past", self.response.memory.latest()), ("queried_past", self.query_start())]
        {
            archive
                .put(name, || Array1::from_iter(self.cells().into_iter().map(|cell| past[cell])));
        }
        self.units.labels.iter().for_each(|labels| labels.save(archive));
    }

    /// The same model in double precision.
    pub fn widened(&self) -> Result<RecursiveTrainer<f64>> {
        let mut archive = Archive::default();
        self.save(&mut archive);
        RecursiveTrainer::restore(self.settings.clone(), *self.inputs().space(), &archive.widened())
    }

    pub(super) fn cells(&self) -> Vec<usize> {
        self.units.context.cells(self.inputs())
    }

    fn restore_past(&self, name: &str, archive: &Archive) -> Result<Aligned<T>> {
        let largest = match self.settings.rule {
            ContextRule::Temporal { .. } => T::max_value(),
            _ => T::of(4.0 * T::LARGEST),
        };
        let values = archive.values(name, self.cells().len(), |value: T| value.abs() <= largest)?;
        Ok(self.past_of(values))
    }

    pub(super) fn past_of(&self, values: impl IntoIterator<Item = T>) -> Aligned<T> {
        let mut past = self.units.context.blank();
        self.cells().into_iter().zip(values).for_each(|(cell, value)| past[cell] = value);
        past
    }
}
