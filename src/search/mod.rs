//! Finds and moves prototypes.
//!
//! [`Codebook`] is the interface. Behind it are two layouts, each with a plain scan and a way to
//! skip most of it:
//!
//! | features  | layout                             | pruning                          |
//! |-----------|------------------------------------|----------------------------------|
//! | up to 8   | `narrow`: a prototype in each lane | `tree`: boxes around tiles       |
//! | 9 or more | `wide`: a feature in each lane     | `screen`: 16-bit integer copies  |
//!
//! For many rows with many features, the screen works on a *sketch* of a few principal components.
//! `shortlists` skips even more when each row comes with a good guess, and `ranks` sorts distances.
//! Sparse rows meet a `transposed` copy. The small codebooks of the tasks are searched in `tiles`.
//!
//! Each layout sums a distance in one fixed order. That sum alone decides winners, and ties go to
//! the lowest index. Pruning only discards prototypes that provably lose, so it changes no bit of
//! any result.

mod bitonic;
mod codebook;
mod narrow;
mod ranks;
mod screen;
mod shortlists;
mod step;
#[cfg(test)]
mod tests;
pub(crate) mod tiles;
mod top_k;
mod transposed;
mod tree;
mod wide;

pub use codebook::{Codebook, Lookahead, MAX_PROTOTYPES, MAX_VALUES, Ranking, Searcher, Usage};
pub use ranks::Ranker;
pub(crate) use screen::BLOCK;
pub use shortlists::Shortlists;
pub use top_k::Match;
pub(crate) use top_k::{first_lowest, lowest};
pub(crate) use transposed::Transposed;
pub(crate) use tree::arrange;
