//! The batch trainer of k-means, Neural Gas and self-organizing maps.
//!
//! An epoch shares each row out among prototypes, and moves every prototype to the mean of its
//! shares. It has three parts: accumulate [`Statistics`] over some rows, merge them, and update.

mod assignment;
mod k_means_plus_plus;
mod sparse;
mod statistics;
mod totals;

use std::collections::BTreeMap;
use std::sync::Mutex;

use ndarray::{Array1, Zip, aview_mut1};

use self::assignment::{Assignment, Scratch};
pub use self::k_means_plus_plus::k_means_plus_plus;
pub use self::statistics::Statistics;
use crate::data::Rows;
use crate::error::require;
use crate::neighborhood::Neighborhood;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::search::{Codebook, Transposed, Usage};
use crate::{Float, Result, memory};

/// Rows are cut into this many chunks, unless a chunk's search would then cost fewer or more
/// passes over the prototypes than the range allows. Each merge costs some dozens of passes.
const CHUNKS: usize = 16;
const PASSES_PER_CHUNK: (usize, usize) = (512, 2048);
/// A chunk cannot be interrupted.
const MOST_VALUES_PER_CHUNK: usize = 1 << 30;
/// Shortlists that settled few rows rest for this many epochs.
const REST: usize = 3;

pub struct BatchTrainer<T> {
    codebook: Codebook<T>,
    neighborhood: Neighborhood,
    /// Each row's last winner. They only speed up the search, so other rows do no harm.
    guesses: Vec<u32>,
    epochs_until_shortlists: usize,
    /// The rows of this epoch so far that have left a guess, and those that no shortlist settled.
    guessed: usize,
    declined: usize,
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
            guesses: Vec::new(),
            epochs_until_shortlists: 1,
            guessed: 0,
            declined: 0,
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
        let has_guesses = self.epochs_until_shortlists == 0 && rows.count() >= 8 * count;
        let assignment =
            Assignment::new(&self.codebook, &self.neighborhood, radius, has_guesses, runner)?;

        let search = self.codebook.search_cost() + self.neighborhood.passes_per_row() * count / 4;
        let pass = count * space.stride();
        let work = (rows.count() / CHUNKS * search)
            .clamp(PASSES_PER_CHUNK.0 * pass, PASSES_PER_CHUNK.1 * pass);
        let batches = work
            .clamp(VALUES_PER_JOB, MOST_VALUES_PER_CHUNK)
            .div_ceil(search * space.rows_per_batch());
        if first_row + rows.count() > self.guesses.capacity() {
            memory::ensure::<u32>((first_row + rows.count()).max(2 * self.guesses.capacity()));
        }
        self.guesses.resize(self.guesses.len().max(first_row + rows.count()), 0);
        let guesses = self.guesses[first_row..].chunks_mut(batches * space.rows_per_batch());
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
        self.guessed += if assignment.leaves_guesses() { rows.count() } else { 0 };
        self.declined += total.declined;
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
        let (guessed, declined) =
            (std::mem::take(&mut self.guessed), std::mem::take(&mut self.declined));
        self.epochs_until_shortlists = match self.epochs_until_shortlists {
            _ if guessed == 0 => 1,
            0 if declined > guessed * 2 / 3 => REST,
            epochs => epochs.saturating_sub(1),
        };
        let space = *self.codebook.space();
        if let Neighborhood::Map(map) = &self.neighborhood
            && radius > 0.0
        {
            statistics.smooth(&map.smoother(space.level, radius, runner)?, runner)?;
        }
        let (mut mean, mut squared_moves) = (Array1::zeros(space.width), 0.0);
        let mut labels = self.codebook.labels.take();
        self.codebook.edit_all(|index, prototype| {
            let mut prototype = aview_mut1(prototype);
            mean.zip_mut_with(&prototype, |mean, value| *mean = value.double());
            let has_weight = statistics.write_mean(index, mean.as_slice_mut().expect("contiguous"));
            let length = if space.metric.has_unit_length() { mean.dot(&mean).sqrt() } else { 1.0 };
            if has_weight && length > f64::EPSILON {
                let factor = length.recip();
                // The mean turns into the move.
                Zip::from(&mut prototype).and(&mut mean).for_each(|value, mean| {
                    let moved = T::of(*mean * factor);
                    let moved = if moved.abs() < T::NEGLIGIBLE { T::zero() } else { moved };
                    *mean = moved.double() - std::mem::replace(value, moved).double();
                });
                squared_moves += mean.dot(&mean);
                if let Some(labels) = &mut labels {
                    let classes = statistics.classes.row(index);
                    squared_moves += labels.place(index, (&classes / classes.sum()).view());
                }
            }
        });
        self.codebook.labels = labels;
        self.recycle(statistics);
        Ok(squared_moves / self.codebook.count() as f64)
    }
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
