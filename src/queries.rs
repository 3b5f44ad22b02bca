//! Questions about many rows, answered in parallel into the caller's memory.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2};

use crate::data::{Batch, BatchBuffer, Picks, Row, Rows, SparseRows};
use crate::error::require;
use crate::metric::Metric;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::search::{Codebook, Lookahead, Match, Ranker, Ranking, Searcher, Transposed, Usage};
use crate::simd::{Aligned, vectorized};
use crate::{Float, Result, memory};

/// Where to write `count` answers for each row. A question that is not asked stays empty.
pub struct Answers<'a, T> {
    pub count: usize,
    pub indices: &'a mut [i64],
    pub distances: &'a mut [T],
}

impl<T: Float> Answers<'_, T> {
    pub(crate) fn check(&self, held: usize) -> Result<()> {
        let asked = self.count;
        require!(
            (1..=held).contains(&asked),
            "Cannot find {asked} nearest prototypes among {held}."
        );
        Ok(())
    }

    /// Splits off the answers for the next rows.
    pub(crate) fn take(&mut self, rows: usize) -> Self {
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
            *distance = metric.distance(found.rdist);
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
    answers.check(codebook.count())?;
    match answers.count {
        1 => leading::<T, 1>(&arranged(codebook, rows, Usage::Queries), rows, answers, runner),
        2 => leading::<T, 2>(&arranged(codebook, rows, Usage::Queries), rows, answers, runner),
        wanted => ranked(
            &arranged(codebook, rows, codebook.usage_for_ranking(wanted)),
            rows,
            answers,
            runner,
        ),
    }
}

/// The `N` nearest prototypes of each row, 1 or 2, for the core's own use.
pub(crate) fn matches<T: Float, const N: usize>(
    codebook: &Codebook<T>,
    rows: &Rows,
    runner: Runner,
) -> Result<Vec<[Match<T>; N]>> {
    let (codebook, space) = (arranged(codebook, rows, Usage::Queries), codebook.space());
    let mut found = memory::filled(rows.count(), [Match { index: 0, rdist: T::zero() }; N]);
    let batches = VALUES_PER_JOB.div_ceil(codebook.search_cost() * space.rows_per_batch());
    let jobs = space
        .spans(0..rows.count(), batches)
        .zip(found.chunks_mut(batches * space.rows_per_batch()));
    type Scratch<T, const N: usize> = (BatchBuffer<T>, Lookahead<T>, Vec<[Match<T>; N]>);
    let searcher = Searcher::new(&codebook, rows.count());
    runner.for_each(jobs, |(buffer, ahead, best): &mut Scratch<T, N>, (job, found)| {
        for (span, found) in space.spans(job, 1).zip(found.chunks_mut(space.rows_per_batch())) {
            searcher.nearest(&buffer.load(space, rows, Picks::Range(span))?, ahead, best);
            found.copy_from_slice(best);
        }
        Ok(())
    })?;
    Ok(found)
}

fn leading<T: Float, const N: usize>(
    codebook: &Codebook<T>,
    rows: &Rows,
    answers: Answers<T>,
    runner: Runner,
) -> Result<()> {
    type Scratch<T, const N: usize> = (Lookahead<T>, Vec<[Match<T>; N]>);
    let searcher = Searcher::new(codebook, rows.count());
    for_each_batch(
        codebook,
        rows,
        answers,
        runner,
        |(ahead, found): &mut Scratch<T, N>, batch, answers| {
            searcher.nearest(batch, ahead, found);
            answers.write(codebook, found.as_flattened());
        },
    )
}

