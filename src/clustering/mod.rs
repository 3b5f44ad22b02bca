//! Clusters of any shape, from how the rows lie among the prototypes.
//!
//! [`Landscape`] measures each cell's density, and how many rows lie between each two cells.
//! [`merges`] then joins cells, those that are hardest to tell apart first.

mod landscape;
mod merging;

pub use landscape::Landscape;
pub use merging::{Merge, merges};
