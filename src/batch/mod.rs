//! The batch trainer of k-means, Neural Gas and self-organizing maps.
//!
//! An epoch shares each row out among prototypes, and moves every prototype to the mean of its
//! shares. It has three parts: accumulate [`Statistics`] over some rows, merge them, and update.

mod assignment;
mod guesses;
mod k_means_plus_plus;
mod sparse;
mod statistics;
mod totals;

use std::collections::BTreeMap;
use std::sync::Mutex;

use ndarray::{Array1, Zip};

use self::assignment::{Assignment, Scratch};
pub use self::guesses::Guesses;
pub use self::k_means_plus_plus::k_means_plus_plus;
pub use self::statistics::Statistics;
use crate::data::Rows;
use crate::error::require;
use crate::neighborhood::Neighborhood;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::search::{Codebook, Transposed, Usage};
use crate::{Float, Result};

/// Rows are cut into this many chunks, which is enough to keep 16 threads equally busy.
const CHUNKS: usize = 64;
/// A chunk's full search costs at least so many passes over the prototypes. Merging it costs some
/// dozens of passes on one thread, and pruning makes the search itself several times cheaper.
const PASSES_PER_CHUNK: usize = 1024;
/// A chunk cannot be interrupted.
const MOST_VALUES_PER_CHUNK: usize = 1 << 30;

pub struct BatchTrainer<T> {
    codebook: Codebook<T>,
    neighborhood: Neighborhood,
    pub guesses: Guesses,
    transposed: Transposed<T>,
    /// Tables to reuse: fresh memory of this size takes longer to get than to fill.
    spare: Vec<Statistics>,
}

impl<T: Float> BatchTrainer<T> {
    pub fn new(codebook: Codebook<T>, neighborhood: Neighborhood) -> Result<Self> {
        require!(codebook.count() > 0, "There are no prototypes.");
        neighborhood.check_size(codebook.count())?;
        Ok(Self {
            codebook,
            neighborhood,
            guesses: Guesses::default(),
            transposed: Transposed::default(),
            spare: Vec::new(),
        })
    }

    pub fn codebook(&self) -> &Codebook<T> {
        &self.codebook
    }

    pub fn into_codebook(self) -> Codebook<T> {
        self.codebook
    }

    /// The chunks are the same for any number of threads and merge in order, so the bits are too.
    ///
    /// An epoch may take its rows in several calls. `first_row` says where these are among them.
    pub fn accumulate(
        &mut self,
        rows: &Rows,
        first_row: usize,
        radius: f64,
        runner: Runner,
    ) -> Result<Statistics> {
        let (space, count) = (*self.codebook.space(), self.codebook.count());
        let is_dense = Assignment::<T>::needs_all_distances(&self.neighborhood, radius, count);
        self.codebook.arrange_for(if is_dense { Usage::Dense } else { Usage::Queries });
        let outlook = self.guesses.outlook(rows.count());
        let assignment =
            Assignment::new(&self.codebook, &self.neighborhood, radius, outlook, runner)?;

        let search = self.codebook.search_cost() + self.neighborhood.passes_per_row() * count / 4;
        let pass = count * space.stride();
        let work = (rows.count() / CHUNKS * search).max(PASSES_PER_CHUNK * pass);
        let batches = work
            .clamp(VALUES_PER_JOB, MOST_VALUES_PER_CHUNK)
            .div_ceil(search * space.rows_per_batch());
        let guesses = self
            .guesses
            .of_rows(first_row, rows.count())
            .chunks_mut(batches * space.rows_per_batch());
        let blank = |spare: Option<Statistics>| {
            Statistics::blank(&self.codebook, rows.allows_missing(), spare)
        };
        let (total, spare) = (blank(self.spare.pop()), std::mem::take(&mut self.spare));
        let merger = Mutex::new(Merger { total, merged: 0, waiting: BTreeMap::new(), spare });
        let merger_now = || merger.lock().expect("merging does not panic");
        let chunks = space.spans(0..rows.count(), batches).zip(guesses).enumerate();
        runner.for_each(chunks, |scratch: &mut Scratch<T>, (number, (chunk, guesses))| {
            let spare = merger_now().spare.pop();
            let mut statistics = blank(spare);
            for (span, guesses) in
                space.spans(chunk, 1).zip(guesses.chunks_mut(space.rows_per_batch()))
            {
                assignment.add(rows, span, guesses, scratch, &mut statistics)?;
            }
            merger_now().take(number, statistics);
            Ok(())
        })?;
        let Merger { total, spare, .. } = merger.into_inner().expect("merging does not panic");
        self.spare = spare;
        if assignment.leaves_guesses() {
            let declined = if assignment.has_shortlists() { total.declined } else { outlook[1] };
            self.guesses.count(rows.count(), declined);
        }
        Ok(total)
    }

