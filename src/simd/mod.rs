//! Vector helpers that kernels share. Each kernel lives with its user.
//!
//! A kernel is written once on 512-bit vectors, and compiled for each instruction set.

mod aligned;
mod curves;
mod dispatch;
mod lanes;
mod prefetch;
mod reductions;
mod transposing;

pub use aligned::Aligned;
pub(crate) use curves::{blend, decay, squared_inverse_sinh, weigh};
pub use dispatch::levels;
pub(crate) use dispatch::{dispatch, vectorized, with_length};
pub use fearless_simd::Level;
pub(crate) use lanes::{Mask, Vector, counting, load, set_bits, splat};
pub(crate) use prefetch::Upcoming;
pub(crate) use reductions::{extent, first_largest, survey};
pub(crate) use transposing::copy_transposed;
