//! Finds and moves prototypes. This is the only module with SIMD or unsafe code.
//!
//! [`Codebook`] is the interface. Behind it are two layouts, each with a plain scan and a way to
//! skip most of it:
//!
//! | features  | layout                             | pruning                          |
//! |-----------|------------------------------------|----------------------------------|
//! | up to 8   | `narrow`: a prototype in each lane | `tree`: boxes around tiles       |
//! | 9 or more | `wide`: a feature in each lane     | `screen`: 16-bit integer copies  |
//!
//! `shortlists` skips even more when each row comes with a good guess, and `ranks` sorts distances.
//! Sparse rows meet a `transposed` copy.
//!
//! Each layout sums a distance in one fixed order. That sum alone decides winners, and ties go to
//! the lowest index. Pruning only discards prototypes that provably lose, so it changes no bit of
//! any result.

mod axes;
mod bitonic;
mod codebook;
mod curves;
mod leaders;
mod narrow;
mod prefetch;
mod products;
mod ranks;
mod screen;
mod shortlists;
mod simd;
mod space;
mod term;
#[cfg(test)]
mod tests;
mod totals;
mod transposed;
mod transposing;
mod tree;
mod wide;

pub(crate) use axes::{Axis, squared_offsets};
pub use codebook::{Codebook, Lookahead, MAX_PROTOTYPES, MAX_VALUES, Usage};
pub(crate) use curves::{blend, decay, squared_inverse_sinh, weigh};
pub use leaders::Match;
pub(crate) use leaders::{first_lowest, lowest};
pub(crate) use prefetch::Upcoming;
pub(crate) use products::{Combinations, STRIP, Tile, add_combinations, below};
pub use ranks::Ranker;
pub(crate) use screen::BLOCK;
pub use shortlists::Shortlists;
pub use simd::{Aligned, Level, levels};
pub(crate) use simd::{extent, first_largest, survey, vectorized};
pub use space::{Metric, Space, Strategy};
pub(crate) use totals::Totals;
pub(crate) use transposed::Transposed;
pub(crate) use transposing::copy_transposed;
pub(crate) use tree::arrange;
