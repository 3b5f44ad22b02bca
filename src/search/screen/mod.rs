//! Rules out most prototypes of the wide layout by Euclidean distances between 16-bit copies.
//!
//! Integer products run at twice the speed of float32 ones, and several rows share each pass over
//! the prototypes. Every copy has its own scale, and a *slack*: a bound on how far it is from the
//! vector that it stands for. By the triangle inequality a prototype can then be ruled out when
//! the copies are further apart than the distance to beat plus both slacks. The rest, mostly
//! none, are measured exactly.
//!
//! A prototype that moves only adds to its slack, so estimates made for the next few rows stay
//! valid while training goes on. Copies that have fallen far behind are redone between blocks.

mod block;
mod frame;
mod products;
mod several;
mod sketch;

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*};

pub(super) use self::block::Estimates;
pub(crate) use self::frame::BLOCK;
use self::frame::{Copied, Frame, ROUNDING, TILE};
use self::products::Copies;
pub(super) use self::products::pick_favorites;
pub(super) use self::several::PROTOTYPES_PER_WANTED;
pub(super) use self::sketch::{Sketch, Sketches};
use super::Match;
use crate::Float;
use crate::simd::{Aligned, Level, set_bits};

/// Redoing a copy costs about as much as measuring this many prototypes exactly.
const REFRESH_COST: usize = 3;

#[derive(Clone)]
pub(super) struct Screen<T> {
    frame: Frame<T>,
    /// Converts an exact rdist's root to the frame, rounding up by the rdist's own error.
    reach: T,
    len: usize,
    /// Each tile holds its prototypes' first words, then their second words, and so on.
    tiles: Aligned<i32>,
    steps: Aligned<f32>,
    /// Infinite in vacant lanes.
    squared_norms: Aligned<f32>,
    slacks: Aligned<f32>,
    stale: Stale,
    refreshes: usize,
    /// A copy is redone when it lags by this share of the distance to the rows that move it.
    tolerated_lag: f32,
    words: Aligned<i32>,
}

/// The prototypes whose copies are to be redone.
#[derive(Clone, Default)]
struct Stale {
    list: Vec<usize>,
    is_listed: Vec<bool>,
}

impl Stale {
    #[inline(always)]
    fn mark(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_listed[index], true) {
            self.list.push(index);
        }
    }
}

impl<T: Float> Screen<T> {
    /// Every copy is stale at first, until [`Screen::refresh`].
    pub fn new(prototypes: &[T], width: usize) -> Self {
        let frame = Frame::new(prototypes, width);
        let len = prototypes.len() / frame.center.len();
        Self::in_frame_of(frame, len)
    }

    fn in_frame_of(frame: Frame<T>, len: usize) -> Self {
        let stride = frame.center.len();
        let summation_error = T::epsilon() * T::of_index(stride / T::LANES + 16);
        let (tiles, steps, squared_norms, slacks, stale) = Default::default();
        let mut screen = Self {
            reach: frame.unit * (T::one() + summation_error + T::of(ROUNDING.into())),
            words: Aligned::filled(BLOCK * frame.room(), 0),
            frame,
            len: 0,
            tiles,
            steps,
            squared_norms,
            slacks,
            stale,
            refreshes: 0,
            tolerated_lag: 0.03,
        };
        screen.resize(len);
        (0..screen.len).for_each(|index| screen.forget(index));
        screen
    }

    pub fn resize(&mut self, len: usize) {
        let lanes = len.next_multiple_of(2 * TILE);
        self.len = len;
        self.tiles.resize(lanes * self.frame.words, 0);
        self.steps.resize(lanes, 0.0);
        self.squared_norms.resize(lanes, 0.0);
        self.squared_norms[len..].fill(f32::INFINITY);
        self.slacks.resize(lanes, 0.0);
        self.slacks[len..].fill(0.0);
        self.stale.is_listed.resize(len, false);
        self.stale.list.retain(|&index| index < len);
    }

    /// The prototype could now be anywhere.
    pub fn forget(&mut self, index: usize) {
        self.slacks[index] = f32::INFINITY;
        self.squared_norms[index] = 0.0;
        self.stale.mark(index);
    }

    /// Each mover has gone the share `rate` of the way to a row, and no further than the root
    /// of `squared_travel`.
    #[inline(always)]
    pub fn drift(&mut self, movers: impl Iterator<Item = usize>, squared_travel: T, rate: T) {
        let travel = self.in_frame(squared_travel);
        let tolerated = self.tolerated_lag * travel / rate.double().abs() as f32;
        let slacks = &mut *self.slacks;
        for index in movers {
            slacks[index] = (slacks[index] + travel) * (1.0 + ROUNDING);
            if slacks[index] > tolerated {
                self.stale.mark(index);
            }
        }
    }

    /// An upper bound on the true distance behind a computed rdist, underflow included.
    #[inline(always)]
    pub fn in_frame(&self, rdist: T) -> f32 {
        ((rdist + self.underflow()).sqrt() * self.reach).double() as f32
    }

    /// A computed rdist below this stands for less than that distance in the frame.
    pub fn out_of_frame(&self, distance: f32) -> T {
        (T::of((distance * (1.0 - ROUNDING)).into()) / self.reach).powi(2) - self.underflow()
    }

    #[inline(always)]
    fn underflow(&self) -> T {
        T::min_positive_value() * T::of_index(self.frame.center.len())
    }

    /// Balances the cost of redoing copies against the cost of the rivals that lag lets in.
    pub fn adapt(&mut self, last_block: &Estimates) {
        let factor =
            if last_block.rivals > REFRESH_COST * self.stale.list.len() { 0.9 } else { 1.05 };
        self.tolerated_lag = (self.tolerated_lag * factor).clamp(1e-3, 0.2);
    }

