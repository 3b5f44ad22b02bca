//! Many short vectors against a small codebook: a vector in each lane.
//!
//! The tasks search hundreds of codebooks of a few dozen prototypes each. Those are too small to
//! prune, and with the vectors in the lanes no sum or minimum has to cross a lane.

use fearless_simd::{f32x16, prelude::*};

use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::simd::{Level, dispatch};
use crate::{Result, Values, memory};

pub const LANES: usize = 16;

/// One feature of as many vectors as there are lanes. A *tile* has a line for each feature.
pub type Line = [f32; LANES];

/// The prototypes whose sums stay in registers while a tile goes by.
const GROUP: usize = 4;

/// For each lane of a tile, its nearest prototype and the two lowest squared distances.
#[derive(Clone, Copy)]
pub struct Found {
    pub winners: Line,
    pub first: Line,
    pub second: Line,
}

/// Searches prototypes that are stored one after the other. A lane with NaN finds nothing: its
/// lowest squared distance is infinite.
#[inline(always)]
pub fn nearest<S: Simd>(simd: S, tile: &[Line], prototypes: &[f32]) -> Found {
    measure(
        simd,
        tile,
        prototypes,
        #[inline(always)]
        |_, _| {},
    )
}

/// Searches as [`nearest`] does, and shows `visit` each prototype's number and squared distances.
#[inline(always)]
pub fn measure<S: Simd>(
    simd: S,
    tile: &[Line],
    prototypes: &[f32],
    mut visit: impl FnMut(usize, f32x16<S>),
) -> Found {
    let (width, all) = (tile.len(), f32x16::splat(simd, f32::INFINITY));
    let mut best = [f32x16::splat(simd, 0.0), all, all];
    let (mut groups, mut index) = (prototypes.chunks_exact(GROUP * width), 0);
    for group in &mut groups {
        offer::<S, GROUP>(simd, tile, group, &mut index, &mut best, &mut visit);
    }
    for prototype in groups.remainder().chunks_exact(width) {
        offer::<S, 1>(simd, tile, prototype, &mut index, &mut best, &mut visit);
    }
    Found { winners: best[0].into(), first: best[1].into(), second: best[2].into() }
}

#[inline(always)]
fn offer<S: Simd, const N: usize>(
    simd: S,
    tile: &[Line],
    group: &[f32],
    index: &mut usize,
    [winners, first, second]: &mut [f32x16<S>; 3],
    visit: &mut impl FnMut(usize, f32x16<S>),
) {
    let mut squares = [f32x16::splat(simd, 0.0); N];
    let members: [&[f32]; N] = std::array::from_fn(|at| &group[at * tile.len()..][..tile.len()]);
    for feature in 0..tile.len() {
        let line = f32x16::from_slice(simd, &tile[feature]);
        for member in 0..N {
            let gap = line - members[member][feature];
            squares[member] = gap.mul_add(gap, squares[member]);
        }
    }
    for square in squares {
        let wins = square.simd_lt(*first);
        *winners = wins.select(f32x16::splat(simd, *index as i32 as f32), *winners);
        *second = second.min(wins.select(*first, square));
        *first = wins.select(square, *first);
        visit(*index, square);
        *index += 1;
    }
}

/// Appends the products of a tile with each of the axes, which are stored one after the other.
#[inline(always)]
pub fn project<S: Simd>(simd: S, tile: &[Line], axes: &[f32], products: &mut Vec<Line>) {
    let mut groups = axes.chunks_exact(GROUP * tile.len());
    for group in &mut groups {
        products.extend(dot::<S, GROUP>(simd, tile, group));
    }
    for axis in groups.remainder().chunks_exact(tile.len()) {
        products.extend(dot::<S, 1>(simd, tile, axis));
    }
}

#[inline(always)]
fn dot<S: Simd, const N: usize>(simd: S, tile: &[Line], group: &[f32]) -> [Line; N] {
    let mut sums = [f32x16::splat(simd, 0.0); N];
    let members: [&[f32]; N] = std::array::from_fn(|at| &group[at * tile.len()..][..tile.len()]);
    for feature in 0..tile.len() {
        let line = f32x16::from_slice(simd, &tile[feature]);
        for member in 0..N {
            sums[member] = line.mul_add(members[member][feature], sums[member]);
        }
    }
    sums.map(Line::from)
}

/// Calls `work` with each tile of the rows, and with the part of `answers` that belongs to its rows.
/// Each row has `per_row` answers, and takes about `cost` operations.
pub fn for_each_tile<A: Send, Scratch: Default>(
    rows: Values,
    (answers, per_row): (&mut [A], usize),
    cost: usize,
    runner: Runner,
    work: impl Fn(&mut Scratch, &[[f64; LANES]], &mut [A]) + Sync,
) -> Result<()> {
    let size = (VALUES_PER_JOB / (cost + 1)).clamp(1, 1024).next_multiple_of(LANES);
    let jobs = answers.chunks_mut(size * per_row).enumerate();
    runner.for_each(jobs, |(tile, scratch): &mut (Vec<[f64; LANES]>, Scratch), (job, answers)| {
        tile.resize(rows.dim().1, [0.0; LANES]);
        for (first, answers) in
            (job * size..).step_by(LANES).zip(answers.chunks_mut(LANES * per_row))
        {
            for lane in 0..answers.len() / per_row {
                rows.read_row(first + lane, tile.iter_mut().map(|line| &mut line[lane]));
            }
            work(scratch, tile, answers);
        }
        Ok(())
    })
}

/// Vectors without NaN, in tiles.
pub struct Tiles {
    width: usize,
    count: usize,
    /// Unused lanes of the last tile hold NaN.
    lines: Vec<Line>,
}