fn ranked<T: Float>(
    codebook: &Codebook<T>,
    rows: &Rows,
    answers: Answers<T>,
    runner: Runner,
) -> Result<()> {
    for_each_batch(
        codebook,
        rows,
        answers,
        runner,
        |scratch: &mut Ranking<T>, batch, mut answers| {
            let wanted = answers.count;
            codebook.for_each_ranking(batch, wanted, scratch, |found| {
                answers.take(1).write(codebook, found)
            });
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
    let (codebook, space) = (arranged(codebook, rows, Usage::Dense), codebook.space());
    for_each_batch(
        &codebook,
        rows,
        answers,
        runner,
        |scratch: &mut Aligned<T>, batch, mut answers| {
            codebook.for_each_row(batch, scratch, |row, rdists| {
                let (distances, metric) = (answers.take(1).distances, space.metric);
                vectorized(
                    space.level,
                    #[inline(always)]
                    move || convert(metric, rdists, row.scale, distances),
                );
            });
        },
    )
}

#[inline(always)]
fn convert<T: Float>(metric: Metric, rdists: &[T], scale: T, distances: &mut [T]) {
    for (distance, &rdist) in distances.iter_mut().zip(rdists) {
        *distance = metric.distance(rdist * scale);
    }
}

/// As [`nearest`] for sparse rows, or without `is_ranked` as [`distances`].
pub fn sparse<T: Float>(
    codebook: &Codebook<T>,
    rows: &SparseRows,
    is_ranked: bool,
    mut answers: Answers<T>,
    runner: Runner,
) -> Result<()> {
    type Scratch<T> = (Vec<(usize, T)>, Aligned<T>, Ranker, Vec<Match<T>>);
    let (space, asked, held) = (codebook.space(), answers.count, codebook.count());
    answers.check(held)?;
    let mut transposed = Transposed::default();
    transposed.fill(codebook, runner)?;
    let (count, length) = (rows.count(), rows.rows_for(VALUES_PER_JOB, held));
    let spans = (0..count).step_by(length).map(|start| start..count.min(start + length));
    let jobs = spans.map(|span| (answers.take(span.len()), span));
    runner.for_each(
        jobs,
        |(entries, scratch, ranker, found): &mut Scratch<T>, (mut answers, span)| {
            for row in span {
                rows.load(space, row, entries)?;
                let rdists =
                    transposed.rdists(codebook, entries, rows.header::<T>(row).class, scratch);
                if is_ranked {
                    let order = ranker.leading(space.level, rdists, held, asked);
                    found.splice(.., order.map(|index| Match { index, rdist: rdists[index] }));
                    answers.take(1).write(codebook, found);
                } else {
                    convert(space.metric, rdists, T::one(), answers.take(1).distances);
                }
            }
            Ok(())
        },
    )
}

/// The distance between the two prototypes of each of the `(m, 2)` edges.
pub fn edge_lengths<T: Float>(codebook: &Codebook<T>, edges: ArrayView2<i64>) -> Result<Vec<T>> {
    let (space, count) = (codebook.space(), codebook.count() as i64);
    require!(
        edges.ncols() == 2 && edges.iter().all(|end| (0..count).contains(end)),
        "No such edge."
    );
    let (mut values, mut held) = (Vec::new(), None);
    let length = |edge: ArrayView1<i64>| {
        // Sorted edges mostly start where the one before did.
        if held.replace(edge[0]) != Some(edge[0]) {
            values = codebook.padded(edge[0] as usize);
        }
        space.metric.distance(codebook.measure(Row::plain(&values), edge[1] as usize))
    };
    Ok(edges.outer_iter().map(length).collect())
}

/// Training may have left the codebook arranged for something else. For more than a
/// few rows, a copy that is arranged for this one pays.
fn arranged<'a, T: Float>(
    codebook: &'a Codebook<T>,
    rows: &Rows,
    usage: Usage,
) -> Cow<'a, Codebook<T>> {
    let mut codebook = Cow::Borrowed(codebook);
    if rows.count() > 128 && codebook.usage() != usage {
        codebook.to_mut().arrange_for(usage);
    }
    codebook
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
        |(buffer, scratch): &mut (BatchBuffer<T>, Scratch),
         (mut answers, job): (_, Range<usize>)| {
            for span in space.spans(job, 1) {
                let answers = answers.take(span.len());
                work(scratch, &buffer.load(space, rows, Picks::Range(span))?, answers);
            }
            Ok(())
        },
    )
}
