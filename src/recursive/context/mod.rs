//! The context rules: how a model represents what came before a frame, or what is below a vertex.

mod leaky;
mod learned;
mod places;
mod rule;

use dyn_clone::DynClone;
pub use rule::ContextRule;

use super::memory::Memory;
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::search::{Codebook, Match};
use crate::simd::Aligned;
use crate::{Float, Result};

/// What the units make of one frame. Rdists are padded to whole vectors, and padding never wins.
#[derive(Clone)]
pub(super) struct Response<T> {
    pub memory: Memory<T>,
    /// What the input's and each context's squared distances are multiplied by.
    pub weights: [T; 2],
    /// The squared distances from the frame, and from each slot's past.
    pub input_rdists: Aligned<T>,
    pub context_rdists: Vec<Aligned<T>>,
    /// The model's squared distances.
    pub rdists: Aligned<T>,
    /// The past that this frame leaves.
    pub next: Aligned<T>,
}

impl<T: Float> Response<T> {
    pub fn new(context: &dyn Context<T>, slots: usize) -> Self {
        Self {
            memory: Memory::new(context.blank(), slots),
            weights: [T::one(); 2],
            input_rdists: Aligned::default(),
            context_rdists: vec![Aligned::default(); slots],
            rdists: Aligned::default(),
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
    /// Pulls a codebook towards a row from which it has these rdists.
    #[inline]
    pub fn apply(self, codebook: &mut Codebook<T>, row: Row<T>, rdists: &[T]) {
        codebook.pull_all(
            row,
            Match { index: self.winner, rdist: rdists[self.winner] },
            self.rates,
        );
    }
}

/// A rule, with the contexts that it learns. A step calls `measure`, `pull` and `remember`.
pub(super) trait Context<T: Float>: DynClone + Send + Sync {
    /// The past of a first frame, or of an absent child.
    fn blank(&self) -> Aligned<T>;

    /// Which values of a past mean something, in the order in which they are saved.
    fn cells(&self, inputs: &Codebook<T>) -> Vec<usize>;

    /// Fills the response's rdists.
    fn measure(&self, inputs: &Codebook<T>, frame: (&Batch<T>, usize), response: &mut Response<T>);

    /// Moves prototypes towards the row, and contexts towards the pasts.
    fn pull(
        &mut self,
        inputs: &mut Codebook<T>,
        row: Row<T>,
        response: &Response<T>,
        moves: Moves<T>,
    ) {
        moves.apply(inputs, row, &response.input_rdists);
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
