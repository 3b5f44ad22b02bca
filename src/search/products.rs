//! Kernels on stretches of a dissimilarity matrix.

use fearless_simd::{Level, prelude::*};

use super::simd::{counting, dispatch, load, splat};
use crate::Float;

/// A tile's lines are whole numbers of this many values.
pub(crate) const STRIP: usize = 128;

/// Weights on a few lines of a tile, for each prototype.
#[derive(Clone, Default)]
pub(crate) struct Combinations {
    /// Prototype `i` has the terms from `starts[i]` up to `starts[i + 1]`.
    pub starts: Vec<u32>,
    pub lines: Vec<u8>,
    pub weights: Vec<f64>,
}

/// Adds each prototype's combination of the tile's lines to its line of `totals`.
///
/// The tile's lines are `stride` apart and those of `totals` are `width` long. A strip of the tile
/// stays in the first-level cache while all prototypes visit it, so that a term costs one load and
/// one product for each vector. That is the speed of a dense product, for the terms there are.
pub(crate) fn add_combinations<T: Float>(
    level: Level,
    (tile, stride): (&[T], usize),
    terms: &Combinations,
    (totals, width): (&mut [f64], usize),
) {
    dispatch!(level, simd => if has_wide_registers(simd) {
        add_by_strips::<T, _, 8>(simd, tile, stride, terms, totals, width);
    } else {
        add_by_strips::<T, _, 4>(simd, tile, stride, terms, totals, width);
    });
}

#[inline(always)]
fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN == f32::LANES
}

#[inline(always)]
fn add_by_strips<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    tile: &[T],
    stride: usize,
    terms: &Combinations,
    totals: &mut [f64],
    width: usize,
) {
    let (lines, weights) = (&terms.lines[..], &terms.weights[..]);
    for first in (0..width).step_by(VECTORS * T::LANES) {
        for (prototype, span) in terms.starts.windows(2).enumerate() {
            let span = span[0] as usize..span[1] as usize;
            if span.is_empty() {
                continue;
            }
            let mut sums = [splat(simd, T::zero()); VECTORS];
            for (&line, &weight) in lines[span.clone()].iter().zip(&weights[span]) {
                let values = &tile[usize::from(line) * stride + first..][..VECTORS * T::LANES];
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = load(simd, &values[vector * T::LANES..])
                        .mul_add(splat(simd, T::of(weight)), *sum);
                }
            }
            let totals = &mut totals[prototype * width + first..][..VECTORS * T::LANES];
            for (vector, sum) in sums.into_iter().enumerate() {
                T::add_widened(sum, &mut totals[vector * T::LANES..]);
            }
        }
    }
}

/// The positions at which the value is below its limit. Both are padded to whole vectors.
pub(crate) fn below<'a, T: Float>(
    level: Level,
    values: &[T],
    limits: &[T],
    scratch: &'a mut Vec<T>,
) -> impl Iterator<Item = usize> + use<'a, T> {
    scratch.resize(values.len() + T::LANES, T::zero());
    let found = dispatch!(level, simd => {
        let (positions, mut counted, mut found) = (&mut scratch[..], counting::<T, _>(simd, 0), 0);
        for (values, limits) in values.chunks_exact(T::LANES).zip(limits.chunks_exact(T::LANES)) {
            let is_below = load(simd, values).simd_lt(load(simd, limits));
            counted.compress(is_below).store_slice(&mut positions[found..][..T::LANES]);
            found += is_below.to_bitmask().count_ones() as usize;
            counted += splat(simd, T::of_index(T::LANES));
        }
        found
    });
    scratch[..found].iter().map(|position| position.index())
}
