//! Finds a row's winner from a good guess, such as its winner in the last epoch.
//!
//! A prototype that beats the guess is less than twice the row's distance away from the guess.
//! So each prototype lists its nearest others, and on clustered data a few of those settle it.

use std::borrow::Cow;

use fearless_simd::prelude::*;

use super::codebook::Layout;
use super::screen::{BLOCK, Estimates, Screen};
use super::wide::{self, Wide};
use super::{Codebook, Match, Ranker, Usage, narrow};
use crate::data::Batch;
use crate::metric::{Probe, Squared};
use crate::parallel::Runner;
use crate::simd::{Aligned, Vector, dispatch, set_bits, splat};
use crate::{Float, Result, Strategy, memory};

/// Members are measured this many at a time: eight of the wide layout, or a tile of the narrow.
const WIDE_GROUP: usize = 8;
const MOST_WIDE_GROUPS: usize = 32;
/// Beyond so many members, the narrow layout's own search is faster.
const MOST_NARROW_MEMBERS: usize = 32;

/// The lists of all prototypes, one after the other. Each starts with its owner.
pub struct Shortlists<'a, T> {
    codebook: &'a Codebook<T>,
    groups_per_list: usize,
    members: Vec<u32>,
    /// For each group, the rdist to the list's owner below which no later member, and no
    /// prototype off the list, can win a row.
    limits: Vec<T>,
    /// For the narrow layout, a copy of each group as a tile.
    tiles: Aligned<T>,
}

impl<'a, T: Float> Shortlists<'a, T> {
    /// `None` where lists could not pay for themselves on so many rows.
    pub fn new(codebook: &'a Codebook<T>, rows: usize, runner: Runner) -> Result<Option<Self>> {
        let (space, count) = (codebook.space(), codebook.count());
        // A longer list would cost more than the full search.
        let (size, groups_per_list, least_rows) = match space.is_narrow() {
            true => (T::LANES, MOST_NARROW_MEMBERS / T::LANES, (8 + count / 128) * count),
            false => (WIDE_GROUP, (count / 5 / WIDE_GROUP + 1).min(MOST_WIDE_GROUPS), 8 * count),
        };
        if !space.metric.norm().has_dot_product()
            || space.strategy == Strategy::Scan
            || codebook.labels.is_some()
            || count < if space.is_narrow() { 3 * MOST_NARROW_MEMBERS } else { 4 * WIDE_GROUP }
            || rows < least_rows
        {
            return Ok(None);
        }
        let mut lists = Self {
            codebook,
            groups_per_list,
            members: memory::filled(count * groups_per_list * size, 0),
            limits: memory::filled(count * groups_per_list, T::zero()),
            tiles: Aligned::default(),
        };
        match &codebook.layout {
            Layout::Narrow(_) => lists.fill_exactly(runner)?,
            Layout::Wide(exact) => lists.fill_by_screen(exact, runner)?,
        }
        Ok(Some(lists))
    }

    fn fill_by_screen(&mut self, exact: &Wide<T>, runner: Runner) -> Result<()> {
        let (space, count) = (*self.codebook.space(), self.codebook.count());
        let screen = exact.screen.as_ref().map(Cow::Borrowed).unwrap_or_else(|| {
            let mut screen = Screen::new(exact.prototypes(), space.width);
            screen.refresh(space.level, exact.prototypes());
            Cow::Owned(screen)
        });
        let (level, groups) = (space.level, self.groups_per_list);
        let lists = self.members.chunks_mut(BLOCK * groups * WIDE_GROUP);
        let jobs = lists.zip(self.limits.chunks_mut(BLOCK * groups)).enumerate();
        runner.for_each(
            jobs,
            |(estimates, ranker): &mut (Estimates, Ranker), (job, (members, limits))| {
                let owners =
                    exact.prototypes().chunks_exact(space.stride()).skip(job * BLOCK).take(BLOCK);
                screen.estimate(level, owners, estimates);
                let lists = members.chunks_mut(groups * WIDE_GROUP).zip(limits.chunks_mut(groups));
                for (position, list) in lists.enumerate() {
                    let bounds = dispatch!(level, _ => screen.lower_bounds(estimates, position));
                    let order = ranker.leading(level, bounds, count, list.0.len() + 1);
                    write_list(job * BLOCK + position, order, list, |next| {
                        screen.out_of_frame(bounds[next] / 2.0)
                    });
                }
                Ok(())
            },
        )
    }

