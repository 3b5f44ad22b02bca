//! Questions about sequences and trees, answered in parallel over the items.

use std::ops::Range;

use super::traversal::Traversal;
use super::{Forest, RecursiveTrainer, Response};
use crate::data::Rows;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::queries::Answers;
use crate::search::{Ranker, first_lowest};
use crate::simd::{Aligned, vectorized};
use crate::{Error, Float, Result};

/// A long item cannot be shared out, so it is walked in legs, between which the caller can stop it.
const VALUES_PER_LEG: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// For each row, the nearest units.
    Nearest,
    /// For each item and unit, the least distance over the item's rows.
    Closest,
}

/// Where the walk through a stream has ended.
pub struct StreamContext(Vec<f64>);

/// Some items, and where their answers go.
struct Job<'a, 'b, T> {
    items: Range<usize>,
    answers: Answers<'b, T>,
    walk: Option<Box<Walk<'a, T>>>,
    is_done: bool,
}

struct Walk<'a, T> {
    traversal: Traversal<'a, T, Range<usize>>,
    response: Response<T>,
    item: usize,
}

impl<T: Float> RecursiveTrainer<T> {
    /// A stream goes on from where the last query of one, or else training, left off.
    /// [`RecursiveTrainer::continue_from`] takes what this returns for it.
    pub fn answer<'a>(
        &self,
        question: Question,
        (forest, rows): (&'a Forest, Rows<'a>),
        mut answers: Answers<T>,
        runner: Runner,
    ) -> Result<Option<StreamContext>> {
        let held = self.inputs().count();
        answers.check(held)?;
        forest.check(rows.count(), self.settings.slots)?;
        let cost = (held * self.inputs().space().stride() + 256) * self.passes_per_row();
        let mut jobs: Vec<_> = (groups(forest, VALUES_PER_JOB.div_ceil(cost)))
            .map(|items| {
                let answers = answers.take(match question {
                    Question::Nearest => {
                        forest.rows_of(items.end - 1).end - forest.rows_of(items.start).start
                    }
                    Question::Closest => items.len(),
                });
                Job { items, answers, walk: None, is_done: false }
            })
            .collect();
        loop {
            runner.for_each(jobs.iter_mut(), |ranker: &mut Ranker, job| {
                self.walk_leg(question, (forest, rows), job, VALUES_PER_LEG.div_ceil(cost), ranker)
            })?;
            if jobs.iter().all(|job| job.is_done) {
                let latest = jobs.pop().and_then(|job| job.walk).map(|walk| {
                    let past = walk.response.memory.latest();
                    self.cells().into_iter().map(|cell| past[cell].double()).collect()
                });
                return Ok(latest.map(StreamContext));
            }
            jobs.retain(|job| !job.is_done);
            if (runner.interrupted)() {
                return Err(Error::Interrupted);
            }
        }
    }

    pub fn continue_from(&mut self, context: StreamContext) {
        let narrowed = |value: f64| T::of(value).min(T::max_value());
        self.queried = Some(self.past_of(context.0.into_iter().map(narrowed)));
    }

    pub(super) fn query_start(&self) -> &Aligned<T> {
        self.queried.as_ref().unwrap_or(self.response.memory.latest())
    }

    fn walk_leg<'a>(
        &self,
        question: Question,
        (forest, rows): (&'a Forest, Rows<'a>),
        job: &mut Job<'a, '_, T>,
        length: usize,
        ranker: &mut Ranker,
    ) -> Result<()> {
        let (first_item, first_row) = (job.items.start, forest.rows_of(job.items.start).start);
        let Walk { traversal, response, item } = &mut **job.walk.get_or_insert_with(|| {
            let mut response = Response::new(&*self.units.context, self.settings.slots);
            if forest.ends.resumes {
                response.memory.resume(self.query_start().clone());
            }
            if question == Question::Closest {
                job.answers.distances.fill(T::infinity());
            }
            Box::new(Walk {
                traversal: Traversal::new(forest, rows, job.items.clone()),
                response,
                item: first_item,
            })
        });
        let (space, count, most) =
            (self.inputs().space(), self.inputs().count(), self.rows_per_turn());
        let weights = self.weights();
        for _ in 0..length.div_ceil(most) {
            let (batch, visits) = traversal.advance(space, most)?;
            for (position, &visit) in visits.iter().enumerate() {
                response.weights =
                    if response.memory.begins_with(visit) { self.start_weights() } else { weights };
                response.memory.enter(visit);
                self.units.context.measure(self.inputs(), (&batch, position), response);
                let (rdists, answers) = (&response.rdists[..], &mut job.answers);
                let winner = first_lowest(space.level, rdists);
                *item += usize::from(visit.row >= forest.rows_of(*item).end);
                match question {
                    Question::Nearest if answers.count == 1 => {
                        write(answers, visit.row - first_row, rdists, [winner].into_iter());
                    }
                    Question::Nearest => {
                        let order = ranker.leading(space.level, rdists, count, answers.count);
                        write(answers, visit.row - first_row, rdists, order);
                    }
                    Question::Closest => {
                        let least = &mut answers.distances[(*item - first_item) * count..][..count];
                        vectorized(
                            space.level,
                            #[inline(always)]
                            || lower(least, rdists),
                        );
                    }
                }
                self.units.remember(winner, response);
                response.memory.leave(&mut response.next);
            }
            if traversal.is_done() {
                job.answers.distances.iter_mut().for_each(|rdist| *rdist = rdist.sqrt());
                job.is_done = true;
                job.walk.take_if(|_| !forest.ends.resumes);
                break;
            }
        }
        Ok(())
    }
}

/// Runs of items that have at least so many rows, as far as there are any.
fn groups(forest: &Forest, rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut rest = 0..forest.item_count();
    std::iter::from_fn(move || {
        let first = rest.clone().next()?;
        let last =
            rest.find(|&item| forest.rows_of(item).end - forest.rows_of(first).start >= rows);
        Some(first..last.map_or(forest.item_count(), |last| last + 1))
    })
}

#[inline]
fn write<T: Float>(
    answers: &mut Answers<T>,
    row: usize,
    rdists: &[T],
    order: impl Iterator<Item = usize>,
) {
    for (place, unit) in (row * answers.count..).zip(order) {
        answers.indices.get_mut(place).into_iter().for_each(|index| *index = unit as i64);
        answers.distances.get_mut(place).into_iter().for_each(|rdist| *rdist = rdists[unit]);
    }
}

#[inline(always)]
fn lower<T: Float>(least: &mut [T], rdists: &[T]) {
    for (least, &rdist) in least.iter_mut().zip(rdists) {
        *least = if rdist < *least { rdist } else { *least };
    }
}
