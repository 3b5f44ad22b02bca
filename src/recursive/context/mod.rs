//! The context rules: how a model represents what came before a frame, or what is below a vertex.

mod leaky;
mod learned;
mod places;

use dyn_clone::DynClone;

use self::leaky::{Recurrent, Temporal};
use self::learned::{Code, Learned};
use self::places::Places;
use super::memory::Memory;
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::error::require;
use crate::neighborhood::Map;
use crate::search::{Aligned, Codebook, Match};
use crate::{Float, Result};

#[derive(Clone, Debug)]
pub enum ContextRule {
    /// A blend of the last winner's prototype, by `weight`, and its context.
    Merge { weight: f64, first_context: Vec<f64> },
    /// Each unit's leaky sum of squared distances: the temporal Kohonen map.
    Temporal { leak: f64 },
    /// Each unit's leaky mean of gaps: the recurrent SOM.
    Recurrent { leak: f64 },
    /// Every unit's last activity `exp(-distance)`: the recursive SOM.
    Recursive,
    /// The leaky sums of every unit's input term.
    Feedback { leak: f64 },
    /// The last winner's place on the lattice: the SOM for structured data. Distances on the
    /// lattice count in multiples of `diameter`.
    Structured { diameter: f64 },
}

/// What the units make of one frame. Sums are padded to whole vectors, and padding never wins.
#[derive(Clone)]
pub(super) struct Response<T> {
    pub memory: Memory<T>,
    /// What the input's and each context's squared distances are multiplied by.
    pub weights: [T; 2],
    /// The squared distances from the frame, and from each slot's past.
    pub input_sums: Aligned<T>,
    pub context_sums: Vec<Aligned<T>>,
    /// The model's squared distances.
    pub sums: Aligned<T>,
    /// The past that this frame leaves.
    pub next: Aligned<T>,
}

impl<T: Float> Response<T> {
    pub fn new(context: &dyn Context<T>, slots: usize) -> Self {
        Self {
            memory: Memory::new(context.blank(), slots),
            weights: [T::one(); 2],
            input_sums: Aligned::default(),
            context_sums: vec![Aligned::default(); slots],
            sums: Aligned::default(),
            next: context.blank(),
        }
    }
}

/// Who moves in a step: the winner, and every unit's rate.
#[derive(Clone, Copy)]
pub(super) struct Moves<'a, T> {
    pub winner: usize,
    pub rates: &'a [T],
}

impl<T: Float> Moves<'_, T> {
    /// Pulls a codebook towards a row from which it has these sums.
    #[inline]
    pub fn apply(self, codebook: &mut Codebook<T>, row: Row<T>, sums: &[T]) {
        codebook.pull_all(row, Match { index: self.winner, sum: sums[self.winner] }, self.rates);
    }
}

/// A rule, with the contexts that it learns. A step calls `measure`, `pull` and `remember`.
pub(super) trait Context<T: Float>: DynClone + Send + Sync {
    /// The past of a first frame, or of an absent child.
    fn blank(&self) -> Aligned<T>;

    /// Which values of a past mean something, in the order in which they are saved.
    fn cells(&self, inputs: &Codebook<T>) -> Vec<usize>;

    /// Fills the response's sums.
    fn measure(&self, inputs: &Codebook<T>, frame: (&Batch<T>, usize), response: &mut Response<T>);

    /// Moves prototypes towards the row, and contexts towards the pasts.
    fn pull(
        &mut self,
        inputs: &mut Codebook<T>,
        row: Row<T>,
        response: &Response<T>,
        moves: Moves<T>,
    ) {
        moves.apply(inputs, row, &response.input_sums);
    }

    /// Fills the response's next past, unless `measure` has.
    fn remember(&self, _inputs: &Codebook<T>, _winner: usize, _response: &mut Response<T>) {}

    /// Gives a unit the present pasts as its contexts.
    fn adopt(&mut self, _unit: usize, _memory: &Memory<T>) {}

    /// The contexts that have to grow and shrink with a net.
    fn codebooks(&mut self) -> &mut [Codebook<T>] {
        &mut []
    }

    fn save(&self, _archive: &mut Archive) {}

    fn restore(&mut self, _archive: &Archive) -> Result<()> {
        Ok(())
    }
}

dyn_clone::clone_trait_object!(<T> Context<T> where T: Float);

impl ContextRule {
    /// For these prototypes, with blank contexts. Only the Merge rule does without a map.
    pub(super) fn build<T: Float>(
        &self,
        inputs: &Codebook<T>,
        map: Option<&Map>,
        slots: usize,
    ) -> Result<Box<dyn Context<T>>> {
        let share = |value: f64| {
            require!((0.0..=1.0).contains(&value), "A setting is out of range: {self:?}");
            Ok(T::of(value))
        };
        let learned = |code: Code<T>, blank: &[f64]| Learned::new(code, inputs, blank, slots);
        let silence = || vec![0.0; inputs.count()];
        Ok(match (self, map) {
            (Self::Merge { weight, first_context }, _) => {
                require!(
                    first_context.len() == inputs.space().width,
                    "The first context has the wrong length."
                );
                Box::new(learned(Code::Merge(share(*weight)?), first_context)?)
            }
            (&Self::Structured { diameter }, Some(map)) => {
                Box::new(Places::new(map, diameter, slots)?)
            }
            (&Self::Temporal { leak }, Some(_)) if slots == 1 => {
                Box::new(Temporal { leak: share(leak)?, len: inputs.padded_count() })
            }
            (&Self::Recurrent { leak }, Some(_)) if slots == 1 => {
                Box::new(Recurrent { leak: share(leak)?, len: inputs.trace_len() })
            }
            (Self::Recursive, Some(_)) if slots == 1 => {
                Box::new(learned(Code::Activity, &silence())?)
            }
            (&Self::Feedback { leak }, Some(_)) if slots == 1 => {
                Box::new(learned(Code::Feedback(share(leak)?), &silence())?)
            }
            _ => return Err(crate::Error::Invalid(format!("{self:?} needs a map of sequences."))),
        })
    }
}
