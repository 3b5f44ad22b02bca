//! The one class that every model of vectors or of sequences holds.

use std::collections::BTreeMap;

use neuralgas::archive::{Archive, Field};
use neuralgas::growing::GrowingGas;
use neuralgas::online::OnlineTrainer;
use neuralgas::parallel::Runner;
use neuralgas::recursive::{Question, RecursiveTrainer, StreamContext, Training};
use neuralgas::search::Codebook;
use neuralgas::stream::StreamTrainer;
use neuralgas::{Float, Learner, RowPass, queries};
use numpy::{Element, IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{AnyArray, to_archive, to_dict};
use crate::errors::{guarded, interruptible, raise};
use crate::precision::{Precision, either};
use crate::results::{Nearest, Tally, answered};
use crate::rows::{AnyRows, PyRows};
use crate::settings::{Record, Start};
use crate::shared::Shared;

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Model(Precision<Trainer<f32>, Trainer<f64>>);

enum Trainer<T: Float> {
    Rows(Shared<Box<dyn Learner<T>>>),
    Sequences(Shared<RecursiveTrainer<T>>),
}

/// Where a trainer's state comes from.
#[derive(Clone, Copy)]
enum Source<'a, 'py> {
    Start(&'a Start<'py>),
    Saved(&'a Archive),
}

/// The nearest so many prototypes of each row, or with no count the distances to all.
#[derive(Clone, Copy)]
struct Query {
    count: Option<usize>,
    wanted: (bool, bool),
}

impl<T: Float + Element> Trainer<T> {
    fn new(settings: &Record, source: Source) -> PyResult<Self> {
        let space = settings.part("space")?.space()?;
        macro_rules! build {
            ($trainer:ident, $settings:expr) => {
                match source {
                    Source::Start(start) => {
                        $trainer::new($settings, start.codebook(space)?, start.edges.as_array())
                    }
                    Source::Saved(archive) => $trainer::restore($settings, space, archive),
                }
                .map_err(raise)?
            };
        }
        let rows = |learner: Box<dyn Learner<T>>| Shared::new(learner);
        let recurrence: Option<Record> = settings.get("recurrence")?;
        Ok(match (settings.part("training")?.training()?, recurrence) {
            (training, Some(recurrence)) => Self::Sequences(Shared::new(build!(
                RecursiveTrainer,
                recurrence.recurrence(training)?
            ))),
            (Training::Stream(stream), None) => {
                Self::Rows(rows(Box::new(build!(StreamTrainer, stream))))
            }
            (Training::Growing(growth), None) => {
                Self::Rows(rows(Box::new(build!(GrowingGas, growth))))
            }
            (Training::Annealed(annealing), None) => {
                Self::Rows(rows(Box::new(build!(OnlineTrainer, annealing))))
            }
        })
    }

    fn snapshot(&self, py: Python) -> PyResult<Self> {
        Ok(match self {
            Self::Rows(shared) => Self::Rows(Shared::new(shared.read(py)?)),
            Self::Sequences(shared) => Self::Sequences(Shared::new(shared.read(py)?)),
        })
    }

    fn with_codebook<R>(&self, py: Python, read: impl FnOnce(&Codebook<T>) -> R) -> PyResult<R> {
        Ok(match self {
            Self::Rows(shared) => read(shared.read(py)?.codebook()),
            Self::Sequences(shared) => read(shared.read(py)?.inputs()),
        })
    }

    /// Answers in the finer of the model's and the rows' precision.
    fn ask(&self, py: Python, rows: &PyRows, query: Query) -> PyResult<Nearest> {
        let widens = T::NAME == f32::NAME && !rows.is_single();
        match self {
            Self::Rows(shared) if widens => {
                ask_rows(py, &shared.read(py)?.codebook().widened(), rows, query)
            }
            Self::Rows(shared) => ask_rows(py, shared.read(py)?.codebook(), rows, query),
            Self::Sequences(shared) => {
                let (nearest, context) = match widens {
                    true => {
                        ask_frames(py, &shared.read(py)?.widened().map_err(raise)?, rows, query)?
                    }
                    false => ask_frames(py, &*shared.read(py)?, rows, query)?,
                };
                if let Some(context) = context {
                    shared.change(py, |trainer| trainer.continue_from(context))?;
                }
                Ok(nearest)
            }
        }
    }
}

fn ask_rows<T: Float + Element>(
    py: Python,
    codebook: &Codebook<T>,
    rows: &PyRows,
    Query { count, wanted }: Query,
) -> PyResult<Nearest> {
    let any = rows.any()?;
    answered(py, (any.count(), count.unwrap_or(codebook.count())), wanted, |answers| {
        interruptible(py, rows.threads(), |runner| match (any, count) {
            (AnyRows::Dense(rows), Some(_)) => queries::nearest(codebook, &rows, answers, runner),
            (AnyRows::Dense(rows), None) => {
                queries::distances(codebook, &rows, answers.distances, runner)
            }
            (AnyRows::Sparse(rows), _) => {
                queries::sparse(codebook, &rows, count.is_some(), answers, runner)
            }
        })
    })
}

fn ask_frames<T: Float + Element>(
    py: Python,
    trainer: &RecursiveTrainer<T>,
    rows: &PyRows,
    query: Query,
) -> PyResult<(Nearest, Option<StreamContext>)> {
    let (forest, frames, mut context) = (rows.forest()?, rows.dense()?, None);
    let (question, shape) = match query.count {
        Some(count) => (Question::Nearest, (frames.count(), count)),
        None => (Question::Closest, (forest.item_count(), trainer.inputs().count())),
    };
    let nearest = answered(py, shape, query.wanted, |answers| {
        let work = |runner: Runner| trainer.answer(question, (forest, frames), answers, runner);
        interruptible(py, rows.threads(), work).map(|ended| context = ended)
    })?;
    Ok((nearest, context))
}

impl Model {
    fn build(settings: &Record, source: Source, is_single: bool) -> PyResult<Self> {
        guarded(|| {
            Ok(Self(match is_single {
                true => Precision::Single(Trainer::new(settings, source)?),
                false => Precision::Double(Trainer::new(settings, source)?),
            }))
        })
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(settings: Record, start: Start) -> PyResult<Self> {
        Self::build(&settings, Source::Start(&start), start.prototypes.is_single())
    }

    #[staticmethod]
    fn restore(settings: Record, state: BTreeMap<String, AnyArray>) -> PyResult<Self> {
        let archive = guarded(|| Ok(to_archive(state)))?;
        let is_single = matches!(archive.fields.get("prototypes"), Some(Field::Single(_)));
        Self::build(&settings, Source::Saved(&archive), is_single)
    }

    #[pyo3(signature = (only = None))]
    fn state<'py>(&self, py: Python<'py>, only: Option<String>) -> PyResult<Bound<'py, PyDict>> {
        let mut archive = Archive { only, ..Archive::default() };
        guarded(|| {
            either!(&self.0, trainer => match trainer {
                Trainer::Rows(shared) => shared.read(py).map(|learner| learner.save(&mut archive)),
                Trainer::Sequences(shared) => shared.read(py).map(|trainer| trainer.save(&mut archive)),
            })
        })?;
        to_dict(py, archive)
    }

    fn __len__(&self, py: Python) -> PyResult<usize> {
        either!(&self.0, trainer => trainer.with_codebook(py, Codebook::count))
    }

    /// A copy that later training does not change. It shares the state until then.
    fn snapshot(&self, py: Python) -> PyResult<Self> {
        Ok(Self(match &self.0 {
            Precision::Single(trainer) => Precision::Single(trainer.snapshot(py)?),
            Precision::Double(trainer) => Precision::Double(trainer.snapshot(py)?),
        }))
    }

    #[getter]
    fn is_single(&self) -> bool {
        matches!(self.0, Precision::Single(_))
    }

    fn reset_context(&self, py: Python) -> PyResult<()> {
        either!(&self.0, trainer => if let Trainer::Sequences(shared) = trainer {
            shared.change(py, RecursiveTrainer::reset_context)?;
        });
        Ok(())
    }

    fn check(&self, py: Python, rows: PyRows) -> PyResult<()> {
        let (dense, threads) = (rows.dense()?, rows.threads());
        rows.explained(|| {
            either!(&self.0, trainer => match trainer {
                Trainer::Rows(shared) => {
                    let learner = shared.read(py)?;
                    interruptible(py, threads, |runner| learner.codebook().check(&dense, runner))
                }
                Trainer::Sequences(shared) => {
                    let (trainer, forest) = (shared.read(py)?, rows.forest()?);
                    interruptible(py, threads, |runner| trainer.check(forest, &dense, runner))
                }
            })
        })
    }

    #[pyo3(signature = (rows, seed = None, progress = None))]
    fn learn(
        &self,
        py: Python,
        rows: PyRows,
        seed: Option<u64>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Tally> {
        guarded(|| {
            either!(&self.0, trainer => match trainer {
                Trainer::Rows(shared) => shared.train(py, RowPass::new(rows.dense()?, seed), rows.threads(), progress),
                Trainer::Sequences(shared) => {
                    let pass = shared.read(py)?.pass(rows.forest()?, rows.dense()?, seed);
                    shared.train(py, pass.map_err(raise)?, rows.threads(), progress)
                }
            })
        })
    }

    fn nearest(
        &self,
        py: Python,
        rows: PyRows,
        count: usize,
        indices: bool,
        distances: bool,
    ) -> PyResult<Nearest> {
        let query = Query { count: Some(count), wanted: (indices, distances) };
        rows.explained(|| either!(&self.0, trainer => trainer.ask(py, &rows, query)))
    }

    fn distances(&self, py: Python, rows: PyRows) -> PyResult<Py<PyAny>> {
        let query = Query { count: None, wanted: (false, true) };
        Ok(rows.explained(|| either!(&self.0, trainer => trainer.ask(py, &rows, query)))?.distances)
    }

    fn edge_lengths<'py>(
        &self,
        py: Python<'py>,
        edges: PyReadonlyArray2<i64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        either!(&self.0, trainer => trainer.with_codebook(py, |codebook| {
            let lengths = queries::edge_lengths(codebook, edges.as_array()).map_err(raise)?;
            Ok(lengths.into_pyarray(py).into_any())
        }))?
    }
}