    /// Whether the prototypes have moved enough to have left the frame.
    pub fn is_worn(&self) -> bool {
        self.refreshes > 64 * self.len + 4096
    }

    pub fn refresh(&mut self, level: Level, prototypes: &[T]) {
        let (stride, words, room) = (self.frame.center.len(), self.frame.words, self.frame.room());
        self.refreshes += self.stale.list.len();
        for indices in self.stale.list.chunks(BLOCK) {
            let (mut block, mut copies) = ([&[][..]; BLOCK], [Copied::default(); BLOCK]);
            for (prototype, index) in block.iter_mut().zip(indices) {
                *prototype = &prototypes[index * stride..][..stride];
            }
            self.frame.copy_all(level, &block[..indices.len()], &mut self.words, &mut copies);
            for (place, (&index, copied)) in indices.iter().zip(copies).enumerate() {
                let tile = &mut self.tiles[index / TILE * TILE * words..][..TILE * words];
                let lines = tile.as_chunks_mut::<TILE>().0.iter_mut();
                lines
                    .zip(&self.words[place * room..])
                    .for_each(|(lanes, &word)| lanes[index % TILE] = word);
                self.steps[index] = copied.step;
                self.squared_norms[index] = copied.squared_norm;
                self.slacks[index] = copied.slack;
                self.stale.is_listed[index] = false;
            }
        }
        self.stale.list.clear();
    }

    /// Estimates for up to [`BLOCK`] rows.
    #[inline]
    pub fn estimate<'a>(
        &self,
        level: Level,
        rows: impl ExactSizeIterator<Item = &'a [T]> + Clone,
        estimates: &mut Estimates,
    ) {
        self.copy_rows(level, rows, estimates);
        self.copies().estimate(level, estimates);
    }

    #[inline]
    fn copies(&self) -> Copies<'_> {
        let Self { len, tiles, steps, squared_norms, .. } = self;
        Copies { len: *len, words: self.frame.words, tiles, steps, squared_norms }
    }

    #[inline]
    fn copy_rows<'a>(
        &self,
        level: Level,
        rows: impl ExactSizeIterator<Item = &'a [T]>,
        estimates: &mut Estimates,
    ) {
        let (count, room, mut block) = (rows.len(), self.frame.room(), [&[][..]; BLOCK]);
        block.iter_mut().zip(rows).for_each(|(place, row)| *place = row);
        (estimates.count, estimates.room, estimates.rivals) = (count, room, 0);
        estimates.words.resize(count * room, 0);
        self.frame.copy_all(level, &block[..count], &mut estimates.words, &mut estimates.rows);
    }

    /// Lower bounds, in the frame, on the distances from one row of the block to every prototype.
    #[inline(always)]
    pub fn lower_bounds<'a>(&self, estimates: &'a mut Estimates, position: usize) -> &'a [f32] {
        let (lanes, row_slack) = (self.steps.len(), estimates.rows[position].slack);
        let bounds = &mut estimates.squares[position * lanes..][..lanes];
        for (bound, slack) in bounds.iter_mut().zip(&*self.slacks) {
            *bound = (bound.max(0.0).sqrt() * (1.0 - ROUNDING) - slack - row_slack).max(0.0);
        }
        bounds[self.len..].fill(f32::INFINITY);
        bounds
    }

    /// The `N` nearest prototypes for the row at `position` in the block. `measure` is exact.
    #[inline(always)]
    pub fn search<S: Simd, const N: usize>(
        &self,
        simd: S,
        measure: impl Fn(usize) -> Match<T>,
        estimates: &mut Estimates,
        position: usize,
    ) -> [Match<T>; N] {
        let lanes = self.steps.len();
        let squares = estimates.squares[position * lanes..][..lanes].as_chunks().0;
        let favorites = *estimates.favorites[position].first_chunk::<N>().expect("at most 2");
        let mut best = [Match { index: 0, rdist: T::infinity() }; N];
        for index in favorites {
            measure(index).enter(&mut best);
        }
        let row_slack = estimates.rows[position].slack;
        let mut reach = self.in_frame(best[N - 1].rdist) + row_slack;
        let slacks = self.slacks.as_chunks::<TILE>().0;

        // Usually only the favorites are in reach. Counting shows that without a branch.
        let mut in_reach = i32x16::splat(simd, 0);
        for (squares, slacks) in squares.iter().zip(slacks) {
            in_reach -= rivals(simd, squares, slacks, reach).to_vector();
        }
        let in_reach = in_reach.reduce_sum() as usize;
        if in_reach > N {
            for (tile, (squares, slacks)) in squares.iter().zip(slacks).enumerate() {
                for lane in set_bits(rivals(simd, squares, slacks, reach).to_bitmask()) {
                    let index = tile * TILE + lane;
                    if index < self.len && !favorites.contains(&index) {
                        measure(index).enter(&mut best);
                        estimates.rivals += 1;
                        reach = self.in_frame(best[N - 1].rdist) + row_slack;
                    }
                }
            }
        }
        best
    }
}

/// The prototypes of a tile that could be within `reach` of the row's copy.
#[inline(always)]
fn rivals<S: Simd>(
    simd: S,
    squares: &[f32; TILE],
    slacks: &[f32; TILE],
    reach: f32,
) -> mask32x16<S> {
    let limit = f32x16::simd_from(simd, *slacks) + reach;
    f32x16::simd_from(simd, *squares).simd_le(limit * limit)
}
