//! The layout for many features: one padded row for each prototype.
//!
//! Features are dealt in turn to `T::LANES` partial sums, and those are added in adjacent pairs.

use fearless_simd::prelude::*;

use super::Match;
use super::leaders::Leaders;
use super::screen::Screen;
use super::simd::{Aligned, Vector, counting, load, splat};
use super::term::{Term, step};
use crate::Float;

#[derive(Clone)]
pub(super) struct Wide<T> {
    stride: usize,
    len: usize,
    /// Rows of infinity, which never win, fill up the last tile of `T::LANES` prototypes.
    values: Aligned<T>,
    residuals: Aligned<T>,
    pub screen: Option<Screen<T>>,
}

impl<T: Float> Wide<T> {
    pub fn new(stride: usize) -> Self {
        Self {
            stride,
            len: 0,
            values: Aligned::default(),
            residuals: Aligned::default(),
            screen: None,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn prototype(&self, index: usize) -> &[T] {
        &self.values[index * self.stride..][..self.stride]
    }

    /// The prototype's `(value, residual)` for each feature, and then for the padding.
    pub fn read(&self, index: usize) -> impl Iterator<Item = (T, T)> + use<'_, T> {
        let residuals = &self.residuals[index * self.stride..];
        self.prototype(index).iter().copied().zip(residuals.iter().copied())
    }

    pub fn write(&mut self, index: usize, features: impl Iterator<Item = (T, T)>) {
        let values = &mut self.values[index * self.stride..][..self.stride];
        let residuals = &mut self.residuals[index * self.stride..][..self.stride];
        for ((value, residual), feature) in values.iter_mut().zip(residuals).zip(features) {
            (*value, *residual) = feature;
        }
        if let Some(screen) = &mut self.screen {
            screen.forget(index);
        }
    }

    pub fn push(&mut self, features: impl Iterator<Item = (T, T)>) {
        let index = self.len;
        self.resize(index + 1);
        self.values[index * self.stride..][..self.stride].fill(T::zero());
        self.write(index, features);
    }

    pub fn swap_remove(&mut self, index: usize) {
        let last = self.len - 1;
        let features: Vec<_> = self.read(last).collect();
        self.write(index, features.into_iter());
        self.values[last * self.stride..][..self.stride].fill(T::infinity());
        self.resize(last);
    }

    fn resize(&mut self, len: usize) {
        self.len = len;
        self.values.resize(len.next_multiple_of(T::LANES) * self.stride, T::infinity());
        self.residuals.resize(len * self.stride, T::zero());
        if let Some(screen) = &mut self.screen {
            screen.resize(len);
        }
    }

    pub fn rebuild(&mut self, screened_width: Option<usize>) {
        let prototypes = &self.values[..self.len * self.stride];
        self.screen = screened_width.map(|width| Screen::new(prototypes, width));
    }

    /// Brings the screen up to date with the prototypes that have moved far.
    #[inline(always)]
    pub fn refresh<S: Simd>(&mut self, simd: S) {
        if let Some(screen) = &mut self.screen {
            screen.refresh(simd, &self.values);
        }
    }

    #[inline(always)]
    pub fn pull<S: Simd, const CAREFUL: bool>(
        &mut self,
        simd: S,
        row: &[T],
        rate: T,
        movers: impl Iterator<Item = usize> + Clone,
    ) {
        let (values, residuals) = (&mut *self.values, &mut *self.residuals);
        let mut furthest = splat(simd, T::zero());
        for index in movers.clone() {
            let cells = index * row.len()..(index + 1) * row.len();
            let (values, residuals) = (&mut values[cells.clone()], &mut residuals[cells]);
            let mut travel = splat(simd, T::zero());
            let lines = values.chunks_exact_mut(T::LANES).zip(residuals.chunks_exact_mut(T::LANES));
            for ((values, residuals), target) in lines.zip(row.chunks_exact(T::LANES)) {
                let moved =
                    step::<T, S, CAREFUL>(load(simd, target), splat(simd, rate), values, residuals);
                travel = moved.mul_add(moved, travel);
            }
            // One bound for all the movers saves a sum across lanes and a root for each.
            furthest = furthest.max(travel);
        }
        if let Some(screen) = &mut self.screen {
            screen.drift(movers, furthest.reduce_sum(), rate);
        }
    }

    #[inline(always)]
    pub fn measure<S: Simd, M: Term>(&self, simd: S, index: usize, row: &[T]) -> Match<T> {
        let [partial] = partial_sums::<T, S, M, 1>(simd, self.prototype(index), row);
        Match { index, sum: total::<T, S>(partial) }
    }

    /// The sums for one tile of prototypes: the same bits as [`Wide::measure`] gives for each.
    #[inline(always)]
    fn tile_sums<S: Simd, M: Term>(&self, simd: S, tile: usize, row: &[T]) -> Vector<T, S> {
        let prototypes = &self.values[tile * T::LANES * row.len()..];
        let low = eight_folded::<T, S, M>(simd, prototypes, row);
        match T::LANES {
            8 => low,
            _ => {
                fold::<T, S>(low, eight_folded::<T, S, M>(simd, &prototypes[8 * row.len()..], row))
            }
        }
    }

    #[inline(always)]
    pub fn scan<S: Simd, M: Term, const N: usize>(&self, simd: S, row: &[T]) -> [Match<T>; N] {
        let mut leaders = Leaders::<T, S, N>::new(simd);
        for tile in 0..self.len.div_ceil(T::LANES) {
            let indices = counting::<T, S>(simd, tile * T::LANES);
            leaders.offer::<true>(self.tile_sums::<S, M>(simd, tile, row), indices);
        }
        leaders.finish()
    }

    /// Writes the sum for prototype `i` to `target[i]`. The target is padded to whole vectors.
    #[inline(always)]
    pub fn all_sums<S: Simd, M: Term>(&self, simd: S, row: &[T], target: &mut [T]) {
        let tiles = target.chunks_exact_mut(T::LANES).take(self.len.div_ceil(T::LANES));
        for (tile, target) in tiles.enumerate() {
            self.tile_sums::<S, M>(simd, tile, row).store_slice(target);
        }
    }
}

/// The partial sums of the first `COUNT` prototypes.
#[inline(always)]
fn partial_sums<T: Float, S: Simd, M: Term, const COUNT: usize>(
    simd: S,
    prototypes: &[T],
    row: &[T],
) -> [Vector<T, S>; COUNT] {
    let mut each = [row; COUNT];
    for (position, prototype) in each.iter_mut().enumerate() {
        *prototype = &prototypes[position * row.len()..][..row.len()];
    }
    let mut sums = [splat(simd, T::zero()); COUNT];
    for line in 0..row.len() / T::LANES {
        let target = load(simd, &row[line * T::LANES..]);
        for (sum, prototype) in sums.iter_mut().zip(each) {
            *sum = M::add::<T, S>(*sum, target, load(simd, &prototype[line * T::LANES..]));
        }
    }
    sums
}

#[inline(always)]
fn eight_folded<T: Float, S: Simd, M: Term>(simd: S, prototypes: &[T], row: &[T]) -> Vector<T, S> {
    let [a, b, c, d, e, f, g, h] = partial_sums::<T, S, M, 8>(simd, prototypes, row);
    let low = fold::<T, S>(fold::<T, S>(a, b), fold::<T, S>(c, d));
    fold::<T, S>(low, fold::<T, S>(fold::<T, S>(e, f), fold::<T, S>(g, h)))
}

/// Adds adjacent lanes: `low`'s pairs fill the lower half of the result, `high`'s the upper.
#[inline(always)]
fn fold<T: Float, S: Simd>(low: Vector<T, S>, high: Vector<T, S>) -> Vector<T, S> {
    low.unzip_low(high) + low.unzip_high(high)
}

#[inline(always)]
fn total<T: Float, S: Simd>(mut partial: Vector<T, S>) -> T {
    for _ in 0..T::LANES.ilog2() {
        partial = fold::<T, S>(partial, partial);
    }
    partial[0]
}

/// For a row of any length.
#[inline(always)]
pub(super) fn squared_norm<T: Float, S: Simd, M: Term>(simd: S, row: &[T]) -> T {
    let zero = splat(simd, T::zero());
    let (mut partial, mut lines) = (zero, row.chunks_exact(T::LANES));
    for line in &mut lines {
        partial = M::add::<T, S>(partial, load(simd, line), zero);
    }
    let mut sum = if row.len() < T::LANES { T::zero() } else { partial.reduce_sum() };
    for &value in lines.remainder() {
        // The maximum turns NaN into zero.
        sum += (value * value).max(T::zero());
    }
    sum
}
