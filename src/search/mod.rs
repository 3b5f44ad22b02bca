//! Finds and moves prototypes. This is the only module with SIMD code.
//!
//! [`Codebook`] is the interface. Behind it are two layouts, each with a plain scan and a way to
//! skip most of it:
//!
//! | features  | layout                             | pruning                          |
//! |-----------|------------------------------------|----------------------------------|
//! | up to 8   | `narrow`: a prototype in each lane | `tree`: boxes around tiles       |
//! | 9 or more | `wide`: a feature in each lane     | `screen`: 16-bit integer copies  |
//!
//! Each layout sums a distance in one fixed order. That sum alone decides winners, and ties go to
//! the lowest index. Pruning only discards prototypes that provably lose, so it changes no bit of
//! any result.

mod codebook;
mod leaders;
mod narrow;
mod screen;
mod simd;
mod space;
mod term;
#[cfg(test)]
mod tests;
mod tree;
mod wide;

pub use codebook::{Codebook, Lookahead, MAX_PROTOTYPES};
pub use leaders::Match;
pub(crate) use simd::{Aligned, first_largest, survey};
pub use simd::{Level, levels};
pub use space::{Metric, Space, Strategy};
