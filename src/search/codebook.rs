use std::iter::once;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use ndarray::Array2;

use super::narrow::Narrow;
use super::screen::{BLOCK, Estimates};
use super::space::NARROW;
use super::term::{Squared, Term, with_term};
use super::tree::Frontier;
use super::wide::{Wide, squared_norm};
use super::{Match, Metric, Space, Strategy};
use crate::archive::Archive;
use crate::data::{Batch, Picks, Row, Rows, Stage, check};
use crate::error::require;
use crate::parallel::Runner;
use crate::{Error, Float, Result};

pub const MAX_PROTOTYPES: usize = 1_000_000;

/// A set of prototypes that can be searched, moved, added to and removed from.
#[derive(Clone)]
pub struct Codebook<T> {
    space: Space,
    layout: Layout<T>,
    origin: Vec<T>,
}

#[derive(Clone)]
enum Layout<T> {
    Narrow(Narrow<T>),
    Wide(Wide<T>),
}

macro_rules! either_layout {
    ($layout:expr, $name:ident => $body:expr) => {
        match $layout {
            Layout::Narrow($name) => $body,
            Layout::Wide($name) => $body,
        }
    };
}

/// Repeats `$body` for each narrow width, so that its loops over features unroll.
macro_rules! unrolled {
    ($row:ident => $body:expr) => {
        unrolled!($row => $body; 1 2 3 4 5 6 7 8)
    };
    ($row:ident => $body:expr; $($width:literal)+) => {
        match $row.len() {
            $($width => {
                let $row = &$row[..$width];
                $body
            })+
            _ => unreachable!("not a narrow row"),
        }
    };
}

/// What is known in advance about the next few rows of a batch.
#[derive(Clone, Default)]
pub struct Lookahead<T> {
    covers: Range<usize>,
    homes: [usize; BLOCK],
    frontier: Frontier<T>,
    estimates: Estimates,
}

impl<T> Lookahead<T> {
    /// Required for each new batch, and after prototypes are added or removed.
    pub fn clear(&mut self) {
        self.covers = 0..0;
    }
}

impl<T: Float> Codebook<T> {
    pub fn empty(space: Space) -> Result<Self> {
        require!(space.width > 0, "The rows have no features.");
        let layout = match space.width {
            ..=NARROW => Layout::Narrow(Narrow::new(space.width)),
            _ => Layout::Wide(Wide::new(space.stride())),
        };
        Ok(Self { space, layout, origin: vec![T::zero(); space.stride()] })
    }

    /// Checks the prototypes as it would rows. For cosine it scales them to unit length.
    pub fn new(space: Space, prototypes: &Rows) -> Result<Self> {
        let count = prototypes.count();
        require!(
            count <= MAX_PROTOTYPES,
            "{count} prototypes exceed the limit of {MAX_PROTOTYPES}."
        );
        let (mut codebook, mut stage) = (Self::empty(space)?, Stage::default());
        check(&codebook, prototypes, Runner::new(Some(1)))?;
        for span in space.spans(0..count, 1) {
            let batch = stage.load(&space, prototypes, Picks::Range(span))?;
            batch.rows().for_each(|row| codebook.push(row.values));
        }
        codebook.maintain(0);
        Ok(codebook)
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("prototypes", || self.prototypes());
        if T::COMPENSATED {
            archive.put("residuals", || self.export(|(_, residual)| residual));
        }
    }

    pub fn restore(space: Space, archive: &Archive) -> Result<Self> {
        let is_sound = |value: T| value.abs().double() <= 2.0 * T::LARGEST;
        let values = archive.get::<T, ndarray::Ix2>("prototypes", is_sound)?;
        if values.ncols() != space.width || values.nrows() > MAX_PROTOTYPES {
            return Err(Error::Damaged("prototypes"));
        }
        let residuals = match T::COMPENSATED {
            true => archive.values("residuals", values.dim(), is_sound)?,
            false => vec![T::zero(); values.len()],
        };
        let mut codebook = Self::empty(space)?;
        for (values, residuals) in values.outer_iter().zip(residuals.chunks_exact(space.width)) {
            let features = values.iter().copied().zip(residuals.iter().copied());
            either_layout!(&mut codebook.layout, layout => layout.push(features));
        }
        codebook.maintain(0);
        Ok(codebook)
    }

    /// The same prototypes in double precision.
    pub fn widened(&self) -> Codebook<f64> {
        let mut widened = Codebook::empty(self.space).expect("the space was checked");
        for prototype in self.prototypes().mapv(T::double).outer_iter() {
            widened.push(prototype.as_slice().expect("row-major"));
        }
        widened.maintain(0);
        widened
    }

