//! Batch training, an epoch or a part of one for each call.

use neuralgas::Float;
use neuralgas::batch::{self, Statistics};
use neuralgas::parallel::Runner;
use neuralgas::relocation::relocate;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::exported;
use crate::errors::{guarded, interruptible, raise};
use crate::precision::{Precision, either};
use crate::results::Epoch;
use crate::rows::{AnyRows, PyRows};
use crate::settings::{Record, Start};

#[pyclass(module = "neuralgas._core")]
pub struct BatchTrainer(Precision<batch::BatchTrainer<f32>, batch::BatchTrainer<f64>>);

#[pymethods]
impl BatchTrainer {
    #[new]
    fn new(space: Record, neighborhood: Record, start: Start) -> PyResult<Self> {
        let (space, neighborhood) = (space.space()?, neighborhood.neighborhood()?);
        guarded(|| {
            let trainer = match start.prototypes.is_single() {
                true => batch::BatchTrainer::new(start.codebook(space)?, neighborhood)
                    .map(Precision::Single),
                false => batch::BatchTrainer::new(start.codebook(space)?, neighborhood)
                    .map(Precision::Double),
            };
            trainer.map(Self).map_err(raise)
        })
    }

    fn prototypes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        guarded(|| {
            Ok(
                either!(&self.0, trainer => trainer.codebook().prototypes().into_pyarray(py).into_any()),
            )
        })
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        let labels = either!(&self.0, trainer => trainer.codebook().labels());
        labels.map(|labels| exported(py, labels.vectors())).transpose()
    }

    fn cost(&mut self, py: Python, rows: PyRows, radius: f64) -> PyResult<f64> {
        let any = rows.any()?;
        rows.explained(|| interruptible(py, rows.threads(), |runner| {
            either!(&mut self.0, trainer => Ok(accumulate(trainer, any, 0, radius, runner)?.cost))
        }))
    }

    /// The statistics of some of an epoch's rows, as numbers that merge by addition.
    fn accumulate<'py>(
        &mut self,
        py: Python<'py>,
        rows: PyRows,
        first_row: usize,
        radius: f64,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let any = rows.any()?;
        let flat = interruptible(py, rows.threads(), |runner| {
            either!(&mut self.0, trainer => {
                let statistics = accumulate(trainer, any, first_row, radius, runner)?;
                let flat = statistics.to_flat();
                trainer.recycle(statistics);
                Ok(flat)
            })
        });
        Ok(PyArray1::from_vec(py, flat?))
    }

    /// Ends an epoch of a trainer that serves one chunk, and gives up its guesses at the winners.
    fn take_guesses<'py>(&mut self, py: Python<'py>) -> (Bound<'py, PyArray1<u32>>, usize, f64) {
        let mut guesses = either!(&mut self.0, trainer => std::mem::take(&mut trainer.guesses));
        guesses.end_epoch();
        (
            PyArray1::from_vec(py, guesses.winners),
            guesses.epochs_until_useful,
            guesses.declined_share,
        )
    }

    /// Takes over those of the chunk's last trainer.
    fn give_guesses(&mut self, winners: PyReadonlyArray1<u32>, rest: usize, declined_share: f64) {
        either!(&mut self.0, trainer => {
            let last = trainer.codebook().count() as u32 - 1;
            let winners = winners.as_array().iter().map(|&winner| winner.min(last)).collect();
            trainer.guesses = batch::Guesses::new(winners, rest, declined_share);
        });
    }

    /// Ends an epoch with the merged statistics of all rows.
    fn update(
        &mut self,
        py: Python,
        flat: PyReadonlyArray1<f64>,
        has_gaps: bool,
        radius: f64,
        threads: Option<usize>,
    ) -> PyResult<Epoch> {
        let flat = flat.as_slice()?;
        interruptible(py, threads, |runner| {
            either!(&mut self.0, trainer => {
                let statistics = trainer.unflatten(flat, has_gaps)?;
                update(trainer, statistics, radius, runner)
            })
        })
    }

    /// Accumulates and updates in one call, for rows that are all at hand.
    fn epoch(&mut self, py: Python, rows: PyRows, radius: f64) -> PyResult<Epoch> {
        let any = rows.any()?;
        interruptible(py, rows.threads(), |runner| {
            either!(&mut self.0, trainer => {
                let statistics = accumulate(trainer, any, 0, radius, runner)?;
                update(trainer, statistics, radius, runner)
            })
        })
    }
}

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
) -> neuralgas::Result<Epoch> {
    let epoch = Epoch { tally: statistics.tally.into(), cost: statistics.cost, ..Epoch::default() };
    Ok(Epoch { squared_move: trainer.update(statistics, radius, runner)?, ..epoch })
}

/// The rows that k-means++ starts from.
#[pyfunction]
pub fn k_means_plus_plus(
    py: Python,
    space: Record,
    rows: PyRows,
    count: usize,
    seed: u64,
) -> PyResult<Vec<usize>> {
    let (space, dense) = (space.space()?, rows.dense()?);
    let choose = if rows.is_single() {
        batch::k_means_plus_plus::<f32>
    } else {
        batch::k_means_plus_plus::<f64>
    };
    interruptible(py, rows.threads(), |runner| choose(space, &dense, count, seed, runner))
}

/// The prototypes after rounds of relocation, or `None` if no round has lowered the error.
#[pyfunction]
pub fn relocated<'py>(
    py: Python<'py>,
    space: Record,
    start: Start,
    rows: PyRows,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (space, dense) = (space.space()?, rows.dense()?);
    let codebook = guarded(|| {
        Ok(match start.prototypes.is_single() {
            true => Precision::Single(start.codebook::<f32>(space)?),
            false => Precision::Double(start.codebook::<f64>(space)?),
        })
    })?;
    either!(codebook, codebook => interruptible(py, rows.threads(), |runner| {
        let settled = relocate(codebook, &dense, 0.0, runner)?;
        Ok(settled.has_jumped.then(|| settled.codebook.prototypes()))
    })
    .map(|moved| moved.map(|prototypes| prototypes.into_pyarray(py).into_any())))
}
