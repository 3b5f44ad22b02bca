//! The default way to learn a stream: keep a summary of all rows, and refit to it now and then.
//!
//! The published online rules forget at the pace of their rates, and stall once those are low.
//! Here a row moves its winner to the mean of all that it has won (MacQueen 1967), and joins the
//! summary. Whenever the rows' weight or error has grown by a fixed share, the prototypes are
//! fitted to the summary anew. So the refits become ever rarer, unless the data changes.

mod refit;
mod state;
mod summary;
mod trainer;

pub use trainer::{Settings, StreamTrainer};
