//! Traces: a leaky sum of the gaps between rows and each prototype, laid out like the prototypes.
//!
//! The codebook must be dense, and must keep its size.

use fearless_simd::prelude::*;

use super::{Codebook, Layout, either_layout};
use crate::Float;
use crate::data::Row;
use crate::metric::{Probe, SquaredNorm};
use crate::search::step::shift;
use crate::search::wide::tile_rdists;
use crate::simd::{Vector, dispatch, load, set_bits, splat};

impl<T: Float> Codebook<T> {
    pub fn trace_len(&self) -> usize {
        self.padded_count() * self.space.stride()
    }

    /// Where the trace of a prototype's feature is.
    pub fn trace_cell(&self, index: usize, feature: usize) -> usize {
        match &self.layout {
            Layout::Narrow(layout) => layout.offset(index) + feature * T::LANES,
            Layout::Wide(_) => index * self.space.stride() + feature,
        }
    }

    /// Writes `leak * before + (1 - leak) * gap` to `after`, and its squared lengths to `rdists`.
    pub fn integrate(&self, row: Row<T>, leak: T, before: &[T], after: &mut [T], rdists: &mut [T]) {
        let (row, size) = (row.values, T::LANES * row.values.len());
        let values = either_layout!(&self.layout, layout => &layout.values[..]);
        let is_narrow = matches!(self.layout, Layout::Narrow(_));
        dispatch!(self.space.level, simd => for (tile, rdists) in rdists.chunks_exact_mut(T::LANES).enumerate() {
            let (values, before) = (&values[tile * size..][..size], &before[tile * size..][..size]);
            let after = &mut after[tile * size..][..size];
            let mut squares = splat(simd, T::zero());
            if is_narrow {
                for (cell, &target) in (0..size).step_by(T::LANES).zip(row) {
                    let gap = splat(simd, target) - load(simd, &values[cell..]);
                    let trace = leaked::<T, _>(load(simd, &before[cell..]), gap, leak);
                    trace.store_slice(&mut after[cell..][..T::LANES]);
                    squares = trace.mul_add(trace, squares);
                }
            } else {
                for (first, target) in (0..).step_by(T::LANES).zip(row.chunks_exact(T::LANES)) {
                    for cell in (first..size).step_by(row.len()) {
                        let gap = load(simd, target) - load(simd, &values[cell..]);
                        let trace = leaked::<T, _>(load(simd, &before[cell..]), gap, leak);
                        trace.store_slice(&mut after[cell..][..T::LANES]);
                    }
                }
                squares = tile_rdists::<T, _, SquaredNorm>(simd, after, Probe::plain(row));
            }
            squares.store_slice(rdists);
        });
        rdists[self.count()..].fill(T::infinity());
    }

    /// Moves each prototype by its rate times its trace.
    pub fn follow(&mut self, traces: &[T], rates: &[T]) {
        let (stride, is_narrow) = (self.space.stride(), matches!(self.layout, Layout::Narrow(_)));
        let (values, residuals) = either_layout!(&mut self.layout, layout => (&mut layout.values[..], &mut layout.residuals[..]));
        dispatch!(self.space.level, simd => for (tile, rates) in rates.chunks_exact(T::LANES).enumerate() {
            let (first, lanes) = (tile * T::LANES * stride, load(simd, rates));
            let movers = lanes.simd_gt(splat(simd, T::zero())).to_bitmask();
            if is_narrow && movers != 0 {
                let cells = first..first + T::LANES * stride;
                advance::<T, _>(lanes, &traces[cells.clone()], &mut values[cells.clone()], &mut residuals[cells]);
            } else {
                for lane in set_bits(movers) {
                    let cells = first + lane * stride..first + (lane + 1) * stride;
                    let rate = splat(simd, rates[lane]);
                    advance::<T, _>(rate, &traces[cells.clone()], &mut values[cells.clone()], &mut residuals[cells]);
                }
            }
        });
    }
}

/// The gap of a missing value or a vacant prototype counts as 0.
#[inline(always)]
fn leaked<T: Float, S: Simd>(trace: Vector<T, S>, gap: Vector<T, S>, leak: T) -> Vector<T, S> {
    let (simd, zero) = (gap.token(), splat(gap.token(), T::zero()));
    let gap = gap.abs().simd_lt(splat(simd, T::infinity())).select(gap, zero);
    let trace = trace.mul_add(splat(simd, leak), gap * splat(simd, T::one() - leak));
    trace.abs().simd_ge(splat(simd, T::NEGLIGIBLE)).select(trace, zero)
}

/// Traces can carry a prototype beyond the data, so it is kept where its squares are finite.
#[inline(always)]
fn advance<T: Float, S: Simd>(
    rate: Vector<T, S>,
    traces: &[T],
    values: &mut [T],
    residuals: &mut [T],
) {
    let simd = rate.token();
    let lines = values.chunks_exact_mut(T::LANES).zip(residuals.chunks_exact_mut(T::LANES));
    for ((values, residuals), traces) in lines.zip(traces.chunks_exact(T::LANES)) {
        let before = load(simd, values);
        let after = shift::<T, S, true>(load(simd, traces), rate, before, residuals);
        let is_within = after.abs().simd_le(splat(simd, T::of(T::LARGEST)));
        is_within.select(after, before).store_slice(values);
    }
}
