//! Assigns rows to prototypes. `dissimilarity/assignment.rs` does the same from a table of all
//! distances, which may be negative; this one avoids that table wherever it can.

use std::ops::Range;

use super::Statistics;
use crate::data::{Batch, BatchBuffer, Picks, Row, Rows};
use crate::error::require;
use crate::metric::Metric;
use crate::neighborhood::{Neighborhood, Smoother, Winner, rank_weights, weighted_ranks};
use crate::parallel::Runner;
use crate::search::{
    BLOCK, Codebook, Lookahead, Match, Ranker, Searcher, Shortlists, first_lowest,
};
use crate::simd::{Aligned, copy_transposed, vectorized};
use crate::{Float, Result, memory};

pub(super) struct Assignment<'a, T: Float> {
    codebook: &'a Codebook<T>,
    searcher: Searcher<'a, T>,
    rule: Rule<'a, T>,
}

enum Rule<'a, T: Float> {
    /// All to the nearest prototype. A map spreads the sums over its lattice afterwards.
    Nearest(Option<Shortlists<'a, T>>),
    /// By rank, with these weights.
    Ranks(Vec<f64>),
    /// All to Heskes' winner.
    Heskes(Smoother<'a>),
}

#[derive(Default)]
pub(super) struct Scratch<T> {
    buffer: BatchBuffer<T>,
    search: Search<T>,
}

#[derive(Default)]
pub(super) struct Search<T> {
    ahead: Lookahead<T>,
    winners: Vec<[Match<T>; 1]>,
    pairs: Vec<[Match<T>; 2]>,
    declined: Vec<usize>,
    declined_buffer: BatchBuffer<T>,
    declined_winners: Vec<[Match<T>; 1]>,
    rdists: Aligned<T>,
    ranker: Ranker,
    shares: Vec<[f64; BLOCK]>,
}

impl<'a, T: Float> Assignment<'a, T> {
    pub fn needs_all_distances(neighborhood: &Neighborhood, radius: f64, count: usize) -> bool {
        match neighborhood {
            Neighborhood::Ranks => weighted_ranks(radius, count) > 2,
            Neighborhood::Map(map) => map.winner == Winner::Heskes && radius > 0.0,
        }
    }

    /// So many rows will need the full search, and so many come with a guess at their winner.
    pub fn new(
        codebook: &'a Codebook<T>,
        neighborhood: &'a Neighborhood,
        radius: f64,
        [searched_rows, guessed_rows]: [usize; 2],
        runner: Runner,
    ) -> Result<Self> {
        require!(radius.is_finite() && radius >= 0.0, "radius must be at least 0, not {radius}.");
        let count = codebook.count();
        let rule = match neighborhood {
            Neighborhood::Ranks if weighted_ranks(radius, count) > 1 => {
                Rule::Ranks(rank_weights(radius, count).collect())
            }
            Neighborhood::Map(map) if Self::needs_all_distances(neighborhood, radius, count) => {
                Rule::Heskes(map.smoother(codebook.space().level, radius, runner)?)
            }
            _ => Rule::Nearest(Shortlists::new(codebook, guessed_rows, runner)?),
        };
        Ok(Self { codebook, searcher: Searcher::new(codebook, searched_rows), rule })
    }

    pub fn leaves_guesses(&self) -> bool {
        matches!(self.rule, Rule::Nearest(_))
    }

    pub fn has_shortlists(&self) -> bool {
        matches!(self.rule, Rule::Nearest(Some(_)))
    }

    pub fn shares_per_row(&self) -> usize {
        if let Rule::Ranks(weights) = &self.rule { weights.len() } else { 1 }
    }

    /// For rows whose rdists are known: tallies them, and calls `give` with a row's place, a
    /// prototype and its share.
    pub fn share(
        &self,
        measured: &[(Row<T>, &[T])],
        search: &mut Search<T>,
        statistics: &mut Statistics,
        mut give: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        let weights = match &self.rule {
            Rule::Nearest(_) => &[1.0],
            Rule::Ranks(weights) => &weights[..],
            Rule::Heskes(smoother) => {
                let winners = self.heskes_winners(measured, smoother, statistics)?;
                winners
                    .into_iter()
                    .enumerate()
                    .for_each(|(place, winner)| give(place, winner, 1.0));
                return Ok(());
            }
        };
        for (place, &(row, rdists)) in measured.iter().enumerate() {
            let shares = self.ranked(row, rdists, weights, &mut search.ranker, statistics);
            shares.for_each(|(index, share)| give(place, index, share));
        }
        Ok(())
    }

    /// Adds one batch of rows to the statistics.
    pub fn add(
        &self,
        rows: &Rows,
        span: Range<usize>,
        guesses: &mut [u32],
        scratch: &mut Scratch<T>,
        statistics: &mut Statistics,
    ) -> Result<()> {
        let (space, search) = (self.codebook.space(), &mut scratch.search);
        let batch = scratch.buffer.load(space, rows, Picks::Range(span.clone()))?;
        match &self.rule {
            Rule::Nearest(shortlists) => {
                match shortlists {
                    Some(shortlists) => {
                        search
                            .winners
                            .resize(batch.count(), [Match { index: 0, rdist: T::zero() }]);
                        search.declined.clear();
                        shortlists.search(
                            &batch,
                            guesses,
                            &mut search.winners,
                            &mut search.declined,
                        );
                        statistics.declined += search.declined.len();
                        self.search_declined(rows, span.start, search)?;
                    }
                    None => self.searcher.nearest(&batch, &mut search.ahead, &mut search.winners),
                }
                guesses
                    .iter_mut()
                    .zip(&search.winners)
                    .for_each(|(guess, [winner])| *guess = winner.index as u32);
                statistics.add_nearest(space, &batch, &search.winners, [1.0]);
            }
            Rule::Ranks(weights) if weights.len() == 2 => {
                self.searcher.nearest(&batch, &mut search.ahead, &mut search.pairs);
                statistics.add_nearest(space, &batch, &search.pairs, [weights[0], weights[1]]);
            }
            Rule::Ranks(weights) => self.add_by_rank(&batch, weights, search, statistics),
            Rule::Heskes(smoother) => {
                self.add_to_heskes_winners(&batch, smoother, search, statistics)?
            }
        }
        Ok(())
    }

    /// Gathers the rows that the shortlists declined, so that the full search gets whole blocks.
    fn search_declined(&self, rows: &Rows, first_row: usize, search: &mut Search<T>) -> Result<()> {
        search.declined.iter_mut().for_each(|position| *position += first_row);
        let batch = search.declined_buffer.load(
            self.codebook.space(),
            rows,
            Picks::Listed(&search.declined),
        )?;
        self.searcher.nearest(&batch, &mut search.ahead, &mut search.declined_winners);
        for (row, &winner) in search.declined.iter().zip(&search.declined_winners) {
            search.winners[row - first_row] = winner;
        }
        Ok(())
    }

    /// The row's `(prototype, share)` pairs. It goes into the tally and the cost.
    #[inline(always)]
    fn ranked<'r>(
        &self,
        row: Row<T>,
        rdists: &[T],
        weights: &'r [f64],
        ranker: &'r mut Ranker,
        statistics: &mut Statistics,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + use<'r, T> {
        let space = self.codebook.space();
        let order = ranker.leading(space.level, rdists, self.codebook.count(), weights.len());
        let shares = order.clone().zip(weights.iter().copied());
        let cost = vectorized(
            space.level,
            #[inline(always)]
            || weighted_squares(space.metric, rdists, shares.clone()),
        );
        statistics.cost += row.weight * cost * space.metric.squared_length(row.scale.double());
        order.take(1).for_each(|winner| {
            statistics.tally.add(space.metric, row.weight, rdists[winner] * row.scale)
        });
        shares
    }

    fn add_by_rank(
        &self,
        batch: &Batch<T>,
        weights: &[f64],
        search: &mut Search<T>,
        statistics: &mut Statistics,
    ) {
        let (space, count) = (self.codebook.space(), self.codebook.count());
        // Once many prototypes have a share, a pass over all of them for a block of rows is faster.
        let is_crowded = weights.len() > count * 2 / 5;
        for first in (0..batch.count()).step_by(BLOCK) {
            let positions = first..batch.count().min(first + BLOCK);
            let rows = positions.clone().map(|position| batch.row(position));
            search.shares.clear();
            search.shares.resize(if is_crowded { count } else { 0 }, [0.0; BLOCK]);
            let all_rdists = self.codebook.all_rdists(batch, positions, &mut search.rdists);
            for (place, (row, rdists)) in rows.clone().zip(all_rdists).enumerate() {
                let shares = self.ranked(row, rdists, weights, &mut search.ranker, statistics);
                if is_crowded {
                    statistics.add_class(row, shares.clone());
                    let by_prototype = &mut search.shares[..];
                    shares.for_each(|(index, share)| by_prototype[index][place] = share);
                } else {
                    statistics.add(space.level, row, shares);
                }
            }
            if is_crowded {
                statistics.totals.add_block(space.level, rows, &search.shares);
            }
        }
    }

    fn add_to_heskes_winners(
        &self,
        batch: &Batch<T>,
        smoother: &Smoother,
        search: &mut Search<T>,
        statistics: &mut Statistics,
    ) -> Result<()> {
        /// Rows that are smoothed together, as the columns of one table.
        const TOGETHER: usize = 64;
        for first in (0..batch.count()).step_by(TOGETHER) {
            let positions = first..batch.count().min(first + TOGETHER);
            let rows = positions.clone().map(|position| batch.row(position));
            let measured: Vec<_> =
                rows.zip(self.codebook.all_rdists(batch, positions, &mut search.rdists)).collect();
            for (&(row, _), winner) in
                measured.iter().zip(self.heskes_winners(&measured, smoother, statistics)?)
            {
                statistics.add(self.codebook.space().level, row, [(winner, 1.0)].into_iter());
            }
        }
        Ok(())
    }

    /// The rows go into the tally and the cost.
    fn heskes_winners(
        &self,
        measured: &[(Row<T>, &[T])],
        smoother: &Smoother,
        statistics: &mut Statistics,
    ) -> Result<Vec<usize>> {
        let space = self.codebook.space();
        let (count, rows) = (self.codebook.count(), measured.len());
        let mut squares = memory::zeros((count, rows));
        let table = (squares.as_slice_mut().expect("row-major"), rows);
        let square = |rdist: T| space.metric.squared_length(rdist.double());
        copy_transposed(space.level, |place| measured[place].1, (count, rows), table, square);
        let costs = smoother.gather(squares.view(), Runner::new(Some(1)))?;
        let mut best = vec![(f64::INFINITY, 0); rows];
        for (unit, costs) in costs.outer_iter().enumerate() {
            for (best, &cost) in best.iter_mut().zip(costs.to_slice().expect("row-major")) {
                *best = std::hint::select_unpredictable(cost < best.0, (cost, unit), *best);
            }
        }
        for (&(row, rdists), (cost, _)) in measured.iter().zip(&best) {
            let nearest = rdists[first_lowest(space.level, rdists)];
            statistics.tally.add(space.metric, row.weight, nearest * row.scale);
            statistics.cost += row.weight * cost * square(row.scale);
        }
        Ok(best.into_iter().map(|(_, winner)| winner).collect())
    }
}

/// The sum of each share times its squared distance.
#[inline(always)]
fn weighted_squares<T: Float>(
    metric: Metric,
    rdists: &[T],
    shares: impl Iterator<Item = (usize, f64)>,
) -> f64 {
    // Two running sums take turns, so that neither waits for its last addition.
    let (mut even, mut odd) = (0.0, 0.0);
    for (index, share) in shares {
        (even, odd) = (odd, even + share * metric.squared_length(rdists[index].double()));
    }
    even + odd
}
