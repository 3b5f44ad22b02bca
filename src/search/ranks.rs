//! Sorts the nearest few of many distances: a vectorized quicksort that drops the parts it does
//! not need, and ranks short parts by counting. Both steps are stable, so ties keep index order.

use fearless_simd::{Level, dispatch, prelude::*};

use super::simd::{Aligned, Vector, counting, load, splat};
use crate::Float;

/// Parts of up to this many vectors are ranked by counting.
const SHORT: usize = 4;

/// A stretch of the arena, padded with infinity, whose members take the ranks from `first_rank` on.
#[derive(Clone, Copy)]
struct Part {
    start: usize,
    len: usize,
    first_rank: usize,
}

#[derive(Clone, Default)]
pub struct Ranker<T> {
    /// Used like a stack: a part's halves are written above it.
    sums: Aligned<T>,
    indices: Aligned<T>,
    pending: Vec<Part>,
    order: Vec<u32>,
}

impl<T: Float> Ranker<T> {
    /// The indices of the `wanted` lowest of `len` finite sums, lowest first. Infinity must pad
    /// the sums to whole vectors.
    pub fn leading(&mut self, level: Level, sums: &[T], len: usize, wanted: usize) -> &[u32] {
        dispatch!(level, simd => self.sort(simd, sums, len, wanted));
        &self.order[..wanted]
    }

    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, sums: &[T], len: usize, wanted: usize) {
        self.order.resize(len, 0);
        self.reserve(room::<T>(len));
        let lines =
            self.sums.chunks_exact_mut(T::LANES).zip(self.indices.chunks_exact_mut(T::LANES));
        let mut counted = counting::<T, S>(simd, 0);
        for ((copy, indices), line) in
            lines.zip(sums.chunks_exact(T::LANES).take(len.div_ceil(T::LANES)))
        {
            load(simd, line).store_slice(copy);
            counted.store_slice(indices);
            counted += splat(simd, T::of_index(T::LANES));
        }
        self.pending.push(Part { start: 0, len, first_rank: 0 });
        while let Some(part) = self.pending.pop() {
            let (vectors, wanted_here) = (part.len.div_ceil(T::LANES), wanted - part.first_rank);
            match vectors {
                1 => self.count_ranks::<S, 1>(simd, part),
                2 => self.count_ranks::<S, 2>(simd, part),
                3 => self.count_ranks::<S, 3>(simd, part),
                SHORT => self.count_ranks::<S, SHORT>(simd, part),
                _ => self.split(simd, part, wanted_here),
            }
        }
    }

    #[inline(always)]
    fn reserve(&mut self, len: usize) {
        if self.sums.len() < len {
            self.sums.resize(len, T::zero());
            self.indices.resize(len, T::zero());
        }
    }

    #[inline(always)]
    fn count_ranks<S: Simd, const VECTORS: usize>(&mut self, simd: S, part: Part) {
        let sums = &self.sums[part.start..][..VECTORS * T::LANES];
        let ranks = lower_counts::<T, S, VECTORS>(simd, sums, part.len);
        let (order, mut tied) =
            (&mut self.order[part.first_rank..][..part.len], [0_u8; SHORT * 16]);
        for (member, index) in self.indices[part.start..][..part.len].iter().enumerate() {
            let rank = ranks[member / T::LANES][member % T::LANES].index() % tied.len();
            order[rank + usize::from(tied[rank])] = index.index() as u32;
            tied[rank] += 1;
        }
    }

    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, part: Part, wanted: usize) {
        let upper_start = part.start + room::<T>(part.len);
        let lower_start = upper_start + room::<T>(part.len);
        self.reserve(lower_start + room::<T>(part.len));
        let mut pivot = self.pivot(simd, part, wanted);
        let mut lower_len = self.keep::<S, true>(simd, part, pivot, lower_start);
        if lower_len == part.len {
            // The pivot was the largest sum. Cut just below it instead, unless all are equal.
            let below =
                self.sums[part.start..][..part.len].iter().copied().filter(|&sum| sum < pivot);
            let Some(next_lower) = below.reduce(T::max) else {
                let indices = &self.indices[part.start..][..part.len];
                let ranks = self.order[part.first_rank..].iter_mut().zip(indices);
                return ranks.for_each(|(place, index)| *place = index.index() as u32);
            };
            pivot = next_lower;
            lower_len = self.keep::<S, true>(simd, part, pivot, lower_start);
        }
        if lower_len < wanted {
            self.keep::<S, false>(simd, part, pivot, upper_start);
            let (len, first_rank) = (part.len - lower_len, part.first_rank + lower_len);
            self.pending.push(Part { start: upper_start, len, first_rank });
        }
        self.pending.push(Part { start: lower_start, len: lower_len, ..part });
    }

    #[inline(always)]
    fn pivot<S: Simd>(&self, simd: S, part: Part, wanted: usize) -> T {
        let sums = &self.sums[part.start..][..part.len];
        let mut sample = load(simd, sums);
        let place = if wanted <= T::LANES * 3 / 4 {
            // Each lane's minimum is a different sum, so the n-th of them has at least n below.
            for line in sums.chunks_exact(T::LANES) {
                sample = sample.min(load(simd, line));
            }
            wanted - 1
        } else {
            for (lane, value) in sample.as_mut_slice().iter_mut().enumerate() {
                *value = sums[lane * (part.len / T::LANES)];
            }
            (wanted * T::LANES / part.len + 1).min(T::LANES / 2 - 1)
        };
        let [ranks] = lower_counts::<T, S, 1>(simd, sample.as_slice(), T::LANES);
        let is_low = ranks.simd_le(splat(simd, T::of_index(place)));
        is_low.select(sample, splat(simd, T::neg_infinity())).reduce_max()
    }

    /// Copies the members up to the pivot (`LOWER`) or above it to `target`, and counts them.
    #[inline(always)]
    fn keep<S: Simd, const LOWER: bool>(
        &mut self,
        simd: S,
        part: Part,
        pivot: T,
        target: usize,
    ) -> usize {
        let (sums, kept_sums) = self.sums.split_at_mut(target);
        let (indices, kept_indices) = self.indices.split_at_mut(target);
        let cells = part.start..part.start + part.len.next_multiple_of(T::LANES);
        let mut kept = 0;
        for (sums, indices) in
            sums[cells.clone()].chunks_exact(T::LANES).zip(indices[cells].chunks_exact(T::LANES))
        {
            let (sums, pivot) = (load(simd, sums), splat(simd, pivot));
            let stays = if LOWER { sums.simd_le(pivot) } else { sums.simd_gt(pivot) };
            sums.compress(stays).store_slice(&mut kept_sums[kept..][..T::LANES]);
            load(simd, indices).compress(stays).store_slice(&mut kept_indices[kept..][..T::LANES]);
            kept += stays.to_bitmask().count_ones() as usize;
        }
        splat(simd, T::infinity()).store_slice(&mut kept_sums[kept..][..T::LANES]);
        kept
    }
}

/// What a part of this length may write to: its vectors, and one for the padding.
fn room<T: Float>(len: usize) -> usize {
    len.next_multiple_of(T::LANES) + T::LANES
}

/// For each lane, how many of the first `len` sums are lower.
#[inline(always)]
fn lower_counts<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &[T],
    len: usize,
) -> [Vector<T, S>; VECTORS] {
    let mut counts = [splat(simd, T::zero()); VECTORS];
    for &other in &sums[..len] {
        for (vector, count) in counts.iter_mut().enumerate() {
            let is_lower = splat(simd, other).simd_lt(load(simd, &sums[vector * T::LANES..]));
            *count = is_lower.select(*count + splat(simd, T::one()), *count);
        }
    }
    counts
}
