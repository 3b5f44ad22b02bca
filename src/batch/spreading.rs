//! The greedy k-means++ start (Arthur and Vassilvitskii 2007).
//!
//! Each round draws a few candidate rows, far ones more often, and keeps the one that lowers the
//! cost most. Rows are kept by their nearest center, so a round skips the cells that no candidate
//! comes near.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data::{Batch, Picks, Rows, Stage};
use crate::error::require;
use crate::parallel::Runner;
use crate::search::{Aligned, Codebook, Space, Usage};
use crate::{Error, Float, Result};

const MOST_CANDIDATES: usize = 16;

/// The rows nearest to one center.
#[derive(Default)]
struct Cell {
    rows: Vec<usize>,
    /// Each row's squared distance to the center, and its weight.
    squares: Vec<f64>,
    weights: Vec<f64>,
    largest_square: f64,
    cost: f64,
}

impl Cell {
    fn push(&mut self, row: usize, square: f64, weight: f64) {
        self.rows.push(row);
        self.squares.push(square);
        self.weights.push(weight);
        self.largest_square = self.largest_square.max(square);
        self.cost += weight * square;
    }

    /// Only a point within twice the cell's radius of its center can win a row from it.
    fn is_near(&self, square_from_center: f64) -> bool {
        square_from_center < 4.0 * self.largest_square
    }
}

/// The position at which the running total of `amounts` passes `target`, and what is left of it.
fn locate(amounts: impl Iterator<Item = f64>, mut target: f64) -> (usize, f64) {
    let mut last = (0, 0.0);
    for (position, amount) in amounts.enumerate().filter(|&(_, amount)| amount > 0.0) {
        last = (position, target);
        if target < amount {
            break;
        }
        target -= amount;
    }
    last
}

/// Chooses `count` of the rows, which must be complete. With too few distinct ones, some repeat.
pub fn spread_out<T: Float>(
    space: Space,
    rows: &Rows,
    count: usize,
    seed: u64,
    runner: Runner,
) -> Result<Vec<usize>> {
    require!(rows.count() > 0, "There are no rows to choose from.");
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut centers = Codebook::<T>::empty(space)?;
    centers.arrange_for(Usage::Dense);
    let (mut stage, mut sums, mut chosen) = (Stage::default(), Aligned::default(), Vec::new());
    // Until the first center, all rows count as equally and hugely far.
    let mut unclaimed = Cell::default();
    (0..rows.count()).for_each(|row| unclaimed.push(row, 1e250, rows.weight(row)));
    let mut cells = vec![unclaimed];

    while chosen.len() < count {
        if (runner.interrupted)() {
            return Err(Error::Interrupted);
        }
        let total: f64 = cells.iter().map(|cell| cell.cost).sum();
        if total == 0.0 {
            return Ok(chosen.iter().copied().cycle().take(count).collect());
        }
        let trials = if chosen.is_empty() {
            1
        } else {
            (2 + (count as f64).ln() as usize).min(MOST_CANDIDATES)
        };
        let drawn: Vec<_> =
            (0..trials).map(|_| draw(&cells, total * random.random::<f64>())).collect();
        let batch = stage.load(&space, rows, Picks::Listed(&drawn))?;

        // For each cell, one bit for each candidate that is near it. Cell 0 is the unclaimed one.
        let mut near = vec![0_u32; cells.len()];
        near[0] = chosen.is_empty().into();
        if !chosen.is_empty() {
            for (trial, sums) in centers.all_sums(&batch, 0..trials, &mut sums).enumerate() {
                for ((near, cell), sum) in near[1..].iter_mut().zip(&cells[1..]).zip(sums) {
                    *near |=
                        u32::from(cell.is_near(space.metric.squared_length(sum.double()))) << trial;
                }
            }
        }
        let touched = cells.iter_mut().zip(near).filter(|(_, near)| *near != 0);
        let (best, cell) =
            best_candidate(space, rows, &batch, touched.map(|(cell, _)| cell).collect(), runner)?;
        centers.push(batch.row(best).values);
        chosen.push(drawn[best]);
        cells.push(cell);
    }
    Ok(chosen)
}

fn draw(cells: &[Cell], target: f64) -> usize {
    let (cell, target) = locate(cells.iter().map(|cell| cell.cost), target);
    let Cell { rows, squares, weights, .. } = &cells[cell];
    rows[locate(squares.iter().zip(weights).map(|(square, weight)| square * weight), target).0]
}

/// The candidate that lowers the cost most, and the new cell of rows that it takes from `cells`.
fn best_candidate<T: Float>(
    space: Space,
    rows: &Rows,
    drawn: &Batch<T>,
    cells: Vec<&mut Cell>,
    runner: Runner,
) -> Result<(usize, Cell)> {
    const BATCHES_PER_JOB: usize = 8;
    let (mut candidates, trials) = (Codebook::<T>::empty(space)?, drawn.count());
    drawn.rows().for_each(|row| candidates.push(row.values));
    let members: Vec<_> = cells.iter().flat_map(|cell| &cell.rows).copied().collect();
    let mut squares = vec![T::zero(); members.len() * trials];
    let job = BATCHES_PER_JOB * space.rows_per_batch();
    let jobs = members.chunks(job).zip(squares.chunks_mut(job * trials));
    runner.for_each(jobs, |(stage, sums): &mut (Stage<T>, Aligned<T>), (members, squares)| {
        let mut targets = squares.chunks_exact_mut(trials);
        for members in members.chunks(space.rows_per_batch()) {
            candidates.for_each_row(
                &stage.load(&space, rows, Picks::Listed(members))?,
                sums,
                |_, sums| {
                    targets.next().expect("one for each row").copy_from_slice(&sums[..trials]);
                },
            );
        }
        Ok(())
    })?;

    let square_of = |sum: T| space.metric.squared_length(sum.double());
    let (mut gains, mut by_row) = ([0.0; MOST_CANDIDATES], squares.chunks_exact(trials));
    for cell in &cells {
        for ((&held, &weight), sums) in cell.squares.iter().zip(&cell.weights).zip(&mut by_row) {
            for (gain, &sum) in gains.iter_mut().zip(sums) {
                *gain += weight * (held - square_of(sum)).max(0.0);
            }
        }
    }
    let best = (0..trials).rev().max_by_key(|&trial| gains[trial].to_bits()).unwrap_or(0);

    let (mut won, mut offers) = (Cell::default(), &squares[..]);
    for cell in cells {
        let offers = offers.split_off(..cell.rows.len() * trials).unwrap_or_default();
        let offers = offers.chunks_exact(trials).map(|sums| square_of(sums[best]));
        if offers.clone().zip(&cell.squares).any(|(offer, &held)| offer < held) {
            let old = std::mem::take(cell);
            for (member, offer) in offers.enumerate() {
                let taker = if offer < old.squares[member] { &mut won } else { &mut *cell };
                taker.push(old.rows[member], offer.min(old.squares[member]), old.weights[member]);
            }
        }
    }
    Ok((best, won))
}
