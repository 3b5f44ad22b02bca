//! How odd a row or a frame is, by its distances to prototypes of normal data.
//!
//! `docs/monitoring.md` has the formulas.

mod evidence;
mod learning;
mod rows;
mod series;

pub use evidence::{Gauge, N_VIEWS, Normal};
pub use learning::learn;
pub use rows::{Geometry, row_oddness};
pub use series::{Detector, Stretch};
