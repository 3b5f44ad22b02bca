//! Batch training from dissimilarities alone: relational and median Neural Gas and maps.
//!
//! An epoch shares the items out by the neighborhoods of [`crate::batch`], and multiplies the shares
//! with the matrix. From that one product a relational prototype, a mixture of items, gets its new
//! distances, and a median prototype its best item.

mod assignment;
mod check;
mod geometry;
mod matrix;
mod medoids;
mod mixture;
mod products;
mod queries;
mod ranking;
mod storage;
mod swaps;

use std::convert::identity;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis};

pub use self::assignment::Assignment;
pub use self::geometry::Geometry;
pub use self::matrix::Matrix;
use self::medoids::choose_medoids;
pub use self::mixture::Mixture;
pub use self::queries::{Predictor, Question};
use crate::error::require;
use crate::metric::Norm;
use crate::neighborhood::{LEAST_SHARE, Neighborhood};
use crate::parallel::Runner;
use crate::{Labels, Result, memory};

/// The items, as far as they are not in the matrix.
pub struct Items {
    /// At most 1 each.
    pub weights: Vec<f64>,
    /// Each item's class, from 0 up. Empty without supervision.
    pub classes: Vec<usize>,
    /// Multiplies labels before their squared distance is added to that between items.
    pub label_height: f64,
    /// Added to every squared dissimilarity off the diagonal. Relational only.
    pub spread: f64,
}

pub struct Trainer {
    neighborhood: Neighborhood,
    items: Items,
    medoids: Option<Vec<usize>>,
    /// For each prototype, the last assignment that gave it any weight, and how much.
    sources: Vec<(Arc<Assignment>, f64)>,
    /// Squared, items by prototypes.
    distances: Array2<f64>,
    /// Half of each mixture's mean squared dissimilarity with itself.
    variances: Array1<f64>,
    labels: Option<Labels>,
    /// The last assignment, and its mixture times the matrix.
    last: Arc<Assignment>,
    products: Array2<f64>,
}

impl Trainer {
    /// Starts from rows of coefficients that sum to 1. Median prototypes take their largest.
    pub fn new(
        geometry: &Geometry,
        neighborhood: Neighborhood,
        items: Items,
        (start, is_median): (ArrayView2<f64>, bool),
        runner: Runner,
    ) -> Result<Self> {
        let (count, n_items) = start.dim();
        neighborhood.check_size(count)?;
        require!(
            count > 0
                && geometry.items() == n_items
                && items.weights.len() == n_items
                && [0, n_items].contains(&items.classes.len()),
            "The start, the weights and the matrix do not agree in size."
        );
        let largest = |row: ndarray::ArrayView1<f64>| {
            (1..n_items).fold(0, |best, item| if row[item] > row[best] { item } else { best })
        };
        let mixture = Mixture::from_coefficients(start, identity, runner)?;
        let assignment = Arc::new(Assignment::fixed(mixture, start.sum_axis(Axis(1))));
        let blank =
            |last| Labels::new(memory::zeros((count, last + 1)), items.label_height, Norm::Squared);
        let mut trainer = Self {
            neighborhood,
            medoids: is_median.then(|| start.outer_iter().map(largest).collect()),
            sources: vec![(assignment.clone(), 1.0); count],
            distances: memory::zeros((n_items, count)),
            variances: Array1::zeros(count),
            labels: items.classes.iter().max().map(blank).transpose()?,
            items,
            last: assignment.clone(),
            products: memory::zeros((n_items, count)),
        };
        trainer.update(geometry, assignment, false, runner)?;
        Ok(trainer)
    }

