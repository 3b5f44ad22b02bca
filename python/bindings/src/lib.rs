//! The `neuralgas._core` extension. It converts arguments, releases the GIL and maps errors.

mod arrays;
mod errors;
mod model;
mod settings;

#[pyo3::pymodule]
mod _core {
    use neuralgas::graph::{Aging, EdgeGraph};
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const MAX_PROTOTYPES: usize = neuralgas::search::MAX_PROTOTYPES;

    #[pymodule_export]
    const MAX_EDGE_AGE: u32 = neuralgas::graph::MAX_AGE;

    /// For each of the `(n, 2)` pairs, whether it is among the `(m, 2)` edges.
    #[pyfunction]
    fn are_linked<'py>(
        py: Python<'py>,
        nodes: usize,
        edges: PyReadonlyArray2<i64>,
        pairs: PyReadonlyArray2<i64>,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (edges, pairs) = (edges.as_array(), pairs.as_array());
        let linked = py.detach(|| {
            EdgeGraph::with_edges(nodes, Aging::Winner, edges).map(|graph| graph.contains(pairs))
        });
        Ok(linked.map_err(crate::errors::raise)?.into_pyarray(py))
    }

    /// The instruction sets that this CPU can run, best first.
    #[pyfunction]
    fn simd_levels() -> Vec<&'static str> {
        neuralgas::search::levels().into_iter().map(|(name, _)| name).collect()
    }
}
