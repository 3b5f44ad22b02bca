//! The `neuralgas._core` extension. It converts arguments, releases the GIL and maps errors.

mod arrays;
mod batch;
mod clustering;
mod detection;
mod dissimilarity;
mod edges;
mod errors;
mod features;
mod lattice;
mod layout;
mod lvq;
mod model;
mod precision;
mod results;
mod rows;
mod settings;
mod shared;
mod space;
mod windows;

#[pyo3::pymodule(gil_used = true)]
mod _core {
    #[pymodule_export]
    use crate::{
        batch::BatchTrainer, batch::k_means_plus_plus, batch::relocated, clustering::Landscape,
        edges::are_linked, edges::distinct_edges, lattice::Lattice, layout::lay_out, model::Model,
        results::Epoch, results::Nearest, results::Tally, rows::Forest, rows::check_scale,
        rows::row_hashes, rows::survey, settings::scheduled, shared::wait_for_turns,
        space::force_search, space::metrics, space::simd_levels,
    };

    #[pymodule_export]
    use crate::{
        detection::FrameScorer, detection::RowScorer, detection::learn_normal_windows,
        features::Vocabulary, lvq::Discriminant, lvq::separated,
    };

    #[pymodule_export]
    use crate::dissimilarity::{
        DissimilarityTrainer, Predictor, assignment_cost, check_dissimilarities, kernel_matrix,
        mixed_dissimilarities,
    };

    #[pymodule_export]
    const MAX_PROTOTYPES: usize = neuralgas::search::MAX_PROTOTYPES;

    #[pymodule_export]
    const MAX_VALUES: usize = neuralgas::search::MAX_VALUES;

    #[pymodule_export]
    const MAX_EDGE_AGE: u32 = neuralgas::graph::MAX_AGE;

    #[pymodule_export]
    const MAX_CHILDREN: usize = neuralgas::recursive::MAX_CHILDREN;
}
