//! Prototypes in the plane.

use neuralgas::layout::{self, Problem};
use neuralgas::parallel::Runner;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::interruptible;
use crate::space::level;

#[pyfunction]
pub fn lay_out<'py>(
    py: Python<'py>,
    anchors: PyReadonlyArray2<f64>,
    masses: PyReadonlyArray1<f64>,
    edges: PyReadonlyArray2<i64>,
    affinities: PyReadonlyArray1<f64>,
    n_steps: usize,
    n_threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let problem = Problem {
        anchors: anchors.as_array(),
        masses: masses.as_array(),
        edges: edges.as_array(),
        affinities: affinities.as_array(),
    };
    let work = |runner: Runner| layout::lay_out(&problem, n_steps, level(), runner);
    Ok(interruptible(py, n_threads, work)?.into_pyarray(py))
}
