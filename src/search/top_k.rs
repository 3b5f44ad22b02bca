//! Keeps the nearest one or two prototypes while vectors of distances stream past.

use fearless_simd::{Level, prelude::*};

use crate::Float;
use crate::simd::{Vector, counting, dispatch, load, splat};

/// A prototype, and its reduced distance from a row (see [`crate::metric`]).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match<T> {
    pub index: usize,
    pub rdist: T,
}

impl<T: Float> Match<T> {
    #[inline(always)]
    pub(super) fn beats(&self, other: &Self) -> bool {
        self.rdist < other.rdist || (self.rdist == other.rdist && self.index < other.index)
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
pub(super) struct TopK<T: Float, S: Simd, const N: usize> {
    rdists: [Vector<T, S>; N],
    indices: [Vector<T, S>; N],
}

impl<T: Float, S: Simd, const N: usize> TopK<T, S, N> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { rdists: [splat(simd, T::infinity()); N], indices: [splat(simd, T::infinity()); N] }
    }

    /// `RISING` promises higher indices than any before, so that ties need no comparison.
    #[inline(always)]
    pub fn offer<const RISING: bool>(&mut self, rdists: Vector<T, S>, indices: Vector<T, S>) {
        let (mut falling_rdists, mut falling_indices) = (rdists, indices);
        for place in 0..N {
            let (held_rdists, held_indices) = (self.rdists[place], self.indices[place]);
            let mut wins = rdists.simd_lt(held_rdists);
            if !RISING {
                wins |= rdists.simd_eq(held_rdists) & indices.simd_lt(held_indices);
            }
            self.rdists[place] = falling_rdists.min(held_rdists);
            self.indices[place] = wins.select(falling_indices, held_indices);
            falling_rdists = rdists.max(held_rdists);
            falling_indices = wins.select(held_indices, indices);
        }
    }

    /// The best `N` of each lane.
    #[inline(always)]
    pub fn by_lane(self, found: &mut [[Match<T>; N]]) {
        for (lane, found) in found[..T::LANES].iter_mut().enumerate() {
            for (place, found) in found.iter_mut().enumerate() {
                *found = Match {
                    index: self.indices[place][lane].index(),
                    rdist: self.rdists[place][lane],
                };
            }
        }
    }

    /// The best `N` of all lanes. At least `N` finite rdists must have been offered.
    #[inline(always)]
    pub fn finish(self) -> [Match<T>; N] {
        let (mut rdists, mut indices) = (self.rdists[0], self.indices[0]);
        let simd = rdists.token();
        let mut best = [Match { index: 0, rdist: T::zero() }; N];
        for place in &mut best {
            let rdist = rdists.reduce_min();
            let mut lanes = rdists.simd_eq(splat(simd, rdist));
            if lanes.to_bitmask().count_ones() > 1 {
                let lowest = lanes.select(indices, splat(simd, T::infinity())).reduce_min();
                lanes = indices.simd_eq(splat(simd, lowest));
            }
            let lane = lanes.to_bitmask().trailing_zeros() as usize % T::LANES;
            *place = Match { index: indices[lane].index(), rdist };
            rdists = lanes.select(self.rdists[N - 1], rdists);
            indices = lanes.select(self.indices[N - 1], indices);
        }
        best
    }
}

/// The first position of the lowest rdist. The rdists are padded with infinity to whole vectors.
pub(crate) fn first_lowest<T: Float>(level: Level, rdists: &[T]) -> usize {
    lowest::<T, 1>(level, rdists)[0]
}

/// The positions of the lowest `N` rdists, where `N` is 1 or 2. The rdists are padded with
/// infinity.
pub(crate) fn lowest<T: Float, const N: usize>(level: Level, rdists: &[T]) -> [usize; N] {
    dispatch!(level, simd => {
        let (mut top, mut indices) = (TopK::<T, _, N>::new(simd), counting::<T, _>(simd, 0));
        for line in rdists.chunks_exact(T::LANES) {
            top.offer::<true>(load(simd, line), indices);
            indices += splat(simd, T::of_index(T::LANES));
        }
        top.finish().map(|found| found.index)
    })
}
