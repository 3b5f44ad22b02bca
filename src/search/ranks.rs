//! Sorts the nearest few of many distances.
//!
//! Each distance becomes a 32-bit key: a *bin* from its leading bits, then its index. A vectorized
//! quicksort cuts the keys between bins and drops the parts it does not need, and a bitonic
//! network sorts short parts. The few keys that share a bin are then ordered by the full distance.

use fearless_simd::{Level, i32x16, prelude::*};

use super::bitonic::bitonic;
use crate::Float;
use crate::simd::{Aligned, dispatch, keep_lanes};

const LANES: usize = 16;
/// Pads the keys, and sorts last.
const VACANT: i32 = i32::MAX;

/// A stretch of the arena, padded to whole vectors, whose keys take the ranks from `first_rank` on.
#[derive(Clone, Copy)]
struct Part {
    start: usize,
    len: usize,
    first_rank: usize,
}

#[derive(Clone, Default)]
pub struct Ranker {
    /// Used like a stack: a part's halves are written above it.
    arena: Aligned<i32>,
    pending: Vec<Part>,
    order: Vec<i32>,
}

impl Ranker {
    /// The indices of the `wanted` lowest rdists, lowest first, and by index among equals.
    ///
    /// The first `len` rdists count, and must not be negative. More must pad them to whole vectors.
    pub fn leading<T: Float>(
        &mut self,
        level: Level,
        rdists: &[T],
        len: usize,
        wanted: usize,
    ) -> impl Iterator<Item = usize> + Clone + use<'_, T> {
        self.order.resize(room(len), 0);
        self.arena.resize(self.arena.len().max(room(len)), 0);
        let index_bits = len.next_power_of_two() as i32 - 1;
        dispatch!(level, simd => {
            write_keys(simd, rdists, len, &mut self.arena);
            self.pending.push(Part { start: 0, len, first_rank: 0 });
            while let Some(part) = self.pending.pop() {
                let (keys, sorted) = (&self.arena[part.start..], &mut self.order[part.first_rank..]);
                let wanted = wanted - part.first_rank;
                let shares_bins = match part.len.div_ceil(LANES) {
                    1 => sort::<_, 1>(simd, keys, part.len, index_bits, sorted),
                    2 => sort::<_, 2>(simd, keys, part.len, index_bits, sorted),
                    3..=4 => sort::<_, 4>(simd, keys, part.len, index_bits, sorted),
                    5..=8 if wanted > LANES * 3 / 4 => sort::<_, 8>(simd, keys, part.len, index_bits, sorted),
                    _ => !self.split(simd, part, wanted, index_bits),
                };
                if shares_bins {
                    order_within_bins(&mut self.order[part.first_rank..][..part.len], index_bits, rdists);
                }
            }
        });
        self.order[..wanted].iter().map(move |key| (key & index_bits) as usize)
    }

    /// Cuts the part in two, unless all its keys share a bin. Then it copies them to the order.
    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, part: Part, wanted: usize, index_bits: i32) -> bool {
        let (space, upper_start) = (room(part.len), part.start + room(part.len));
        self.arena.resize(self.arena.len().max(upper_start + 2 * space), 0);
        let (keys, halves) = self.arena[part.start..].split_at_mut(space);
        let (upper, lower) = halves.split_at_mut(space);
        let lines = &keys.as_chunks().0[..part.len.div_ceil(LANES)];
        let mut pivot = pivot(simd, &keys[..part.len], wanted) | index_bits;
        let mut lower_len = keep::<S, true>(simd, lines, pivot, lower);
        if lower_len == part.len {
            pivot -= index_bits + 1;
            lower_len = keep::<S, true>(simd, lines, pivot, lower);
        }
        if lower_len == 0 {
            self.order[part.first_rank..][..part.len].copy_from_slice(&keys[..part.len]);
            return false;
        }
        if lower_len < wanted {
            keep::<S, false>(simd, lines, pivot, upper);
            let (len, first_rank) = (part.len - lower_len, part.first_rank + lower_len);
            self.pending.push(Part { start: upper_start, len, first_rank });
        }
        self.pending.push(Part { start: upper_start + space, len: lower_len, ..part });
        true
    }
}

/// What a part of this length may write to: its vectors, and one for the padding.
fn room(len: usize) -> usize {
    len.next_multiple_of(LANES) + LANES
}

