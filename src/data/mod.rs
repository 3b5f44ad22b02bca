//! From the caller's matrix to checked batches that the kernels can read.
//!
//! The matrix is never copied whole. A [`BatchBuffer`] borrows or gathers a few rows at a time, and is
//! the one place where values are checked, converted, padded and scaled to unit length.

mod batch;
mod hashes;
mod rows;
mod sparse;
mod survey;

pub use batch::{Batch, BatchBuffer, Row};
pub use hashes::row_hashes;
pub use rows::{Picks, Rows};
pub use sparse::SparseRows;
pub use survey::{check_scale, survey_rows};
