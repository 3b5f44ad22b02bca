//! The space that rows and prototypes live in: its size, its metric and its padding.

use std::ops::Range;

use crate::Float;
use crate::metric::{Metric, Observed, Squared, squared_norm};
use crate::simd::{Level, dispatch};

/// Rows with up to this many features use the narrow layout.
pub(crate) const NARROW: usize = 8;
/// The most features of the narrow layout where every row meets every prototype. Nothing is pruned
/// then, and that layout needs neither padding nor sums across lanes.
pub(crate) const NARROW_IF_DENSE: usize = 32;
/// Wide rows are padded to a multiple of this many values.
pub(crate) const PADDING: usize = 16;

/// Whether to prune. The results are the same; tests and benchmarks force each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Automatic,
    Scan,
    Pruned,
}

#[derive(Clone, Copy, Debug)]
pub struct Space {
    /// The number of features.
    pub width: usize,
    pub metric: Metric,
    pub level: Level,
    pub strategy: Strategy,
    /// Whether the prototypes are never searched with pruning, as those of sequences are not.
    pub is_always_dense: bool,
}

impl Space {
    /// Euclidean, with the fastest search.
    pub fn new(width: usize) -> Self {
        Self {
            width,
            metric: Metric::Euclidean,
            level: Level::new(),
            strategy: Strategy::Automatic,
            is_always_dense: false,
        }
    }

    #[inline(always)]
    pub(crate) fn is_narrow(&self) -> bool {
        self.width <= if self.is_always_dense { NARROW_IF_DENSE } else { NARROW }
    }

    /// The length of a row with its padding.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        if self.is_narrow() { self.width } else { self.width.next_multiple_of(PADDING) }
    }

    /// Few enough rows to stay in cache beside the prototypes.
    pub(crate) fn rows_per_batch(&self) -> usize {
        let fewest = if self.stride() > 8192 { 8 } else { 32 };
        (2048 / self.stride()).next_multiple_of(8).clamp(fewest, 256)
    }

    /// Cuts the rows into spans of so many batches.
    pub(crate) fn spans(
        &self,
        rows: Range<usize>,
        batches: usize,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (length, end) = (self.rows_per_batch() * batches, rows.end);
        rows.step_by(length).map(move |start| start..end.min(start + length))
    }

    /// Scales padded rows to unit length, or gives the position of one that has no length.
    ///
    /// `scales` makes up for missing values, and is empty if there are none.
    pub(crate) fn normalize<T: Float>(&self, rows: &mut [T], scales: &[T]) -> Result<(), usize> {
        dispatch!(self.level, simd => {
            for (position, row) in rows.chunks_exact_mut(self.stride()).enumerate() {
                let mut squared = squared_norm::<T, _, Observed<Squared>>(simd, row);
                if squared < T::of(T::SMALLEST * T::SMALLEST) {
                    squared = magnify(row).ok_or(position)?;
                }
                let factor = (squared * scales.get(position).copied().unwrap_or(T::one())).sqrt().recip();
                row.iter_mut().for_each(|value| *value *= factor);
            }
            Ok(())
        })
    }
}

/// Enlarges a row whose squares would underflow, and returns its new squared norm.
#[cold]
fn magnify<T: Float>(row: &mut [T]) -> Option<T> {
    let largest = row.iter().fold(T::zero(), |largest, value| largest.max(value.abs()));
    (largest > T::zero()).then(|| {
        row.iter_mut().for_each(|value| *value /= largest);
        row.iter().filter(|value| !value.is_nan()).map(|&value| value * value).sum()
    })
}
