//! A few rows that meet the prototypes together.

use super::frame::{BLOCK, Copied};
use crate::simd::Aligned;

/// Estimated squared distances from a block of rows to every prototype.
#[derive(Clone, Default)]
pub(in crate::search) struct Estimates {
    pub(super) count: usize,
    /// The rows' copies, `room` apart.
    pub(super) words: Aligned<i32>,
    pub(super) room: usize,
    pub(super) rows: [Copied; BLOCK],
    pub(super) favorites: [[usize; 2]; BLOCK],
    pub(super) squares: Aligned<f32>,
    /// How many prototypes the searches of this block failed to rule out.
    pub rivals: usize,
}
