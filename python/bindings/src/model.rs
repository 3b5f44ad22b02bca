//! The one class that every vector estimator holds.

use std::collections::BTreeMap;

use neuralgas::archive::Archive;
use neuralgas::data::{self, Feed};
use neuralgas::search::Codebook;
use neuralgas::{Learner, queries};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{AnyArray, AnyRows, Arrays, Matrix, Table, answered, to_archive, to_dict};
use crate::batch::Sums;
use crate::errors::{interruptible, raise};
use crate::precision::{Precision, either};
use crate::settings::{Settings, Source};
use crate::shared::Shared;

/// Evaluates `$body` with the codebook in the finer of the model's and the table's precision.
macro_rules! with_codebook {
    ($model:expr, $py:expr, $table:expr, $codebook:ident => $body:expr) => {
        if let (Precision::Single(shared), false) = (&$model.0, $table.is_single()) {
            let $codebook = &shared.read($py).codebook().widened();
            $body
        } else {
            either!(&$model.0, shared => {
                let learner = shared.read($py);
                let $codebook = learner.codebook();
                $body
            })
        }
    };
}

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Model(Precision<Held<f32>, Held<f64>>);

type Held<T> = Shared<Box<dyn Learner<T>>>;

impl Model {
    fn build(settings: &Settings, source: Source) -> PyResult<Self> {
        Ok(Self(match source.is_single() {
            true => Precision::Single(Shared::new(settings.build(source)?)),
            false => Precision::Double(Shared::new(settings.build(source)?)),
        }))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(settings: Settings, prototypes: Matrix, edges: PyReadonlyArray2<i64>) -> PyResult<Self> {
        Self::build(&settings, Source::start(&prototypes, &edges))
    }

    #[staticmethod]
    fn restore(settings: Settings, state: BTreeMap<String, AnyArray>) -> PyResult<Self> {
        Self::build(&settings, Source::Saved(&to_archive(state)))
    }

    #[pyo3(signature = (only = None))]
    fn state<'py>(&self, py: Python<'py>, only: Option<String>) -> PyResult<Bound<'py, PyDict>> {
        let mut archive = Archive { only, ..Archive::default() };
        either!(&self.0, shared => shared.read(py).save(&mut archive));
        to_dict(py, archive)
    }

    fn __len__(&self, py: Python) -> usize {
        either!(&self.0, shared => shared.read(py).codebook().count())
    }

    fn check(&self, py: Python, table: Table) -> PyResult<()> {
        let rows = table.rows()?;
        either!(&self.0, shared => {
            let learner = shared.read(py);
            interruptible(py, table.threads(), |runner| data::check(learner.codebook(), &rows, runner))
        })
    }

    #[pyo3(signature = (table, seed = None, progress = None))]
    fn learn(
        &self,
        py: Python,
        table: Table,
        seed: Option<u64>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Sums> {
        let rows = table.rows()?;
        either!(&self.0, shared => shared.train(py, Feed::new(rows, seed), progress))
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        table: Table,
        count: usize,
        indices: bool,
        distances: bool,
    ) -> PyResult<Arrays<'py>> {
        let rows = table.any_rows()?;
        with_codebook!(self, py, table, codebook => answered(py, (rows.count(), count), (indices, distances), |answers| {
            interruptible(py, table.threads(), |runner| match rows {
                AnyRows::Dense(rows) => queries::nearest(codebook, &rows, answers, runner),
                AnyRows::Sparse(rows) => queries::sparse(codebook, &rows, true, answers, runner),
            })
        }))
    }

    fn edge_lengths<'py>(
        &self,
        py: Python<'py>,
        edges: PyReadonlyArray2<i64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        either!(&self.0, shared => {
            let lengths = queries::edge_lengths(shared.read(py).codebook(), edges.as_array());
            Ok(lengths.map_err(raise)?.into_pyarray(py).into_any())
        })
    }

    fn distances<'py>(&self, py: Python<'py>, table: Table) -> PyResult<Bound<'py, PyAny>> {
        let rows = table.any_rows()?;
        let arrays = with_codebook!(self, py, table, codebook => answered(py, (rows.count(), codebook.count()), (false, true), |answers| {
            interruptible(py, table.threads(), |runner| match rows {
                AnyRows::Dense(rows) => queries::distances(codebook, &rows, answers.distances, runner),
                AnyRows::Sparse(rows) => queries::sparse(codebook, &rows, false, answers, runner),
            })
        }));
        Ok(arrays?.1)
    }
}

/// Refuses any bad value among the rows, in the given precision, and returns the largest magnitude.
#[pyfunction]
pub fn survey(py: Python, settings: Settings, table: Table, is_single: bool) -> PyResult<f64> {
    let (space, rows) = (settings.space()?, table.any_rows()?);
    let forest = table.4.as_ref().map(|layout| layout.forest.get());
    let survey = if is_single { AnyRows::survey::<f32> } else { AnyRows::survey::<f64> };
    interruptible(py, table.threads(), |runner| {
        survey(&rows, &space, runner)
            .map_err(|error| forest.map_or(error.clone(), |forest| forest.0.locate(error)))
    })
}

/// Refuses to start a model from rows whose largest magnitude is this small.
#[pyfunction]
pub fn check_scale(settings: Settings, largest: f64, is_single: bool) -> PyResult<()> {
    let space = settings.space()?;
    match is_single {
        true => Codebook::<f32>::empty(space).and_then(|empty| data::check_scale(&empty, largest)),
        false => Codebook::<f64>::empty(space).and_then(|empty| data::check_scale(&empty, largest)),
    }
    .map_err(raise)
}
