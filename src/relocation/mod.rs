//! Moves prototypes from where they are least needed to where the error is.
//!
//! Batch epochs and online steps only shift a prototype within its surroundings. A round of
//! relocation doubles the prototypes by rows that are badly served, merges the cheapest pairs until
//! the old number is left, and is kept if it lowers the squared error. Like LBG-U and breathing
//! k-means (Fritzke 1997, 2020), it escapes the local minima of k-means.

pub(crate) mod ward;

use ndarray::Array2;

use self::ward::Merge;
use crate::batch::BatchTrainer;
use crate::data::{BatchBuffer, Picks, Rows};
use crate::neighborhood::Neighborhood;
use crate::parallel::Runner;
use crate::queries::matches;
use crate::search::{Codebook, Match};
use crate::{Float, Result, memory};

/// A round must lower the squared error by this share, or prototypes would jump about for nothing.
const LEAST_GAIN: f64 = 0.03;
/// Each order of magnitude among outliers may take a round.
const MOST_ROUNDS: usize = 10;

/// Prototypes after a k-means epoch, with the winners of the rows that it was on.
pub struct Settled<T> {
    pub codebook: Codebook<T>,
    pub(crate) winners: Vec<[Match<T>; 1]>,
    cost: f64,
    idle: usize,
    /// Whether any round was kept.
    pub has_jumped: bool,
}

/// `floor` is squared error that no prototype can lower: that within the rows, if they are means.
pub fn relocate<T: Float>(
    codebook: Codebook<T>,
    rows: &Rows,
    floor: f64,
    runner: Runner,
) -> Result<Settled<T>> {
    let mut best = settle(codebook, rows, runner)?;
    for _ in 0..MOST_ROUNDS {
        if best.cost == 0.0 {
            break;
        }
        let count = best.codebook.count();
        let (doubled, masses) = epoch(doubled(&best, rows)?, rows, runner)?;
        let trial = settle(merged(doubled, masses, count, runner)?, rows, runner)?;
        let gain = (best.cost - trial.cost) / (best.cost + floor);
        if gain > LEAST_GAIN || (gain > 0.0 && trial.idle < best.idle) {
            best = Settled { has_jumped: true, ..trial };
        }
        // After a small gain, the next round would rarely be kept.
        if gain < 3.0 * LEAST_GAIN {
            break;
        }
    }
    Ok(best)
}

/// One epoch of k-means, and the weight that each prototype had in it.
fn epoch<T: Float>(
    codebook: Codebook<T>,
    rows: &Rows,
    runner: Runner,
) -> Result<(Codebook<T>, Vec<f64>)> {
    let mut trainer = BatchTrainer::new(codebook, Neighborhood::Ranks)?;
    let statistics = trainer.accumulate(rows, 0, 0.0, runner)?;
    let masses = statistics.masses();
    trainer.update(statistics, 0.0, runner)?;
    Ok((trainer.into_codebook(), masses))
}

fn settle<T: Float>(codebook: Codebook<T>, rows: &Rows, runner: Runner) -> Result<Settled<T>> {
    let (codebook, _) = epoch(codebook, rows, runner)?;
    let winners = matches(&codebook, rows, runner)?;
    let mut is_idle = vec![true; codebook.count()];
    winners.iter().for_each(|[winner]| is_idle[winner.index] = false);
    let idle = is_idle.into_iter().filter(|&is_idle| is_idle).count();
    let cost = errors(&codebook, &winners, rows).sum();
    Ok(Settled { codebook, winners, cost, idle, has_jumped: false })
}

fn errors<'a, 'r, T: Float>(
    codebook: &Codebook<T>,
    winners: &'a [[Match<T>; 1]],
    rows: &'a Rows<'r>,
) -> impl Iterator<Item = f64> + use<'a, 'r, T> {
    let metric = codebook.space().metric;
    let error = move |(row, [winner]): (usize, &[Match<T>; 1])| {
        rows.weight(row) * metric.squared_length(winner.rdist.double())
    };
    winners.iter().enumerate().map(error)
}

/// With a new prototype on each row at which the running error passes another of equal parts.
fn doubled<T: Float>(settled: &Settled<T>, rows: &Rows) -> Result<Codebook<T>> {
    let (mut codebook, space) = (settled.codebook.clone(), *settled.codebook.space());
    let part = settled.cost / codebook.count() as f64;
    let (mut running, mut buffer) = (part / 2.0, BatchBuffer::default());
    for (row, error) in errors(&settled.codebook, &settled.winners, rows).enumerate() {
        running += error;
        if running >= part && error > 0.0 {
            running %= part;
            let values = buffer.load(&space, rows, Picks::Listed(&[row]))?.row(0).values;
            codebook.push(&codebook.completed(values, Some(settled.winners[row][0].index)));
        }
    }
    Ok(codebook)
}

/// Merges each point with its nearest, the cheapest first, until `count` are left. Of the first
/// `count`, those that remain keep their indices.
fn merged<T: Float>(
    mut points: Codebook<T>,
    mut masses: Vec<f64>,
    count: usize,
    runner: Runner,
) -> Result<Codebook<T>> {
    let (space, mut alive) = (*points.space(), Vec::from_iter(0..points.count()));
    while alive.len() > count {
        let (rest, values) = subset(&points, &alive)?;
        let nearest = matches::<T, 2>(&rest, &T::values(values.view()).into(), runner)?;
        let offer = |(place, [first, second]): (usize, [Match<T>; 2])| {
            let other = if first.index == place { second } else { first };
            let squared = space.metric.squared_length(other.rdist.double());
            Merge::of(alive[place], alive[other.index], &masses, squared)
        };
        let offers = nearest.into_iter().enumerate().map(offer).collect();
        let mut is_gone = vec![false; points.count()];
        for merge in ward::cheapest(offers, alive.len() - count, points.count()) {
            ward::join(&mut points, &mut masses, merge);
            is_gone[merge.gone] = true;
        }
        alive.retain(|&point| !is_gone[point]);
    }
    let (old, new) = alive.split_at(alive.partition_point(|&point| point < count));
    let mut new = new.iter().copied();
    let heir = |index| if old.binary_search(&index).is_ok() { Some(index) } else { new.next() };
    Ok(subset(&points, &Vec::from_iter((0..count).filter_map(heir)))?.0)
}

fn subset<T: Float>(points: &Codebook<T>, chosen: &[usize]) -> Result<(Codebook<T>, Array2<T>)> {
    memory::ensure::<T>(2 * chosen.len() * points.space().width);
    let flat = chosen.iter().flat_map(|&index| points.prototype(index)).collect();
    let values =
        Array2::from_shape_vec((chosen.len(), points.space().width), flat).expect("whole rows");
    Ok((Codebook::of(*points.space(), values.view())?, values))
}
