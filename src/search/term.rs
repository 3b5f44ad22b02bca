//! What one feature adds to a distance.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::simd::{Vector, load, splat};
use crate::Float;

/// A term never falls as `row` and `prototype` move apart, even after rounding. The tree's
/// bounds rely on that.
pub(super) trait Term {
    #[inline(always)]
    fn add<T: Float, S: Simd>(
        sum: Vector<T, S>,
        row: Vector<T, S>,
        prototype: Vector<T, S>,
    ) -> Vector<T, S> {
        Self::add_gap::<T, S>(sum, Self::gap::<T, S>(row, prototype))
    }

    #[inline(always)]
    fn gap<T: Float, S: Simd>(row: Vector<T, S>, prototype: Vector<T, S>) -> Vector<T, S> {
        row - prototype
    }

    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S>;
}

pub(super) struct Squared;

impl Term for Squared {
    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        gap.mul_add(gap, sum)
    }
}

/// The prototype's own squared length, whatever the row.
pub(super) struct SquaredNorm;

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

pub(super) struct Absolute;

impl Term for Absolute {
    #[inline(always)]
    fn add_gap<T: Float, S: Simd>(sum: Vector<T, S>, gap: Vector<T, S>) -> Vector<T, S> {
        sum + gap.abs()
    }
}

/// Leaves out the features that are NaN in the row.
pub(super) struct Observed<Inner>(PhantomData<Inner>);

impl<Inner: Term> Term for Observed<Inner> {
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
        use $crate::search::term::{Absolute, Observed, Squared};
        if $metric == $crate::search::Metric::Manhattan {
            type $term = Observed<Absolute>;
            $body
        } else if $row.is_complete() {
            type $term = Squared;
            $body
        } else {
            type $term = Observed<Squared>;
            $body
        }
    }};
}
pub(super) use with_term;

/// Where a step of the share `rate` from `before` towards `row` ends.
///
/// A `CAREFUL` step leaves out the features that are NaN in the row, and loses nothing to
/// rounding. Far from the origin a float32 step can be smaller than the spacing of floats, so
/// `residual` keeps what rounding took and adds it to the next careful step.
#[inline(always)]
pub(super) fn step<T: Float, S: Simd, const CAREFUL: bool>(
    row: Vector<T, S>,
    rate: Vector<T, S>,
    before: Vector<T, S>,
    residual: &mut [T],
) -> Vector<T, S> {
    let gap = if CAREFUL { Observed::<Squared>::gap::<T, S>(row, before) } else { row - before };
    shift::<T, S, CAREFUL>(gap, rate, before, residual)
}

/// The same for a step of `rate` times `gap`.
#[inline(always)]
pub(super) fn shift<T: Float, S: Simd, const CAREFUL: bool>(
    gap: Vector<T, S>,
    rate: Vector<T, S>,
    before: Vector<T, S>,
    residual: &mut [T],
) -> Vector<T, S> {
    let (simd, zero) = (gap.token(), splat(gap.token(), T::zero()));
    let keeps_residual = CAREFUL && T::COMPENSATED;
    let change = if keeps_residual { rate.mul_add(gap, load(simd, residual)) } else { rate * gap };
    let after = before + change;
    let after = after.abs().simd_ge(splat(simd, T::NEGLIGIBLE)).select(after, zero);
    if keeps_residual {
        let lost = rate.simd_gt(zero).select(change - (after - before), load(simd, residual));
        lost.store_slice(&mut residual[..T::LANES]);
    }
    after
}

/// What scales a vector of this squared length to unit length. One at the origin stays there.
#[inline(always)]
pub(super) fn unit_factor<T: Float, S: Simd>(squared: Vector<T, S>) -> Vector<T, S> {
    let simd = squared.token();
    let has_direction = squared.simd_gt(splat(simd, T::epsilon() * T::epsilon()));
    has_direction.select(squared.sqrt().recip(), splat(simd, T::one()))
}
