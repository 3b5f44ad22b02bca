//! Clusters of any shape, from how the rows lie among the prototypes.
//!
//! [`Landscape`] measures each cell's density, how many rows lie between each two cells, and the
//! dimension of the data. [`merges`] then joins the cells, those that are hardest to tell apart
//! first. `docs/clustering.md` has the formulas, and `benches/cluster_experiments.py` the scores by
//! which the constants were set.

mod borders;
mod communities;
mod landscape;
mod merging;

pub use landscape::{Border, Contact, Landscape, Sample};
pub use merging::{Merge, merges};
