//! The `neuralgas._core` extension. It converts arguments, releases the GIL and maps errors.

mod arrays;
mod batch;
mod clustering;
mod dissimilarity;
mod edges;
mod errors;
mod lattice;
mod model;
mod precision;
mod recursive;
mod settings;
mod shared;

#[pyo3::pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batch::BatchTrainer, batch::k_means_plus_plus, clustering::Landscape, edges::are_linked,
        edges::distinct_edges, lattice::Lattice, model::Model, model::check_scale, model::survey,
        recursive::Forest, recursive::RecursiveModel,
    };

    #[pymodule_export]
    use crate::dissimilarity::{
        DissimilarityTrainer, Predictor, check_dissimilarities, mixed_dissimilarities, sharing_cost,
    };

    #[pymodule_export]
    const MAX_PROTOTYPES: usize = neuralgas::search::MAX_PROTOTYPES;

    #[pymodule_export]
    const MAX_VALUES: usize = neuralgas::search::MAX_VALUES;

    #[pymodule_export]
    const MAX_EDGE_AGE: u32 = neuralgas::graph::MAX_AGE;

    #[pymodule_export]
    const MAX_CHILDREN: usize = neuralgas::recursive::MAX_CHILDREN;

    /// The value of a `(start, end, first step, last step)` schedule.
    #[pyfunction]
    fn scheduled(schedule: (f64, f64, i64, i64), step: i64) -> f64 {
        neuralgas::Schedule::new(schedule).at(step)
    }

    /// The instruction sets that this CPU can run, best first.
    #[pyfunction]
    fn simd_levels() -> Vec<&'static str> {
        neuralgas::search::levels().into_iter().map(|(name, _)| name).collect()
    }
}
