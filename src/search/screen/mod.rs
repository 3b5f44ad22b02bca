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

mod frame;

use std::array::from_fn;

use fearless_simd::{f32x16, i16x32, i32x16, mask32x16, prelude::*};

use self::frame::{Copied, Frame, ROUNDING, TILE};
use super::Match;
use crate::Float;
use crate::simd::{Aligned, set_bits};

/// Rows that share one pass over the prototypes.
pub(crate) const BLOCK: usize = 8;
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

/// Estimated squared distances from a block of rows to every prototype.
#[derive(Clone, Default)]
pub(super) struct Estimates {
    words: Aligned<i32>,
    rows: [Copied; BLOCK],
    favorites: [[usize; 2]; BLOCK],
    squares: Aligned<f32>,
    /// How many prototypes the searches of this block failed to rule out.
    rivals: usize,
}

impl<T: Float> Screen<T> {
    /// Every copy is stale at first, until [`Screen::refresh`].
    pub fn new(prototypes: &[T], width: usize) -> Self {
        let frame = Frame::new(prototypes, width);
        let stride = frame.center.len();
        let summation_error = T::epsilon() * T::of_index(stride / T::LANES + 16);
        let (tiles, steps, squared_norms, slacks, stale) = Default::default();
        let mut screen = Self {
            reach: frame.unit * (T::one() + summation_error + T::of(ROUNDING.into())),
            words: Aligned::filled(frame.room(), 0),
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
        screen.resize(prototypes.len() / stride);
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
        let underflow = T::min_positive_value() * T::of_index(self.frame.center.len());
        ((rdist + underflow).sqrt() * self.reach).double() as f32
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

    #[inline(always)]
    pub fn refresh<S: Simd>(&mut self, simd: S, prototypes: &[T]) {
        let (stride, words) = (self.frame.center.len(), self.frame.words);
        self.refreshes += self.stale.list.len();
        for index in self.stale.list.drain(..) {
            let prototype = &prototypes[index * stride..][..stride];
            let copied =
                self.frame.copy(simd, prototype, self.frame.norm(simd, prototype), &mut self.words);
            let tile = &mut self.tiles[index / TILE * TILE * words..][..TILE * words];
            for (lanes, &word) in tile.as_chunks_mut::<TILE>().0.iter_mut().zip(&*self.words) {
                lanes[index % TILE] = word;
            }
            self.steps[index] = copied.step;
            self.squared_norms[index] = copied.squared_norm;
            self.slacks[index] = copied.slack;
            self.stale.is_listed[index] = false;
        }
    }

    /// Estimates for up to [`BLOCK`] rows.
    #[inline(always)]
    pub fn estimate<'a, S: Simd>(
        &self,
        simd: S,
        rows: impl ExactSizeIterator<Item = &'a [T]> + Clone,
        estimates: &mut Estimates,
    ) {
        let (count, room) = (rows.len(), self.frame.room());
        estimates.rivals = 0;
        estimates.words.resize(count * room, 0);
        estimates.squares.resize(count * self.steps.len(), 0.0);
        // Short loops over the rows let the CPU overlap their long chains of dependent steps.
        let mut norms = [0.0; BLOCK];
        for (norm, row) in norms.iter_mut().zip(rows.clone()) {
            *norm = self.frame.norm(simd, row);
        }
        for (position, row) in rows.enumerate() {
            estimates.rows[position] = self.frame.copy(
                simd,
                row,
                norms[position],
                &mut estimates.words[position * room..],
            );
        }
        // As many sums as fit the registers: narrower instruction sets also have fewer of them.
        let has_wide_registers = S::i32s::LEN == TILE;
        if count == BLOCK && has_wide_registers {
            return self.multiply::<S, BLOCK, 2>(simd, 0, estimates);
        }
        let fours = count - count % 4;
        for row in (0..fours).step_by(4) {
            self.multiply::<S, 4, 1>(simd, row, estimates);
        }
        for row in fours..count {
            self.multiply::<S, 1, 2>(simd, row, estimates);
        }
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

    #[inline(always)]
    fn multiply<S: Simd, const ROWS: usize, const TILES: usize>(
        &self,
        simd: S,
        first_row: usize,
        estimates: &mut Estimates,
    ) {
        let (words, room) = (self.frame.words, self.frame.room());
        let (all_tiles, steps) =
            (self.tiles.as_chunks::<TILE>().0, self.steps.as_chunks::<TILE>().0);
        let squared_norms = &self.squared_norms.as_chunks::<TILE>().0[..steps.len()];
        let copies: [Copied; ROWS] = from_fn(|row| estimates.rows[first_row + row]);
        let rows: [_; ROWS] = from_fn(|row| &estimates.words[(first_row + row) * room..][..words]);
        let mut outputs = estimates
            .squares
            .as_chunks_mut::<TILE>()
            .0
            .chunks_exact_mut(steps.len())
            .skip(first_row);
        let outputs: [_; ROWS] = from_fn(|_| outputs.next().expect("room for each row"));
        for first_tile in (0..steps.len()).step_by(TILES) {
            let tiles: [_; TILES] =
                from_fn(|tile| &all_tiles[(first_tile + tile) * words..][..words]);
            let mut products = [[i32x16::splat(simd, 0); ROWS]; TILES];
            for word in 0..words {
                for row in 0..ROWS {
                    let pair: i16x32<S> = i32x16::splat(simd, rows[row][word]).bitcast();
                    for tile in 0..TILES {
                        let pairs: i16x32<S> = i32x16::simd_from(simd, tiles[tile][word]).bitcast();
                        products[tile][row] += pair.pairwise_dot_product(pairs);
                    }
                }
            }
            for (tile, products) in (first_tile..).zip(&products) {
                let steps = f32x16::simd_from(simd, steps[tile]) * -2.0;
                let squared_norms = f32x16::simd_from(simd, squared_norms[tile]);
                for row in 0..ROWS {
                    let product = products[row].to_float::<f32x16<S>>() * steps;
                    let square =
                        product.mul_add(copies[row].step, squared_norms + copies[row].squared_norm);
                    outputs[row][tile] = square.to_array();
                }
            }
        }
    }

    /// Prepares [`Screen::search`] for each row of the block.
    #[inline(always)]
    pub fn pick_favorites<S: Simd, const N: usize>(&self, simd: S, estimates: &mut Estimates) {
        for (favorites, squares) in
            estimates.favorites.iter_mut().zip(estimates.squares.chunks_exact(self.steps.len()))
        {
            favorites[..N].copy_from_slice(&self.favorites::<S, N>(simd, squares.as_chunks().0));
        }
    }

    /// The `N` prototypes with the lowest estimates, give or take the low bits that hold the index.
    #[inline(always)]
    fn favorites<S: Simd, const N: usize>(&self, simd: S, squares: &[[f32; TILE]]) -> [usize; N] {
        let index_bits = self.steps.len().next_power_of_two() as i32 - 1;
        let mut indices = i32x16::from_fn(simd, |lane| lane as i32);
        let mut keys = [i32x16::splat(simd, i32::MAX); N];
        for &squares in squares {
            let mut key =
                (f32x16::simd_from(simd, squares).bitcast::<i32x16<S>>() & !index_bits) | indices;
            for held in &mut keys {
                (*held, key) = (key.min(*held), key.max(*held));
            }
            indices += TILE as i32;
        }
        let mut favorites = [0; N];
        for favorite in &mut favorites {
            let lowest = keys[0].reduce_min();
            keys[0] = keys[0].simd_eq(lowest).select(keys[N - 1], keys[0]);
            *favorite = (lowest & index_bits) as usize;
        }
        favorites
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
        let favorites: [usize; N] = from_fn(|place| estimates.favorites[position][place]);
        let mut best = [Match { index: 0, rdist: T::infinity() }; N];
        for index in favorites {
            measure(index).enter(&mut best);
        }
        let reach = self.in_frame(best[N - 1].rdist) + estimates.rows[position].slack;
        let slacks = self.slacks.as_chunks::<TILE>().0;

        // Usually only the favorites are in reach. Counting shows that without a branch.
        let mut in_reach = i32x16::splat(simd, 0);
        for (squares, slacks) in squares.iter().zip(slacks) {
            in_reach = rivals(simd, squares, slacks, reach).select(in_reach + 1, in_reach);
        }
        let in_reach = in_reach.reduce_sum() as usize;
        if in_reach > N {
            estimates.rivals += in_reach - N;
            for (tile, (squares, slacks)) in squares.iter().zip(slacks).enumerate() {
                for lane in set_bits(rivals(simd, squares, slacks, reach).to_bitmask()) {
                    let index = tile * TILE + lane;
                    if index < self.len && !favorites.contains(&index) {
                        measure(index).enter(&mut best);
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
