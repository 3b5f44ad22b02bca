//! Questions about items, from their dissimilarities to those that the prototypes are made of.

use ndarray::{ArrayView1, ArrayView2};

use super::mixture::Scratch;
use super::ranking::Ranking;
use super::{Matrix, Mixture};
use crate::error::require;
use crate::parallel::Runner;
use crate::queries::Answers;
use crate::simd::{Level, vectorized};
use crate::{Float, Result};

/// An item's squared distances are its squared dissimilarities times a mixture, less offsets.
pub struct Predictor {
    mixture: Mixture,
    /// Each prototype's column, if each is one item. Reading those is faster than multiplying.
    medoids: Option<Vec<usize>>,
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
        runner: Runner,
    ) -> Result<Self> {
        require!(
            mixing.dim() == (offsets.len(), columns.len()) && !offsets.is_empty(),
            "The prototypes' weights, items and offsets do not agree in size."
        );
        let needed_columns = columns.iter().max().map_or(0, |last| last + 1);
        let mixture = Mixture::from_coefficients(mixing, |place| columns[place], runner)?;
        let medoids = mixing.outer_iter().map(|weights| only_one(weights).map(|at| columns[at]));
        let medoids = medoids.collect::<Option<_>>().filter(|_| !needs_double);
        Ok(Self { mixture, medoids, offsets, needed_columns, needs_double })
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
        let (size, runner) = self.mixture.jobs(items, runner);
        let spans = (0..items).step_by(size).map(|first| first..items.min(first + size));
        let jobs = spans.map(|span| (answers.take(span.len()), span));
        let is_single = matrix.is_single() && !self.needs_double;
        runner.for_each(jobs, |(scratch, ranking): &mut (Scratch, Ranking), (mut answers, span)| {
            let write = |products: &mut [f64]| {
                self.write(question, matrix.level, products, ranking, answers.take(1));
            };
            match &self.medoids {
                Some(medoids) => matrix.for_each_row_at(span, medoids, write),
                None => self.mixture.for_each_product(
                    &matrix.transposed(),
                    is_single,
                    span,
                    scratch,
                    write,
                ),
            }
            Ok(())
        })
    }

    #[inline]
    fn write<T: Float>(
        &self,
        question: Question,
        level: Level,
        squares: &mut [f64],
        ranking: &mut Ranking,
        Answers { count, indices, distances }: Answers<T>,
    ) {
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
                    Question::Distances => cells.for_each(|(cell, &square)| *cell = plain(square)),
                    Question::Squares => cells.for_each(|(cell, &square)| *cell = T::of(square)),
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
    }
}

/// Where the weight of 1 is, if all others are 0.
fn only_one(weights: ArrayView1<f64>) -> Option<usize> {
    let mut used = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
    used.next().filter(|(_, weight)| **weight == 1.0 && used.next().is_none()).map(|(at, _)| at)
}
