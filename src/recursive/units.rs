//! The units of a recursive model: each has a prototype, contexts and, for a time, a label.

use super::context::{Context, Moves, Response};
use super::labels::Labels;
use super::memory::Memory;
use crate::Float;
use crate::data::Row;
use crate::search::Codebook;

#[derive(Clone)]
pub(super) struct Units<T: Float> {
    pub inputs: Codebook<T>,
    pub context: Box<dyn Context<T>>,
    pub labels: Option<Labels<T>>,
}

impl<T: Float> Units<T> {
    #[inline]
    pub fn pull(&mut self, row: Row<T>, response: &Response<T>, moves: Moves<T>) {
        self.context.pull(&mut self.inputs, row, response, moves);
        if let Some(labels) = &mut self.labels {
            labels.pull(moves);
        }
    }

    #[inline]
    pub fn remember(&self, winner: usize, response: &mut Response<T>) {
        self.context.remember(&self.inputs, winner, response);
    }

    /// Puts a unit, or a new one at the end, on a prototype and the present pasts.
    pub fn place(&mut self, unit: usize, prototype: &[T], memory: &Memory<T>) {
        if unit == self.inputs.count() {
            self.inputs.push(prototype);
            self.labels.iter_mut().for_each(Labels::push);
        }
        self.inputs.place(unit, prototype.to_vec());
        self.context.adopt(unit, memory);
    }

    /// All that has to grow and shrink with a net.
    pub fn codebooks(&mut self) -> impl Iterator<Item = &mut Codebook<T>> {
        let labels = self.labels.iter_mut().map(|labels| &mut labels.codebook);
        [&mut self.inputs].into_iter().chain(self.context.codebooks()).chain(labels)
    }
}
