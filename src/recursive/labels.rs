//! Supervision: one more term in the distances that training ranks by. Contexts never see it.

use super::context::Moves;
use crate::data::Row;
use crate::search::{Aligned, Codebook, Space, Usage, blend};
use crate::{Float, Result};

#[derive(Clone, Copy)]
pub struct Supervision<'a> {
    /// Each row's class. One that is not from 0 to below `class_count` stands for none.
    pub classes: &'a [i64],
    pub class_count: usize,
    /// What the squared distance between labels is multiplied by.
    pub weight: f64,
}

#[derive(Clone)]
pub(super) struct Labels<T> {
    pub codebook: Codebook<T>,
    weight: T,
    /// The class of the present row, and the same as a vector.
    class: Option<usize>,
    one_hot: Aligned<T>,
    label_sums: Aligned<T>,
    mixed_sums: Aligned<T>,
}

impl<T: Float> Labels<T> {
    /// Every unit starts with equal shares of the classes.
    pub fn new(inputs: &Codebook<T>, supervision: Supervision) -> Result<Self> {
        let space = Space { width: supervision.class_count, ..*inputs.space() };
        let (mut codebook, weight) = (Codebook::empty(space)?, T::of(supervision.weight));
        codebook.arrange_for(Usage::Dense);
        let (class, label_sums, mixed_sums) = Default::default();
        let one_hot = Aligned::filled(space.stride(), T::zero());
        let mut labels = Self { codebook, weight, class, one_hot, label_sums, mixed_sums };
        (0..inputs.count()).for_each(|_| labels.push());
        Ok(labels)
    }

    pub fn push(&mut self) {
        let classes = self.codebook.space().width;
        self.codebook.push(&vec![T::of(1.0 / classes as f64); classes]);
    }

    /// The sums with the labels' term, for a row of this class.
    pub fn mix<'a>(&'a mut self, class: i64, sums: &'a [T]) -> &'a [T] {
        let space = self.codebook.space();
        self.class = usize::try_from(class).ok().filter(|&class| class < space.width);
        let Some(class) = self.class else { return sums };
        self.one_hot.fill(T::zero());
        self.one_hot[class] = T::one();
        let terms = self.codebook.sums_beside(&self.one_hot, 0, &mut self.label_sums);
        blend(space.level, [(T::one(), sums), (self.weight, terms)], &mut self.mixed_sums);
        &self.mixed_sums
    }

    /// Towards the class that was last mixed in.
    pub fn pull(&mut self, moves: Moves<T>) {
        if self.class.is_some() {
            moves.apply(&mut self.codebook, Row::plain(&self.one_hot), &self.label_sums);
        }
    }
}
