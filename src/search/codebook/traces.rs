//! Traces: a leaky sum of the gaps between rows and each prototype, laid out like the prototypes.
//!
//! The codebook must be dense, and must keep its size.

use fearless_simd::prelude::*;

use super::moving::is_blurred;
use super::{Codebook, Layout, either_layout};
use crate::Float;
use crate::data::Row;
use crate::metric::{Probe, SquaredNorm};
use crate::search::Match;
use crate::search::step::{Pace, flushed, shift};
use crate::search::wide::{tile_rdists, unrolled};
use crate::simd::{Mask, Vector, dispatch, load, set_bits, splat, zero_unless};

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
        let (row, one) = (row.values, std::hint::black_box(T::one()));
        let values = either_layout!(&self.layout, layout => &layout.values[..]);
        let is_narrow = matches!(self.layout, Layout::Narrow(_));
        dispatch!(self.space.level, simd => unrolled!(row => for (tile, rdists) in rdists.chunks_exact_mut(T::LANES).enumerate() {
            let size = T::LANES * row.len();
            let (values, before) = (&values[tile * size..][..size], &before[tile * size..][..size]);
            let after = &mut after[tile * size..][..size];
            let mut squares = splat(simd, T::zero());
            if is_narrow {
                let lines = before.chunks_exact(T::LANES).zip(after.chunks_exact_mut(T::LANES));
                for ((values, &target), (before, after)) in values.chunks_exact(T::LANES).zip(row).zip(lines) {
                    let trace = leaked::<T, _>(load(simd, before), splat(simd, target) - load(simd, values), leak);
                    trace.store_slice(after);
                    squares = trace.mul_add(trace, squares);
                }
            } else {
                let rows = before.chunks_exact(row.len()).zip(after.chunks_exact_mut(row.len()));
                for (values, (before, after)) in values.chunks_exact(row.len()).zip(rows) {
                    for cell in (0..row.len() / T::LANES).map(|line| line * T::LANES) {
                        let gap = load(simd, &row[cell..]) - load(simd, &values[cell..]);
                        let trace = leaked::<T, _>(load(simd, &before[cell..]), gap, leak);
                        trace.store_slice(&mut after[cell..][..T::LANES]);
                    }
                }
                squares = tile_rdists::<T, _, SquaredNorm>(simd, after, Probe::plain(row), one);
            }
            squares.store_slice(rdists);
        }));
        rdists[self.count()..].fill(T::infinity());
    }

    /// Moves each prototype by its rate times its trace.
    pub fn follow(&mut self, row: Row<T>, winner: Match<T>, traces: &[T], rates: &[T]) {
        let step = self.squared_step(winner, rates[winner.index] * T::of(1.0 / 16.0));
        match dispatch!(self.space.level, simd => !row.is_complete() || is_blurred(simd, row.values, step))
        {
            true => self.advance_all::<true>(traces, rates),
            false => self.advance_all::<false>(traces, rates),
        }
    }

    fn advance_all<const CAREFUL: bool>(&mut self, traces: &[T], rates: &[T]) {
        let (stride, is_narrow) = (self.space.stride(), matches!(self.layout, Layout::Narrow(_)));
        let (values, residuals) = either_layout!(&mut self.layout, layout => (&mut layout.values[..], &mut layout.residuals[..]));
        dispatch!(self.space.level, simd => for (tile, rates) in rates.chunks_exact(T::LANES).enumerate() {
            let (first, lanes) = (tile * T::LANES * stride, load(simd, rates));
            let moves = lanes.simd_gt(splat(simd, T::zero()));
            let movers = moves.to_bitmask();
            if is_narrow && movers != 0 {
                let cells = first..first + T::LANES * stride;
                advance::<T, _, CAREFUL>((lanes, Some(moves)), &traces[cells.clone()], &mut values[cells.clone()], &mut residuals[cells]);
            } else {
                for lane in set_bits(movers) {
                    let cells = first + lane * stride..first + (lane + 1) * stride;
                    let rate = splat(simd, rates[lane]);
                    advance::<T, _, CAREFUL>((rate, None), &traces[cells.clone()], &mut values[cells.clone()], &mut residuals[cells]);
                }
            }
        });
    }
}

/// The gap of a missing value or a vacant prototype counts as 0.
#[inline(always)]
fn leaked<T: Float, S: Simd>(trace: Vector<T, S>, gap: Vector<T, S>, leak: T) -> Vector<T, S> {
    let simd = gap.token();
    let gap = zero_unless::<T, S>(gap.abs().simd_lt(splat(simd, T::infinity())), gap);
    flushed::<T, S>(trace.mul_add(splat(simd, leak), gap * splat(simd, T::one() - leak)))
}

/// Traces can carry a prototype beyond the data, so it is kept where its squares are finite.
#[inline(always)]
fn advance<T: Float, S: Simd, const CAREFUL: bool>(
    (rate, moves): (Vector<T, S>, Option<Mask<T, S>>),
    traces: &[T],
    values: &mut [T],
    residuals: &mut [T],
) {
    let simd = rate.token();
    let lines = values.chunks_exact_mut(T::LANES).zip(residuals.chunks_exact_mut(T::LANES));
    for ((values, residuals), traces) in lines.zip(traces.chunks_exact(T::LANES)) {
        let before = load(simd, values);
        let after = shift::<T, S, CAREFUL>(
            load(simd, traces),
            Pace { rate, moves, flushes: true },
            before,
            residuals,
        );
        // A vacant lane stays infinite.
        let limit = splat(simd, T::of(T::LARGEST));
        let limit = if moves.is_some() { limit.max(before) } else { limit };
        after.min(limit).max(-limit).store_slice(values);
    }
}
