//! The layout for few features: tiles with one prototype in each SIMD lane.
//!
//! A tile holds `T::LANES` prototypes, feature by feature. Distances are summed in feature order.
//! Without a tree, prototype `i` is in lane `i`. With one, neighbors in space share a tile.

use fearless_simd::prelude::*;

use super::Match;
use super::step::{Pace, step, unit_factor};
use super::top_k::TopK;
use super::tree::{Frontier, Tree, arrange};
use crate::Float;
use crate::metric::{Probe, Term};
use crate::simd::{Aligned, Mask, Vector, counting, load, set_bits, splat};
use crate::space::NARROW;

/// Repeats `$body` for each narrow width, so that its loops over features unroll.
macro_rules! unrolled {
    ($row:ident => $body:expr) => {
        $crate::simd::with_length!($row in [1, 2, 3, 4, 5, 6, 7, 8] => $body, else $body)
    };
    // Rarer terms get only the commonest widths, which keeps the build short.
    ($row:ident for $term:ty => $body:expr) => {
        if <$term as $crate::metric::Term>::TAKES_FACTORS {
            $crate::simd::with_length!($row in [2, 3] => $body, else $body)
        } else {
            $crate::search::narrow::unrolled!($row => $body)
        }
    };
}
pub(super) use unrolled;

#[derive(Clone)]
pub(super) struct Narrow<T> {
    width: usize,
    /// Vacant lanes hold infinity, so that they never win.
    pub values: Aligned<T>,
    pub residuals: Aligned<T>,
    /// The prototype in each lane.
    owners: Aligned<T>,
    /// The lane of each prototype.
    lanes: Vec<u32>,
    lanes_used: usize,
    pub tree: Option<Tree<T>>,
}

impl<T: Float> Narrow<T> {
    pub fn new(width: usize) -> Self {
        let (values, residuals, owners) = Default::default();
        Self { width, values, residuals, owners, lanes: Vec::new(), lanes_used: 0, tree: None }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.lanes.len()
    }

    pub fn tile_count(&self) -> usize {
        self.owners.len() / T::LANES
    }

    /// Where a lane's first feature is. The others follow `T::LANES` apart.
    #[inline(always)]
    pub fn offset(&self, lane: usize) -> usize {
        lane / T::LANES * T::LANES * self.width + lane % T::LANES
    }

