//! The arithmetic of moving a vector of coordinates.

use fearless_simd::prelude::*;

use crate::Float;
use crate::metric::{Observed, Squared, Term};
use crate::simd::{Mask, Vector, load, splat, zero_unless};

/// How a vector of coordinates moves.
#[derive(Clone, Copy)]
pub(super) struct Pace<T: Float, S: Simd> {
    pub rate: Vector<T, S>,
    /// The lanes that move, unless all do. The others may be vacant, and so infinite.
    pub moves: Option<Mask<T, S>>,
    /// Whether to look for negligible results, which doubles the cost of a plain step.
    pub flushes: bool,
}

/// Only a row with a value near 0 can lead a prototype to a negligible one.
#[inline(always)]
pub(super) fn needs_flushing<T: Float>(row: &[T]) -> bool {
    row.iter().fold(false, |any, &value| any | (value * value < T::NEGLIGIBLE))
}

/// Where a step of the share `rate` from `before` towards `row` ends.
///
/// A `CAREFUL` step leaves out the features that are NaN in the row, multiplies the rate by the
/// trust in a measured value, and loses nothing to rounding.
/// Far from the origin a float32 step can be smaller than the spacing of floats, so
/// `residual` keeps what rounding took and adds it to the next careful step.
#[inline(always)]
pub(super) fn step<T: Float, S: Simd, const CAREFUL: bool>(
    row: Vector<T, S>,
    pace: Pace<T, S>,
    trust: Option<Vector<T, S>>,
    before: Vector<T, S>,
    residual: &mut [T],
) -> Vector<T, S> {
    let gap = if CAREFUL { Observed::<Squared>::gap::<T, S>(row, before) } else { row - before };
    let rate = match trust {
        Some(trust) if CAREFUL => (pace.rate * trust).min(splat(row.token(), T::one())),
        _ => pace.rate,
    };
    shift::<T, S, CAREFUL>(gap, Pace { rate, ..pace }, before, residual)
}

/// Where a move by the pace's rate times `gap` ends. [`step`] explains `CAREFUL`.
#[inline(always)]
pub(super) fn shift<T: Float, S: Simd, const CAREFUL: bool>(
    gap: Vector<T, S>,
    Pace { rate, moves, flushes }: Pace<T, S>,
    before: Vector<T, S>,
    residual: &mut [T],
) -> Vector<T, S> {
    // Choosing between the new and the old value would become a masked store, which AMD CPUs
    // take ten times as long for. So lanes that stay get a change of 0.
    let (simd, gap) = (gap.token(), if_moving::<T, S>(moves, gap));
    if !(CAREFUL && T::COMPENSATED) {
        let after = before + rate * gap;
        return if CAREFUL || flushes { flushed::<T, S>(after) } else { after };
    }
    let held = load(simd, residual);
    let taken = if_moving::<T, S>(moves, held);
    let change = rate.mul_add(gap, taken);
    let after = flushed::<T, S>(before + change);
    let lost = change - (after - before);
    (if moves.is_some() { lost + (held - taken) } else { lost })
        .store_slice(&mut residual[..T::LANES]);
    after
}

#[inline(always)]
fn if_moving<T: Float, S: Simd>(moves: Option<Mask<T, S>>, values: Vector<T, S>) -> Vector<T, S> {
    match moves {
        Some(moves) => zero_unless::<T, S>(moves, values),
        None => values,
    }
}

/// Negligible values become 0.
#[inline(always)]
pub(super) fn flushed<T: Float, S: Simd>(values: Vector<T, S>) -> Vector<T, S> {
    zero_unless::<T, S>(values.abs().simd_ge(splat(values.token(), T::NEGLIGIBLE)), values)
}

/// What scales a vector of this squared length to unit length. One at the origin stays there.
#[inline(always)]
pub(super) fn unit_factor<T: Float, S: Simd>(squared: Vector<T, S>) -> Vector<T, S> {
    let simd = squared.token();
    let has_direction = squared.simd_gt(splat(simd, T::epsilon() * T::epsilon()));
    has_direction.select(squared.sqrt().recip(), splat(simd, T::one()))
}
