//! What one feature adds to a distance.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::simd::{Vector, splat};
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

/// Evaluates `$body` with `$term` naming the [`Term`] for this metric and row.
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

/// Moves `position` the share `rate` of the way to `row`, wherever the row is not NaN.
///
/// Far from the origin a float32 step can be smaller than the spacing of floats. `residual` keeps
/// what rounding took and adds it to the next step, so that no step is lost.
#[inline(always)]
pub(super) fn step<T: Float, S: Simd>(
    row: Vector<T, S>,
    rate: Vector<T, S>,
    position: Vector<T, S>,
    residual: Vector<T, S>,
) -> (Vector<T, S>, Vector<T, S>) {
    let simd = row.token();
    let change = rate.mul_add(Observed::<Squared>::gap::<T, S>(row, position), residual);
    let moved = position + change;
    let is_negligible = moved.abs().simd_lt(splat(simd, T::NEGLIGIBLE));
    let moved = is_negligible.select(splat(simd, T::zero()), moved);
    (moved, change - (moved - position))
}
