use std::ops::Range;
use std::slice::ChunksExact;

use fearless_simd::Simd;

use super::{Codebook, Layout, Usage, either_layout};
use crate::Float;
use crate::data::{Batch, Row};
use crate::metric::{Probe, Squared, Term, with_term};
use crate::search::narrow::{self, Narrow};
use crate::search::screen::{BLOCK, Estimates, Sketches, pick_favorites};
use crate::search::tree::Frontier;
use crate::search::wide::{self, Wide};
use crate::search::{Match, lowest};
use crate::simd::{Aligned, dispatch};
use crate::space::NARROW;

/// What is known in advance about the next few rows of a batch.
#[derive(Clone, Default)]
pub struct Lookahead<T> {
    covers: Range<usize>,
    homes: [usize; BLOCK],
    frontier: Frontier,
    pub(super) estimates: Estimates,
    pub(super) sketches: Sketches<T>,
    /// The batches until a sketch is tried again.
    pub(super) sketch_rest: usize,
    rdists: Aligned<T>,
}

impl<T> Lookahead<T> {
    /// Required for each new batch, and after prototypes are added or removed.
    pub fn clear(&mut self) {
        self.covers = 0..0;
    }
}

impl<T: Float> Codebook<T> {
    /// The nearest `N` prototypes, 1 or 2, for one row of a batch that training goes through in
    /// order. Prototypes may move between calls.
    #[inline]
    pub fn next_nearest<const N: usize>(
        &mut self,
        batch: &Batch<T>,
        position: usize,
        ahead: &mut Lookahead<T>,
    ) -> [Match<T>; N] {
        if !ahead.covers.contains(&position) {
            if let Layout::Wide(Wide { screen: Some(screen), .. }) = &mut self.layout {
                screen.adapt(&ahead.estimates);
            }
            self.usage = Usage::Steps;
            self.maintain(BLOCK.min(batch.count() - position));
            self.look_ahead::<N>(batch, position, ahead);
        }
        let mut found = [[Match { index: 0, rdist: T::zero() }; N]];
        self.search(batch, position, ahead, &mut found);
        found[0]
    }

    /// The nearest `N` prototypes, 1 or 2, for every row of a batch.
    pub fn nearest<const N: usize>(
        &self,
        batch: &Batch<T>,
        ahead: &mut Lookahead<T>,
        found: &mut Vec<[Match<T>; N]>,
    ) {
        found.resize(batch.count(), [Match { index: 0, rdist: T::zero() }; N]);
        let block = if self.is_pruned() { BLOCK } else { usize::MAX };
        for (number, found) in found.chunks_mut(block).enumerate() {
            self.look_ahead::<N>(batch, number * BLOCK, ahead);
            self.search(batch, number * BLOCK, ahead, found);
        }
    }

    fn look_ahead<const N: usize>(&self, batch: &Batch<T>, first: usize, ahead: &mut Lookahead<T>) {
        ahead.covers = first..batch.count().min(first + BLOCK);
        let rows = ahead.covers.clone().map(|position| batch.row(position));
        match &self.layout {
            Layout::Narrow(Narrow { tree: Some(tree), .. }) => {
                dispatch!(self.space.level, simd => {
                    for (home, row) in ahead.homes.iter_mut().zip(rows) {
                        *home = with_term!(self.space.metric, row, M => tree.home::<_, M>(simd, row.probe(row.values)));
                    }
                })
            }
            Layout::Wide(Wide { screen: Some(screen), .. })
                if rows.clone().any(|row| row.is_complete()) =>
            {
                screen.estimate(self.space.level, rows.map(|row| row.values), &mut ahead.estimates);
                pick_favorites::<N>(self.space.level, &mut ahead.estimates);
            }
            _ => {}
        }
    }

