//! Questions about pairs of prototypes.

use neuralgas::graph::{Aging, EdgeGraph};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::interruptible;

/// For each of the `(n, 2)` pairs, whether it is among the `(m, 2)` edges.
#[pyfunction]
pub fn are_linked<'py>(
    py: Python<'py>,
    nodes: usize,
    edges: PyReadonlyArray2<i64>,
    pairs: PyReadonlyArray2<i64>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (edges, pairs) = (edges.as_array(), pairs.as_array());
    let linked = interruptible(py, None, |_| {
        EdgeGraph::with_edges(nodes, Aging::Winner, edges).map(|graph| graph.contains(pairs))
    });
    Ok(linked?.into_pyarray(py))
}

/// The `(n, 2)` pairs without repeats: sorted, and each with its lower end first.
#[pyfunction]
pub fn distinct_edges<'py>(
    py: Python<'py>,
    nodes: usize,
    pairs: PyReadonlyArray2<i64>,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let pairs = pairs.as_array();
    let edges = interruptible(py, None, |_| {
        Ok(EdgeGraph::with_edges(nodes, Aging::Winner, pairs)?.edges())
    })?;
    Ok(to_pairs(py, edges.into_iter().map(|(ends, _)| ends)))
}

pub fn to_pairs(
    py: Python<'_>,
    pairs: impl Iterator<Item = [usize; 2]>,
) -> Bound<'_, PyArray2<i64>> {
    Array2::from(Vec::from_iter(pairs.map(|pair| pair.map(|end| end as i64)))).into_pyarray(py)
}
