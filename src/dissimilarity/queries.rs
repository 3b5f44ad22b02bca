//! Questions about items, from their dissimilarities to those that the prototypes are made of.

use ndarray::ArrayView2;

use super::mixture::Scratch;
use super::ranking::Ranking;
use super::{Matrix, Mixture};
use crate::error::require;
use crate::parallel::Runner;
use crate::queries::Answers;
use crate::search::vectorized;
use crate::{Float, Result};

/// An item's squared distances are its squared dissimilarities times a mixture, less offsets.
pub struct Predictor {
    mixture: Mixture,
    offsets: Vec<f64>,
    needed_columns: usize,
    /// Weights that are large and of both signs must not have their terms rounded to float32.
    needs_double: bool,
}

/// What to say about each item. Negative squares count as no distance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Nearest,
    Distances,
    /// To all prototypes, and as they are.
    Squares,
}

impl Predictor {
    /// `mixing` is prototypes by items, and `columns` says where a matrix has those items.
    pub fn new(
        mixing: ArrayView2<f64>,
        columns: &[usize],
        offsets: Vec<f64>,
        needs_double: bool,
    ) -> Result<Self> {
        require!(
            mixing.dim() == (offsets.len(), columns.len()) && !offsets.is_empty(),
            "The prototypes' weights, items and offsets do not agree in size."
        );
        let needed_columns = columns.iter().max().map_or(0, |last| last + 1);
        let mixture = Mixture::from_coefficients_of(columns.iter().copied(), mixing);
        Ok(Self { mixture, offsets, needed_columns, needs_double })
    }

    pub fn count(&self) -> usize {
        self.offsets.len()
    }

    /// For the rows of the matrix, whose values must have been checked.
    pub fn answer<T: Float>(
        &self,
        question: Question,
        matrix: &Matrix,
        mut answers: Answers<T>,
        runner: Runner,
    ) -> Result<()> {
        answers.check(self.count())?;
        let (items, columns) = matrix.shape();
        require!(columns >= self.needed_columns, "The matrix has too few columns.");
        let (size, level) = (self.mixture.job_size(items), matrix.level);
        let spans = (0..items).step_by(size).map(|first| first..items.min(first + size));
        let jobs = spans.map(|span| (answers.take(span.len()), span));
        let (by_column, is_single) =
            (matrix.transposed(), matrix.is_single() && !self.needs_double);
        runner.for_each(jobs, |(scratch, ranking): &mut (Scratch, Ranking), (mut answers, span)| {
            self.mixture.for_each_product(&by_column, is_single, span, scratch, |squares| {
                let Answers { count, indices, distances } = answers.take(1);
                let plain = |square: f64| T::of(if square > 0.0 { square } else { 0.0 }).sqrt();
                vectorized(
                    level,
                    #[inline(always)]
                    || {
                        squares
                            .iter_mut()
                            .zip(&self.offsets)
                            .for_each(|(square, offset)| *square -= offset);
                        let cells = distances.iter_mut().zip(&*squares);
                        match question {
                            Question::Distances => {
                                cells.for_each(|(cell, &square)| *cell = plain(square))
                            }
                            Question::Squares => {
                                cells.for_each(|(cell, &square)| *cell = T::of(square))
                            }
                            Question::Nearest => {}
                        }
                    },
                );
                if question == Question::Nearest {
                    let order = ranking.leading(level, squares, count);
                    indices.iter_mut().zip(order).for_each(|(cell, &index)| *cell = index as i64);
                    distances
                        .iter_mut()
                        .zip(order)
                        .for_each(|(cell, &index)| *cell = plain(squares[index]));
                }
            });
            Ok(())
        })
    }
}
