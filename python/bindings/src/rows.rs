//! Python's `Rows`, as the core reads and checks them.

use neuralgas::data::{self, Rows, SparseRows, survey_rows};
use neuralgas::parallel::Runner;
use neuralgas::recursive::{self, Ends};
use neuralgas::{Float, Space};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::errors::{guarded, interruptible, raise};
use crate::space::to_space;

/// Python's `Csr`.
#[derive(FromPyObject)]
struct Csr<'py> {
    values: Matrix<'py>,
    columns: PyReadonlyArray1<'py, i32>,
    bounds: PyReadonlyArray1<'py, i64>,
}

enum Input<'py> {
    Dense(Matrix<'py>),
    Sparse(Csr<'py>),
}

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.is_instance_of::<PyUntypedArray>() {
            true => object.extract().map(Self::Dense),
            false => object.extract().map(Self::Sparse),
        }
    }
}

/// The rows of a [`PyRows`], which need no GIL.
#[derive(Clone, Copy)]
pub enum AnyRows<'a> {
    Dense(Rows<'a>),
    Sparse(SparseRows<'a>),
}

impl AnyRows<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.count(),
            Self::Sparse(rows) => rows.count(),
        }
    }

    pub fn survey<T: Float>(&self, space: &Space, runner: Runner) -> neuralgas::Result<f64> {
        match self {
            Self::Dense(rows) => survey_rows::<T>(space, rows, runner),
            Self::Sparse(rows) => rows.survey::<T>(space),
        }
    }
}

#[derive(FromPyObject)]
struct Reader {
    allows_missing: bool,
    n_threads: Option<usize>,
    ignored: Option<Vec<usize>>,
    stretches: Option<Vec<f64>>,
    typical_errors: Option<Vec<f64>>,
}

#[derive(FromPyObject)]
struct Layout<'py> {
    forest: Bound<'py, Forest>,
}

#[derive(FromPyObject)]
pub struct PyRows<'py> {
    values: Input<'py>,
    reader: Reader,
    #[pyo3(attribute("reader"))]
    explainer: Bound<'py, PyAny>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    classes: Option<PyReadonlyArray1<'py, i64>>,
    layout: Option<Layout<'py>>,
    errors: Option<Matrix<'py>>,
}

impl PyRows<'_> {
    pub fn any(&self) -> PyResult<AnyRows<'_>> {
        let weights = self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        let classes = self.classes.as_ref().map(|classes| classes.as_slice()).transpose()?;
        Ok(match &self.values {
            Input::Dense(matrix) => {
                let Reader { allows_missing, ignored, stretches, typical_errors, .. } =
                    &self.reader;
                let described = || {
                    let rows = Rows::from(matrix.values()).allowing_missing(*allows_missing);
                    let rows = rows.weighted(weights)?.labeled(classes)?;
                    let rows = rows.ignoring(ignored.as_deref().unwrap_or_default())?;
                    let rows = rows.raw(stretches.as_deref().unwrap_or_default())?;
                    let typical = typical_errors.as_deref().unwrap_or_default();
                    self.errors
                        .as_ref()
                        .map_or(Ok(rows), |errors| rows.measured(errors.values(), typical))
                };
                AnyRows::Dense(described().map_err(raise)?)
            }
            Input::Sparse(Csr { values, columns, bounds }) => {
                let (values, columns, bounds) =
                    (values.values(), columns.as_slice()?, bounds.as_slice()?);
                AnyRows::Sparse(SparseRows { values, columns, bounds, weights, classes })
            }
        })
    }

    pub fn dense(&self) -> PyResult<Rows<'_>> {
        match self.any()? {
            AnyRows::Dense(rows) => Ok(rows),
            AnyRows::Sparse(_) => Err(PyValueError::new_err("These rows must be dense.")),
        }
    }

    /// Runs `work`, and lets Python name the column in the message of a refusal.
    pub fn explained<R>(&self, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
        guarded(work).or_else(|error| {
            let py = self.explainer.py();
            if !error.is_instance_of::<PyValueError>(py) {
                return Err(error);
            }
            let message = self.explainer.call_method1("explained", (error.value(py).str()?,))?;
            Err(PyValueError::new_err(message.unbind()))
        })
    }

    /// How the rows hang together as sequences or trees.
    pub fn forest(&self) -> PyResult<&recursive::Forest> {
        let forest = self.layout.as_ref().map(|layout| &layout.forest.get().0);
        forest.ok_or_else(|| PyValueError::new_err("The rows are not sequences."))
    }

    pub fn is_single(&self) -> bool {
        let (Input::Dense(values) | Input::Sparse(Csr { values, .. })) = &self.values;
        values.is_single()
    }

    pub fn threads(&self) -> Option<usize> {
        self.reader.n_threads
    }
}

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Forest(recursive::Forest);

#[pymethods]
impl Forest {
    #[new]
    #[pyo3(signature = (bounds, children, *, resumes = false, stays_open = false))]
    fn new(
        bounds: PyReadonlyArray1<i64>,
        children: Option<PyReadonlyArray2<i64>>,
        resumes: bool,
        stays_open: bool,
    ) -> PyResult<Self> {
        guarded(|| {
            let forest = match children {
                Some(children) => recursive::Forest::trees(bounds.as_array(), children.as_array()),
                None => {
                    recursive::Forest::sequences(bounds.as_array(), Ends { resumes, stays_open })
                }
            };
            forest.map(Self).map_err(raise)
        })
    }
}

/// Refuses any bad value among the rows, in the given precision, and returns the largest magnitude.
#[pyfunction]
pub fn survey(space: &Bound<PyAny>, rows: PyRows, is_single: bool) -> PyResult<f64> {
    let (py, space, any, forest) = (space.py(), to_space(space)?, rows.any()?, rows.forest().ok());
    let survey = if is_single { AnyRows::survey::<f32> } else { AnyRows::survey::<f64> };
    rows.explained(|| {
        interruptible(py, rows.threads(), |runner| {
            survey(&any, &space, runner)
                .map_err(|error| forest.map_or(error.clone(), |forest| forest.locate(error)))
        })
    })
}

/// Refuses to start a model from rows whose largest magnitude is this small.
#[pyfunction]
pub fn check_scale(space: &Bound<PyAny>, largest: f64, is_single: bool) -> PyResult<()> {
    let check = if is_single { data::check_scale::<f32> } else { data::check_scale::<f64> };
    check(&to_space(space)?, largest).map_err(raise)
}

/// A 64-bit hash of each row's values.
#[pyfunction]
pub fn row_hashes<'py>(
    py: Python<'py>,
    rows: Matrix,
    n_threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<u64>>> {
    let values = rows.values();
    Ok(interruptible(py, n_threads, |runner| data::row_hashes(values, runner))?.into_pyarray(py))
}
