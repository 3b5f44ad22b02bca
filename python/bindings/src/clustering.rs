//! The landscape of a model's cells, and the order in which they merge.

use neuralgas::clustering;
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::edges::to_pairs;
use crate::errors::raise;

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Landscape(clustering::Landscape);

/// A cell of either side of each merge, and how many merges are clear. Those come last.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct Merges {
    pairs: Py<PyArray2<i64>>,
    n_clear: usize,
}

#[pymethods]
impl Landscape {
    #[new]
    fn new(
        py: Python,
        count: usize,
        nearest: PyReadonlyArray2<i64>,
        squares: PyReadonlyArray2<f64>,
        weights: PyReadonlyArray1<f64>,
    ) -> PyResult<Self> {
        let (nearest, squares, weights) =
            (nearest.as_array(), squares.as_array(), weights.as_array());
        py.detach(|| clustering::Landscape::new(count, nearest, squares, weights))
            .map(Self)
            .map_err(raise)
    }

    #[getter]
    fn masses(&self) -> &[f64] {
        &self.0.masses
    }

    #[getter]
    fn spacings(&self) -> &[f64] {
        &self.0.spacings
    }

    #[getter]
    fn densities(&self) -> &[f64] {
        &self.0.densities
    }

    fn contacts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<i64>> {
        to_pairs(py, self.0.contacts.iter().map(|contact| contact.0))
    }

    fn merges(&self, py: Python, bridges: Vec<[usize; 2]>) -> PyResult<Merges> {
        if !bridges.as_flattened().iter().all(|&end| self.0.masses.get(end) > Some(&0.0)) {
            return Err(PyValueError::new_err("A bridge must join cells that win rows."));
        }
        let merges = py.detach(|| clustering::merges(&self.0, &bridges));
        let n_clear = merges.iter().filter(|merge| merge.is_clear).count();
        Ok(Merges { pairs: to_pairs(py, merges.iter().map(|merge| merge.ends)).unbind(), n_clear })
    }
}
