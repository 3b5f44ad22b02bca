//! Starting, saving and restoring the trainer.

use ndarray::{Array1, ArrayView2, arr0};

use super::{
    Balance, Cooperation, MAX_CHILDREN, RecursiveTrainer, Response, Settings, Training, Units,
};
use crate::archive::Archive;
use crate::error::require;
use crate::search::{Aligned, Codebook, Metric, Space, Usage};
use crate::seeding::Seeding;
use crate::{Float, Result};

impl<T: Float> RecursiveTrainer<T> {
    /// With an empty codebook, the first frames that differ in value or context become the units.
    pub fn new(
        settings: Settings,
        mut inputs: Codebook<T>,
        edges: ArrayView2<i64>,
    ) -> Result<Self> {
        settings.training.check(inputs.count())?;
        let cooperation = Cooperation::new(settings.training.clone(), &inputs, edges)?;
        let (seeding, seeded) =
            (Seeding::new(&inputs), inputs.count().min(settings.training.sizes().1));
        if let Training::Annealed(annealed) = &settings.training {
            let origin = vec![T::zero(); inputs.space().width];
            (seeded..annealed.prototypes).for_each(|_| inputs.push(&origin));
        }
        Self::assemble(settings, inputs, cooperation, seeding, seeded)
    }

    /// Goes on from a saved state, under settings that need not be the same.
    pub fn restore(settings: Settings, space: Space, archive: &Archive) -> Result<Self> {
        let inputs = Codebook::restore(space, archive)?;
        let (count, wanted) = (inputs.count(), settings.training.sizes().1);
        settings.training.check(count)?;
        let cooperation = Cooperation::restore(settings.training.clone(), count, archive)?;
        let is_possible = |seeded: i64| match cooperation {
            Cooperation::Annealed(..) => (1..=count as i64).contains(&seeded),
            Cooperation::Growing(..) => seeded > 0 && seeded == count.min(wanted) as i64,
        };
        let seeded = archive.scalar("seeded", is_possible)? as usize;
        let seeding = Seeding::restore(space.width, archive)?;
        let mut trainer = Self::assemble(settings, inputs, cooperation, seeding, seeded)?;
        trainer.steps = archive.scalar("steps", |steps: i64| steps >= 0)?;
        trainer.units.context.restore(archive)?;
        trainer.balance.restore(count, archive)?;
        let carried = trainer.restore_past("carried_past", archive)?;
        trainer.response.memory.resume(carried);
        trainer.queried = Some(trainer.restore_past("queried_past", archive)?);
        Ok(trainer)
    }

    fn assemble(
        settings: Settings,
        mut inputs: Codebook<T>,
        cooperation: Cooperation,
        seeding: Seeding,
        seeded: usize,
    ) -> Result<Self> {
        require!(
            (1..=MAX_CHILDREN).contains(&settings.slots)
                && inputs.space().metric == Metric::Euclidean,
            "A setting is out of range."
        );
        inputs.arrange_for(Usage::Dense);
        let context = settings.rule.build(&inputs, settings.training.map(), settings.slots)?;
        Ok(Self {
            response: Response::new(&*context, settings.slots),
            balance: Balance::new(
                settings.weighting,
                settings.training.sizes().0,
                inputs.space().width,
            )?,
            units: Units { inputs, context, labels: None },
            settings,
            cooperation,
            seeding,
            seeded,
            steps: 0,
            rates: Default::default(),
            queried: None,
        })
    }

    /// Labels are written too, but only to be read by the caller.
    pub fn save(&self, archive: &mut Archive) {
        self.units.inputs.save(archive);
        self.units.context.save(archive);
        self.cooperation.save(archive);
        self.balance.save(self.inputs().count(), archive);
        self.seeding.save(archive);
        archive.put("seeded", || arr0(self.seeded as i64));
        archive.put("steps", || arr0(self.steps));
        archive.put("weights", || Array1::from(self.balance.weights(self.steps).to_vec()));
        for (name, past) in
            [("carried_past", self.response.memory.latest()), ("queried_past", self.query_start())]
        {
            archive
                .put(name, || Array1::from_iter(self.cells().into_iter().map(|cell| past[cell])));
        }
        if let Some(labels) = &self.units.labels {
            archive.put("labels", || labels.codebook.prototypes());
        }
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
            super::ContextRule::Temporal { .. } => T::max_value(),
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