impl Tiles {
    pub fn new(width: usize) -> Self {
        Self { width, count: 0, lines: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds the vector in this lane of a tile, unless it holds NaN. Returns whether it was added.
    pub fn push(&mut self, tile: &[Line], lane: usize) -> bool {
        if tile.iter().any(|line| line[lane].is_nan()) {
            return false;
        }
        if self.count.is_multiple_of(LANES) {
            self.lines.extend((0..self.width).map(|_| [f32::NAN; LANES]));
        }
        let last = self.lines.len() - self.width;
        for (line, given) in self.lines[last..].iter_mut().zip(tile) {
            line[self.count % LANES] = given[lane];
        }
        self.count += 1;
        true
    }

    /// The vectors with these numbers.
    pub fn picked(&self, numbers: impl IntoIterator<Item = usize>) -> Self {
        let mut picked = Self::new(self.width);
        for number in numbers {
            picked.push(self.tile_of(number), number % LANES);
        }
        picked
    }

    /// The mean square of each feature, or 0 if there are no vectors.
    pub fn mean_squares(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.width];
        for number in 0..self.count {
            sums.iter_mut().zip(self.vector(number)).for_each(|(sum, value)| *sum += value * value);
        }
        sums.into_iter().map(|sum| sum / self.count.max(1) as f32).collect()
    }

    /// Each vector's winner, and its squared distance from that.
    pub fn search(&self, level: Level, prototypes: &[f32]) -> Vec<(usize, f32)> {
        let mut answers = Vec::with_capacity(self.count + LANES);
        dispatch!(level, simd => for tile in self.lines.chunks_exact(self.width) {
            let Found { winners, first, .. } = nearest(simd, tile, prototypes);
            answers.extend((0..LANES).map(|lane| (winners[lane] as usize, first[lane])));
        });
        answers.truncate(self.count);
        answers
    }

    /// A prototype for each draw from 0 to 1, or for each distinct vector if there are fewer.
    ///
    /// They are seeds of k-means++ (Arthur and Vassilvitskii 2007) after one step of Lloyd's
    /// algorithm. The seeds reach rare patterns, and the step averages the noise away.
    pub fn prototypes(&self, level: Level, draws: &[f32]) -> Vec<f32> {
        self.refined(level, &self.seeds(level, draws))
    }

    /// Prototypes from seeds that are drawn evenly, so that they follow the density.
    pub fn typical_prototypes(&self, level: Level, draws: &[f32]) -> Vec<f32> {
        let numbers = draws.iter().map(|&draw| (f64::from(draw) * self.count as f64) as usize);
        let seeds = numbers.filter(|&number| number < self.count).flat_map(|at| self.vector(at));
        self.refined(level, &Vec::from_iter(seeds))
    }

    /// The mean of each seed's cell, unless that is empty.
    fn refined(&self, level: Level, seeds: &[f32]) -> Vec<f32> {
        let (mut sums, mut sizes) = (vec![0.0; seeds.len()], vec![0.0; seeds.len() / self.width]);
        for (number, (winner, _)) in self.search(level, seeds).into_iter().enumerate() {
            sizes[winner] += 1.0;
            for (sum, value) in sums[winner * self.width..].iter_mut().zip(self.vector(number)) {
                *sum += f64::from(value);
            }
        }
        let cells = sums.chunks_exact(self.width).zip(sizes).filter(|&(_, size)| size > 0.0);
        cells.flat_map(|(sums, size)| sums.iter().map(move |sum| (sum / size) as f32)).collect()
    }

    fn seeds(&self, level: Level, draws: &[f32]) -> Vec<f32> {
        let mut seeds = Vec::new();
        // Before the first seed, all vectors are equally likely.
        let mut squares = memory::filled(self.count.div_ceil(LANES), [0.0; LANES]);
        squares.as_flattened_mut()[..self.count].fill(1.0);
        let mut totals: Vec<f32> = squares.iter().map(|line| line.iter().sum()).collect();
        for &draw in draws {
            let Some((tile, rest)) = drawn(&totals, draw * totals.iter().sum::<f32>()) else {
                break;
            };
            let (lane, _) = drawn(&squares[tile], rest).expect("the tile has weight");
            let start = seeds.len();
            seeds.extend(self.vector(tile * LANES + lane));
            let tiles = self.lines.chunks_exact(self.width).zip(&mut squares).zip(&mut totals);
            dispatch!(level, simd => for ((tile, squares), total) in tiles {
                let offered = f32x16::from_slice(simd, &nearest(simd, tile, &seeds[start..]).first);
                let so_far = f32x16::from_slice(simd, squares);
                let lowest = if start == 0 { so_far.simd_gt(0.0).select(offered, so_far) } else { so_far.min(offered) };
                (*squares, *total) = (lowest.into(), lowest.reduce_sum());
            });
        }
        seeds
    }

    fn tile_of(&self, number: usize) -> &[Line] {
        &self.lines[number / LANES * self.width..][..self.width]
    }

    fn vector(&self, number: usize) -> impl Iterator<Item = f32> {
        self.tile_of(number).iter().map(move |line| line[number % LANES])
    }
}

/// The entry of positive weight in which a running sum passes `amount`, and the amount left there.
fn drawn(weights: &[f32], mut amount: f32) -> Option<(usize, f32)> {
    for (at, &weight) in weights.iter().enumerate() {
        if amount < weight {
            return Some((at, amount));
        }
        amount -= weight;
    }
    // Rounding has carried the amount past the end.
    weights.iter().rposition(|&weight| weight > 0.0).map(|at| (at, weights[at]))
}
