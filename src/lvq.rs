//! Robust soft learning vector quantization (Seo and Obermayer 2003).
//!
//! Each prototype belongs to a class, and has the weight `exp(-squared distance)` for a row. A
//! class's probability is its prototypes' share of all the weight. `docs/classification.md` has the
//! formulas.

use fearless_simd::Simd;
use ndarray::{Array2, ArrayView2, Axis, Zip};

use crate::error::require;
use crate::parallel::Runner;
use crate::search::tiles::{LANES, Line, for_each_tile, measure, project};
use crate::simd::{Level, decay, dispatch};
use crate::{Error, Result, Values};

/// The length of a step, beside squared distances of about 2 between rows and their winners.
const RATE: f32 = 0.14;
const MOMENTUM: f32 = 0.9;
/// The share of its mean squared gradient that a prototype keeps from one step to the next.
const MEMORY: f32 = 0.99;
/// This share of the mean size of all gradients is added to each, so that an idle prototype rests.
const INERTIA: f32 = 0.3;

/// The prototypes after a step of Adam (Kingma and Ba 2015) on each batch of row numbers.
///
/// The cost is the cross-entropy of the rows' classes. The steps shrink over the second half.
pub fn separated(
    (rows, classes): (ArrayView2<f32>, &[i64]),
    (start, labels): (ArrayView2<f32>, &[i64]),
    batches: ArrayView2<i64>,
    level: Level,
    runner: Runner,
) -> Result<Array2<f32>> {
    require!(
        rows.dim() == (classes.len(), start.ncols())
            && start.nrows() == labels.len()
            && batches.iter().all(|row| (0..classes.len() as i64).contains(row)),
        "The rows, prototypes and batches do not match."
    );
    let (mut prototypes, mut velocities) = (start.to_owned(), Array2::zeros(start.dim()));
    let mut energies = vec![0.0; labels.len()];
    let n_steps = batches.nrows() as f32;
    for (step, batch) in (1..).zip(batches.rows()) {
        let picks: Vec<_> = batch.iter().map(|&row| row as usize).collect();
        let mut parts = [const { None }; 4];
        let jobs = parts.iter_mut().zip(picks.chunks(picks.len().div_ceil(4).max(1)));
        runner.for_values(picks.len() * prototypes.len()).for_each(
            jobs,
            |_: &mut (), (part, picks)| {
                let own: Vec<_> = picks.iter().map(|&row| classes[row]).collect();
                *part =
                    Some(gradient(rows.select(Axis(0), picks), &own, &prototypes, labels, level));
                Ok(())
            },
        )?;
        let gradient = parts.into_iter().flatten().reduce(|sum, part| sum + part);
        let Some(gradient) = gradient.filter(|_| !(runner.interrupted)()) else {
            return Err(Error::Interrupted);
        };
        velocities.zip_mut_with(&gradient, |velocity: &mut f32, slope| {
            *velocity = MOMENTUM * *velocity + (1.0 - MOMENTUM) * slope
        });
        for (energy, slopes) in energies.iter_mut().zip(gradient.rows()) {
            *energy = MEMORY * *energy + (1.0 - MEMORY) * slopes.dot(&slopes);
        }
        let sizes: Vec<_> =
            energies.iter().map(|energy| (energy / (1.0 - MEMORY.powi(step))).sqrt()).collect();
        // The last term stops prototypes whose rows are all beyond doubt.
        let floor = INERTIA * sizes.iter().sum::<f32>() / sizes.len() as f32 + 1e-6;
        let rate = RATE * (2.0 * (1.0 - step as f32 / n_steps)).min(1.0);
        Zip::from(prototypes.rows_mut()).and(velocities.rows()).and(&sizes).for_each(
            |mut prototype, velocity, size| prototype.scaled_add(-rate / (size + floor), &velocity),
        );
    }
    Ok(prototypes)
}

/// Half the gradient of the rows' summed cost.
fn gradient(
    rows: Array2<f32>,
    classes: &[i64],
    prototypes: &Array2<f32>,
    labels: &[i64],
    level: Level,
) -> Array2<f32> {
    let norms = prototypes.map_axis(Axis(1), |prototype| prototype.dot(&prototype));
    // It first holds the products, and then each prototype's pull: its share within the row's own
    // class, less its share among all.
    let mut pulls = rows.dot(&prototypes.t());
    let (mut all, mut own) = (Vec::new(), Vec::new());
    for (mut pulls, &class) in pulls.rows_mut().into_iter().zip(classes) {
        all.clear();
        all.extend(pulls.iter().zip(&norms).map(|(product, norm)| norm - 2.0 * product));
        own.clear();
        own.extend(
            all.iter()
                .zip(labels)
                .map(|(&square, &label)| if label == class { square } else { f32::MAX }),
        );
        let totals = [weigh(&mut own, level), weigh(&mut all, level)].map(f32::recip);
        for ((pull, own), all) in pulls.iter_mut().zip(&own).zip(&all) {
            *pull = own * totals[0] - all * totals[1];
        }
    }
    prototypes * &pulls.sum_axis(Axis(0)).insert_axis(Axis(1)) - pulls.t().dot(&rows)
}

