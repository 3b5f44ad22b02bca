//! The units of a recursive model: each has a prototype, contexts and, for a time, a label.

use super::context::{Context, Moves, Response};
use crate::data::Row;
use crate::search::Codebook;
use crate::{Float, Labels};

#[derive(Clone)]
pub(super) struct Units<T: Float> {
    pub inputs: Codebook<T>,
    pub context: Box<dyn Context<T>>,
    pub labels: Option<Labels>,
}

impl<T: Float> Units<T> {
    #[inline]
    pub fn pull(&mut self, row: Row<T>, response: &Response<T>, moves: Moves<T>) {
        self.context.pull(&mut self.inputs, row, response, moves);
        self.labels.iter_mut().for_each(|labels| labels.pull_all(row.class, moves.rates));
    }

    #[inline]
    pub fn remember(&self, winner: usize, response: &mut Response<T>) {
        self.context.remember(&self.inputs, winner, response);
    }

    pub fn push_between(&mut self, ends: [usize; 2]) {
        self.codebooks().for_each(|codebook| codebook.push_between(ends));
        self.labels.iter_mut().for_each(|labels| labels.push_between(ends));
    }

    pub fn swap_remove(&mut self, unit: usize) {
        self.codebooks().for_each(|codebook| codebook.swap_remove(unit));
        self.labels.iter_mut().for_each(|labels| labels.swap_remove(unit));
    }

    pub fn codebooks(&mut self) -> impl Iterator<Item = &mut Codebook<T>> {
        [&mut self.inputs].into_iter().chain(self.context.codebooks())
    }
}