    /// The prototype's `(value, residual)` for each feature.
    pub fn read(&self, index: usize) -> impl Iterator<Item = (T, T)> + use<'_, T> {
        let offset = self.offset(self.lanes[index] as usize);
        let cells = (0..self.width).map(move |feature| offset + feature * T::LANES);
        cells.map(|cell| (self.values[cell], self.residuals[cell]))
    }

    pub fn write(&mut self, index: usize, features: impl Iterator<Item = (T, T)>) {
        let lane = self.lanes[index] as usize;
        let offset = self.offset(lane);
        for (feature, (value, residual)) in features.take(self.width).enumerate() {
            let cell = offset + feature * T::LANES;
            (self.values[cell], self.residuals[cell]) = (value, residual);
        }
        if let Some(tree) = &mut self.tree {
            let (tile, size) = (lane / T::LANES, self.width * T::LANES);
            tree.cover(tile, &self.values[tile * size..][..size], lane % T::LANES);
        }
    }

    pub fn push(&mut self, features: impl Iterator<Item = (T, T)>) {
        let (index, lane) = (self.len(), self.lanes_used);
        self.lanes.push(lane as u32);
        self.use_lanes(lane + 1);
        self.owners[lane] = T::of_index(index);
        self.write(index, features);
    }

    fn use_lanes(&mut self, count: usize) {
        self.lanes_used = count;
        let padded = count.next_multiple_of(T::LANES);
        self.values.resize(padded * self.width, T::infinity());
        self.residuals.resize(padded * self.width, T::zero());
        self.owners.resize(padded, T::infinity());
    }

    /// Drops the tree.
    pub fn edit_all(&mut self, mut edit: impl FnMut(usize, &mut [T])) {
        let (mut edited, mut prototype) = (Self::new(self.width), Vec::new());
        for index in 0..self.len() {
            prototype.splice(.., self.read(index).map(|(value, _)| value));
            edit(index, &mut prototype);
            edited.push(prototype.iter().map(|&value| (value, T::zero())));
        }
        *self = edited;
    }

    pub fn swap_remove(&mut self, index: usize) {
        let last = self.len() - 1;
        if self.tree.is_some() {
            // Nothing changes tiles, so that the boxes stay small. A lane stays vacant instead.
            self.lanes.swap(index, last);
            self.owners[self.lanes[index] as usize] = T::of_index(index);
        } else {
            let features: Vec<_> = self.read(last).collect();
            self.write(index, features.into_iter());
        }
        let lane = self.lanes.swap_remove(last) as usize;
        let offset = self.offset(lane);
        (0..self.width)
            .for_each(|feature| self.values[offset + feature * T::LANES] = T::infinity());
        self.owners[lane] = T::infinity();
        if self.tree.is_none() {
            self.use_lanes(last);
        }
    }

    /// Lays the prototypes out anew: sorted into a tree's tiles, or in the order of their indices.
    pub fn rebuild(&mut self, with_tree: bool) {
        let width = self.width;
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        if with_tree {
            let mut points = Vec::with_capacity(self.len() * width);
            (0..self.len())
                .for_each(|index| points.extend(self.read(index).map(|(value, _)| value)));
            arrange(&points, width, T::LANES, &mut order);
        }
        let mut rebuilt = Self::new(width);
        rebuilt.lanes.resize(self.len(), 0);
        rebuilt.use_lanes(self.len());
        for (lane, index) in order.into_iter().map(|index| index as usize).enumerate() {
            rebuilt.lanes[index] = lane as u32;
            rebuilt.owners[lane] = T::of_index(index);
            rebuilt.write(index, self.read(index));
        }
        rebuilt.tree = with_tree.then(|| Tree::new(&rebuilt.values, width));
        *self = rebuilt;
    }

    /// The scalar form of [`super::step::step`], for one lane of each prototype that moves.
    #[inline(always)]
    pub fn pull<S: Simd, const CAREFUL: bool>(
        &mut self,
        _: S,
        row: Probe<T>,
        rate: T,
        movers: impl Iterator<Item = usize>,
    ) {
        let (values, residuals) = (&mut *self.values, &mut *self.residuals);
        let (lanes, size) = (&*self.lanes, row.len() * T::LANES);
        let residuals = &mut residuals[..values.len()];
        let keeps_residual = CAREFUL && T::COMPENSATED;
        for index in movers {
            let (tile, lane) = (lanes[index] as usize / T::LANES, lanes[index] as usize % T::LANES);
            let cells = tile * size..(tile + 1) * size;
            let (values, residuals) = (&mut values[cells.clone()], &mut residuals[cells]);
            for (feature, &target) in row.iter().enumerate() {
                let cell = feature * T::LANES + lane;
                let gap =
                    if CAREFUL && target.is_nan() { T::zero() } else { target - values[cell] };
                let rate = match row.factors.get(feature) {
                    Some(&trust) if CAREFUL => (rate * trust).min(T::one()),
                    _ => rate,
                };
                let change = if keeps_residual { rate * gap + residuals[cell] } else { rate * gap };
                let moved = values[cell] + change;
                let moved = if moved.abs() < T::NEGLIGIBLE { T::zero() } else { moved };
                if keeps_residual {
                    residuals[cell] = change - (moved - values[cell]);
                }
                values[cell] = moved;
            }
            if let Some(tree) = &mut self.tree {
                tree.cover(tile, values, lane);
            }
        }
    }

    /// Moves each prototype towards the row at its own rate. There must be no tree, since `rates`
    /// is in the order of the lanes.
    #[inline(always)]
    pub fn pull_all<S: Simd, const CAREFUL: bool>(
        &mut self,
        simd: S,
        row: Probe<T>,
        rates: &[T],
        (flushes, rescales): (bool, bool),
    ) {
        let (size, end) = (row.len() * T::LANES, self.values.len());
        let (values, residuals, zero) =
            (&mut *self.values, &mut *self.residuals, splat(simd, T::zero()));
        // Finding the tiles that move first saves a branch on each, which could not be predicted.
        for (word, rates) in rates.chunks(64 * T::LANES).enumerate() {
            let mut movers = 0;
            for (place, rates) in rates.chunks_exact(T::LANES).enumerate() {
                movers |= u64::from(load(simd, rates).simd_gt(zero).any_true()) << place;
            }
            for place in set_bits(movers) {
                let (rates, first) =
                    (load(simd, &rates[place * T::LANES..]), (64 * word + place) * size);
                let (values, residuals) =
                    (&mut values[first..][..size], &mut residuals[first..][..size]);
                let moves = rates.simd_gt(zero);
                let pace = Pace { rate: rates, moves: Some(moves), flushes };
                // In a plain step, a rate of 0 keeps in place all but a vacant lane.
                if !CAREFUL && !flushes && row.len() > NARROW && first + size < end {
                    pull_tile::<T, S, false>(
                        row,
                        Pace { moves: None, flushes: false, ..pace },
                        values,
                        residuals,
                    );
                } else {
                    pull_tile::<T, S, CAREFUL>(row, pace, values, residuals);
                }
                if rescales {
                    rescale_lanes::<T, S>(simd, values, moves);
                }
            }
        }
    }

    /// Brings a prototype back to unit length.
    #[inline(always)]
    pub fn rescale<S: Simd>(&mut self, simd: S, index: usize) {
        let (lane, size) = (self.lanes[index] as usize, self.width * T::LANES);
        let values = &mut self.values[lane / T::LANES * size..][..size];
        let is_chosen =
            counting::<T, S>(simd, 0).simd_eq(splat(simd, T::of_index(lane % T::LANES)));
        rescale_lanes::<T, S>(simd, values, is_chosen);
        if let Some(tree) = &mut self.tree {
            tree.cover(lane / T::LANES, values, lane % T::LANES);
        }
    }

    #[inline(always)]
    fn tile_rdists<S: Simd, M: Term>(&self, simd: S, tile: usize, row: Probe<T>) -> Vector<T, S> {
        let size = row.len() * T::LANES;
        rdists::<T, S, M>(simd, &self.values[tile * size..][..size], row)
    }

    #[inline(always)]
    pub fn measure<S: Simd, M: Term>(&self, simd: S, index: usize, row: Probe<T>) -> Match<T> {
        let lane = self.lanes[index] as usize;
        Match {
            index,
            rdist: self.tile_rdists::<S, M>(simd, lane / T::LANES, row)[lane % T::LANES],
        }
    }

    #[inline(always)]
    pub fn scan<S: Simd, M: Term, const N: usize>(&self, simd: S, row: Probe<T>) -> [Match<T>; N] {
        let mut top = TopK::<T, S, N>::new(simd);
        let mut values = &self.values[..];
        for owners in self.owners.chunks_exact(T::LANES) {
            let tile;
            (tile, values) = values.split_at(row.len() * T::LANES);
            top.offer::<true>(rdists::<T, S, M>(simd, tile, row), load(simd, owners));
        }
        top.finish()
    }

    /// As [`Narrow::scan`], for as many rows without errors as there are lanes. With a row in each lane,
    /// no minimum has to cross the lanes. There must be no tree.
    #[inline(always)]
    pub fn scan_rows<S: Simd, M: Term, const N: usize>(
        &self,
        simd: S,
        (rows, width): (&[T], usize),
        found: &mut [[Match<T>; N]],
    ) {
        let (mut features, rows) = ([splat(simd, T::zero()); NARROW], &rows[..T::LANES * width]);
        for (feature, values) in features[..width].iter_mut().enumerate() {
            for lane in 0..T::LANES {
                values[lane] = rows[lane * width + feature];
            }
        }
        let (mut top, mut index) = (TopK::<T, S, N>::new(simd), splat(simd, T::zero()));
        for (number, tile) in self.values.chunks_exact(width * T::LANES).enumerate() {
            for lane in 0..T::LANES.min(self.len() - number * T::LANES) {
                let mut rdists = splat(simd, T::zero());
                for (feature, &values) in features[..width].iter().enumerate() {
                    let prototype = splat(simd, tile[feature * T::LANES + lane]);
                    rdists = M::add::<T, S>(rdists, values, prototype, None);
                }
                top.offer::<true>(rdists, index);
                index += splat(simd, T::one());
            }
        }
        top.by_lane(found);
    }

    /// Searches only the tiles that could beat what the `home` tile offers.
    #[inline(always)]
    pub fn search<S: Simd, M: Term, const N: usize>(
        &self,
        simd: S,
        tree: &Tree<T>,
        row: Probe<T>,
        home: usize,
        frontier: &mut Frontier,
    ) -> [Match<T>; N] {
        let mut at_home = self.tile_rdists::<S, M>(simd, home, row);
        if N == 2 {
            let is_best = at_home.simd_eq(splat(simd, at_home.reduce_min()));
            at_home = is_best.select(splat(simd, T::infinity()), at_home);
        }
        let mut top = TopK::<T, S, N>::new(simd);
        let near =
            tree.within::<S, M>(simd, row, at_home.reduce_min(), self.tile_count(), frontier);
        for tile in near.iter().map(|&tile| tile as usize) {
            let owners = load(simd, &self.owners[tile * T::LANES..]);
            top.offer::<false>(self.tile_rdists::<S, M>(simd, tile, row), owners);
        }
        top.finish()
    }

    /// Writes the rdists of some tiles, one after the other. Vacant lanes get infinity.
    #[inline(always)]
    pub fn rdists_in<S: Simd, M: Term>(
        &self,
        simd: S,
        row: Probe<T>,
        tiles: impl ExactSizeIterator<Item = usize>,
        target: &mut Aligned<T>,
    ) {
        target.resize(tiles.len() * T::LANES, T::zero());
        for (tile, target) in tiles.zip(target.chunks_exact_mut(T::LANES)) {
            // A vacant lane times a precision of 0 is NaN.
            let (rdists, far) =
                (self.tile_rdists::<S, M>(simd, tile, row), splat(simd, T::infinity()));
            rdists.simd_lt(far).select(rdists, far).store_slice(target);
        }
    }

    /// The prototype in a lane that is not vacant.
    #[inline(always)]
    pub fn owner(&self, tile: usize, lane: usize) -> usize {
        self.owners[tile * T::LANES + lane].index()
    }

    /// Writes the rdist for prototype `i` to `target[i]`. The target is padded to whole vectors.
    #[inline(always)]
    pub fn all_rdists<S: Simd, M: Term>(&self, simd: S, row: Probe<T>, target: &mut [T]) {
        let size = T::LANES * row.len();
        if self.tree.is_some() {
            target[self.len()..].fill(T::infinity());
            for (tile, owners) in
                self.values.chunks_exact(size).zip(self.owners.chunks_exact(T::LANES))
            {
                for (owner, &rdist) in
                    owners.iter().zip(rdists::<T, S, M>(simd, tile, row).as_slice())
                {
                    if owner.is_finite() {
                        target[owner.index()] = rdist;
                    }
                }
            }
            return;
        }
        let (mut values, mut target) = (&self.values[..], &mut target[..self.owners.len()]);
        // A long sum would wait for each of its terms, unless other tiles fill the time.
        while row.len() > NARROW
            && let Some(four) = target.split_off_mut(..4 * T::LANES)
        {
            let sums = rdists_of_tiles::<T, S, M, 4>(simd, values, row);
            sums.iter()
                .zip(four.chunks_exact_mut(T::LANES))
                .for_each(|(sums, target)| sums.store_slice(target));
            values = &values[4 * size..];
        }
        for (tile, target) in values.chunks_exact(size).zip(target.chunks_exact_mut(T::LANES)) {
            rdists::<T, S, M>(simd, tile, row).store_slice(target);
        }
    }
}

