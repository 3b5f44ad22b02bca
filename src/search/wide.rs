//! The layout for many features: one padded row for each prototype.
//!
//! Features are dealt in turn to `T::LANES` partial sums, and those are added in adjacent pairs.

use std::iter::once;

use fearless_simd::prelude::*;

use super::Match;
use super::screen::Screen;
use super::step::{Pace, step, unit_factor};
use super::top_k::TopK;
use crate::Float;
use crate::metric::{Probe, Squared, SquaredNorm, Term, squared_norm};
use crate::simd::{
    Aligned, Level, Vector, counting, fold_blocks, fold_four, has_wide_registers, load, set_bits,
    splat,
};

/// Repeats `$body` for the shortest strides, where loops cost as much as their contents.
macro_rules! unrolled {
    ($row:ident => $body:expr) => {
        $crate::simd::with_length!($row in [16, 32, 48] => $body, else $body)
    };
    // Rarer terms get no copies, which keeps the build short.
    ($row:ident for $term:ty => $body:expr) => {
        if <$term as $crate::metric::Term>::TAKES_FACTORS {
            $body
        } else {
            $crate::search::wide::unrolled!($row => $body)
        }
    };
}
pub(super) use unrolled;

#[derive(Clone)]
pub(super) struct Wide<T> {
    stride: usize,
    len: usize,
    /// Rows of infinity, which never win, fill up the last tile of `T::LANES` prototypes.
    pub values: Aligned<T>,
    pub residuals: Aligned<T>,
    pub screen: Option<Screen<T>>,
    /// See [`fold_four`].
    one: T,
}

