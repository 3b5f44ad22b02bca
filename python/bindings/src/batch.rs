//! Batch training, an epoch or a part of one for each call.

use neuralgas::Float;
use neuralgas::batch::{self, Statistics, spread_out};
use neuralgas::parallel::Runner;
use neuralgas::search::Codebook;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{AnyRows, Matrix, Table};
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

    /// The statistics of some of an epoch's rows, as numbers that merge by addition. The last four
    /// are the sums and the cost.
    fn accumulate<'py>(
        &mut self,
        py: Python<'py>,
        table: Table,
        first_row: usize,
        radius: f64,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = table.any_rows()?;
        let flat = interruptible(py, table.threads(), |runner| {
            either!(&mut self.0, trainer => {
                let statistics = accumulate(trainer, rows, first_row, radius, runner)?;
                let flat = statistics.to_flat();
                trainer.recycle(statistics);
                Ok(flat)
            })
        });
        Ok(PyArray1::from_vec(py, flat?))
    }

    /// Ends an epoch with the merged statistics of all rows.
    fn update(
        &mut self,
        py: Python,
        flat: PyReadonlyArray1<f64>,
        has_gaps: bool,
        radius: f64,
        threads: Option<usize>,
    ) -> PyResult<Outcome> {
        let flat = flat.as_slice()?;
        interruptible(py, threads, |runner| {
            either!(&mut self.0, trainer => {
                let statistics = trainer.unflatten(flat, has_gaps)?;
                update(trainer, statistics, radius, runner)
            })
        })
    }

    /// Both at once, for rows that are all at hand.
    fn epoch(&mut self, py: Python, table: Table, radius: f64) -> PyResult<Outcome> {
        let rows = table.any_rows()?;
        interruptible(py, table.threads(), |runner| {
            either!(&mut self.0, trainer => {
                let statistics = accumulate(trainer, rows, 0, radius, runner)?;
                update(trainer, statistics, radius, runner)
            })
        })
    }
}

/// The sums and the cost before the move, and the mean squared length of the move.
type Outcome = (Sums, f64, f64);

fn accumulate<T: Float>(
    trainer: &mut batch::BatchTrainer<T>,
    rows: AnyRows,
    first_row: usize,
    radius: f64,
    runner: Runner,
) -> neuralgas::Result<Statistics> {
    match rows {
        AnyRows::Dense(rows) => trainer.accumulate(&rows, first_row, radius, runner),
        AnyRows::Sparse(rows) => trainer.accumulate_sparse(&rows, radius, runner),
    }
}

fn update<T: Float>(
    trainer: &mut batch::BatchTrainer<T>,
    statistics: Statistics,
    radius: f64,
    runner: Runner,
) -> neuralgas::Result<Outcome> {
    Ok((sums(statistics.tally), statistics.cost, trainer.update(statistics, radius, runner)?))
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
    let choose = if table.is_single() { spread_out::<f32> } else { spread_out::<f64> };
    interruptible(py, table.threads(), |runner| choose(space, &rows, count, seed, runner))
}