#[inline(always)]
pub(super) fn rdists<T: Float, S: Simd, M: Term>(
    simd: S,
    tile: &[T],
    row: Probe<T>,
) -> Vector<T, S> {
    rdists_of_tiles::<T, S, M, 1>(simd, tile, row)[0]
}

#[inline(always)]
fn rdists_of_tiles<T: Float, S: Simd, M: Term, const COUNT: usize>(
    simd: S,
    values: &[T],
    row: Probe<T>,
) -> [Vector<T, S>; COUNT] {
    let (mut rdists, size) = ([splat(simd, T::zero()); COUNT], T::LANES * row.len());
    let mut tiles: [_; COUNT] = std::array::from_fn(
        #[inline(always)]
        |tile| values[tile * size..][..size].chunks_exact(T::LANES),
    );
    for (feature, &value) in row.iter().enumerate() {
        for (rdists, tile) in rdists.iter_mut().zip(&mut tiles) {
            let prototypes = load(simd, tile.next().expect("a line for each feature"));
            *rdists =
                M::add::<T, S>(*rdists, splat(simd, value), prototypes, row.factor(simd, feature));
        }
    }
    rdists
}

#[inline(always)]
fn pull_tile<T: Float, S: Simd, const CAREFUL: bool>(
    row: Probe<T>,
    pace: Pace<T, S>,
    values: &mut [T],
    residuals: &mut [T],
) {
    let simd = pace.rate.token();
    let lines = values.chunks_exact_mut(T::LANES).zip(residuals.chunks_exact_mut(T::LANES));
    for (feature, (&target, (values, residuals))) in row.iter().zip(lines).enumerate() {
        let (target, trust) = (splat(simd, target), row.factor(simd, feature));
        step::<T, S, CAREFUL>(target, pace, trust, load(simd, values), residuals)
            .store_slice(values);
    }
}

#[inline(always)]
fn rescale_lanes<T: Float, S: Simd>(simd: S, tile: &mut [T], chosen: Mask<T, S>) {
    let mut squares = splat(simd, T::zero());
    for column in tile.chunks_exact(T::LANES) {
        squares = load(simd, column).mul_add(load(simd, column), squares);
    }
    let factors = chosen.select(unit_factor::<T, S>(squares), splat(simd, T::one()));
    for column in tile.chunks_exact_mut(T::LANES) {
        (load(simd, column) * factors).store_slice(column);
    }
}
