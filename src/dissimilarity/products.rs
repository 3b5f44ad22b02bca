//! Kernels on stretches of a dissimilarity matrix.

use fearless_simd::{Level, prelude::*};

use crate::Float;
use crate::simd::{Upcoming, Vector, dispatch, has_wide_registers, keep_numbers, load, splat};

/// A tile's lines are whole numbers of this many values.
pub(super) const STRIP: usize = 128;
/// Prototypes that the dense kernel takes together.
const GROUP: usize = 5;

/// Weights on a few lines of a tile, for each prototype.
#[derive(Clone)]
pub(super) enum Combinations {
    /// Prototype `i` has the terms from `starts[i]` up to `starts[i + 1]`.
    Sparse { starts: Vec<u32>, lines: Vec<u8>, weights: Vec<f64> },
    /// For each group of prototypes, each of so many lines' weights.
    Dense { lines: usize, weights: Vec<[f64; GROUP]> },
}

impl Combinations {
    /// From `(line, prototype, weight)`. Each prototype's must be in the order of the lines.
    pub fn new(prototypes: usize, lines: usize, terms: &[(u8, u32, f64)]) -> Self {
        // Groups of prototypes share each load and run twice as fast, but must do their zeros too.
        if 2 * terms.len() > prototypes.next_multiple_of(GROUP) * lines {
            let mut weights = vec![[0.0; GROUP]; prototypes.div_ceil(GROUP) * lines];
            for &(line, prototype, weight) in terms {
                let (group, member) = (prototype as usize / GROUP, prototype as usize % GROUP);
                weights[group * lines + usize::from(line)][member] = weight;
            }
            return Self::Dense { lines, weights };
        }
        let mut ends = vec![0_u32; prototypes + 2];
        terms.iter().for_each(|&(_, prototype, _)| ends[prototype as usize + 2] += 1);
        (2..ends.len()).for_each(|next| ends[next] += ends[next - 1]);
        let (mut lines, mut weights) = (vec![0; terms.len()], vec![0.0; terms.len()]);
        for &(line, prototype, weight) in terms {
            let end = &mut ends[prototype as usize + 1];
            (lines[*end as usize], weights[*end as usize]) = (line, weight);
            *end += 1;
        }
        ends.pop();
        Self::Sparse { starts: ends, lines, weights }
    }

    /// Calls `visit` with each `(line, weight)` of one prototype. Some weights may be 0.
    #[inline]
    pub fn for_each_term(&self, prototype: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Sparse { starts, lines, weights } => {
                let span = starts[prototype] as usize..starts[prototype + 1] as usize;
                for (&line, &weight) in lines[span.clone()].iter().zip(&weights[span]) {
                    visit(line.into(), weight);
                }
            }
            Self::Dense { lines, weights } => {
                for (line, group) in
                    weights[prototype / GROUP * lines..][..*lines].iter().enumerate()
                {
                    visit(line, group[prototype % GROUP]);
                }
            }
        }
    }
}

/// The same stretch of some lines of the matrix, `stride` apart.
pub(super) struct Tile<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
    /// A whole number of strips.
    pub width: usize,
    /// Where the next tile comes from.
    pub upcoming: &'a Upcoming,
}

/// Adds each prototype's combination of the tile's lines to its line of `totals`.
///
/// A strip of the tile stays in the first-level cache while all prototypes visit it.
pub(super) fn add_combinations<T: Float>(
    level: Level,
    tile: &Tile<T>,
    terms: &Combinations,
    totals: &mut [f64],
    scratch: &mut Vec<T>,
) {
    let given = match terms {
        Combinations::Sparse { weights, .. } => weights,
        Combinations::Dense { weights, .. } => weights.as_flattened(),
    };
    scratch.resize(given.len(), T::zero());
    let weights = &mut scratch[..];
    dispatch!(level, simd => {
        weights.iter_mut().zip(given).for_each(|(weight, &given)| *weight = T::of(given));
        match terms {
            &Combinations::Dense { lines, .. } => match has_wide_registers(simd) {
                true => add_dense::<T, _, 4>(simd, tile, lines, weights, totals),
                false => add_dense::<T, _, 1>(simd, tile, lines, weights, totals),
            },
            Combinations::Sparse { starts, lines, .. } => match has_wide_registers(simd) {
                true => add_sparse::<T, _, 8>(simd, tile, (starts, lines), weights, totals),
                false => add_sparse::<T, _, 4>(simd, tile, (starts, lines), weights, totals),
            },
        }
    });
}

#[inline(always)]
fn add_sparse<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    &Tile { values, stride, width, upcoming }: &Tile<T>,
    (starts, lines): (&[u32], &[u8]),
    weights: &[T],
    totals: &mut [f64],
) {
    let strip = VECTORS * T::LANES;
    let mut fetch = upcoming.in_steps(width / strip * (starts.len() - 1));
    for first in (0..width).step_by(strip) {
        for (prototype, ends) in starts.windows(2).enumerate() {
            fetch();
            let span = ends[0] as usize..ends[1] as usize;
            if span.is_empty() {
                continue;
            }
            let mut sums = [splat(simd, T::zero()); VECTORS];
            for (&line, &weight) in lines[span.clone()].iter().zip(&weights[span]) {
                let values = &values[usize::from(line) * stride + first..][..strip];
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum =
                        load(simd, &values[vector * T::LANES..]).mul_add(splat(simd, weight), *sum);
                }
            }
            add_to_totals::<T, S, VECTORS>(sums, &mut totals[prototype * width + first..]);
        }
    }
}

#[inline(always)]
fn add_dense<T: Float, S: Simd, const VECTORS: usize>(
    simd: S,
    &Tile { values, stride, width, upcoming }: &Tile<T>,
    lines: usize,
    weights: &[T],
    totals: &mut [f64],
) {
    let (groups, strip) = (weights.as_chunks::<GROUP>().0.chunks_exact(lines), VECTORS * T::LANES);
    let mut fetch = upcoming.in_steps(width / strip * groups.len());
    for first in (0..width).step_by(strip) {
        for (weights, totals) in groups.clone().zip(totals.chunks_mut(GROUP * width)) {
            fetch();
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
                if member * width < totals.len() {
                    add_to_totals::<T, S, VECTORS>(sums, &mut totals[member * width + first..]);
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
pub(super) fn below<'a, T: Float>(
    level: Level,
    values: &[T],
    limits: &[T],
    scratch: &'a mut Vec<i32>,
) -> impl Iterator<Item = usize> + use<'a, T> {
    scratch.resize(values.len() + f32::LANES, 0);
    let found = dispatch!(level, simd => {
        let (positions, mut found) = (&mut scratch[..], 0);
        let lines = values.chunks_exact(T::LANES).zip(limits.chunks_exact(T::LANES));
        for (line, (values, limits)) in lines.enumerate() {
            let is_below = load(simd, values).simd_lt(load(simd, limits)).to_bitmask();
            found += keep_numbers(simd, line * T::LANES, is_below, &mut positions[found..]);
        }
        found
    });
    scratch[..found].iter().map(|&position| position as usize)
}
