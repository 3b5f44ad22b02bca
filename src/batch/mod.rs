//! The batch trainer of k-means, Neural Gas and self-organizing maps.
//!
//! An epoch shares each row out among prototypes, and moves every prototype to the mean of its
//! shares. It has three parts: accumulate [`Statistics`] over some rows, merge them, and update.

mod assignment;
mod spreading;
mod statistics;

use std::collections::BTreeMap;
use std::sync::Mutex;

use ndarray::aview1;

use self::assignment::{Assignment, Scratch};
pub use self::spreading::spread_out;
pub use self::statistics::Statistics;
use crate::data::Rows;
use crate::error::require;
use crate::neighborhood::Neighborhood;
use crate::parallel::Runner;
use crate::queries::VALUES_PER_JOB;
use crate::search::{Codebook, Metric};
use crate::{Float, Result};

/// A chunk is at least this many times the work of merging its statistics.
const WORK_PER_MERGE: usize = 512;
/// Shortlists that settled few rows rest for this many epochs.
const REST: usize = 3;

pub struct BatchTrainer<T> {
    codebook: Codebook<T>,
    neighborhood: Neighborhood,
    /// Each row's last winner. They only speed up the search, so other rows do no harm.
    guesses: Vec<u32>,
    epochs_until_shortlists: usize,
}

impl<T: Float> BatchTrainer<T> {
    pub fn new(codebook: Codebook<T>, neighborhood: Neighborhood) -> Result<Self> {
        require!(codebook.count() > 0, "There are no prototypes.");
        neighborhood.check_size(codebook.count())?;
        Ok(Self { codebook, neighborhood, guesses: Vec::new(), epochs_until_shortlists: 1 })
    }

    pub fn codebook(&self) -> &Codebook<T> {
        &self.codebook
    }

    /// The chunks are the same for any number of threads and merge in order, so the bits are too.
    pub fn accumulate(&mut self, rows: &Rows, radius: f64, runner: Runner) -> Result<Statistics> {
        require!(radius.is_finite() && radius >= 0.0, "radius must be at least 0, not {radius}.");
        let (space, count) = (*self.codebook.space(), self.codebook.count());
        self.codebook.set_dense(Assignment::<T>::needs_all_distances(
            &self.neighborhood,
            radius,
            count,
        ));
        let has_guesses = self.epochs_until_shortlists == 0 && rows.count() >= 8 * count;
        let assignment =
            Assignment::new(&self.codebook, &self.neighborhood, radius, has_guesses, runner)?;

        let work = VALUES_PER_JOB.max(WORK_PER_MERGE * count * space.stride());
        let batches = work.div_ceil(self.codebook.search_cost() * space.rows_per_batch());
        self.guesses.resize(rows.count(), 0);
        let guesses = self.guesses.chunks_mut(batches * space.rows_per_batch());
        let empty = Statistics::new(count, space.width, rows.allows_missing());
        let merger = Mutex::new(Merger {
            total: empty.clone(),
            merged: 0,
            waiting: BTreeMap::new(),
            spare: Vec::new(),
        });
        let merger_now = || merger.lock().expect("merging does not panic");
        let chunks = space.spans(0..rows.count(), batches).zip(guesses).enumerate();
        runner.for_each(chunks, |scratch: &mut Scratch<T>, (number, (chunk, guesses))| {
            let spare = merger_now().spare.pop();
            let mut statistics = spare.map_or_else(|| empty.clone(), Statistics::cleared);
            for (span, guesses) in
                space.spans(chunk, 1).zip(guesses.chunks_mut(space.rows_per_batch()))
            {
                assignment.add(rows, span, guesses, scratch, &mut statistics)?;
            }
            merger_now().take(number, statistics);
            Ok(())
        })?;
        let total = merger.into_inner().expect("merging does not panic").total;

        self.epochs_until_shortlists = match self.epochs_until_shortlists {
            _ if !assignment.leaves_guesses() => 1,
            0 if total.declined > rows.count() * 2 / 3 => REST,
            epochs => epochs.saturating_sub(1),
        };
        Ok(total)
    }

    /// Moves the prototypes to their means, and returns the mean squared length of the moves.
    pub fn update(
        &mut self,
        mut statistics: Statistics,
        radius: f64,
        runner: Runner,
    ) -> Result<f64> {
        let space = *self.codebook.space();
        if let Neighborhood::Map(map) = &self.neighborhood
            && radius > 0.0
        {
            statistics.smooth(&map.smoother(space.level, radius), runner)?;
        }
        let (mut prototypes, mut squared_moves) = (self.codebook.prototypes(), 0.0);
        let mut mean = vec![0.0; space.width];
        for (index, mut prototype) in prototypes.outer_iter_mut().enumerate() {
            let prototype = prototype.as_slice_mut().expect("row-major");
            mean.iter_mut().zip(&*prototype).for_each(|(mean, value)| *mean = value.double());
            if !statistics.write_mean(index, &mut mean) {
                continue;
            }
            let length = match space.metric {
                Metric::Cosine => aview1(&mean).dot(&aview1(&mean)).sqrt(),
                _ => 1.0,
            };
            if length > f64::EPSILON {
                let factor = length.recip();
                for (value, mean) in prototype.iter_mut().zip(&mean) {
                    let moved = if (mean * factor).abs() < T::NEGLIGIBLE.double() {
                        T::zero()
                    } else {
                        T::of(mean * factor)
                    };
                    squared_moves += (moved.double() - value.double()).powi(2);
                    *value = moved;
                }
            }
        }
        self.codebook.replace(prototypes.view());
        Ok(squared_moves / prototypes.nrows() as f64)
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
