use std::iter::once;

use ndarray::{Array2, ArrayViewMut2};

use super::totals::Totals;
use crate::data::{Batch, Row};
use crate::neighborhood::{LEAST_SHARE, Smoother};
use crate::parallel::Runner;
use crate::search::{Codebook, Match};
use crate::simd::Level;
use crate::{Error, Float, Result, Space, Tally, memory};

/// All that an epoch needs to know about some rows. Those of disjoint rows add up.
#[derive(Clone, Default)]
pub struct Statistics {
    pub(super) totals: Totals,
    /// Each prototype's weight of each class. It has no columns without supervision.
    pub(super) classes: Array2<f64>,
    pub tally: Tally,
    /// The sum that the assignment of rows minimizes.
    pub cost: f64,
    /// The rows that a shortlist could not settle.
    pub(super) declined: usize,
}

impl Statistics {
    /// The statistics of no rows. They reuse the memory of `spare` if that is of the same model.
    pub fn blank<T: Float>(codebook: &Codebook<T>, has_gaps: bool, spare: Option<Self>) -> Self {
        let totals = match spare {
            Some(Self { mut totals, .. }) if totals.has_gaps == has_gaps => {
                totals.table.fill(0.0);
                totals
            }
            _ => Totals::new(codebook.count(), codebook.space().width, has_gaps),
        };
        let classes = codebook.labels().map_or(0, |labels| labels.vectors().ncols());
        Self { totals, classes: memory::zeros((codebook.count(), classes)), ..Self::default() }
    }

    /// Adds the row to each `(prototype, share)`, but not to the tally or the cost.
    #[inline(always)]
    pub(super) fn add<T: Float>(
        &mut self,
        level: Level,
        row: Row<T>,
        shares: impl Iterator<Item = (usize, f64)> + Clone,
    ) {
        self.add_class(row, shares.clone());
        self.totals.add(level, once((row, shares)));
    }

    /// Adds only the row's class, if it has one.
    #[inline(always)]
    pub(super) fn add_class<T>(&mut self, row: Row<T>, shares: impl Iterator<Item = (usize, f64)>) {
        if let Some(class) = row.class.filter(|&class| class < self.classes.ncols()) {
            shares.for_each(|(index, share)| self.classes[(index, class)] += share * row.weight);
        }
    }

    /// Adds each row to its nearest prototypes in these shares, and to the tally and the cost.
    pub(super) fn add_nearest<T: Float, const N: usize>(
        &mut self,
        space: &Space,
        batch: &Batch<T>,
        nearest: &[[Match<T>; N]],
        shares: [f64; N],
    ) {
        let (mut tally, mut cost) = (self.tally, self.cost);
        for (position, nearest) in nearest.iter().enumerate() {
            let weight = batch.weight(position);
            tally.add(space.metric, weight, nearest[0].rdist);
            for (found, share) in nearest.iter().zip(shares) {
                cost += weight * share * space.metric.squared_length(found.rdist.double());
            }
        }
        (self.tally, self.cost) = (tally, cost);
        let shares =
            nearest.iter().map(|nearest| (0..N).map(|place| (nearest[place].index, shares[place])));
        if !self.classes.is_empty() {
            batch.rows().zip(shares.clone()).for_each(|(row, shares)| self.add_class(row, shares));
        }
        match N == 1 && !self.totals.has_gaps {
            true => self.totals.add_plain(space.level, batch, nearest.as_flattened().as_chunks().0),
            false => self.totals.add(space.level, batch.rows().zip(shares)),
        }
    }

    /// The statistics as plain numbers, which merge by addition. The last four are the tally and
    /// the cost.
    pub fn to_flat(&self) -> Vec<f64> {
        let Tally { weight, distance, squared } = self.tally;
        memory::ensure::<f64>(self.totals.table.len() + self.classes.len());
        let classes = self.classes.as_slice().expect("row-major");
        [&self.totals.table[..], classes, &[weight, distance, squared, self.cost]].concat()
    }

    pub(super) fn filled(mut self, flat: &[f64]) -> Result<Self> {
        let parts = flat
            .split_last_chunk()
            .filter(|(table, _)| table.len() == self.totals.table.len() + self.classes.len());
        let (table, &[weight, distance, squared, cost]) =
            parts.ok_or_else(|| Error::Damaged("statistics".into()))?;
        let (table, classes) = table.split_at(self.totals.table.len());
        self.totals.table.copy_from_slice(table);
        self.classes.iter_mut().zip(classes).for_each(|(cell, &weight)| *cell = weight);
        Ok(Self { tally: Tally { weight, distance, squared }, cost, ..self })
    }

    pub fn merge(&mut self, other: &Self) {
        self.totals
            .table
            .iter_mut()
            .zip(&*other.totals.table)
            .for_each(|(sum, other)| *sum += other);
        if !other.classes.is_empty() {
            self.classes += &other.classes;
        }
        self.tally.merge(other.tally);
        self.cost += other.cost;
        self.declined += other.declined;
    }

    /// Spreads each unit's sums over its lattice neighbors.
    pub(super) fn smooth(&mut self, smoother: &Smoother, runner: Runner) -> Result<()> {
        let Totals { table, columns, .. } = &mut self.totals;
        let by_unit = ArrayViewMut2::from_shape((table.len() / *columns, *columns), table);
        smoother.spread_in_place(by_unit.expect("whole lines"), runner)?;
        if !self.classes.is_empty() {
            self.classes = smoother.spread(self.classes.view(), runner)?;
        }
        Ok(())
    }

    /// The weight of each prototype's rows. With gaps, it is that of the most complete feature.
    pub fn masses(&self) -> Vec<f64> {
        let mass = |index| self.totals.line(index).1.iter().copied().fold(0.0, f64::max);
        (0..self.classes.nrows()).map(mass).collect()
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
