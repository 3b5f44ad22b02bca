//! Questions about many rows, answered in parallel into the caller's memory.

use std::ops::Range;

use crate::data::{Batch, Picks, Rows, Stage};
use crate::error::require;
use crate::parallel::Runner;
use crate::search::{Codebook, Lookahead, Match};
use crate::{Float, Result};

/// About a tenth of a millisecond of searching: worth a thread's while, and soon over.
const VALUES_PER_JOB: usize = 1 << 22;

/// Where to write `count` answers for each row. A question that is not asked stays empty.
pub struct Answers<'a, T> {
    pub count: usize,
    pub indices: &'a mut [i64],
    pub distances: &'a mut [T],
}

impl<T: Float> Answers<'_, T> {
    /// Splits off the answers for the next rows.
    fn take(&mut self, rows: usize) -> Self {
        fn front<'a, E>(slice: &mut &'a mut [E], len: usize) -> &'a mut [E] {
            slice.split_off_mut(..len).unwrap_or_default()
        }
        let (count, len) = (self.count, rows * self.count);
        Self {
            count,
            indices: front(&mut self.indices, len),
            distances: front(&mut self.distances, len),
        }
    }

    fn write(self, codebook: &Codebook<T>, matches: &[Match<T>]) {
        let metric = codebook.space().metric;
        for (index, found) in self.indices.iter_mut().zip(matches) {
            *index = found.index as i64;
        }
        for (distance, found) in self.distances.iter_mut().zip(matches) {
            *distance = metric.distance(found.sum);
        }
    }
}

/// The `answers.count` nearest prototypes of each row, nearest first.
pub fn nearest<T: Float>(
    codebook: &Codebook<T>,
    rows: &Rows,
    answers: Answers<T>,
    runner: Runner,
) -> Result<()> {
    let (asked, held) = (answers.count, codebook.count());
    require!((1..=held).contains(&asked), "Cannot find {asked} nearest prototypes among {held}.");
    match asked {
        1 => leading::<T, 1>(codebook, rows, answers, runner),
        _ => leading::<T, 2>(codebook, rows, answers, runner),
    }
}

fn leading<T: Float, const N: usize>(
    codebook: &Codebook<T>,
    rows: &Rows,
    answers: Answers<T>,
    runner: Runner,
) -> Result<()> {
    type Scratch<T, const N: usize> = (Lookahead<T>, Vec<[Match<T>; N]>);
    for_each_batch(
        codebook,
        rows,
        answers,
        runner,
        |(ahead, found): &mut Scratch<T, N>, batch, answers| {
            codebook.nearest(batch, ahead, found);
            answers.write(codebook, found.as_flattened());
        },
    )
}

/// The distance from each row to every prototype, in row-major order.
pub fn distances<T: Float>(
    codebook: &Codebook<T>,
    rows: &Rows,
    distances: &mut [T],
    runner: Runner,
) -> Result<()> {
    let answers = Answers { count: codebook.count(), indices: &mut [], distances };
    let metric = codebook.space().metric;
    for_each_batch(codebook, rows, answers, runner, |scratch: &mut Vec<T>, batch, mut answers| {
        for row in batch.rows() {
            let sums = codebook.all_sums(row, scratch);
            for (distance, &sum) in answers.take(1).distances.iter_mut().zip(sums) {
                *distance = metric.distance(sum * row.scale);
            }
        }
    })
}

fn for_each_batch<T: Float, Scratch: Default>(
    codebook: &Codebook<T>,
    rows: &Rows,
    mut answers: Answers<T>,
    runner: Runner,
    work: impl Fn(&mut Scratch, &Batch<T>, Answers<T>) + Sync,
) -> Result<()> {
    let space = codebook.space();
    let batches = VALUES_PER_JOB.div_ceil(codebook.search_cost() * space.rows_per_batch());
    let jobs = space.spans(0..rows.count(), batches).map(|job| (answers.take(job.len()), job));
    runner.for_each(
        jobs,
        |(stage, scratch): &mut (Stage<T>, Scratch), (mut answers, job): (_, Range<usize>)| {
            for span in space.spans(job, 1) {
                let answers = answers.take(span.len());
                work(scratch, &stage.load(space, rows, Picks::Range(span))?, answers);
            }
            Ok(())
        },
    )
}