    /// Fills `found` for the rows from `first` on.
    #[inline]
    fn search<const N: usize>(
        &self,
        batch: &Batch<T>,
        first: usize,
        ahead: &mut Lookahead<T>,
        found: &mut [[Match<T>; N]],
    ) {
        assert!(N <= self.count(), "too few prototypes");
        if self.labels.is_some() {
            return self.scan_with_labels(batch, first, &mut ahead.rdists, found);
        }
        let (metric, rows) = (self.space.metric, batch.values_from(first));
        let (slots, sample) = (first - ahead.covers.start.., batch.row(first).values);
        match &self.layout {
            Layout::Narrow(layout) => dispatch!(self.space.level, simd => {
                with_term!(metric, batch, M => narrow::unrolled!(sample for M => {
                    let homes = &ahead.homes[slots.start..];
                    search_narrow::<T, _, M, N>(simd, layout, (rows, batch.precisions_from(first), sample.len()), homes, &mut ahead.frontier, found)
                }))
            }),
            Layout::Wide(layout) => dispatch!(self.space.level, simd => {
                for ((position, slot), found) in (first..).zip(slots).zip(&mut *found) {
                    let (row, values) = (batch.row(position), batch.row(position).values);
                    *found = match &layout.screen {
                        Some(screen) if row.is_complete() => {
                            screen.search(
                                simd,
                                #[inline(always)]
                                |index| layout.measure::<_, Squared>(simd, index, Probe::plain(values)),
                                &mut ahead.estimates,
                                slot,
                            )
                        }
                        _ => with_term!(metric, row, M => wide::unrolled!(values for M => layout.scan::<_, M, N>(simd, row.probe(values)))),
                    };
                }
            }),
        }
        if !batch.is_complete() {
            for (position, found) in (first..).zip(found) {
                found.iter_mut().for_each(|found| found.rdist *= batch.row(position).scale);
            }
        }
    }

    /// No bound covers the labels' term, so every prototype is measured.
    fn scan_with_labels<const N: usize>(
        &self,
        batch: &Batch<T>,
        first: usize,
        scratch: &mut Aligned<T>,
        found: &mut [[Match<T>; N]],
    ) {
        for (position, found) in (first..).zip(found) {
            let (rdists, scale) =
                (self.rdists_of(batch, position, scratch), batch.row(position).scale);
            *found = lowest(self.space.level, rdists)
                .map(|index| Match { index, rdist: rdists[index] * scale });
        }
    }

