//! Assigns items to prototypes, given all their squared distances, which may be negative.
//! `batch/assignment.rs` does the same for vectors, where search can avoid most distances.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use super::mixture::{Block, ITEMS_PER_BLOCK, Mixture};
use super::ranking::Ranking;
use crate::neighborhood::{Neighborhood, Winner, rank_weights};
use crate::parallel::Runner;
use crate::simd::Level;
use crate::{Result, Tally, memory};

/// Work on a cell of a table of items by prototypes takes about as long as reading so many values.
const TABLE_PASSES: usize = 8;

/// Each item's share in each prototype: `mixture`, times `kernel` if there is one.
pub struct Assignment {
    pub(super) mixture: Mixture,
    /// A map's weights around each winner, one winner in each row.
    pub(super) kernel: Option<Array2<f64>>,
    radius: f64,
    /// Each item's first prototype, and whether that is its only one in the mixture.
    pub(super) winners: Vec<usize>,
    pub(super) is_exclusive: bool,
    /// Each prototype's total weight in the mixture.
    pub(super) unsmoothed_masses: Array1<f64>,
    pub tally: Tally,
    /// The sum that the assignment minimizes.
    pub cost: f64,
    /// Equal for equal assignments at one radius.
    pub fingerprint: u64,
}

#[derive(Default)]
struct Part {
    block: Option<Block>,
    masses: Array1<f64>,
    winners: Vec<usize>,
    tally: Tally,
    cost: f64,
    fingerprint: u64,
}

#[derive(Default)]
struct Scratch {
    ranking: Ranking,
    terms: Vec<(u8, u32, f64)>,
}

impl Assignment {
    /// For a mixture whose prototypes have these total weights.
    pub(super) fn fixed(mixture: Mixture, unsmoothed_masses: Array1<f64>) -> Self {
        Self {
            unsmoothed_masses,
            mixture,
            kernel: None,
            radius: 0.0,
            winners: Vec::new(),
            is_exclusive: false,
            tally: Tally::default(),
            cost: 0.0,
            fingerprint: 0,
        }
    }

    /// `distances` is items by prototypes. Negative ones are ranked as they are.
    pub fn new(
        distances: ArrayView2<f64>,
        weights: &[f64],
        (neighborhood, radius): (&Neighborhood, f64),
        level: Level,
        runner: Runner,
    ) -> Result<Self> {
        let count = distances.ncols();
        neighborhood.check_size(count)?;
        let (shares, kernel, is_heskes) = match neighborhood {
            Neighborhood::Ranks => (rank_weights(radius, count).collect(), None, false),
            Neighborhood::Map(map) => {
                (vec![1.0], Some(map.kernel_matrix(level, radius)), map.winner == Winner::Heskes)
            }
        };
        memory::ensure::<[f64; 2]>(weights.len() * (shares.len() + 2 + count / 32));
        let mut parts: Vec<_> =
            (0..weights.len().div_ceil(ITEMS_PER_BLOCK)).map(|_| Part::default()).collect();

        let runner = runner.for_values(distances.len() * TABLE_PASSES);
        let jobs =
            parts.iter_mut().zip(distances.axis_chunks_iter(Axis(0), ITEMS_PER_BLOCK)).enumerate();
        runner.for_each(jobs, |scratch: &mut Scratch, (number, (part, distances))| {
            let items: Vec<_> = (number * ITEMS_PER_BLOCK..).take(distances.nrows()).collect();
            let smoothed =
                kernel.as_ref().filter(|_| is_heskes).map(|kernel| distances.dot(&kernel.t()));
            scratch.terms.clear();
            part.masses = Array1::zeros(count);
            for (line, &item) in items.iter().enumerate() {
                let squares = distances.row(line).to_slice().expect("row-major");
                let keys = smoothed.as_ref().map_or(Some(squares), |all| all.row(line).to_slice());
                let mut nearest = part.add(
                    (line, item),
                    weights[item],
                    keys.expect("row-major"),
                    &shares,
                    level,
                    scratch,
                );
                if is_heskes {
                    nearest = scratch.ranking.leading(level, squares, 1)[0];
                }
                let square = squares[nearest].max(0.0);
                part.tally.record(weights[item], square.sqrt(), square);
            }
            part.block = Some(Block::new(count, items, &scratch.terms));
            Ok(())
        })?;

        let nothing = Mixture { prototypes: count, blocks: Vec::new() };
        let mut assignment = Self { kernel, radius, ..Self::fixed(nothing, Array1::zeros(count)) };
        assignment.is_exclusive = shares.len() == 1;
        for part in parts {
            assignment.mixture.blocks.extend(part.block);
            assignment.unsmoothed_masses += &part.masses;
            assignment.tally.merge(part.tally);
            assignment.cost += part.cost;
            assignment.fingerprint = assignment.fingerprint.wrapping_add(part.fingerprint);
            assignment.winners.extend(part.winners);
        }
        Ok(assignment)
    }

