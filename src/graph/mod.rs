//! The nodes of a growing model and the edges between prototypes.
//!
//! Both address nodes by dense index, as [`crate::search::Codebook`] does, and all three remove a
//! node the same way: the last one takes over its index.

mod edges;
mod nodes;
mod topology;

pub use edges::{Aging, EdgeGraph, MAX_AGE};
pub use nodes::NodeStore;
pub use topology::Topology;