    /// The rdists of a few rows with every prototype. Each row's are padded with infinity to whole
    /// vectors, and unlike those of a [`Match`] they are not yet multiplied by the row's scale.
    pub fn all_rdists<'a>(
        &self,
        batch: &Batch<T>,
        positions: Range<usize>,
        scratch: &'a mut Aligned<T>,
    ) -> ChunksExact<'a, T> {
        self.sweep(batch, positions, false, scratch)
    }

    /// What one sweep reads last is still in cache for the next, if that goes the other way.
    fn sweep<'a>(
        &self,
        batch: &Batch<T>,
        positions: Range<usize>,
        backwards: bool,
        scratch: &'a mut Aligned<T>,
    ) -> ChunksExact<'a, T> {
        /// So many values of wide prototypes stay in cache while each row meets them.
        const VALUES_PER_SLAB: usize = 8192;
        let (metric, padded) = (self.space.metric, self.padded_count());
        scratch.resize(positions.len() * padded, T::zero());
        let rows = positions.map(|position| batch.row(position));
        match &self.layout {
            Layout::Narrow(layout) => dispatch!(self.space.level, simd => {
                for (row, target) in rows.clone().zip(scratch.chunks_exact_mut(padded)) {
                    let values = row.values;
                    with_term!(metric, row, M => narrow::unrolled!(values for M => layout.all_rdists::<_, M>(simd, row.probe(values), target)));
                }
            }),
            Layout::Wide(layout) => dispatch!(self.space.level, simd => {
                let slab = (VALUES_PER_SLAB / self.space.stride()).max(1).next_multiple_of(T::LANES);
                let slab = if backwards { padded } else { slab };
                for first in (0..padded).step_by(slab) {
                    for (row, target) in rows.clone().zip(scratch.chunks_exact_mut(padded)) {
                        let (values, target) = (row.values, &mut target[first..padded.min(first + slab)]);
                        with_term!(metric, row, M => wide::unrolled!(values for M => layout.rdists_from::<_, M>(simd, first, backwards, row.probe(values), target)));
                    }
                }
            }),
        }
        if let Some(labels) = &self.labels {
            rows.zip(scratch.chunks_exact_mut(padded))
                .for_each(|(row, rdists)| labels.add_terms(row.class, rdists));
        }
        scratch.chunks_exact(padded)
    }

    /// Calls `visit` with each row of the batch and its rdists, as [`Codebook::all_rdists`] gives them.
    pub fn for_each_row(
        &self,
        batch: &Batch<T>,
        scratch: &mut Aligned<T>,
        mut visit: impl FnMut(Row<T>, &[T]),
    ) {
        for first in (0..batch.count()).step_by(BLOCK) {
            let positions = first..batch.count().min(first + BLOCK);
            for (position, rdists) in
                positions.clone().zip(self.all_rdists(batch, positions, scratch))
            {
                visit(batch.row(position), rdists);
            }
        }
    }

    /// The rdists of one row, as [`Codebook::all_rdists`] gives them.
    #[inline]
    pub fn rdists_of<'a>(
        &self,
        batch: &Batch<T>,
        position: usize,
        scratch: &'a mut Aligned<T>,
    ) -> &'a [T] {
        self.sweep(batch, position..position + 1, position % 2 == 1, scratch)
            .next()
            .expect("one row")
    }

    /// The rdists of a complete, padded row that goes with the row at `position` of some batch.
    #[inline]
    pub fn rdists_beside<'a>(
        &self,
        row: &[T],
        position: usize,
        scratch: &'a mut Aligned<T>,
    ) -> &'a [T] {
        self.sweep(&Batch::single(row), 0..1, position % 2 == 1, scratch).next().expect("one row")
    }

    /// The rdist of a row with one prototype, multiplied by the row's scale.
    #[inline]
    pub fn measure(&self, row: Row<T>, index: usize) -> T {
        let found = either_layout!(&self.layout, layout => dispatch!(self.space.level, simd => {
            with_term!(self.space.metric, row, M => layout.measure::<_, M>(simd, index, row.probe(row.values)))
        }));
        found.rdist * row.scale
    }

    pub fn padded_count(&self) -> usize {
        self.count().next_multiple_of(T::LANES)
    }
}

#[inline(always)]
fn search_narrow<T: Float, S: Simd, M: Term, const N: usize>(
    simd: S,
    layout: &Narrow<T>,
    (rows, precisions, width): (&[T], &[T], usize),
    homes: &[usize],
    frontier: &mut Frontier,
    found: &mut [[Match<T>; N]],
) {
    let probe = |position: usize| Probe {
        values: &rows[position * width..][..width],
        factors: precisions.get(2 * position * width..(2 * position + 1) * width).unwrap_or(&[]),
    };
    if let Some(tree) = &layout.tree {
        for (position, (found, &home)) in found.iter_mut().zip(homes).enumerate() {
            *found = layout.search::<S, M, N>(simd, tree, probe(position), home, frontier);
        }
    } else {
        let together = if !precisions.is_empty() || width > NARROW {
            0
        } else {
            found.len() / T::LANES * T::LANES
        };
        for first in (0..together).step_by(T::LANES) {
            layout.scan_rows::<S, M, N>(simd, (&rows[first * width..], width), &mut found[first..]);
        }
        for (position, found) in found.iter_mut().enumerate().skip(together) {
            *found = layout.scan::<S, M, N>(simd, probe(position));
        }
    }
}
