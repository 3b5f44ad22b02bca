//! From the caller's matrix to checked batches that the kernels can read.
//!
//! The matrix is never copied whole. A [`Stage`] borrows or gathers a few rows at a time, and is
//! the one place where values are checked, converted, padded and scaled to unit length.

mod feed;
mod rows;
mod sparse;
mod stage;

pub use feed::{Feed, Pass};
pub use rows::{Rows, Values};
pub use sparse::SparseRows;
pub use stage::{Batch, Picks, Row, Stage, check, check_scale, survey_rows};
