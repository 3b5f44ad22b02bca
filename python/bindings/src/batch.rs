//! Batch training, one epoch for each call.

use neuralgas::Float;
use neuralgas::batch::{self, spread_out};
use neuralgas::search::Codebook;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Table};
use crate::errors::{interruptible, raise};
use crate::precision::{Precision, either};
use crate::settings::Settings;

/// The total weight, and the weighted sums of distances and of their squares.
pub type Sums = (f64, f64, f64);

pub fn sums(tally: neuralgas::Tally) -> Sums {
    (tally.weight, tally.distance, tally.squared)
}

#[pyclass(module = "neuralgas._core")]
pub struct BatchTrainer(Precision<batch::BatchTrainer<f32>, batch::BatchTrainer<f64>>);

fn trainer<T: Float>(settings: &Settings, prototypes: &Matrix) -> PyResult<batch::BatchTrainer<T>> {
    let codebook = Codebook::new(settings.space()?, &prototypes.rows()).map_err(raise)?;
    batch::BatchTrainer::new(codebook, settings.neighborhood()?).map_err(raise)
}

#[pymethods]
impl BatchTrainer {
    #[new]
    fn new(settings: Settings, prototypes: Matrix) -> PyResult<Self> {
        Ok(Self(match prototypes {
            Matrix::Single(_) => Precision::Single(trainer(&settings, &prototypes)?),
            Matrix::Double(_) => Precision::Double(trainer(&settings, &prototypes)?),
        }))
    }

    fn prototypes<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        either!(&self.0, trainer => numpy::PyArray::from_owned_array(py, trainer.codebook().prototypes()).into_any())
    }

    fn cost(&mut self, py: Python, table: Table, radius: f64) -> PyResult<f64> {
        let rows = table.rows()?;
        interruptible(
            py,
            table.threads(),
            |runner| either!(&mut self.0, trainer => Ok(trainer.accumulate(&rows, radius, runner)?.cost)),
        )
    }

    /// Returns the sums and the cost before the move, and the mean squared length of the move.
    fn epoch(&mut self, py: Python, table: Table, radius: f64) -> PyResult<(Sums, f64, f64)> {
        let rows = table.rows()?;
        interruptible(py, table.threads(), |runner| {
            either!(&mut self.0, trainer => {
                let statistics = trainer.accumulate(&rows, radius, runner)?;
                Ok((sums(statistics.tally), statistics.cost, trainer.update(statistics, radius, runner)?))
            })
        })
    }
}

/// The rows that k-means++ starts from.
#[pyfunction]
pub fn k_means_plus_plus(
    py: Python,
    settings: Settings,
    table: Table,
    count: usize,
    seed: u64,
) -> PyResult<Vec<usize>> {
    let (space, rows) = (settings.space()?, table.rows()?);
    let choose = match table.0 {
        Matrix::Single(_) => spread_out::<f32>,
        Matrix::Double(_) => spread_out::<f64>,
    };
    interruptible(py, table.threads(), |runner| choose(space, &rows, count, seed, runner))
}
