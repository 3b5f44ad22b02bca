//! The one class that every vector estimator holds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use neuralgas::archive::{Archive, Field};
use neuralgas::data::{self, Feed};
use neuralgas::queries::{self, Answers};
use neuralgas::search::Codebook;
use neuralgas::{Float, Learner};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{AnyArray, Matrix, Table, to_archive, to_dict};
use crate::batch::{Sums, sums};
use crate::errors::{PATIENCE, interruptible, raise};
use crate::precision::{Precision, either};
use crate::settings::{Settings, Source};

/// A learner that can be read while it trains.
///
/// Readers take the `Arc` and let go of the lock. The trainer holds the lock for one short turn at
/// a time, never while Python code runs, and copies the learner first if a reader still has it.
struct Shared<T> {
    learner: Mutex<Arc<Box<dyn Learner<T>>>>,
    /// Held while waiting for the learner, so that the trainer cannot take turn after turn.
    queue: Mutex<()>,
}

impl<T: Float> Shared<T> {
    fn new(learner: Box<dyn Learner<T>>) -> Self {
        Self { learner: Mutex::new(Arc::new(learner)), queue: Mutex::new(()) }
    }

    /// This may wait for a turn to end, so call it without the GIL.
    fn lock(&self) -> MutexGuard<'_, Arc<Box<dyn Learner<T>>>> {
        let _place = self.queue.lock();
        self.learner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, py: Python) -> Arc<Box<dyn Learner<T>>> {
        let at_once = self.learner.try_lock().ok().map(|learner| learner.clone());
        at_once.unwrap_or_else(|| py.detach(|| self.lock().clone()))
    }

    /// Trains until the rows run out or Python is due its turn.
    fn take_turn(&self, feed: &mut Feed<T>) -> neuralgas::Result<()> {
        let mut lock = self.lock();
        let learner = Arc::make_mut(&mut lock).as_mut();
        let mut start = None;
        while !feed.is_done() {
            feed.advance(learner)?;
            if !feed.is_done() && start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                break;
            }
        }
        Ok(())
    }
}

/// Evaluates `$body` with the codebook in the finer of the model's and the table's precision.
macro_rules! with_codebook {
    ($model:expr, $py:expr, $table:expr, $codebook:ident => $body:expr) => {
        if let (Precision::Single(shared), Matrix::Double(_)) = (&$model.0, &$table.0) {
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
pub struct Model(Precision<Shared<f32>, Shared<f64>>);

impl Model {
    fn build(settings: &Settings, source: Source, is_single: bool) -> PyResult<Self> {
        Ok(Self(match is_single {
            true => Precision::Single(Shared::new(settings.build(source)?)),
            false => Precision::Double(Shared::new(settings.build(source)?)),
        }))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(settings: Settings, prototypes: Matrix, edges: PyReadonlyArray2<i64>) -> PyResult<Self> {
        let source =
            Source::Start { prototypes: prototypes.rows(), edges: edges.as_array().reborrow() };
        Self::build(&settings, source, matches!(prototypes, Matrix::Single(_)))
    }

    #[staticmethod]
    fn restore(settings: Settings, state: BTreeMap<String, AnyArray>) -> PyResult<Self> {
        let archive = to_archive(state);
        let is_single = matches!(archive.fields.get("prototypes"), Some(Field::Single(_)));
        Self::build(&settings, Source::Saved(&archive), is_single)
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
        either!(&self.0, shared => {
            let mut feed = Feed::new(rows, seed);
            while !feed.is_done() {
                let before = feed.fed();
                py.check_signals()?;
                py.detach(|| shared.take_turn(&mut feed)).map_err(raise)?;
                if let Some(progress) = &progress {
                    progress.call1((feed.fed() - before,))?;
                }
            }
            Ok(sums(feed.tally))
        })
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        table: Table,
        count: usize,
        indices: bool,
        distances: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        with_codebook!(self, py, table, codebook => nearest(py, codebook, &table, count, indices, distances))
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
        let rows = table.rows()?;
        with_codebook!(self, py, table, codebook => {
            let array = empty(py, rows.count(), codebook.count())?;
            let mut guard = array.readwrite();
            let target = guard.as_slice_mut()?;
            interruptible(py, table.threads(), |runner| queries::distances(codebook, &rows, target, runner))?;
            Ok(array.into_any())
        })
    }
}

/// Checks the rows that a model is to start from, in their own precision.
#[pyfunction]
pub fn check(py: Python, settings: Settings, table: Table) -> PyResult<()> {
    let (space, rows, is_single) =
        (settings.space()?, table.rows()?, matches!(table.0, Matrix::Single(_)));
    interruptible(py, table.threads(), |runner| match is_single {
        true => data::check(&Codebook::<f32>::empty(space)?, &rows, runner),
        false => data::check(&Codebook::<f64>::empty(space)?, &rows, runner),
    })
}

/// Through `numpy.empty`, which raises `MemoryError` where rust-numpy's would panic. The core
/// writes every value.
fn empty<'py, E: Element>(
    py: Python<'py>,
    rows: usize,
    columns: usize,
) -> PyResult<Bound<'py, PyArray2<E>>> {
    static EMPTY: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    Ok(EMPTY
        .import(py, "numpy", "empty")?
        .call1(((rows, columns), E::get_dtype(py)))?
        .cast_into()?)
}

fn nearest<'py, T: Float + Element>(
    py: Python<'py>,
    codebook: &Codebook<T>,
    table: &Table,
    count: usize,
    with_indices: bool,
    with_distances: bool,
) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let rows = table.rows()?;
    let indices = with_indices.then(|| empty::<i64>(py, rows.count(), count)).transpose()?;
    let distances = with_distances.then(|| empty::<T>(py, rows.count(), count)).transpose()?;
    let mut guards =
        (indices.as_ref().map(|a| a.readwrite()), distances.as_ref().map(|a| a.readwrite()));
    let answers = Answers {
        count,
        indices: guards.0.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
        distances: guards.1.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
    };
    interruptible(py, table.threads(), |runner| {
        queries::nearest(codebook, &rows, answers, runner)
    })?;
    Ok((indices.into_pyobject(py)?, distances.into_pyobject(py)?))
}
