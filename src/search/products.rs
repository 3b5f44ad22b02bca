//! Kernels on stretches of a dissimilarity matrix.

use std::ops::Range;

use fearless_simd::{Level, prelude::*};

use super::simd::{Vector, counting, dispatch, load, splat, vectorized};
use crate::Float;

/// A tile's lines are whole numbers of this many values.
pub(crate) const STRIP: usize = 128;
/// Prototypes that the dense kernel takes together.
const GROUP: usize = 5;

/// Weights on a few lines of a tile, for each prototype.
#[derive(Clone, Default)]
pub(crate) struct Combinations {
    /// Prototype `i` has the terms from `starts[i]` up to `starts[i + 1]`.
    pub starts: Vec<u32>,
    pub lines: Vec<u8>,
    pub weights: Vec<f64>,
}

impl Combinations {
    /// Where each prototype's terms are.
    #[inline(always)]
    pub fn spans(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }
}

/// Combinations with their zeros, for the prototypes that have any terms.
#[derive(Default)]
pub(crate) struct Dense<T> {
    prototypes: Vec<usize>,
    /// For each group of prototypes, each line's [`GROUP`] weights.
    weights: Vec<T>,
}

/// The same stretch of some lines of the matrix, `stride` apart.
pub(crate) struct Tile<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
    pub lines: usize,
    /// A whole number of strips.
    pub width: usize,
}

/// Adds each prototype's combination of the tile's lines to its line of `totals`.
///
/// A strip of the tile stays in the first-level cache while all prototypes visit it.
pub(crate) fn add_combinations<T: Float>(
    level: Level,
    tile: &Tile<T>,
    terms: &Combinations,
    totals: &mut [f64],
    dense: &mut Dense<T>,
) {
    let Dense { prototypes, weights } = &mut *dense;
    prototypes.clear();
    prototypes.extend(
        terms
            .spans()
            .enumerate()
            .filter(|(_, span)| !span.is_empty())
            .map(|(prototype, _)| prototype),
    );
    // Groups of prototypes share each load and run twice as fast, but must do their zeros too.
    let cells = prototypes.len().next_multiple_of(GROUP) * tile.lines;
    let is_dense = 2 * terms.weights.len() > cells;
    if is_dense {
        weights.clear();
        weights.resize(cells, T::zero());
        vectorized(
            level,
            #[inline(always)]
            || {
                for (place, span) in terms.spans().filter(|span| !span.is_empty()).enumerate() {
                    let weights =
                        &mut weights[place / GROUP * GROUP * tile.lines + place % GROUP..];
                    for (&line, &weight) in
                        terms.lines[span.clone()].iter().zip(&terms.weights[span])
                    {
                        weights[usize::from(line) * GROUP] = T::of(weight);
                    }
                }
            },
        );
    }
    dispatch!(level, simd => match (is_dense, has_wide_registers(simd)) {
        (true, true) => add_dense::<T, _, 4>(simd, tile, dense, totals),
        (true, false) => add_dense::<T, _, 1>(simd, tile, dense, totals),
        (false, true) => add_sparse::<T, _, 8>(simd, tile, terms, totals),
        (false, false) => add_sparse::<T, _, 4>(simd, tile, terms, totals),
    });
}

#[inline(always)]
fn has_wide_registers<S: Simd>(_: S) -> bool {
    S::f32s::LEN == f32::LANES
}

#[inline(always)]
fn add_sparse<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    tile: &Tile<T>,
    terms: &Combinations,
    totals: &mut [f64],
) {
    let (&Tile { values, stride, width, .. }, strip) = (tile, VECTORS * T::LANES);
    let (lines, weights) = (&terms.lines[..], &terms.weights[..]);
    for first in (0..width).step_by(strip) {
        for (prototype, span) in terms.spans().enumerate() {
            if span.is_empty() {
                continue;
            }
            let mut sums = [splat(simd, T::zero()); VECTORS];
            for (&line, &weight) in lines[span.clone()].iter().zip(&weights[span]) {
                let values = &values[usize::from(line) * stride + first..][..strip];
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = load(simd, &values[vector * T::LANES..])
                        .mul_add(splat(simd, T::of(weight)), *sum);
                }
            }
            add_to_totals::<T, S, VECTORS>(sums, &mut totals[prototype * width + first..]);
        }
    }
}

#[inline(always)]
fn add_dense<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    tile: &Tile<T>,
    dense: &Dense<T>,
    totals: &mut [f64],
) {
    let (&Tile { values, stride, width, lines }, strip) = (tile, VECTORS * T::LANES);
    let groups = dense.weights.as_chunks::<GROUP>().0.chunks_exact(lines);
    for first in (0..width).step_by(strip) {
        for (weights, prototypes) in groups.clone().zip(dense.prototypes.chunks(GROUP)) {
            let mut sums = [[splat(simd, T::zero()); VECTORS]; GROUP];
            for (line, weights) in weights.iter().enumerate() {
                let values = &values[line * stride + first..][..strip];
                for (sums, &weight) in sums.iter_mut().zip(weights) {
                    for (vector, sum) in sums.iter_mut().enumerate() {
                        *sum = load(simd, &values[vector * T::LANES..])
                            .mul_add(splat(simd, weight), *sum);
                    }
                }
            }
            for (member, sums) in sums.into_iter().enumerate() {
                if let Some(prototype) = prototypes.get(member) {
                    add_to_totals::<T, S, VECTORS>(sums, &mut totals[prototype * width + first..]);
                }
            }
        }
    }
}

#[inline(always)]
fn add_to_totals<T: Float, S: Simd, const VECTORS: usize>(
    sums: [Vector<T, S>; VECTORS],
    totals: &mut [f64],
) {
    let totals = &mut totals[..VECTORS * T::LANES];
    for (vector, sum) in sums.into_iter().enumerate() {
        T::add_widened(sum, &mut totals[vector * T::LANES..]);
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
