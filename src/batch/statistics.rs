use std::iter::once;

use ndarray::ArrayView2;

use crate::data::{Batch, Row};
use crate::neighborhood::{LEAST_SHARE, Smoother};
use crate::parallel::Runner;
use crate::search::{Level, Match, Space, Totals};
use crate::{Error, Float, Result, Tally};

/// All that an epoch needs to know about some rows. Those of disjoint rows add up.
#[derive(Clone)]
pub struct Statistics {
    pub(super) totals: Totals,
    pub tally: Tally,
    /// The sum that the assignment of rows minimizes.
    pub cost: f64,
    /// The rows that a shortlist could not settle.
    pub(super) declined: usize,
}

impl Statistics {
    /// Those of no rows, in the memory of `spare` if that is of the same model.
    pub fn blank(prototypes: usize, width: usize, has_gaps: bool, spare: Option<Self>) -> Self {
        let totals = match spare {
            Some(Self { mut totals, .. }) if totals.has_gaps == has_gaps => {
                totals.table.fill(0.0);
                totals
            }
            _ => Totals::new(prototypes, width, has_gaps),
        };
        Self { totals, tally: Tally::default(), cost: 0.0, declined: 0 }
    }

    /// Adds the row to each `(prototype, share)`, but not to the tally or the cost.
    #[inline(always)]
    pub(super) fn add<T: Float>(
        &mut self,
        level: Level,
        row: Row<T>,
        shares: impl Iterator<Item = (usize, f64)>,
    ) {
        self.totals.add(level, once((row, shares)));
    }

    /// Adds each row to its nearest prototypes in these shares, and to the tally and the cost.
    pub(super) fn add_leaders<T: Float, const N: usize>(
        &mut self,
        space: &Space,
        batch: &Batch<T>,
        leaders: &[[Match<T>; N]],
        shares: [f64; N],
    ) {
        let (mut tally, mut cost) = (self.tally, self.cost);
        for (row, leaders) in batch.rows().zip(leaders) {
            tally.add(space.metric, row.weight, leaders[0].sum);
            for (leader, share) in leaders.iter().zip(shares) {
                cost += row.weight * share * space.metric.squared_length(leader.sum.double());
            }
        }
        (self.tally, self.cost) = (tally, cost);
        let shares =
            leaders.iter().map(|leaders| (0..N).map(|place| (leaders[place].index, shares[place])));
        self.totals.add(space.level, batch.rows().zip(shares));
    }

    /// The same as plain numbers, which merge by addition. The last four are the tally and the cost.
    pub fn to_flat(&self) -> Vec<f64> {
        let Tally { weight, distance, squared } = self.tally;
        [&self.totals.table[..], &[weight, distance, squared, self.cost]].concat()
    }

    pub(super) fn filled(mut self, flat: &[f64]) -> Result<Self> {
        let parts =
            flat.split_last_chunk().filter(|(table, _)| table.len() == self.totals.table.len());
        let (table, &[weight, distance, squared, cost]) =
            parts.ok_or_else(|| Error::Damaged("statistics".into()))?;
        self.totals.table.copy_from_slice(table);
        Ok(Self { tally: Tally { weight, distance, squared }, cost, ..self })
    }

    pub fn merge(&mut self, other: &Self) {
        self.totals
            .table
            .iter_mut()
            .zip(&*other.totals.table)
            .for_each(|(sum, other)| *sum += other);
        self.tally.merge(other.tally);
        self.cost += other.cost;
        self.declined += other.declined;
    }

    /// Spreads each unit's sums over its lattice neighbors.
    pub(super) fn smooth(&mut self, smoother: &Smoother, runner: Runner) -> Result<()> {
        let Totals { table, columns, .. } = &mut self.totals;
        let by_unit =
            ArrayView2::from_shape((table.len() / *columns, *columns), table).expect("whole lines");
        let smoothed = smoother.spread(by_unit, runner)?;
        table.copy_from_slice(smoothed.as_slice().expect("row-major"));
        Ok(())
    }

    /// Overwrites the features for which the prototype has weight, and tells if there are any.
    pub(super) fn write_mean(&self, index: usize, mean: &mut [f64]) -> bool {
        let (sums, weights) = self.totals.line(index);
        let least = (LEAST_SHARE * self.tally.weight).max(f64::MIN_POSITIVE);
        let divide = |mean: &mut f64, sum: f64, weight: f64| {
            *mean = if weight > least { sum / weight } else { *mean }
        };
        let features = mean.iter_mut().zip(sums);
        match *weights {
            [weight] => features.for_each(|(mean, &sum)| divide(mean, sum, weight)),
            _ => {
                features.zip(weights).for_each(|((mean, &sum), &weight)| divide(mean, sum, weight))
            }
        }
        weights.iter().any(|&weight| weight > least)
    }
}