impl<T: Float> Wide<T> {
    pub fn new(stride: usize) -> Self {
        Self {
            stride,
            len: 0,
            values: Aligned::default(),
            residuals: Aligned::default(),
            screen: None,
            one: std::hint::black_box(T::one()),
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

    /// The padded prototypes. This drops the screen.
    pub fn editable(&mut self) -> &mut [T] {
        self.screen = None;
        &mut self.values[..self.len * self.stride]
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

    pub fn prototypes(&self) -> &[T] {
        &self.values[..self.len * self.stride]
    }

    pub fn rebuild(&mut self, screened_width: Option<usize>) {
        self.screen = screened_width.map(|width| Screen::new(self.prototypes(), width));
    }

    /// Brings the screen up to date with the prototypes that have moved far.
    #[inline]
    pub fn refresh(&mut self, level: Level) {
        if let Some(screen) = &mut self.screen {
            screen.refresh(level, &self.values);
        }
    }

    #[inline(always)]
    pub fn pull<S: Simd, const CAREFUL: bool>(
        &mut self,
        simd: S,
        row: Probe<T>,
        rate: T,
        movers: impl Iterator<Item = usize> + Clone,
    ) {
        if rate == T::zero() {
            return;
        }
        let (values, residuals) = (&mut *self.values, &mut *self.residuals);
        let mut furthest = splat(simd, T::zero());
        for index in movers.clone() {
            let cells = index * row.len()..(index + 1) * row.len();
            let travel = pull_one::<T, S, CAREFUL>(
                simd,
                row,
                (rate, true),
                &mut values[cells.clone()],
                &mut residuals[cells],
            );
            // One bound for all the movers saves a sum across lanes and a root for each.
            furthest = furthest.max(travel);
        }
        if let Some(screen) = &mut self.screen {
            screen.drift(movers, furthest.reduce_sum(), rate);
        }
    }

    /// Moves each prototype towards the row at its own rate. There must be no screen.
    #[inline(always)]
    pub fn pull_all<S: Simd, const CAREFUL: bool>(
        &mut self,
        simd: S,
        row: Probe<T>,
        rates: &[T],
        (flushes, rescales): (bool, bool),
    ) {
        let (values, residuals, zero) =
            (&mut *self.values, &mut *self.residuals, splat(simd, T::zero()));
        let cells = |index: usize| index * row.len()..(index + 1) * row.len();
        // The end of a loop over movers cannot be predicted, so one loop serves several tiles.
        for (first, rates) in (0..).step_by(64).zip(rates.chunks(64)) {
            let mut movers = 0;
            for (tile, rates) in rates.chunks_exact(T::LANES).enumerate() {
                movers |= load(simd, rates).simd_gt(zero).to_bitmask() << (tile * T::LANES);
            }
            for place in set_bits(movers) {
                let cells = cells(first + place);
                pull_one::<T, S, CAREFUL>(
                    simd,
                    row,
                    (rates[place], flushes),
                    &mut values[cells.clone()],
                    &mut residuals[cells],
                );
            }
            while rescales && movers != 0 {
                let start = movers.trailing_zeros() as usize / T::LANES * T::LANES;
                let lanes = movers >> start & ((1 << T::LANES) - 1);
                let prototypes = &values[(first + start) * row.len()..];
                let factors = unit_factor::<T, S>(tile_rdists::<T, S, SquaredNorm>(
                    simd, prototypes, row, self.one,
                ));
                for lane in set_bits(lanes) {
                    scale(simd, &mut values[cells(first + start + lane)], factors[lane]);
                }
                movers ^= lanes << start;
            }
        }
    }

    /// Brings a prototype back to unit length.
    #[inline(always)]
    pub fn rescale<S: Simd>(&mut self, simd: S, index: usize) {
        let prototype = &mut self.values[index * self.stride..][..self.stride];
        let squared = squared_norm::<T, S, Squared>(simd, prototype);
        let factor =
            if squared > T::epsilon() * T::epsilon() { squared.sqrt().recip() } else { T::one() };
        scale(simd, prototype, factor);
        if let Some(screen) = &mut self.screen {
            let share = (factor - T::one()).abs() + T::epsilon();
            screen.drift(once(index), squared * share * share, share);
        }
    }

    #[inline(always)]
    pub fn measure<S: Simd, M: Term>(&self, simd: S, index: usize, row: Probe<T>) -> Match<T> {
        let [partial] =
            partial_sums::<T, S, M, 1>(simd, [&self.values[index * row.len()..][..row.len()]], row);
        Match { index, rdist: total::<T, S>(partial) }
    }

    #[inline(always)]
    pub fn scan<S: Simd, M: Term, const N: usize>(&self, simd: S, row: Probe<T>) -> [Match<T>; N] {
        let mut top = TopK::<T, S, N>::new(simd);
        let mut indices = counting::<T, S>(simd, 0);
        let mut rest = &self.values[..];
        while let Some(tile) = rest.split_off(..T::LANES * row.len()) {
            top.offer::<true>(tile_rdists::<T, S, M>(simd, tile, row, self.one), indices);
            indices += splat(simd, T::of_index(T::LANES));
        }
        top.finish()
    }

    /// Fills the target, a whole number of vectors, with the rdists from prototype `first` on.
    #[inline(always)]
    pub fn rdists_from<S: Simd, M: Term>(
        &self,
        simd: S,
        first: usize,
        backwards: bool,
        row: Probe<T>,
        target: &mut [T],
    ) {
        let tiles = target.len() / T::LANES;
        for turn in 0..tiles {
            let tile = if backwards { tiles - 1 - turn } else { turn };
            let target = &mut target[tile * T::LANES..][..T::LANES];
            let prototypes = &self.values[(first + tile * T::LANES) * row.len()..];
            tile_rdists::<T, S, M>(simd, prototypes, row, self.one).store_slice(target);
        }
    }

    /// The rdists for any eight prototypes, in the first lanes. Further lanes hold infinity.
    #[inline(always)]
    pub fn rdists_among<S: Simd>(&self, simd: S, indices: &[u32; 8], row: &[T]) -> Vector<T, S> {
        let mut prototypes = [row; 8];
        for (prototype, &index) in prototypes.iter_mut().zip(indices) {
            *prototype = &self.values[index as usize * row.len()..][..row.len()];
        }
        let folded = fold_eight::<T, S, Squared>(simd, prototypes, Probe::plain(row), self.one);
        if T::LANES == 8 { folded } else { fold_blocks::<T, S>(folded, splat(simd, T::infinity())) }
    }
}

/// Moves one prototype, and returns partial sums of the squared length of the move.
#[inline(always)]
fn pull_one<T: Float, S: Simd, const CAREFUL: bool>(
    simd: S,
    row: Probe<T>,
    (rate, flushes): (T, bool),
    values: &mut [T],
    residuals: &mut [T],
) -> Vector<T, S> {
    let mut travel = splat(simd, T::zero());
    let lines = values.chunks_exact_mut(T::LANES).zip(residuals.chunks_exact_mut(T::LANES));
    for (line, ((values, residuals), target)) in lines.zip(row.chunks_exact(T::LANES)).enumerate() {
        let before = load(simd, values);
        let after = step::<T, S, CAREFUL>(
            load(simd, target),
            Pace { rate: splat(simd, rate), moves: None, flushes },
            row.factors(simd, line),
            before,
            residuals,
        );
        after.store_slice(values);
        travel = (after - before).mul_add(after - before, travel);
    }
    travel
}

#[inline(always)]
fn scale<T: Float, S: Simd>(simd: S, values: &mut [T], factor: T) {
    for line in values.chunks_exact_mut(T::LANES) {
        (load(simd, line) * splat(simd, factor)).store_slice(line);
    }
}

/// The rdists for the first tile of prototypes: the same bits as [`Wide::measure`] gives for each.
#[inline(always)]
pub(super) fn tile_rdists<T: Float, S: Simd, M: Term>(
    simd: S,
    prototypes: &[T],
    row: Probe<T>,
    one: T,
) -> Vector<T, S> {
    let prototypes = &prototypes[..T::LANES * row.len()];
    let mut halves = [splat(simd, T::zero()); 2];
    for (half, folded) in halves.iter_mut().enumerate().take(T::LANES / 8) {
        let mut eight = [row.values; 8];
        for (place, prototype) in eight.iter_mut().enumerate() {
            *prototype = &prototypes[(8 * half + place) * row.len()..][..row.len()];
        }
        *folded = fold_eight::<T, S, M>(simd, eight, row, one);
    }
    if T::LANES == 8 { halves[0] } else { fold_blocks::<T, S>(halves[0], halves[1]) }
}

/// Rows without factors get a loop of their own, since asking in each turn costs half as much again.
#[inline(always)]
fn partial_sums<T: Float, S: Simd, M: Term, const COUNT: usize>(
    simd: S,
    prototypes: [&[T]; COUNT],
    row: Probe<T>,
) -> [Vector<T, S>; COUNT] {
    match M::TAKES_FACTORS && !row.factors.is_empty() {
        true => sum_lines::<T, S, M, COUNT>(simd, prototypes, row),
        false => sum_lines::<T, S, M, COUNT>(simd, prototypes, Probe::plain(row.values)),
    }
}

#[inline(always)]
fn sum_lines<T: Float, S: Simd, M: Term, const COUNT: usize>(
    simd: S,
    prototypes: [&[T]; COUNT],
    row: Probe<T>,
) -> [Vector<T, S>; COUNT] {
    let mut rdists = [splat(simd, T::zero()); COUNT];
    for line in 0..row.len() / T::LANES {
        let target = load(simd, &row[line * T::LANES..]);
        for (rdist, prototype) in rdists.iter_mut().zip(prototypes) {
            *rdist = M::add::<T, S>(
                *rdist,
                target,
                load(simd, &prototype[line * T::LANES..]),
                row.factors(simd, line),
            );
        }
    }
    rdists
}

/// As many sums at a time as fit the registers.
#[inline(always)]
fn fold_eight<T: Float, S: Simd, M: Term>(
    simd: S,
    prototypes: [&[T]; 8],
    row: Probe<T>,
    one: T,
) -> Vector<T, S> {
    let [a, b, c, d, e, f, g, h] = prototypes;
    let (low, high) = if has_wide_registers(simd) {
        let [a, b, c, d, e, f, g, h] = partial_sums::<T, S, M, 8>(simd, prototypes, row);
        (fold_four::<T, S>([a, b, c, d], one), fold_four::<T, S>([e, f, g, h], one))
    } else {
        let low = fold_four::<T, S>(partial_sums::<T, S, M, 4>(simd, [a, b, c, d], row), one);
        (low, fold_four::<T, S>(partial_sums::<T, S, M, 4>(simd, [e, f, g, h], row), one))
    };
    fold_blocks::<T, S>(low, high)
}

#[inline(always)]
fn total<T: Float, S: Simd>(partial: Vector<T, S>) -> T {
    let mut sums = fold_four::<T, S>([partial; 4], T::one());
    for _ in 2..T::LANES.ilog2() {
        sums = fold_blocks::<T, S>(sums, sums);
    }
    sums[0]
}