/// Turns squared distances into weights, of which the largest is 1, and returns their sum.
fn weigh(squares: &mut Vec<f32>, level: Level) -> f32 {
    squares.resize(squares.len().next_multiple_of(LANES), f32::MAX);
    let lowest = squares.iter().copied().fold(f32::MAX, f32::min);
    squares.iter_mut().for_each(|square| *square -= lowest);
    decay(level, squares, 1.0, 1e-9, 1.0);
    squares.iter().sum()
}

/// Prototypes with classes, in coordinates of their own.
pub struct Discriminant {
    /// A feature's standard value is `(value - center) / unit`.
    pub centers: Vec<f64>,
    pub units: Vec<f64>,
    /// A coordinate is the product of the standard values with one of these, which follow each other.
    pub axes: Vec<f32>,
    pub prototypes: Vec<f32>,
    pub labels: Vec<usize>,
    pub n_classes: usize,
}

#[derive(Default)]
struct Scratch {
    features: Vec<Line>,
    coordinates: Vec<Line>,
    weights: Vec<Line>,
    classes: Vec<Line>,
}

impl Discriminant {
    pub fn check(&self) -> Result<()> {
        let rank = self.axes.len().checked_div(self.centers.len()).unwrap_or(0);
        require!(
            !self.prototypes.is_empty()
                && self.units.len() == self.centers.len()
                && self.axes.len() == rank * self.centers.len()
                && self.prototypes.len() == rank * self.labels.len()
                && self.labels.iter().all(|&label| label < self.n_classes)
                && self.centers.iter().all(|center| center.is_finite())
                && self.units.iter().all(|unit| unit.is_normal())
                && self.axes.iter().all(|value| value.abs() <= 1e7)
                && self.prototypes.iter().all(|value| value.abs() <= 1e16),
            "The classifier's prototypes are damaged."
        );
        Ok(())
    }

    /// Calls `answer` with each row's weight of each class, and its `per_row` places among the
    /// answers. The rows must be finite. The nearest prototype has the weight 1.
    pub fn answer<A: Send>(
        &self,
        rows: Values,
        answers: (&mut [A], usize),
        answer: impl Fn(&mut dyn Iterator<Item = f32>, &mut [A]) + Sync,
        level: Level,
        runner: Runner,
    ) -> Result<()> {
        if rows.dim().1 != self.centers.len() {
            return Err(Error::Width { found: rows.dim().1, expected: self.centers.len() });
        }
        let (per_row, cost) =
            (answers.1, self.axes.len() + self.prototypes.len() + 16 * self.labels.len());
        for_each_tile(rows, answers, cost, runner, |scratch: &mut Scratch, tile, answers| {
            dispatch!(level, simd => self.weigh_classes(simd, level, tile, scratch));
            for (lane, answers) in answers.chunks_mut(per_row).enumerate() {
                answer(&mut scratch.classes.iter().map(|line| line[lane]), answers);
            }
        })
    }

    #[inline(always)]
    fn weigh_classes<S: Simd>(
        &self,
        simd: S,
        level: Level,
        tile: &[[f64; LANES]],
        scratch: &mut Scratch,
    ) {
        /// Standard values are cut off here, so that their squares can be summed in float32.
        const LARGEST: f64 = 1e6;
        let Scratch { features, coordinates, weights, classes } = scratch;
        features.clear();
        for ((line, center), unit) in tile.iter().zip(&self.centers).zip(&self.units) {
            let (factor, mut standard) = (unit.recip(), [0.0; LANES]);
            for lane in 0..LANES {
                standard[lane] = ((line[lane] - center) * factor).clamp(-LARGEST, LARGEST) as f32;
            }
            features.push(standard);
        }
        coordinates.clear();
        project(simd, features, &self.axes, coordinates);
        weights.resize(self.labels.len(), [0.0; LANES]);
        let lowest = measure(
            simd,
            coordinates,
            &self.prototypes,
            #[inline(always)]
            |at, squares| weights[at] = squares.into(),
        )
        .first;
        for line in weights.iter_mut() {
            (0..LANES).for_each(|lane| line[lane] -= lowest[lane]);
        }
        decay(level, weights.as_flattened_mut(), 1.0, 1e-12, 1.0);
        classes.clear();
        classes.resize(self.n_classes, [0.0; LANES]);
        for (line, &label) in weights.iter().zip(&self.labels) {
            classes[label].iter_mut().zip(line).for_each(|(sum, weight)| *sum += weight);
        }
    }
}