    fn fill_exactly(&mut self, runner: Runner) -> Result<()> {
        let (space, count) = (*self.codebook.space(), self.codebook.count());
        let (mut dense, vectors) = (self.codebook.clone(), self.codebook.prototypes());
        dense.arrange_for(Usage::Dense);
        let (vectors, width) = (vectors.as_slice().expect("row-major"), space.width);
        self.tiles.resize(self.members.len() * width, T::zero());
        let lists = self.members.chunks_mut(MOST_NARROW_MEMBERS);
        let lists = lists.zip(self.limits.chunks_mut(self.groups_per_list));
        let mut jobs = Vec::from_iter(
            lists.zip(self.tiles.chunks_mut(MOST_NARROW_MEMBERS * width)).enumerate(),
        );
        // A quarter of the square is half the distance. The rest makes up for rounding and underflow.
        let (quarter, floor) =
            (T::of(0.25) - T::of(16.0) * T::epsilon(), T::of(16.0) * T::min_positive_value());
        runner.for_each(
            jobs.chunks_mut(4 * BLOCK),
            |(scratch, ranker): &mut (Aligned<T>, Ranker), lists| {
                for (owner, ((members, limits), tiles)) in lists {
                    let rdists =
                        dense.rdists_beside(&vectors[*owner * width..][..width], 0, scratch);
                    let order = ranker.leading(space.level, rdists, count, members.len() + 1);
                    write_list(*owner, order, (members, limits), |next| {
                        rdists[next] * quarter - floor
                    });
                    for (place, &member) in members.iter().enumerate() {
                        let first = place / T::LANES * T::LANES * width + place % T::LANES;
                        for (feature, &value) in
                            vectors[member as usize * width..][..width].iter().enumerate()
                        {
                            tiles[first + feature * T::LANES] = value;
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Fills `found` for the rows that their guess's list settles, and appends the others'
    /// positions to `declined`.
    pub fn search(
        &self,
        batch: &Batch<T>,
        guesses: &[u32],
        found: &mut [[Match<T>; 1]],
        declined: &mut Vec<usize>,
    ) {
        let (level, sample) = (self.codebook.space().level, batch.row(0).values);
        match &self.codebook.layout {
            Layout::Narrow(_) => dispatch!(level, simd => narrow::unrolled!(sample => {
                let size = T::LANES * sample.len();
                self.search_by(
                    #[inline(always)]
                    |group, row| narrow::rdists::<T, _, Squared>(simd, &self.tiles[group * size..][..size], Probe::plain(row)),
                    (T::LANES, sample.len()), batch, guesses, found, declined,
                )
            })),
            Layout::Wide(exact) => {
                dispatch!(level, simd => wide::unrolled!(sample => self.search_by(
                    #[inline(always)]
                    |group, row| exact.rdists_among(simd, &self.members.as_chunks().0[group], row),
                    (WIDE_GROUP, sample.len()), batch, guesses, found, declined,
                )))
            }
        }
    }

    /// `measure` gives a row's rdists with the `size` members of a group.
    #[inline(always)]
    fn search_by<S: Simd>(
        &self,
        measure: impl Fn(usize, &[T]) -> Vector<T, S>,
        (size, stride): (usize, usize),
        batch: &Batch<T>,
        guesses: &[u32],
        found: &mut [[Match<T>; 1]],
        declined: &mut Vec<usize>,
    ) {
        let rows = batch.values_from(0).chunks_exact(stride);
        for (position, ((best, &guess), row)) in found.iter_mut().zip(guesses).zip(rows).enumerate()
        {
            if !(batch.is_complete() || batch.row(position).is_complete()) {
                declined.push(position);
                continue;
            }
            let mut group = guess as usize * self.groups_per_list;
            let (last, mut to_guess) = (group + self.groups_per_list - 1, None);
            loop {
                let rdists = measure(group, row);
                let mut lanes = (1 << size) - 1;
                if to_guess.is_none() {
                    (to_guess, lanes) = (Some(rdists[0]), lanes - 1);
                    *best = [Match { index: guess as usize, rdist: rdists[0] }];
                }
                let is_settled_by = |group: usize| to_guess < Some(self.limits[group]);
                // Mostly the guess wins, and then no lane is looked at.
                for lane in set_bits(
                    lanes & rdists.simd_le(splat(rdists.token(), best[0].rdist)).to_bitmask(),
                ) {
                    Match {
                        index: self.members[group * size + lane] as usize,
                        rdist: rdists[lane],
                    }
                    .enter(best);
                }
                if is_settled_by(group) {
                    break;
                }
                if !is_settled_by(last) {
                    declined.push(position);
                    break;
                }
                group += 1;
            }
        }
    }
}

/// `order` has one more prototype than the list has room for, nearest to the owner first.
fn write_list<T>(
    owner: usize,
    order: impl Iterator<Item = usize>,
    (members, limits): (&mut [u32], &mut [T]),
    limit_before: impl Fn(usize) -> T,
) {
    let mut order = std::iter::once(owner).chain(order.filter(|&other| other != owner)).peekable();
    for (group, limit) in members.chunks_mut(members.len() / limits.len()).zip(limits) {
        group.fill_with(|| order.next().expect("enough prototypes") as u32);
        *limit = limit_before(*order.peek().expect("enough prototypes"));
    }
}