    /// Statistics that have gone through [`Statistics::to_flat`], and may have been added up there.
    pub fn unflatten(&mut self, flat: &[f64], has_gaps: bool) -> Result<Statistics> {
        Statistics::blank(&self.codebook, has_gaps, self.spare.pop()).filled(flat)
    }

    /// Keeps the memory of statistics that are no longer needed.
    pub fn recycle(&mut self, statistics: Statistics) {
        self.spare.push(statistics);
    }

    /// Moves the prototypes to their means, and returns the mean squared length of the moves.
    pub fn update(
        &mut self,
        mut statistics: Statistics,
        radius: f64,
        runner: Runner,
    ) -> Result<f64> {
        self.guesses.end_epoch();
        let space = *self.codebook.space();
        if let Neighborhood::Map(map) = &self.neighborhood
            && radius > 0.0
        {
            statistics.smooth(&map.smoother(space.level, radius, runner)?, runner)?;
        }
        let squared_moves = self.codebook.edit_all(runner, |index, prototype| {
            move_to_mean(&statistics, index, prototype, space.metric.has_unit_length())
        })?;
        let mut total = 0.0;
        for (index, squared_move) in squared_moves.into_iter().enumerate() {
            total += squared_move.unwrap_or(0.0);
            if let (Some(labels), Some(_)) = (&mut self.codebook.labels, squared_move) {
                let classes = statistics.classes.row(index);
                total += labels.place(index, (&classes / classes.sum()).view());
            }
        }
        self.recycle(statistics);
        Ok(total / self.codebook.count() as f64)
    }
}

/// Returns the squared length of the move, or `None` if the prototype has no mean to go to.
fn move_to_mean<T: Float>(
    statistics: &Statistics,
    index: usize,
    prototype: &mut [T],
    has_unit_length: bool,
) -> Option<f64> {
    let mut mean = Array1::from_iter(prototype.iter().map(|value| value.double()));
    let has_weight = statistics.write_mean(index, mean.as_slice_mut().expect("contiguous"));
    let length = if has_unit_length { mean.dot(&mean).sqrt() } else { 1.0 };
    (has_weight && length > f64::EPSILON).then(|| {
        let factor = length.recip();
        // The mean turns into the move.
        Zip::from(prototype).and(&mut mean).for_each(|value, mean| {
            let moved = T::of(*mean * factor);
            let moved = if moved.abs() < T::NEGLIGIBLE { T::zero() } else { moved };
            *mean = moved.double() - std::mem::replace(value, moved).double();
        });
        mean.dot(&mean)
    })
}

/// Merges chunks in their order, whatever the order in which they finish.
struct Merger {
    total: Statistics,
    merged: usize,
    waiting: BTreeMap<usize, Statistics>,
    spare: Vec<Statistics>,
}

impl Merger {
    fn take(&mut self, number: usize, statistics: Statistics) {
        self.waiting.insert(number, statistics);
        while let Some(next) = self.waiting.remove(&self.merged) {
            self.total.merge(&next);
            self.merged += 1;
            self.spare.push(next);
        }
    }
}
