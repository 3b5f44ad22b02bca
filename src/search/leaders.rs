//! Keeps the nearest one or two prototypes while vectors of distances stream past.

use fearless_simd::{Level, prelude::*};

use super::simd::{Vector, counting, dispatch, load, splat};
use crate::Float;

/// A prototype, and the sum that its distance comes from (see [`super::Metric`]).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match<T> {
    pub index: usize,
    pub sum: T,
}

impl<T: Float> Match<T> {
    #[inline(always)]
    pub(super) fn beats(&self, other: &Self) -> bool {
        self.sum < other.sum || (self.sum == other.sum && self.index < other.index)
    }

    /// Takes its place among matches that are sorted best first, if it has earned one.
    #[inline(always)]
    pub(crate) fn enter(mut self, best: &mut [Self]) {
        for held in best {
            if self.beats(held) {
                std::mem::swap(held, &mut self);
            }
        }
    }
}

/// Each lane's best `N`, where `N` is 1 or 2. Indices are held as floats, to share the masks.
pub(super) struct Leaders<T: Float, S: Simd, const N: usize> {
    sums: [Vector<T, S>; N],
    indices: [Vector<T, S>; N],
}

impl<T: Float, S: Simd, const N: usize> Leaders<T, S, N> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { sums: [splat(simd, T::infinity()); N], indices: [splat(simd, T::infinity()); N] }
    }

    /// `RISING` promises higher indices than any before, so that ties need no comparison.
    #[inline(always)]
    pub fn offer<const RISING: bool>(&mut self, sums: Vector<T, S>, indices: Vector<T, S>) {
        let (mut falling_sums, mut falling_indices) = (sums, indices);
        for place in 0..N {
            let (held_sums, held_indices) = (self.sums[place], self.indices[place]);
            let mut wins = sums.simd_lt(held_sums);
            if !RISING {
                wins |= sums.simd_eq(held_sums) & indices.simd_lt(held_indices);
            }
            self.sums[place] = falling_sums.min(held_sums);
            self.indices[place] = wins.select(falling_indices, held_indices);
            falling_sums = sums.max(held_sums);
            falling_indices = wins.select(held_indices, indices);
        }
    }

    /// The best `N` of all lanes. At least `N` finite sums must have been offered.
    #[inline(always)]
    pub fn finish(self) -> [Match<T>; N] {
        let (mut sums, mut indices) = (self.sums[0], self.indices[0]);
        let simd = sums.token();
        let mut best = [Match { index: 0, sum: T::zero() }; N];
        for place in &mut best {
            let sum = sums.reduce_min();
            let mut lanes = sums.simd_eq(splat(simd, sum));
            if lanes.to_bitmask().count_ones() > 1 {
                let lowest = lanes.select(indices, splat(simd, T::infinity())).reduce_min();
                lanes = indices.simd_eq(splat(simd, lowest));
            }
            let lane = lanes.to_bitmask().trailing_zeros() as usize % T::LANES;
            *place = Match { index: indices[lane].index(), sum };
            sums = lanes.select(self.sums[N - 1], sums);
            indices = lanes.select(self.indices[N - 1], indices);
        }
        best
    }
}

/// The first position of the lowest sum. The sums are padded with infinity to whole vectors.
pub(crate) fn first_lowest<T: Float>(level: Level, sums: &[T]) -> usize {
    lowest::<T, 1>(level, sums)[0]
}

/// Likewise, the positions of the lowest `N`, 1 or 2.
pub(crate) fn lowest<T: Float, const N: usize>(level: Level, sums: &[T]) -> [usize; N] {
    dispatch!(level, simd => {
        let (mut leaders, mut indices) = (Leaders::<T, _, N>::new(simd), counting::<T, _>(simd, 0));
        for line in sums.chunks_exact(T::LANES) {
            leaders.offer::<true>(load(simd, line), indices);
            indices += splat(simd, T::of_index(T::LANES));
        }
        leaders.finish().map(|found| found.index)
    })
}
