//! The algorithms of `neuralgas`. This crate knows nothing of Python.
//!
//! [`metric`] says how to measure, [`data`] turns a caller's matrix into checked batches, [`search`] finds and moves prototypes,
//! [`graph`] links them, and each way of training composes these parts into a [`Learner`].

pub mod archive;
pub mod batch;
pub mod clustering;
pub mod data;
pub mod detection;
pub mod dissimilarity;
mod error;
pub mod features;
mod float;
pub mod graph;
pub mod growing;
pub mod layout;
mod learner;
pub mod lvq;
pub mod memory;
pub mod metric;
pub mod neighborhood;
pub mod online;
pub mod parallel;
mod pass;
pub mod queries;
pub mod recursive;
pub mod relocation;
mod schedule;
pub mod search;
mod seeding;
pub mod simd;
mod space;
pub mod stream;
mod supervision;
mod tally;
pub mod windows;

pub use error::{Error, Result};
pub use float::{Float, Values};
pub use learner::{Learner, Refitting};
pub use pass::{Pass, RowPass};
pub use schedule::Schedule;
pub use space::{Space, Strategy};
pub use supervision::Labels;
pub use tally::Tally;

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded_tests() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
