//! The one class that every estimator of sequences holds. It has the methods of `Model`.

use std::collections::BTreeMap;

use neuralgas::Float;
use neuralgas::archive::Archive;
use neuralgas::data::Rows;
use neuralgas::parallel::Runner;
use neuralgas::recursive::{self, Ends, Question, Recollection, RecursiveTrainer, Supervision};
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{AnyArray, Arrays, Matrix, Table, answered, to_archive, to_dict};
use crate::batch::Sums;
use crate::errors::{interruptible, raise};
use crate::precision::{Precision, either};
use crate::settings::{Settings, Source};
use crate::shared::Shared;

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Forest(pub recursive::Forest);

#[pymethods]
impl Forest {
    #[new]
    fn new(
        bounds: PyReadonlyArray1<i64>,
        children: Option<PyReadonlyArray2<i64>>,
        resumes: bool,
        stays_open: bool,
    ) -> PyResult<Self> {
        let forest = match children {
            Some(children) => recursive::Forest::trees(bounds.as_array(), children.as_array()),
            None => recursive::Forest::sequences(bounds.as_array(), Ends { resumes, stays_open }),
        };
        forest.map(Self).map_err(raise)
    }
}

/// The Python side's `Layout`.
#[derive(FromPyObject)]
pub struct Layout<'py> {
    pub forest: Bound<'py, Forest>,
    /// Each row's class, the number of classes, and the labels' weight.
    labels: Option<(PyReadonlyArray1<'py, i64>, usize, f64)>,
}

impl<'py> Table<'py> {
    fn layout(&self) -> PyResult<&Layout<'py>> {
        self.4.as_ref().ok_or_else(|| PyValueError::new_err("The rows are not sequences."))
    }

    fn frames(&self) -> PyResult<(&recursive::Forest, Rows<'_>)> {
        Ok((&self.layout()?.forest.get().0, self.rows()?))
    }
}

#[pyclass(frozen, module = "neuralgas._core")]
pub struct RecursiveModel(Precision<Shared<RecursiveTrainer<f32>>, Shared<RecursiveTrainer<f64>>>);

impl RecursiveModel {
    fn build(settings: &Settings, source: Source) -> PyResult<Self> {
        Ok(Self(match source.is_single() {
            true => Precision::Single(Shared::new(settings.build_recursive(source)?)),
            false => Precision::Double(Shared::new(settings.build_recursive(source)?)),
        }))
    }

    /// In the finer of the model's and the frames' precision. No `count` asks for the closest.
    fn ask<'py>(
        &self,
        table: &Table<'py>,
        count: Option<usize>,
        wanted: (bool, bool),
    ) -> PyResult<Arrays<'py>> {
        let py = table.layout()?.forest.py();
        let (arrays, recollection) = match (&self.0, table.is_single()) {
            (Precision::Single(shared), false) => {
                answer(&shared.read(py).widened().map_err(raise)?, table, count, wanted)?
            }
            _ => either!(&self.0, shared => answer(&shared.read(py), table, count, wanted)?),
        };
        if let Some(recollection) = recollection {
            either!(&self.0, shared => shared.change(py, |trainer| trainer.continue_from(recollection)));
        }
        Ok(arrays)
    }
}

fn answer<'py, T: Float + Element>(
    trainer: &RecursiveTrainer<T>,
    table: &Table<'py>,
    count: Option<usize>,
    wanted: (bool, bool),
) -> PyResult<(Arrays<'py>, Option<Recollection>)> {
    let (py, (forest, rows)) = (table.layout()?.forest.py(), table.frames()?);
    let (question, shape) = match count {
        Some(count) => (Question::Nearest, (rows.count(), count)),
        None => (Question::Closest, (forest.item_count(), trainer.inputs().count())),
    };
    let mut recollection = None;
    let arrays = answered(py, shape, wanted, |answers| {
        let work = |runner: Runner| trainer.answer(question, (forest, rows), answers, runner);
        recollection = interruptible(py, table.threads(), work)?;
        Ok(())
    })?;
    Ok((arrays, recollection))
}

#[pymethods]
impl RecursiveModel {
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
        either!(&self.0, shared => shared.read(py).inputs().count())
    }

    fn reset_context(&self, py: Python) {
        either!(&self.0, shared => shared.change(py, RecursiveTrainer::reset_context));
    }

    fn check(&self, py: Python, table: Table) -> PyResult<()> {
        let (forest, rows) = table.frames()?;
        either!(&self.0, shared => {
            let trainer = shared.read(py);
            interruptible(py, table.threads(), |runner| trainer.check(forest, &rows, runner))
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
        let (forest, rows) = table.frames()?;
        let supervision = match &table.layout()?.labels {
            Some((classes, class_count, weight)) => Some(Supervision {
                classes: classes.as_slice()?,
                class_count: *class_count,
                weight: *weight,
            }),
            None => None,
        };
        either!(&self.0, shared => {
            let lesson = shared.read(py).lesson(forest, rows, supervision, seed).map_err(raise)?;
            shared.train(py, lesson, progress)
        })
    }

    fn nearest<'py>(
        &self,
        table: Table<'py>,
        count: usize,
        indices: bool,
        distances: bool,
    ) -> PyResult<Arrays<'py>> {
        self.ask(&table, Some(count), (indices, distances))
    }

    fn distances<'py>(&self, table: Table<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.ask(&table, None, (false, true))?.1)
    }
}