    /// The sum of each prototype's shares.
    pub(super) fn masses(&self) -> Array1<f64> {
        let masses = &self.unsmoothed_masses;
        self.kernel.as_ref().map_or_else(|| masses.clone(), |kernel| masses.dot(kernel))
    }

    /// The mixture's products times the kernel, if there is one.
    pub(super) fn smoothed(
        &self,
        products: ArrayView2<f64>,
        (neighborhood, level): (&Neighborhood, Level),
        runner: Runner,
    ) -> Result<Option<Array2<f64>>> {
        let (Some(_), Neighborhood::Map(map)) = (&self.kernel, neighborhood) else {
            return Ok(None);
        };
        let (smoother, mut smoothed) =
            (map.smoother(level, self.radius, runner)?, memory::zeros(products.dim()));
        let jobs = smoothed
            .axis_chunks_iter_mut(Axis(0), ITEMS_PER_BLOCK)
            .zip(products.axis_chunks_iter(Axis(0), ITEMS_PER_BLOCK));
        runner.for_values(products.len() * TABLE_PASSES).for_each(
            jobs,
            |_: &mut (), (mut smoothed, products)| {
                smoothed.assign(&smoother.spread(products.t(), Runner::new(Some(1)))?.t());
                Ok(())
            },
        )?;
        Ok(Some(smoothed))
    }

    /// For each prototype, the sum over items of their share times their entry in the table.
    pub(super) fn totals(&self, table: ArrayView2<f64>, runner: Runner) -> Result<Array1<f64>> {
        let mut by_block = memory::zeros((self.mixture.blocks.len(), table.ncols()));
        let jobs = by_block.outer_iter_mut().zip(&self.mixture.blocks);
        runner.for_values(table.len() * TABLE_PASSES).for_each(
            jobs,
            |_: &mut (), (mut totals, block)| {
                for source in 0..totals.len() {
                    match &self.kernel {
                        None => {
                            let mut total = 0.0;
                            block.for_each_term(source, |item, share| {
                                total += share * table[(item, source)]
                            });
                            totals[source] = total;
                        }
                        Some(kernel) => block.for_each_term(source, |item, share| {
                            Zip::from(&mut totals)
                                .and(kernel.row(source))
                                .and(table.row(item))
                                .for_each(|total, weight, entry| *total += share * weight * entry);
                        }),
                    }
                }
                Ok(())
            },
        )?;
        Ok(by_block.sum_axis(Axis(0)))
    }

    /// Calls `visit` with each item's share in one prototype, given the items' weights.
    pub(super) fn for_each_share(
        &self,
        prototype: usize,
        weights: &[f64],
        mut visit: impl FnMut(usize, f64),
    ) {
        match &self.kernel {
            None => self.mixture.for_each_term(prototype, visit),
            Some(kernel) => {
                let by_winner = kernel.column(prototype).to_vec();
                for (item, (&winner, weight)) in self.winners.iter().zip(weights).enumerate() {
                    visit(item, weight * by_winner[winner]);
                }
            }
        }
    }
}

impl Part {
    /// Returns the item's winner.
    fn add(
        &mut self,
        (line, item): (usize, usize),
        weight: f64,
        keys: &[f64],
        shares: &[f64],
        level: Level,
        scratch: &mut Scratch,
    ) -> usize {
        let order = scratch.ranking.leading(level, keys, shares.len());
        self.winners.push(order[0]);
        if weight > 0.0 {
            let masses = self.masses.as_slice_mut().expect("contiguous");
            let (mut cost, mut digest) = (0.0, 0_u64);
            scratch.terms.extend(order.iter().zip(shares).map(|(&prototype, share)| {
                masses[prototype] += weight * share;
                cost += share * keys[prototype];
                digest = digest.wrapping_mul(1_000_003).wrapping_add(prototype as u64);
                (line as u8, prototype as u32, weight * share)
            }));
            self.cost += weight * cost;
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((item, digest));
            self.fingerprint = self.fingerprint.wrapping_add(hash);
        }
        order[0]
    }
}
