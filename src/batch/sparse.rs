//! Accumulates sparse rows. Their table of sums is too wide for each thread to have its own, so
//! the threads first share out rows, and then each fills the lines of some prototypes.

use std::ops::Range;

use super::assignment::{Assignment, Search};
use super::{BatchTrainer, Statistics};
use crate::data::SparseRows;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::search::Usage;
use crate::simd::Aligned;
use crate::{Float, Result, memory};

/// About so many shares are held at once.
const SHARES_PER_ROUND: usize = 1 << 21;
const ROWS_AT_ONCE: usize = 32;

/// Some rows, with their tally and cost, and their `(prototype, row, share)`.
struct Part {
    rows: Range<usize>,
    statistics: Statistics,
    shares: Vec<(usize, usize, f64)>,
}

type Scratch<T> = (Vec<(usize, T)>, Vec<Aligned<T>>, Search<T>);

impl<T: Float> BatchTrainer<T> {
    pub fn accumulate_sparse(
        &mut self,
        rows: &SparseRows,
        radius: f64,
        runner: Runner,
    ) -> Result<Statistics> {
        let (space, count) = (*self.codebook.space(), self.codebook.count());
        // Sparse rows have no use for a screen, which each update would build anew.
        self.codebook.arrange_for(Usage::Dense);
        self.transposed.fill(&self.codebook, runner)?;
        let assignment =
            Assignment::new(&self.codebook, &self.neighborhood, radius, [0, 0], runner)?;
        let mut total = Statistics::blank(&self.codebook, false, self.spare.pop());
        let per_job =
            rows.rows_for(VALUES_PER_JOB, count * self.neighborhood.passes_per_row().isqrt());
        let per_round = SHARES_PER_ROUND.div_ceil(assignment.shares_per_row());
        for first in (0..rows.count()).step_by(per_round) {
            let end = rows.count().min(first + per_round);
            memory::ensure::<[f64; 10]>((end - first) * assignment.shares_per_row());
            let part = |start: usize| Part {
                rows: start..end.min(start + per_job),
                statistics: Statistics::default(),
                shares: Vec::new(),
            };
            let mut parts: Vec<_> = (first..end).step_by(per_job).map(part).collect();
            runner.for_each(parts.iter_mut(), |scratch, part| {
                self.share_out(&assignment, rows, part, scratch)
            })?;

            let mut by_prototype = vec![Vec::new(); count];
            for part in parts {
                total.merge(&part.statistics);
                for (index, row, share) in part.shares {
                    let header = rows.header::<T>(row);
                    total.add_class(header, [(index, share)].into_iter());
                    by_prototype[index].push((row, share * header.weight));
                }
            }
            let lines = total.totals.table.chunks_exact_mut(total.totals.columns).zip(by_prototype);
            runner.for_each(lines, |entries: &mut Vec<(usize, T)>, (line, shares)| {
                for (row, share) in shares {
                    rows.load(&space, row, entries)?;
                    entries
                        .iter()
                        .for_each(|&(column, value)| line[column] += share * value.double());
                    line[space.width] += share;
                }
                Ok(())
            })?;
        }
        Ok(total)
    }

    fn share_out(
        &self,
        assignment: &Assignment<T>,
        rows: &SparseRows,
        part: &mut Part,
        scratch: &mut Scratch<T>,
    ) -> Result<()> {
        let (space, (entries, tables, search)) = (self.codebook.space(), scratch);
        tables.resize(ROWS_AT_ONCE, Aligned::default());
        for first in part.rows.clone().step_by(ROWS_AT_ONCE) {
            let mut measured = Vec::new();
            for (row, table) in (first..part.rows.end).zip(&mut *tables) {
                rows.load(space, row, entries)?;
                let header = rows.header(row);
                measured.push((
                    header,
                    self.transposed.rdists(&self.codebook, entries, header.class, table),
                ));
            }
            assignment.share(&measured, search, &mut part.statistics, |place, index, share| {
                part.shares.push((index, first + place, share));
            })?;
        }
        Ok(())
    }
}