    #[inline(always)]
    pub fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        either_layout!(&self.layout, layout => layout.len())
    }

    pub fn prototype(&self, index: usize) -> Vec<T> {
        let width = self.space.width;
        either_layout!(&self.layout, layout => layout.read(index).take(width).map(|(value, _)| value).collect())
    }

    pub fn prototypes(&self) -> Array2<T> {
        self.export(|(value, _)| value)
    }

    fn export(&self, pick: impl Fn((T, T)) -> T + Copy) -> Array2<T> {
        let (count, width) = (self.count(), self.space.width);
        let mut flat = Vec::with_capacity(count * width);
        for index in 0..count {
            either_layout!(&self.layout, layout => flat.extend(layout.read(index).take(width).map(pick)));
        }
        Array2::from_shape_vec((count, width), flat).expect("one value for each cell")
    }

    /// Adds a prototype at the end. For cosine it must have unit length.
    pub fn push(&mut self, prototype: &[T]) {
        let features = prototype.iter().map(|&value| (value, T::zero()));
        either_layout!(&mut self.layout, layout => layout.push(features));
    }

    /// Puts a prototype somewhere else. For cosine, a place with no direction is ignored.
    pub fn place(&mut self, index: usize, mut prototype: Vec<T>) {
        prototype.resize(self.space.stride(), T::zero());
        if self.space.metric != Metric::Cosine || self.space.normalize(&mut prototype, &[]).is_ok()
        {
            let features = prototype.iter().map(|&value| (value, T::zero()));
            either_layout!(&mut self.layout, layout => layout.write(index, features));
        }
    }

    /// Removes a prototype. The last one takes over its index.
    pub fn swap_remove(&mut self, index: usize) {
        either_layout!(&mut self.layout, layout => layout.swap_remove(index));
    }

    /// Moves the winner and its neighbors their shares of the way to the row.
    #[inline]
    pub fn pull(
        &mut self,
        row: Row<T>,
        (winner, winner_rate): (Match<T>, T),
        (neighbors, neighbor_rate): (impl Iterator<Item = usize> + Clone, T),
    ) {
        let (level, values, moved) = (self.space.level, row.values, neighbors.clone());
        let sum = self.space.metric.squared_length(winner.sum);
        macro_rules! pull_both {
            ($simd:ident, $layout:ident, $values:ident) => {{
                let lowest_rate =
                    if neighbor_rate > T::zero() { neighbor_rate } else { winner_rate };
                if needs_care($simd, $values, row, sum, lowest_rate) {
                    $layout.pull::<_, true>($simd, $values, winner_rate, once(winner.index));
                    $layout.pull::<_, true>($simd, $values, neighbor_rate, neighbors);
                } else {
                    $layout.pull::<_, false>($simd, $values, winner_rate, once(winner.index));
                    $layout.pull::<_, false>($simd, $values, neighbor_rate, neighbors);
                }
            }};
        }
        match &mut self.layout {
            Layout::Narrow(narrow) => {
                dispatch!(level, simd => unrolled!(values => pull_both!(simd, narrow, values)))
            }
            Layout::Wide(wide) => dispatch!(level, simd => pull_both!(simd, wide, values)),
        }
        if self.space.metric == Metric::Cosine {
            self.rescale(values, once(winner.index).chain(moved));
        }
    }

    /// Brings prototypes that moved towards `row` back to unit length.
    #[inline(never)]
    fn rescale(&mut self, row: &[T], moved: impl Iterator<Item = usize>) {
        let Self { space, layout, origin } = self;
        either_layout!(layout, layout => dispatch!(space.level, simd => for index in moved {
            // Rescaling is a move along the line to the origin. Only a prototype that has landed
            // on the origin has no such line, and then the row shows the way.
            let length = layout.measure::<_, Squared>(simd, index, origin).sum.sqrt();
            let (target, rate) = match length > T::epsilon() {
                true => (&origin[..], T::one() - length.recip()),
                false => (row, T::one()),
            };
            layout.pull::<_, true>(simd, target, rate, once(index));
        }));
    }

    /// How many rows to handle between two chances to pause.
    pub(crate) fn rows_per_turn(&self) -> usize {
        const VALUES_PER_TURN: usize = 1 << 26;
        (VALUES_PER_TURN / (self.count() * self.space.stride()).max(1))
            .clamp(1, self.space.rows_per_batch())
    }

    /// A rough cost of one search, in values read.
    pub(crate) fn search_cost(&self) -> usize {
        let visited = match &self.layout {
            Layout::Narrow(narrow) if narrow.tree.is_some() => (self.count() / 8).max(256),
            _ => self.count(),
        };
        visited * self.space.stride() + 256
    }

    fn is_pruned(&self) -> bool {
        match &self.layout {
            Layout::Narrow(narrow) => narrow.tree.is_some(),
            Layout::Wide(wide) => wide.screen.is_some(),
        }
    }

    fn should_prune(&self) -> bool {
        let Space { width, metric, strategy, .. } = self.space;
        let worthwhile = match self.layout {
            Layout::Narrow(_) => 24 * T::LANES,
            Layout::Wide(_) if metric == Metric::Manhattan => return false,
            Layout::Wide(_) => 2 * T::LANES + 1024 / width,
        };
        match strategy {
            Strategy::Scan => false,
            Strategy::Pruned => self.count() > 0,
            // Pruning is kept a little longer than it pays, or a hovering count would thrash.
            Strategy::Automatic if self.is_pruned() => self.count() > worthwhile * 3 / 4,
            Strategy::Automatic => self.count() > worthwhile,
        }
    }

    /// Keeps the pruning fit after changes and so many searches. This affects only speed.
    pub fn maintain(&mut self, searches: usize) {
        let (prune, is_pruned) = (self.should_prune(), self.is_pruned());
        match &mut self.layout {
            Layout::Narrow(narrow) => {
                let tiles = narrow.tile_count();
                let is_worn =
                    narrow.tree.as_mut().is_some_and(|tree| tree.is_worn_after(searches, tiles));
                if prune != is_pruned || is_worn {
                    narrow.rebuild(prune);
                }
            }
            Layout::Wide(wide) => {
                if prune != is_pruned || wide.screen.as_ref().is_some_and(|screen| screen.is_worn())
                {
                    wide.rebuild(prune.then_some(self.space.width));
                }
                dispatch!(self.space.level, simd => wide.refresh(simd));
            }
        }
    }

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
            self.maintain(BLOCK.min(batch.count() - position));
            self.look_ahead(batch, position, ahead);
        }
        let mut found = [[Match { index: 0, sum: T::zero() }; N]];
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
        found.resize(batch.count(), [Match { index: 0, sum: T::zero() }; N]);
        let block = if self.is_pruned() { BLOCK } else { usize::MAX };
        for (number, found) in found.chunks_mut(block).enumerate() {
            self.look_ahead(batch, number * BLOCK, ahead);
            self.search(batch, number * BLOCK, ahead, found);
        }
    }

    fn look_ahead(&self, batch: &Batch<T>, first: usize, ahead: &mut Lookahead<T>) {
        ahead.covers = first..batch.count().min(first + BLOCK);
        let rows = ahead.covers.clone().map(|position| batch.row(position));
        match &self.layout {
            Layout::Narrow(Narrow { tree: Some(tree), .. }) => {
                dispatch!(self.space.level, simd => {
                    for (home, row) in ahead.homes.iter_mut().zip(rows) {
                        *home = with_term!(self.space.metric, row, M => tree.home::<_, M>(simd, row.values));
                    }
                })
            }
            Layout::Wide(Wide { screen: Some(screen), .. })
                if rows.clone().any(|row| row.is_complete()) =>
            {
                let rows = rows.map(|row| row.values);
                dispatch!(self.space.level, simd => screen.estimate(simd, rows, &mut ahead.estimates));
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
        let metric = self.space.metric;
        macro_rules! for_each_row {
            (|$simd:ident, $row:ident, $slot:pat_param| $search:expr) => {
                dispatch!(self.space.level, $simd => {
                    for (position, found) in (first..).zip(found) {
                        let ($row, $slot) = (batch.row(position), position - ahead.covers.start);
                        *found = $search;
                        found.iter_mut().for_each(|found| found.sum *= $row.scale);
                    }
                })
            };
        }
        match &self.layout {
            Layout::Narrow(narrow) => for_each_row!(|simd, row, slot| {
                let values = row.values;
                if metric != Metric::Manhattan && row.is_complete() {
                    unrolled!(values => search_narrow::<T, _, Squared, N>(simd, narrow, values, slot, ahead))
                } else {
                    with_term!(metric, row, M => search_narrow::<T, _, M, N>(simd, narrow, values, slot, ahead))
                }
            }),
            Layout::Wide(wide) => for_each_row!(|simd, row, slot| match &wide.screen {
                Some(screen) if row.is_complete() =>
                    screen.search(simd, wide, row.values, &mut ahead.estimates, slot),
                _ => with_term!(metric, row, M => wide.scan::<_, M, N>(simd, row.values)),
            }),
        }
    }

    /// The sum for every prototype. Unlike a [`Match`], it is not yet multiplied by `row.scale`.
    pub fn all_sums<'a>(&self, row: Row<T>, scratch: &'a mut Vec<T>) -> &'a [T] {
        scratch.resize(self.count().next_multiple_of(T::LANES), T::infinity());
        either_layout!(&self.layout, layout => dispatch!(self.space.level, simd => {
            with_term!(self.space.metric, row, M => layout.all_sums::<_, M>(simd, row.values, scratch))
        }));
        &scratch[..self.count()]
    }
}

/// Whether steps towards a row need the careful form: it has gaps, or they are so short beside
/// its distance from the origin that rounding would blur them. `sum` is the squared
/// distance to the nearest prototype.
#[inline(always)]
fn needs_care<T: Float, S: Simd>(simd: S, values: &[T], row: Row<T>, sum: T, rate: T) -> bool {
    let blur = T::of(32.0) * T::epsilon();
    !row.is_complete()
        || (T::COMPENSATED
            && rate * rate * sum < blur * blur * squared_norm::<T, S, Squared>(simd, values))
}

#[inline(always)]
fn search_narrow<T: Float, S: Simd, M: Term, const N: usize>(
    simd: S,
    narrow: &Narrow<T>,
    row: &[T],
    slot: usize,
    ahead: &mut Lookahead<T>,
) -> [Match<T>; N] {
    match &narrow.tree {
        Some(tree) => {
            narrow.search::<S, M, N>(simd, tree, row, ahead.homes[slot], &mut ahead.frontier)
        }
        None => narrow.scan::<S, M, N>(simd, row),
    }
}
