//! What one feature adds to a distance.

use std::marker::PhantomData;
use std::ops::Deref;

use fearless_simd::prelude::*;

use crate::Float;
use crate::simd::{Vector, load, splat};

/// What the gap in one feature adds to a reduced distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Norm {
    Squared,
    Absolute,
}

impl Norm {
    /// What one gap adds.
    #[inline(always)]
    pub fn of(self, gap: f64) -> f64 {
        match self {
            Self::Squared => gap * gap,
            Self::Absolute => gap.abs(),
        }
    }

    /// Whether bounds that come from dot products hold, as the screen and the shortlists need.
    pub fn has_dot_product(self) -> bool {
        match self {
            Self::Squared => true,
            Self::Absolute => false,
        }
    }
}

/// A padded row as the kernels read it, with what multiplies the gap in each feature.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a, T> {
    pub values: &'a [T],
    /// Empty when every factor is 1.
    pub factors: &'a [T],
}

impl<'a, T: Float> Probe<'a, T> {
    #[inline(always)]
    pub fn plain(values: &'a [T]) -> Self {
        Self { values, factors: &[] }
    }

    /// One feature's factor in every lane.
    #[inline(always)]
    pub fn factor<S: Simd>(&self, simd: S, feature: usize) -> Option<Vector<T, S>> {
        if feature < self.factors.len() { Some(splat(simd, self.factors[feature])) } else { None }
    }

    /// The factors of a whole vector of features.
    #[inline(always)]
    pub fn factors<S: Simd>(&self, simd: S, line: usize) -> Option<Vector<T, S>> {
        let factors = self.factors.get(line * T::LANES..(line + 1) * T::LANES)?;
        Some(load(simd, factors))
    }
}

impl<T> Deref for Probe<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.values
    }
}

/// A term never falls as `row` and `prototype` move apart, even after rounding. The tree's
/// bounds rely on that.
pub(crate) trait Term {
    /// Whether it heeds the factors of a [`Probe`].
    const TAKES_FACTORS: bool = false;

    #[inline(always)]
    fn add<T: Float, S: Simd>(
        sum: Vector<T, S>,
        row: Vector<T, S>,
        prototype: Vector<T, S>,
        _factor: Option<Vector<T, S>>,
    ) -> Vector<T, S> {
        Self::add_gap::<T, S>(sum, Self::gap::<T, S>(row, prototype))
    }

    #[inline(always)]
    fn gap<T: Float, S: Simd>(row: Vector<T, S>, prototype: Vector<T, S>) -> Vector<T, S> {
        row - prototype
    }

    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S>;
}

pub(crate) struct Squared;

impl Term for Squared {
    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        gap.mul_add(gap, sum)
    }
}

/// The prototype's own squared length, whatever the row.
pub(crate) struct SquaredNorm;

impl Term for SquaredNorm {
    #[inline(always)]
    fn gap<T: Float, S: Simd>(_: Vector<T, S>, prototype: Vector<T, S>) -> Vector<T, S> {
        prototype
    }

    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        Squared::add_gap::<T, S>(sum, gap)
    }
}

pub(crate) struct Absolute;

impl Term for Absolute {
    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        sum + gap.abs()
    }
}

/// Counts each feature as far as it was observed: not at all where the row has NaN, and over its
/// standard error where it has one.
pub(crate) struct Observed<Inner>(PhantomData<Inner>);

impl<Inner: Term> Term for Observed<Inner> {
    const TAKES_FACTORS: bool = true;

    #[inline(always)]
    fn add<T: Float, S: Simd>(
        sum: Vector<T, S>,
        row: Vector<T, S>,
        prototype: Vector<T, S>,
        factor: Option<Vector<T, S>>,
    ) -> Vector<T, S> {
        let mut gap = Self::gap::<T, S>(row, prototype);
        if let Some(factor) = factor {
            // The ceiling keeps the square finite, and leaves a vacant lane infinite.
            let ceiling = gap.abs().max(splat(row.token(), T::of(T::LARGEST)));
            gap = (gap.abs() * factor).min(ceiling);
        }
        Inner::add_gap::<T, S>(sum, gap)
    }

    #[inline(always)]
    fn gap<T: Float, S: Simd>(row: Vector<T, S>, prototype: Vector<T, S>) -> Vector<T, S> {
        row.is_nan().select(splat(row.token(), T::zero()), row - prototype)
    }

    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        Inner::add_gap::<T, S>(sum, gap)
    }
}

/// Evaluates `$body` with `$term` naming the [`Term`] for this metric and row or batch.
macro_rules! with_term {
    ($metric:expr, $row:expr, $term:ident => $body:expr) => {{
        use $crate::metric::{Absolute, Norm, Observed, Squared};
        match $metric.norm() {
            Norm::Absolute => {
                type $term = Observed<Absolute>;
                $body
            }
            Norm::Squared if $row.is_complete() => {
                type $term = Squared;
                $body
            }
            Norm::Squared => {
                type $term = Observed<Squared>;
                $body
            }
        }
    }};
}
pub(crate) use with_term;

/// The squared length of a row of any size.
#[inline(always)]
pub(crate) fn squared_norm<T: Float, S: Simd, M: Term>(simd: S, row: &[T]) -> T {
    let zero = splat(simd, T::zero());
    let (mut partial, mut lines) = (zero, row.chunks_exact(T::LANES));
    for line in &mut lines {
        partial = M::add::<T, S>(partial, load(simd, line), zero, None);
    }
    let mut sum = if row.len() < T::LANES { T::zero() } else { partial.reduce_sum() };
    for &value in lines.remainder() {
        // The maximum turns NaN into zero.
        sum += (value * value).max(T::zero());
    }
    sum
}
