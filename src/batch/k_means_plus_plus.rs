//! The greedy k-means++ start (Arthur and Vassilvitskii 2007).
//!
//! Each round draws a few candidate rows, far ones more often, and keeps the one that lowers the
//! cost most. The rows are held as codebooks of neighbors, so that a candidate meets a vector of
//! them at a time, and skips those that it cannot come near.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data::{Batch, BatchBuffer, Picks, Rows};
use crate::error::require;
use crate::metric::Norm;
use crate::parallel::Runner;
use crate::search::{Codebook, Usage, arrange};
use crate::simd::{Aligned, vectorized};
use crate::{Error, Float, Result, Space, memory};

/// With fewer centers, sorting rows into neighborhoods costs more than it saves.
const WORTH_SORTING: usize = 100;
const VALUES_PER_JOB: usize = 1 << 17;

/// Some rows, and how far each is from its nearest center.
struct Cell<T> {
    members: Vec<usize>,
    rows: Codebook<T>,
    /// Each member's squared distance to its nearest center. This and the next field are padded
    /// with zeros to whole vectors.
    squares: Vec<f64>,
    weights: Vec<f64>,
    cost: f64,
    /// No row is further from the cell's first.
    radius: f64,
    /// Only a point nearer to the first row than this can win any.
    reach: f64,
    /// By how much each candidate would lower the cost.
    gains: Vec<f64>,
}

impl<T: Float> Cell<T> {
    fn new(space: Space, members: Vec<usize>, batch: &Batch<T>) -> Result<Self> {
        let (mut rows, mut scratch) = (Codebook::empty(space)?, Aligned::default());
        rows.arrange_for(Usage::Dense);
        batch.rows().for_each(|row| rows.push(row.values));
        let rdists = &rows.rdists_of(batch, 0, &mut scratch)[..members.len()];
        let radius = space.metric.length(rdists.iter().copied().fold(T::zero(), T::max).double());
        let mut weights: Vec<_> = batch.rows().map(|row| row.weight).collect();
        // Until the first center, all rows count as equally and hugely far.
        let mut squares = vec![1e250; members.len()];
        squares.resize(rows.padded_count(), 0.0);
        weights.resize(rows.padded_count(), 0.0);
        let cost = 1e250 * weights.iter().sum::<f64>();
        Ok(Self {
            members,
            rows,
            squares,
            weights,
            cost,
            radius,
            reach: f64::INFINITY,
            gains: Vec::new(),
        })
    }

    fn weigh(&mut self, candidates: &Batch<T>, scratch: &mut Aligned<T>) {
        let Space { level, metric, .. } = *self.rows.space();
        self.gains.clear();
        for rdists in self.rows.all_rdists(candidates, 0..candidates.count(), scratch) {
            let lines = self.squares.as_chunks::<8>().0.iter().zip(self.weights.as_chunks::<8>().0);
            let lanes = vectorized(
                level,
                #[inline(always)]
                || match metric.norm() {
                    Norm::Absolute => gains(lines, rdists, |rdist| rdist * rdist),
                    Norm::Squared => gains(lines, rdists, |rdist| rdist),
                },
            );
            self.gains.push(lanes.iter().sum());
        }
    }

    fn adopt(&mut self, candidates: &Batch<T>, best: usize, scratch: &mut Aligned<T>) {
        let Space { level, metric, .. } = *self.rows.space();
        let (rdists, squares) =
            (self.rows.rdists_of(candidates, best, scratch), &mut self.squares[..]);
        let largest = vectorized(
            level,
            #[inline(always)]
            || {
                for (held, rdist) in squares.iter_mut().zip(rdists) {
                    let offer = metric.squared_length(rdist.double());
                    *held = if offer < *held { offer } else { *held };
                }
                // Floats without a sign are ordered like their bits.
                squares.iter().fold(0, |largest, square| square.to_bits().max(largest))
            },
        );
        self.cost = ndarray::aview1(&self.squares).dot(&ndarray::aview1(&self.weights));
        self.reach = self.radius + f64::from_bits(largest).sqrt();
    }
}

#[inline(always)]
fn gains<'a, T: Float>(
    lines: impl Iterator<Item = (&'a [f64; 8], &'a [f64; 8])>,
    rdists: &[T],
    square: impl Fn(f64) -> f64,
) -> [f64; 8] {
    let mut lanes = [0.0; 8];
    for ((held, weights), rdists) in lines.zip(rdists.as_chunks::<8>().0) {
        for lane in 0..8 {
            let gain = held[lane] - square(rdists[lane].double());
            lanes[lane] += weights[lane] * if gain > 0.0 { gain } else { 0.0 };
        }
    }
    lanes
}