#[inline(always)]
fn write_keys<T: Float, S: Simd>(simd: S, rdists: &[T], len: usize, keys: &mut [i32]) {
    let keys = &mut keys.as_chunks_mut::<LANES>().0[..len.div_ceil(LANES)];
    let first_indices = i32x16::from_fn(simd, |lane| lane as i32);
    let (mut lowest, mut highest) = (i32x16::splat(simd, VACANT), i32x16::splat(simd, 0));
    for (line, keys) in keys.iter_mut().enumerate() {
        let mut bits = T::leading_bits(simd, &rdists[line * LANES..]);
        if (line + 1) * LANES > len {
            bits = first_indices
                .simd_lt((len % LANES) as i32)
                .select(bits, i32x16::splat(simd, bits[0]));
        }
        (lowest, highest, *keys) = (lowest.min(bits), highest.max(bits), bits.to_array());
    }
    // The bins span just the rdists at hand, and stop short of the vacant key's.
    let (lowest, index_width) = (lowest.reduce_min(), len.next_power_of_two().ilog2());
    let span = (highest.reduce_max() - lowest) as u32;
    let coarsening = (u32::BITS - span.leading_zeros() + index_width).saturating_sub(30);
    let mut indices = first_indices;
    for (line, keys) in keys.iter_mut().enumerate() {
        let bins = (i32x16::simd_from(simd, *keys) - lowest) >> coarsening;
        let mut made = (bins << index_width) | indices;
        if (line + 1) * LANES > len {
            made |= indices.simd_ge(len as i32).to_vector() & VACANT;
        }
        (*keys, indices) = (made.to_array(), indices + LANES as i32);
    }
}

#[inline(always)]
fn pivot<S: Simd>(simd: S, keys: &[i32], wanted: usize) -> i32 {
    let mut sample = i32x16::splat(simd, VACANT);
    let place = if wanted <= LANES * 3 / 4 {
        // Each lane's minimum is a different key, so the n-th of them has at least n up to it.
        for &line in keys.as_chunks::<LANES>().0 {
            sample = sample.min(line);
        }
        wanted - 1
    } else {
        sample = i32x16::from_fn(simd, |lane| keys[lane * (keys.len() / LANES)]);
        (wanted * LANES / keys.len() + 1).min(LANES / 2 - 1)
    };
    bitonic(simd, [sample])[0][place]
}

/// Copies the keys up to the pivot (`LOWER`) or above it, pads them, and counts them.
#[inline(always)]
fn keep<S: Simd, const LOWER: bool>(
    simd: S,
    lines: &[[i32; LANES]],
    pivot: i32,
    target: &mut [i32],
) -> usize {
    let mut kept = 0;
    for &line in lines {
        let keys = i32x16::simd_from(simd, line);
        let stays = if LOWER { keys.simd_le(pivot) } else { keys.simd_gt(pivot) };
        kept += keep_lanes(keys, stays.to_bitmask(), &mut target[kept..]);
    }
    target[kept..][..LANES].fill(VACANT);
    kept
}

/// Sorts a short part, and tells whether any of its keys share a bin.
#[inline(always)]
fn sort<S: Simd, const VECTORS: usize>(
    simd: S,
    keys: &[i32],
    len: usize,
    index_bits: i32,
    sorted: &mut [i32],
) -> bool {
    let vacant = i32x16::splat(simd, VACANT);
    let mut vectors = [vacant; VECTORS];
    for (line, vector) in vectors.iter_mut().enumerate() {
        if line * LANES < len {
            *vector = i32x16::from_slice(simd, &keys[line * LANES..][..LANES]);
        }
    }
    let (vectors, mut shared) = (bitonic(simd, vectors), vacant.simd_lt(vacant));
    for (line, &vector) in vectors.iter().enumerate() {
        if line * LANES < len {
            vector.store_slice(&mut sorted[line * LANES..][..LANES]);
            let following = vector.slide::<1>(*vectors.get(line + 1).unwrap_or(&vacant));
            shared |= (vector ^ following).simd_le(index_bits) & vector.simd_lt(vacant);
        }
    }
    shared.any_true()
}

fn order_within_bins<T: Float>(keys: &mut [i32], index_bits: i32, rdists: &[T]) {
    for bin in keys.chunk_by_mut(|a, b| a ^ b <= index_bits).filter(|bin| bin.len() > 1) {
        bin.sort_unstable_by_key(|&key| {
            (rdists[(key & index_bits) as usize].double().to_bits(), key)
        });
    }
}
