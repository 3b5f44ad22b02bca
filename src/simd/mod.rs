//! Vector helpers that kernels share. Each kernel lives with its user.
//!
//! A kernel is written once on 512-bit vectors, and compiled for each instruction set.

mod aligned;
mod curves;
mod dispatch;
mod lanes;
mod prefetch;
mod reductions;
mod shuffles;
mod transposing;

pub use aligned::Aligned;
pub(crate) use curves::{blend, decay, squared_inverse_sinh, weigh};
pub use dispatch::levels;
pub(crate) use dispatch::{dispatch, is_wide_level, vectorized, with_length};
pub use fearless_simd::Level;
pub(crate) use lanes::{
    Mask, Vector, counting, has_wide_registers, load, set_bits, splat, zero_unless,
};
pub(crate) use prefetch::Upcoming;
pub(crate) use reductions::{extent, first_largest, survey};
pub(crate) use shuffles::{fold_blocks, fold_four, keep_lanes, keep_numbers};
pub(crate) use transposing::copy_transposed;
