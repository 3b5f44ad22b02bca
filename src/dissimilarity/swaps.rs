//! Improves medoids by swapping one for another item until no swap helps.
//!
//! Median updates only move a medoid within its cell, and stall. A swap can move it anywhere. One
//! pass over a candidate's dissimilarities prices its swap with every medoid, as in FasterPAM
//! (Schubert and Rousseeuw 2021).

use ndarray::Array2;

use super::Matrix;
use super::products::below;
use crate::parallel::Runner;
use crate::search::Match;
use crate::{Error, Float, Result, memory};

/// A swap must gain this share of the loss, so that rounding cannot keep the search going.
const LEAST_GAIN: f64 = 1e-10;

struct Cells<'a, T> {
    weights: &'a [f64],
    /// Items by medoids.
    distances: Array2<T>,
    nearest: Vec<[Match<T>; 2]>,
    /// The distance to each item's second medoid, padded with zeros to whole vectors.
    seconds: Vec<T>,
    /// What the loss would rise by without each medoid.
    removal_costs: Vec<f64>,
    loss: f64,
}

impl<T: Float> Cells<'_, T> {
    fn replace(&mut self, medoid: usize, line: &[T]) {
        for ((mut distances, nearest), &rdist) in
            self.distances.outer_iter_mut().zip(&mut self.nearest).zip(line)
        {
            distances[medoid] = rdist;
            if nearest.iter().any(|found| found.index == medoid) {
                *nearest = [Match { index: usize::MAX, rdist: T::infinity() }; 2];
                distances
                    .iter()
                    .enumerate()
                    .for_each(|(index, &rdist)| Match { index, rdist }.enter(nearest));
            } else if rdist <= nearest[1].rdist {
                Match { index: medoid, rdist }.enter(nearest);
            }
        }
    }

    fn price(&mut self) {
        self.removal_costs.fill(0.0);
        let mut loss = 0.0;
        for (([first, second], limit), weight) in
            self.nearest.iter().zip(&mut self.seconds).zip(self.weights)
        {
            *limit = second.rdist;
            self.removal_costs[first.index] +=
                weight * (second.rdist.double() - first.rdist.double());
            loss += weight * first.rdist.double();
        }
        self.loss = loss;
    }
}

pub(super) fn improve<T: Float>(
    matrix: &Matrix,
    weights: &[f64],
    medoids: &mut [usize],
    runner: Runner,
) -> Result<()> {
    let (items, count) = (weights.len(), medoids.len());
    if count < 2 {
        return Ok(());
    }
    let mut line = vec![T::zero(); items.next_multiple_of(T::LANES)];
    memory::ensure::<T>(items * (count + 48));
    let mut cells = Cells {
        weights,
        distances: Array2::from_elem((items, count), T::infinity()),
        nearest: vec![[Match { index: usize::MAX, rdist: T::infinity() }; 2]; items],
        seconds: line.clone(),
        removal_costs: vec![0.0; count],
        loss: 0.0,
    };
    for (medoid, &item) in medoids.iter().enumerate() {
        matrix.read(&[item], 0..items, &mut line, items);
        cells.replace(medoid, &line);
    }
    cells.price();

    // In a condensed matrix, a cache line holds one value of each of several candidates.
    let (together, stride) = (if matrix.is_condensed() { 32 } else { 1 }, line.len());
    let mut lines = line.repeat(together);
    let (mut changes, mut scratch, mut untried) = (vec![0.0; count], Vec::new(), items);
    for candidate in (0..items).cycle() {
        if untried == 0 {
            break;
        }
        untried -= 1;
        if (runner.interrupted)() {
            return Err(Error::Interrupted);
        }
        if candidate % together == 0 {
            let rows = Vec::from_iter(candidate..items.min(candidate + together));
            matrix.read(&rows, 0..items, &mut lines, stride);
        }
        if weights[candidate] == 0.0 || medoids.contains(&candidate) {
            continue;
        }
        let line = &lines[candidate % together * stride..][..stride];
        changes.copy_from_slice(&cells.removal_costs);
        // An item that is nearer to the candidate than to its medoid gains whichever medoid goes.
        let mut common_change = 0.0;
        for item in below(matrix.level, line, &cells.seconds, &mut scratch) {
            let ([first, second], offer) = (cells.nearest[item], line[item].double());
            let gain = (offer - first.rdist.double()).min(0.0);
            common_change += weights[item] * gain;
            changes[first.index] += weights[item] * (offer - gain - second.rdist.double());
        }
        let medoid = (1..count)
            .fold(0, |best, next| if changes[next] < changes[best] { next } else { best });
        if changes[medoid] + common_change
            < -LEAST_GAIN * (cells.loss.abs() + cells.removal_costs[medoid])
        {
            medoids[medoid] = candidate;
            cells.replace(medoid, line);
            cells.price();
            untried = items;
        }
    }
    Ok(())
}
