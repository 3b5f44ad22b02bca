//! Training and queries on dissimilarity matrices, which stay with Python between calls.

use std::convert::identity;

use neuralgas::Float;
use neuralgas::dissimilarity::{self, Assignment, Geometry, Items, Mixture, Question, Trainer};
use neuralgas::neighborhood::Neighborhood;
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, exported};
use crate::errors::{guarded, interruptible};
use crate::results::{Epoch, Nearest, answered};
use crate::settings::Record;
use crate::space::level;

/// Python's `Block`.
#[derive(FromPyObject)]
pub struct Block<'py> {
    values: Matrix<'py>,
    is_plain: bool,
    is_condensed: bool,
    link: Option<PyReadonlyArray2<'py, f64>>,
    n_threads: Option<usize>,
}

impl Block<'_> {
    fn matrix(&self) -> PyResult<dissimilarity::Matrix<'_>> {
        let matrix = dissimilarity::Matrix::new(self.values.values(), self.is_plain, level());
        match self.is_condensed {
            true => {
                matrix.condensed().ok_or_else(|| PyValueError::new_err("Not a condensed matrix."))
            }
            false => Ok(matrix),
        }
    }

    fn geometry(&self) -> PyResult<Geometry<'_>> {
        Ok(match &self.link {
            Some(link) => Geometry::Landmarks { columns: self.matrix()?, link: link.as_array() },
            None => Geometry::Full(self.matrix()?.along_memory()),
        })
    }
}

#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct MatrixSurvey {
    mean_square: f64,
    /// Whether the matrix is known to equal its transpose.
    is_symmetric: bool,
}

#[pyfunction]
pub fn check_dissimilarities(py: Python, block: Block, is_square: bool) -> PyResult<MatrixSurvey> {
    let matrix = block.matrix()?;
    let (mean_square, is_symmetric) =
        interruptible(py, block.n_threads, |runner| match is_square {
            true => matrix.check_square(runner),
            false => Ok((matrix.check_values(runner)?, false)),
        })?;
    Ok(MatrixSurvey { mean_square, is_symmetric })
}

/// The squared dissimilarities times the transposed coefficients.
#[pyfunction]
pub fn mixed_dissimilarities<'py>(
    py: Python<'py>,
    block: Block,
    coefficients: PyReadonlyArray2<f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (matrix, coefficients) = (block.matrix()?, coefficients.as_array());
    if matrix.shape().1 != coefficients.ncols() {
        return Err(PyValueError::new_err("The matrix and the coefficients do not agree in size."));
    }
    let mixed = interruptible(py, block.n_threads, |runner| {
        Mixture::from_coefficients(coefficients, identity, runner)?
            .times(&matrix.transposed(), runner)
    });
    Ok(mixed?.into_pyarray(py))
}

#[pyfunction]
pub fn assignment_cost(
    py: Python,
    neighborhood: Record,
    distances: PyReadonlyArray2<f64>,
    weights: PyReadonlyArray1<f64>,
    radius: f64,
    threads: Option<usize>,
) -> PyResult<f64> {
    let neighborhood = neighborhood.neighborhood()?;
    let (distances, weights) = (distances.as_array(), weights.as_slice()?);
    interruptible(py, threads, |runner| {
        Ok(Assignment::new(distances, weights, (&neighborhood, radius), level(), runner)?.cost)
    })
}

/// A map's weights around each unit, one unit in each row. A gas has none.
#[pyfunction]
pub fn kernel_matrix<'py>(
    py: Python<'py>,
    neighborhood: Record,
    radius: f64,
) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
    let Neighborhood::Map(map) = neighborhood.neighborhood()? else { return Ok(None) };
    guarded(|| Ok(Some(map.kernel_matrix(level(), radius).into_pyarray(py))))
}

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Predictor(dissimilarity::Predictor);

