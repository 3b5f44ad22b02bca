//! From one row's distances to every prototype's rate.

use ndarray::{Array1, aview1};

use super::{CUTOFF, Map, Neighborhood, Winner, rank_weights, weighted_ranks};
use crate::search::{Ranker, first_lowest, lowest};
use crate::simd::{Aligned, Level, decay, weigh};
use crate::{Float, Space};

#[derive(Clone, Default)]
pub struct Rates<T> {
    rates: Aligned<T>,
    ranker: Ranker,
    /// 0, 1, 2 and so on, and the rate of each.
    ranks: Vec<T>,
    by_rank: Vec<T>,
    kernel: Vec<f64>,
}

impl<T: Float> Rates<T> {
    /// Returns the nearest prototype and, for a gas, the next. The rdists are padded to whole vectors.
    pub fn fill(
        &mut self,
        neighborhood: &Neighborhood,
        space: &Space,
        rdists: &[T],
        count: usize,
        radius: f64,
        rate: f64,
    ) -> [usize; 2] {
        self.rates.resize(rdists.len(), T::zero());
        match neighborhood {
            Neighborhood::Ranks if weighted_ranks(radius, count) <= 2 => {
                let nearest = match count {
                    1 => [0, 0],
                    _ => lowest(space.level, rdists),
                };
                let rates = rank_weights(radius, count).map(|weight| rate * weight);
                self.set(rdists.len(), nearest.into_iter().zip(rates));
                nearest
            }
            Neighborhood::Ranks => {
                let ranks = weighted_ranks(radius, count);
                let mut order = self.ranker.leading(space.level, rdists, count, ranks);
                let by_rank = ranks.next_multiple_of(T::LANES);
                self.ranks.extend((self.ranks.len()..by_rank).map(T::of_index));
                self.by_rank.clear();
                self.by_rank.extend_from_slice(&self.ranks[..by_rank]);
                decay(space.level, &mut self.by_rank, radius, 0.0, rate);
                let rates = &mut *self.rates;
                rates.fill(T::zero());
                order.clone().zip(&self.by_rank).for_each(|(index, &rate)| rates[index] = rate);
                [(); 2].map(|()| order.next().unwrap_or(0))
            }
            Neighborhood::Map(map) => {
                let nearest = first_lowest(space.level, rdists);
                let winner = match map.winner {
                    Winner::Kohonen => nearest,
                    Winner::Heskes => self.heskes_winner(map, space, &rdists[..count], radius),
                };
                map.weights(space.level, winner, (radius, CUTOFF), rate, &mut self.rates);
                [nearest; 2]
            }
        }
    }

    /// Gives some prototypes these rates, and the rest of `len` none.
    #[inline]
    pub fn set(&mut self, len: usize, rates: impl Iterator<Item = (usize, f64)>) {
        self.rates.resize(len, T::zero());
        self.rates.fill(T::zero());
        rates.for_each(|(index, rate)| self.rates[index] = T::of(rate));
    }

    /// The cutoff keeps the kernel from separating, so this takes every pair of units.
    fn heskes_winner(&mut self, map: &Map, space: &Space, rdists: &[T], radius: f64) -> usize {
        let squares: Array1<f64> =
            rdists.iter().map(|rdist| space.metric.squared_length(rdist.double())).collect();
        self.kernel.resize(self.rates.len(), 0.0);
        let costs = (0..rdists.len()).map(|unit| {
            map.weights(space.level, unit, (radius, CUTOFF), 1.0, &mut self.kernel);
            (aview1(&self.kernel[..rdists.len()]).dot(&squares).to_bits(), unit)
        });
        costs.min().map_or(0, |(_, unit)| unit)
    }

    /// The rates for a row of this weight.
    pub fn weighted(&mut self, level: Level, weight: f64) -> &[T] {
        if weight != 1.0 {
            weigh(level, &mut self.rates, weight);
        }
        &self.rates
    }
}
