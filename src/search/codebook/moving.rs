use std::iter::once;

use fearless_simd::Simd;

use super::{Codebook, Layout, Usage, either_layout};
use crate::Float;
use crate::data::Row;
use crate::metric::{Probe, Squared, squared_norm};
use crate::search::step::needs_flushing;
use crate::search::wide::{self};
use crate::search::{Match, narrow};
use crate::simd::dispatch;

/// Evaluates `$body` for the codebook's layout, with the length of `$values` known to the compiler.
macro_rules! unrolled_layout {
    ($codebook:ident, |$simd:ident, $layout:ident, $values:ident| $body:expr) => {
        match &mut $codebook.layout {
            Layout::Narrow($layout) => {
                dispatch!($codebook.space.level, $simd => narrow::unrolled!($values => $body))
            }
            Layout::Wide($layout) => {
                dispatch!($codebook.space.level, $simd => wide::unrolled!($values => $body))
            }
        }
    };
}

impl<T: Float> Codebook<T> {
    /// Moves the winner and its neighbors their shares of the way to the row.
    #[inline]
    pub fn pull(
        &mut self,
        row: Row<T>,
        (winner, winner_rate): (Match<T>, T),
        (neighbors, neighbor_rate): (impl Iterator<Item = usize> + Clone, T),
    ) {
        let (values, moved) = (row.values, neighbors.clone());
        if let Some(labels) = &mut self.labels {
            labels.pull(winner.index, row.class, winner_rate.double());
            moved.clone().for_each(|index| labels.pull(index, row.class, neighbor_rate.double()));
        }
        let lowest_rate = if neighbor_rate > T::zero() { neighbor_rate } else { winner_rate };
        let step = self.squared_step(winner, lowest_rate);
        unrolled_layout!(self, |simd, layout, values| {
            if !row.is_complete() || is_blurred(simd, values, step) {
                layout.pull::<_, true>(simd, row.mover(values), winner_rate, once(winner.index));
                layout.pull::<_, true>(simd, row.mover(values), neighbor_rate, neighbors);
            } else {
                layout.pull::<_, false>(
                    simd,
                    Probe::plain(values),
                    winner_rate,
                    once(winner.index),
                );
                layout.pull::<_, false>(simd, Probe::plain(values), neighbor_rate, neighbors);
            }
        });
        if self.space.metric.has_unit_length() {
            either_layout!(&mut self.layout, layout => dispatch!(self.space.level, simd => {
                for index in once(winner.index).chain(moved) {
                    layout.rescale(simd, index);
                }
            }));
        }
    }

    /// Moves every prototype its share of the way to the row. The codebook must be dense, and the
    /// rates padded with zeros to whole vectors.
    pub fn pull_all(&mut self, row: Row<T>, winner: Match<T>, rates: &[T]) {
        assert_eq!(self.usage, Usage::Dense);
        self.labels.iter_mut().for_each(|labels| labels.pull_all(row.class, rates));
        let (values, rescales) = (row.values, self.space.metric.has_unit_length());
        let width = self.space.width;
        let step = self.squared_step(winner, rates[winner.index] * T::of(1.0 / 16.0));
        unrolled_layout!(self, |simd, layout, values| {
            if !row.is_complete() || is_blurred(simd, values, step) {
                layout.pull_all::<_, true>(simd, row.mover(values), rates, (true, rescales));
            } else {
                let flushes = needs_flushing(&values[..width]);
                layout.pull_all::<_, false>(simd, Probe::plain(values), rates, (flushes, rescales));
            }
        });
    }

    #[inline(always)]
    pub(super) fn squared_step(&self, winner: Match<T>, rate: T) -> T {
        self.space.metric.squared_length(winner.rdist) * rate * rate
    }
}

/// Whether a step is so short beside the row's distance from the origin that rounding blurs it.
#[inline(always)]
pub(super) fn is_blurred<T: Float, S: Simd>(simd: S, row: &[T], squared_step: T) -> bool {
    let blur = T::of(32.0) * T::epsilon();
    T::COMPENSATED && squared_step < blur * blur * squared_norm::<T, S, Squared>(simd, row)
}