impl Predictor {
    fn answer<T: Float + Element>(
        &self,
        py: Python,
        block: &Block,
        question: Question,
        count: usize,
        wanted: (bool, bool),
    ) -> PyResult<Nearest> {
        let matrix = block.matrix()?;
        answered(py, (matrix.shape().0, count), wanted, |answers| {
            interruptible(py, block.n_threads, |runner| {
                self.0.answer::<T>(question, &matrix, answers, runner)
            })
        })
    }
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(
        mixing: PyReadonlyArray2<f64>,
        columns: Vec<usize>,
        offsets: PyReadonlyArray1<f64>,
        needs_double: bool,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (py, mixing, offsets) = (mixing.py(), mixing.as_array(), offsets.as_array().to_vec());
        interruptible(py, threads, |runner| {
            dissimilarity::Predictor::new(mixing, &columns, offsets, needs_double, runner).map(Self)
        })
    }

    fn nearest(
        &self,
        py: Python,
        block: Block,
        count: usize,
        indices: bool,
        distances: bool,
    ) -> PyResult<Nearest> {
        let answer =
            if block.values.is_single() { Self::answer::<f32> } else { Self::answer::<f64> };
        answer(self, py, &block, Question::Nearest, count, (indices, distances))
    }

    fn distances(&self, py: Python, block: Block) -> PyResult<Py<PyAny>> {
        let answer =
            if block.values.is_single() { Self::answer::<f32> } else { Self::answer::<f64> };
        Ok(answer(self, py, &block, Question::Distances, self.0.count(), (false, true))?.distances)
    }

    fn squares(&self, py: Python, block: Block) -> PyResult<Py<PyAny>> {
        Ok(self
            .answer::<f64>(py, &block, Question::Squares, self.0.count(), (false, true))?
            .distances)
    }
}

#[pyclass(module = "neuralgas._core")]
pub struct DissimilarityTrainer(Trainer);

#[pymethods]
impl DissimilarityTrainer {
    #[new]
    fn new(
        py: Python,
        settings: Record,
        block: Block,
        start: PyReadonlyArray2<f64>,
        weights: Vec<f64>,
        classes: Vec<usize>,
    ) -> PyResult<Self> {
        let (label_height, spread) = (settings.get("label_height")?, settings.get("spread")?);
        let items = Items { weights, classes, label_height, spread };
        let (geometry, neighborhood) =
            (block.geometry()?, settings.part("neighborhood")?.neighborhood()?);
        let start = (start.as_array(), settings.get("is_median")?);
        interruptible(py, block.n_threads, |runner| {
            Trainer::new(&geometry, neighborhood, items, start, runner).map(Self)
        })
    }

    fn epoch(&mut self, py: Python, block: Block, radius: f64) -> PyResult<Epoch> {
        let geometry = block.geometry()?;
        let assignment =
            interruptible(py, block.n_threads, |runner| self.0.epoch(&geometry, radius, runner))?;
        let Assignment { tally, cost, fingerprint, .. } = *assignment;
        let dual_cost = self.0.medoids().is_none().then(|| self.0.dual_cost());
        Ok(Epoch { tally: tally.into(), cost, dual_cost, fingerprint, ..Epoch::default() })
    }

    fn polish(&mut self, py: Python, block: Block) -> PyResult<()> {
        let geometry = block.geometry()?;
        interruptible(py, block.n_threads, |runner| self.0.polish(&geometry, runner))
    }

    fn coefficients<'py>(
        &self,
        py: Python<'py>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(interruptible(py, threads, |runner| self.0.coefficients(runner))?.into_pyarray(py))
    }

    fn distances<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        exported(py, self.0.distances().view())
    }

    fn supervised_distances<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        guarded(|| Ok(self.0.supervised_distances().into_pyarray(py)))
    }

    fn variances<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.variances().to_pyarray(py)
    }

    fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
        self.0.labels().map(|labels| exported(py, labels.vectors())).transpose()
    }
}
