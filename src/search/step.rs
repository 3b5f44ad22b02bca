//! The arithmetic of moving a vector of coordinates.

use fearless_simd::prelude::*;

use crate::Float;
use crate::metric::{Observed, Squared, Term};
use crate::simd::{Vector, load, splat};

/// Where a step of the share `rate` from `before` towards `row` ends.
///
/// A `CAREFUL` step leaves out the features that are NaN in the row, multiplies the rate by the
/// trust in a measured value, and loses nothing to rounding.
/// Far from the origin a float32 step can be smaller than the spacing of floats, so
/// `residual` keeps what rounding took and adds it to the next careful step.
#[inline(always)]
pub(super) fn step<T: Float, S: Simd, const CAREFUL: bool>(
    row: Vector<T, S>,
    rate: Vector<T, S>,
    trust: Option<Vector<T, S>>,
    before: Vector<T, S>,
    residual: &mut [T],
) -> Vector<T, S> {
    let gap = if CAREFUL { Observed::<Squared>::gap::<T, S>(row, before) } else { row - before };
    let rate = match trust {
        Some(trust) if CAREFUL => (rate * trust).min(splat(row.token(), T::one())),
        _ => rate,
    };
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
