//! Questions about pairs of prototypes.

use neuralgas::graph::{Aging, EdgeGraph};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::raise;

/// For each of the `(n, 2)` pairs, whether it is among the `(m, 2)` edges.
#[pyfunction]
pub fn are_linked<'py>(
    py: Python<'py>,
    nodes: usize,
    edges: PyReadonlyArray2<i64>,
    pairs: PyReadonlyArray2<i64>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (edges, pairs) = (edges.as_array(), pairs.as_array());
    let linked = py.detach(|| {
        EdgeGraph::with_edges(nodes, Aging::Winner, edges).map(|graph| graph.contains(pairs))
    });
    Ok(linked.map_err(raise)?.into_pyarray(py))
}