/// Chooses `count` of the rows, which must be complete. With too few distinct ones, some repeat.
pub fn k_means_plus_plus<T: Float>(
    space: Space,
    rows: &Rows,
    count: usize,
    seed: u64,
    runner: Runner,
) -> Result<Vec<usize>> {
    require!(rows.count() > 0, "There are no rows to choose from.");
    memory::ensure::<T>(rows.count() * (3 * space.stride() + 16));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut cells, firsts) = cells_of::<T>(space, rows, count >= WORTH_SORTING)?;
    let (mut buffer, mut scratch, mut chosen) =
        (BatchBuffer::default(), Aligned::default(), Vec::new());

    while chosen.len() < count {
        if (runner.interrupted)() {
            return Err(Error::Interrupted);
        }
        let total: f64 = cells.iter().map(|cell| cell.cost).sum();
        if total == 0.0 {
            return Ok(chosen.iter().copied().cycle().take(count).collect());
        }
        let trials = if chosen.is_empty() { 1 } else { 2 + (count as f64).ln() as usize };
        let drawn: Vec<_> =
            (0..trials).map(|_| draw(&cells, total * random.random::<f64>())).collect();
        let candidates = buffer.load(&space, rows, Picks::Listed(&drawn))?;

        let mut nearest = vec![T::infinity(); cells.len()];
        for rdists in firsts.all_rdists(&candidates, 0..trials, &mut scratch) {
            nearest
                .iter_mut()
                .zip(rdists)
                .for_each(|(nearest, &rdist)| *nearest = nearest.min(rdist));
        }
        let is_near = |(cell, rdist): &(&mut Cell<T>, T)| {
            space.metric.length(rdist.double()) <= cell.reach * (1.0 + 1e-4)
        };
        let mut near: Vec<_> =
            cells.iter_mut().zip(nearest).filter(is_near).map(|(cell, _)| cell).collect();
        for_each_cell(&mut near, trials, runner, |cell, scratch| cell.weigh(&candidates, scratch))?;

        let gain = |trial: usize| near.iter().map(|cell| cell.gains[trial]).sum::<f64>().to_bits();
        let best = (0..trials).rev().max_by_key(|&trial| gain(trial)).unwrap_or(0);
        near.retain(|cell| cell.gains[best] > 0.0);
        for_each_cell(&mut near, 1, runner, |cell, scratch| {
            cell.adopt(&candidates, best, scratch)
        })?;
        chosen.push(drawn[best]);
    }
    Ok(chosen)
}

/// For work that takes so many passes over each cell's rows.
fn for_each_cell<T: Float>(
    cells: &mut [&mut Cell<T>],
    passes: usize,
    runner: Runner,
    work: impl Fn(&mut Cell<T>, &mut Aligned<T>) + Sync,
) -> Result<()> {
    let values =
        cells.first().map_or(1, |cell| cell.members.len() * cell.rows.space().stride() * passes);
    // These values are in cache, where they are read several times as fast.
    let runner = runner.for_values(cells.len() * values / 8);
    runner.for_each(cells.chunks_mut(VALUES_PER_JOB.div_ceil(values)), |scratch, cells| {
        cells.iter_mut().for_each(|cell| work(cell, scratch));
        Ok(())
    })
}

/// The cells, and the first row of each.
fn cells_of<T: Float>(
    space: Space,
    rows: &Rows,
    sorts: bool,
) -> Result<(Vec<Cell<T>>, Codebook<T>)> {
    // Sorting cuts between powers of the lanes.
    let size = T::LANES.pow(255_usize.ilog(T::LANES) + 1);
    let mut order: Vec<_> = (0..rows.count() as u32).collect();
    if sorts {
        let mut buffer = BatchBuffer::<T>::default();
        let all = buffer.load(&space, rows, Picks::Range(0..rows.count()))?;
        arrange(all.values_from(0), space.stride(), size, &mut order);
    }
    let (mut cells, mut firsts, mut buffer) =
        (Vec::new(), Codebook::empty(space)?, BatchBuffer::default());
    firsts.arrange_for(Usage::Dense);
    for members in order.chunks(size) {
        let members: Vec<_> = members.iter().map(|&row| row as usize).collect();
        let batch = buffer.load(&space, rows, Picks::Listed(&members))?;
        firsts.push(batch.row(0).values);
        cells.push(Cell::new(space, members, &batch)?);
    }
    Ok((cells, firsts))
}

fn draw<T: Float>(cells: &[Cell<T>], target: f64) -> usize {
    let (cell, target) = locate(cells.iter().map(|cell| cell.cost), target);
    let Cell { members, squares, weights, .. } = &cells[cell];
    members[locate(squares.iter().zip(weights).map(|(square, weight)| square * weight), target).0]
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
