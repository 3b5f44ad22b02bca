//! The landscape of a model's cells, and the order in which they merge.

use neuralgas::clustering::{self, Sample};
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::edges::to_pairs;
use crate::errors::interruptible;

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Landscape(clustering::Landscape);

/// A cell of either side of each merge, its level, and how many are clear. Those come last.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct Merges {
    pairs: Py<PyArray2<i64>>,
    levels: Py<PyArray1<f64>>,
    n_clear: usize,
}

#[pymethods]
impl Landscape {
    #[new]
    fn new(
        py: Python,
        nearest: PyReadonlyArray2<i64>,
        squares: PyReadonlyArray2<f64>,
        weights: PyReadonlyArray1<f64>,
        support: PyReadonlyArray1<f64>,
        fineness: f64,
    ) -> PyResult<Self> {
        let sample = Sample {
            nearest: nearest.as_array(),
            squares: squares.as_array(),
            weights: weights.as_array(),
            support: support.as_array(),
            fineness,
        };
        interruptible(py, None, |_| clustering::Landscape::new(&sample)).map(Self)
    }

    #[getter]
    fn masses<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.masses.to_pyarray(py)
    }

    #[getter]
    fn spacings<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.spacings.to_pyarray(py)
    }

    #[getter]
    fn densities<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.densities.to_pyarray(py)
    }

    #[getter]
    fn n_cramped(&self) -> usize {
        self.0.n_cramped
    }

    fn contacts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<i64>> {
        to_pairs(py, self.0.contacts.iter().map(|contact| contact.0))
    }

    fn merges(&self, py: Python, bridges: Vec<[usize; 2]>) -> PyResult<Merges> {
        if !bridges.as_flattened().iter().all(|&end| self.0.masses.get(end) > Some(&0.0)) {
            return Err(PyValueError::new_err("A bridge must join cells that win rows."));
        }
        let merges =
            interruptible(py, None, |runner| clustering::merges(&self.0, &bridges, runner))?;
        Ok(Merges {
            pairs: to_pairs(py, merges.iter().map(|merge| merge.ends)).unbind(),
            levels: PyArray1::from_iter(py, merges.iter().map(|merge| merge.level)).unbind(),
            n_clear: merges.iter().filter(|merge| merge.is_clear).count(),
        })
    }
}