    /// Returns the assignment that the prototypes moved by.
    pub fn epoch(
        &mut self,
        geometry: &Geometry,
        radius: f64,
        runner: Runner,
    ) -> Result<Arc<Assignment>> {
        require!(geometry.items() == self.distances.nrows(), "The matrix has changed its size.");
        let supervised = self.labels.as_ref().map(|_| self.supervised_distances());
        let distances = supervised.as_ref().unwrap_or(&self.distances).view();
        let rule = (&self.neighborhood, radius);
        let assignment = Arc::new(Assignment::new(
            distances,
            &self.items.weights,
            rule,
            geometry.level(),
            runner,
        )?);
        self.update(geometry, assignment.clone(), true, runner)?;
        Ok(assignment)
    }

    /// What training ranks: the distances, plus the label term under supervision.
    pub fn supervised_distances(&self) -> Array2<f64> {
        let mut distances = memory::copy(self.distances.view());
        if let Some(labels) = &self.labels {
            for (row, &class) in distances.outer_iter_mut().zip(&self.items.classes) {
                labels.add_terms(Some(class), row.into_slice().expect("row-major"));
            }
        }
        distances
    }

    fn update(
        &mut self,
        geometry: &Geometry,
        assignment: Arc<Assignment>,
        moves_medoids: bool,
        runner: Runner,
    ) -> Result<()> {
        self.multiply(geometry, &assignment, runner)?;
        let smoothed = assignment.smoothed(
            self.products.view(),
            (&self.neighborhood, geometry.level()),
            runner,
        )?;
        let products = smoothed.as_ref().unwrap_or(&self.products);
        let (masses, least) = (assignment.masses(), LEAST_SHARE * assignment.tally.weight);
        let moved: Vec<_> =
            (0..masses.len()).filter(|&prototype| masses[prototype] > least).collect();
        for &prototype in &moved {
            self.sources[prototype] = (assignment.clone(), masses[prototype]);
            if let Some(labels) = &mut self.labels {
                let mut label = Array1::zeros(labels.vectors().ncols());
                assignment.for_each_share(prototype, &self.items.weights, |item, share| {
                    label[self.items.classes[item]] += share / masses[prototype]
                });
                labels.place(prototype, label.view());
            }
        }

        if let Some(medoids) = &mut self.medoids {
            if moves_medoids {
                choose_medoids(products.view(), &self.items.weights, &moved, medoids);
            }
            return self.measure_medoids(geometry, runner);
        }
        let factors = masses.mapv(|mass| if mass > least { mass.recip() } else { 0.0 });
        let inner = assignment.totals(products.view(), runner)? * &factors * &factors;
        moved.iter().for_each(|&prototype| self.variances[prototype] = inner[prototype] / 2.0);
        let (factors, variances) = (factors.to_vec(), self.variances.to_vec());
        let runner = runner.for_values(2 * products.len());
        let jobs = self
            .distances
            .axis_chunks_iter_mut(Axis(0), 256)
            .zip(products.axis_chunks_iter(Axis(0), 256));
        runner.for_each(jobs, |_: &mut (), (mut distances, products)| {
            for (distances, products) in distances.outer_iter_mut().zip(products.outer_iter()) {
                let cells = distances
                    .into_slice()
                    .into_iter()
                    .flatten()
                    .zip(products.to_slice().into_iter().flatten());
                for ((distance, product), (&factor, variance)) in
                    cells.zip(factors.iter().zip(&variances))
                {
                    *distance = if factor > 0.0 { product * factor - variance } else { *distance };
                }
            }
            Ok(())
        })?;
        if self.items.spread != 0.0 {
            moved.into_iter().for_each(|prototype| self.add_spread(prototype));
        }
        Ok(())
    }

