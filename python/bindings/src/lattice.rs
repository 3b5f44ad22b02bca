//! The geometry behind Python's lattice classes.

use std::sync::Arc;

use neuralgas::neighborhood::{self, Grid, Hyperbolic};
use neuralgas::simd::Level;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::edges::to_pairs;
use crate::errors::{guarded, interruptible, raise};

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Lattice(pub Arc<neighborhood::Lattice>);

#[pymethods]
impl Lattice {
    #[staticmethod]
    fn grid(rows: usize, cols: usize, hexagonal: bool, toroidal: bool) -> PyResult<Self> {
        let grid = Grid::new(rows, cols, hexagonal, toroidal).map_err(raise)?;
        Ok(Self(Arc::new(neighborhood::Lattice::Grid(grid))))
    }

    #[staticmethod]
    fn hyperbolic(py: Python, rings: usize, degree: usize) -> PyResult<Self> {
        let tiling = interruptible(py, None, |_| Hyperbolic::new(rings, degree))?;
        Ok(Self(Arc::new(neighborhood::Lattice::Hyperbolic(tiling))))
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn positions<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        Array2::from(self.0.positions()).into_pyarray(py)
    }

    fn edges<'py>(
        &self,
        py: Python<'py>,
        with_diagonals: bool,
    ) -> PyResult<Bound<'py, PyArray2<i64>>> {
        guarded(|| Ok(to_pairs(py, self.0.edges(with_diagonals).into_iter())))
    }

    fn squared_distances<'py>(
        &self,
        py: Python<'py>,
        unit: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mut squares = vec![0.0; self.0.count().next_multiple_of(8)];
        interruptible(py, None, |_| {
            self.0.squared_distances(Level::new(), unit, &mut squares);
            Ok(())
        })?;
        squares.truncate(self.0.count());
        Ok(squares.into_pyarray(py))
    }
}
