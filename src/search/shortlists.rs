//! Finds a row's winner from a good guess, such as its winner in the last epoch.
//!
//! A prototype that beats the guess is less than twice the row's distance away from the guess.
//! So each prototype lists its nearest others, and on clustered data a few of those settle it.

use std::borrow::Cow;

use fearless_simd::prelude::*;

use super::codebook::Layout;
use super::screen::{BLOCK, Estimates, Screen};
use super::top_k::TopK;
use super::wide::{self, Wide};
use super::{Codebook, Match, Ranker};
use crate::data::Batch;
use crate::metric::{Probe, Squared};
use crate::parallel::Runner;
use crate::simd::{Level, Vector, dispatch, splat};
use crate::{Float, Result, Strategy, memory};

/// Members are measured this many at a time.
const GROUP: usize = 8;
const MOST_GROUPS: usize = 32;

pub struct Shortlists<'a, T: Clone> {
    level: Level,
    exact: &'a Wide<T>,
    screen: Cow<'a, Screen<T>>,
    groups_per_list: usize,
    groups: Vec<Group>,
}

#[derive(Clone, Default)]
struct Group {
    members: [u32; GROUP],
    /// No later member, and no prototype off the list, is nearer to the list's owner than this.
    rest_beyond: f32,
}

impl<'a, T: Float> Shortlists<'a, T> {
    /// `None` where lists could not pay: the narrow layout has its tree, and few prototypes need
    /// no help.
    pub fn new(codebook: &'a Codebook<T>, runner: Runner) -> Result<Option<Self>> {
        let (space, count) = (codebook.space(), codebook.count());
        let Layout::Wide(exact) = &codebook.layout else { return Ok(None) };
        if !space.metric.norm().has_dot_product()
            || space.strategy == Strategy::Scan
            || codebook.labels.is_some()
            || count < 4 * GROUP
        {
            return Ok(None);
        }
        let level = space.level;
        let screen = exact.screen.as_ref().map(Cow::Borrowed).unwrap_or_else(|| {
            let mut screen = Screen::new(exact.prototypes(), space.width);
            dispatch!(level, simd => screen.refresh(simd, exact.prototypes()));
            Cow::Owned(screen)
        });
        // A longer list would cost more than screening every prototype.
        let groups_per_list = (count / 5 / GROUP + 1).min(MOST_GROUPS);
        let mut groups = memory::filled(count * groups_per_list, Group::default());
        let jobs = groups
            .chunks_mut(BLOCK * groups_per_list)
            .zip(exact.prototypes().chunks(BLOCK * space.stride()));
        runner.for_each(jobs, |(estimates, ranker): &mut (Estimates, Ranker), (lists, owners)| {
            dispatch!(level, simd => screen.estimate(simd, owners.chunks_exact(space.stride()), estimates));
            for (position, list) in lists.chunks_mut(groups_per_list).enumerate() {
                let bounds = dispatch!(level, _ => screen.lower_bounds(estimates, position));
                let mut order = ranker.leading(level, bounds, count, groups_per_list * GROUP + 1).peekable();
                for group in list {
                    group.members.fill_with(|| order.next().unwrap_or(0) as u32);
                    group.rest_beyond = order.peek().map_or(0.0, |&next| bounds[next]);
                }
            }
            Ok(())
        })?;
        Ok(Some(Self { level, exact, screen, groups_per_list, groups }))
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
        dispatch!(self.level, simd => for (position, (found, &guess)) in found.iter_mut().zip(guesses).enumerate() {
            let row = batch.row(position);
            let values = row.values;
            let winner = match row.is_complete() {
                true => wide::unrolled!(values => self.search_one(simd, values, guess as usize)),
                false => None,
            };
            match winner {
                Some(winner) => *found = winner,
                None => declined.push(position),
            }
        });
    }

    #[inline(always)]
    fn search_one<S: Simd>(&self, simd: S, row: &[T], guess: usize) -> Option<[Match<T>; 1]> {
        let reach = 2.0
            * self
                .screen
                .in_frame(self.exact.measure::<S, Squared>(simd, guess, Probe::plain(row)).rdist);
        let list = &self.groups[guess * self.groups_per_list..][..self.groups_per_list];
        if list.last()?.rest_beyond <= reach {
            return None;
        }
        let mut top = TopK::<T, S, 1>::new(simd);
        for group in list {
            let mut indices: Vector<T, S> = splat(simd, T::infinity());
            for (index, &member) in indices.as_mut_slice().iter_mut().zip(&group.members) {
                *index = T::of_index(member as usize);
            }
            top.offer::<false>(self.exact.rdists_among(simd, &group.members, row), indices);
            if group.rest_beyond > reach {
                break;
            }
        }
        Some(top.finish())
    }
}