    /// Brings `products` up to date. When few items have changed winners, it reads only theirs.
    fn multiply(
        &mut self,
        geometry: &Geometry,
        assignment: &Arc<Assignment>,
        runner: Runner,
    ) -> Result<()> {
        let last = std::mem::replace(&mut self.last, assignment.clone());
        if last.is_exclusive && assignment.is_exclusive {
            let (old, new) = (&last.winners, &assignment.winners);
            let changed = (0..new.len()).filter(|&item| old[item] != new[item]);
            // What is left of a cell that loses most of its weight would drown in rounding.
            let [before, after] =
                [&last, assignment].map(|assignment| &assignment.unsmoothed_masses);
            let is_mild = before.iter().zip(after).all(|(before, after)| *after >= before / 4.0);
            if is_mild && changed.clone().count() < new.len() / 2 {
                let weights = &self.items.weights;
                let moves = changed
                    .map(|item| (item, [(old[item], -weights[item]), (new[item], weights[item])]));
                let change = Mixture::new(assignment.mixture.prototypes, moves);
                return geometry.add_products(&change, true, self.products.view_mut(), runner);
            }
        }
        self.products.fill(0.0);
        // What may later be subtracted from must be summed in float64 throughout.
        geometry.add_products(
            &assignment.mixture,
            assignment.is_exclusive,
            self.products.view_mut(),
            runner,
        )
    }

    fn add_spread(&mut self, prototype: usize) {
        let (coefficients, spread) = (self.coefficients_of(prototype), self.items.spread);
        let widening = spread / 2.0 * (1.0 - coefficients.dot(&coefficients));
        self.variances[prototype] += widening;
        let mut distances = self.distances.column_mut(prototype);
        distances.zip_mut_with(&coefficients, |distance, own| {
            *distance += spread * (1.0 - own) - widening
        });
    }

    fn measure_medoids(&mut self, geometry: &Geometry, runner: Runner) -> Result<()> {
        self.distances.fill(0.0);
        let medoids = Mixture::of_items(self.medoids().unwrap_or_default());
        geometry.add_products(&medoids, true, self.distances.view_mut(), runner)
    }

    /// Swaps medoids for other items while that lowers the winner-only cost.
    pub fn polish(&mut self, geometry: &Geometry, runner: Runner) -> Result<()> {
        if let (Some(medoids), Geometry::Full(matrix)) = (&mut self.medoids, geometry) {
            require!(
                geometry.items() == self.distances.nrows(),
                "The matrix has changed its size."
            );
            let improve =
                if matrix.is_single() { swaps::improve::<f32> } else { swaps::improve::<f64> };
            improve(matrix, &self.items.weights, medoids, runner)?;
        }
        self.measure_medoids(geometry, runner)
    }

    pub fn medoids(&self) -> Option<&[usize]> {
        self.medoids.as_deref()
    }

    fn coefficients_of(&self, prototype: usize) -> Array1<f64> {
        let (mut coefficients, (assignment, mass)) =
            (Array1::zeros(self.distances.nrows()), &self.sources[prototype]);
        match self.medoids() {
            Some(medoids) => coefficients[medoids[prototype]] = 1.0,
            None => assignment.for_each_share(prototype, &self.items.weights, |item, share| {
                coefficients[item] += share / mass
            }),
        }
        coefficients
    }

    /// Prototypes by items.
    pub fn coefficients(&self, runner: Runner) -> Result<Array2<f64>> {
        let mut coefficients = memory::zeros(self.distances.t().dim());
        let jobs = coefficients.outer_iter_mut().enumerate();
        runner.for_values(self.distances.len()).for_each(
            jobs,
            |_: &mut (), (prototype, mut row)| {
                row.assign(&self.coefficients_of(prototype));
                Ok(())
            },
        )?;
        Ok(coefficients)
    }

    pub fn distances(&self) -> &Array2<f64> {
        &self.distances
    }

    pub fn variances(&self) -> &Array1<f64> {
        &self.variances
    }

    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// The cost of the last assignment, from the dissimilarities within its mixtures alone.
    pub fn dual_cost(&self) -> f64 {
        let current = self
            .sources
            .iter()
            .zip(&self.variances)
            .filter(|((source, _), _)| Arc::ptr_eq(source, &self.last));
        current.map(|((_, mass), variance)| mass * variance).sum()
    }
}
