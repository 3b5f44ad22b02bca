use std::ops::Range;

use super::axes::squared_offsets;
use super::{Grid, Hyperbolic};
use crate::simd::Level;
use crate::{Float, memory};

/// Units with positions, edges, and a distance in which neighbors are 1 apart.
pub enum Lattice {
    Grid(Grid),
    Hyperbolic(Hyperbolic),
}

impl Lattice {
    pub fn count(&self) -> usize {
        match self {
            Self::Grid(grid) => grid.count(),
            Self::Hyperbolic(tiling) => tiling.points.len(),
        }
    }

    /// In the plane, or in the Poincare disc.
    pub fn positions(&self) -> Vec<[f64; 2]> {
        match self {
            Self::Grid(grid) => (0..grid.count()).map(|unit| grid.position(unit)).collect(),
            Self::Hyperbolic(tiling) => {
                tiling.points.iter().map(|point| [point.re, point.im]).collect()
            }
        }
    }

    /// Sorted, lower unit first. Only a rectangular grid has diagonals.
    pub fn edges(&self, with_diagonals: bool) -> Vec<[usize; 2]> {
        memory::ensure::<[usize; 2]>(16 * self.count());
        let mut edges = match self {
            Self::Grid(grid) => grid.pairs_within(if with_diagonals { 2.0 } else { 1.0 }),
            Self::Hyperbolic(tiling) => tiling.edges.clone(),
        };
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// From one unit to each. The target is a whole number of vectors, and its padding gets infinity.
    pub fn squared_distances<T: Float>(&self, level: Level, from: usize, target: &mut [T]) {
        self.squared_distances_within(level, from, f64::INFINITY, target);
    }

    /// Writes those distances for a span of whole vectors, and returns the span. It holds at least
    /// the units within `reach`.
    pub(super) fn squared_distances_within<T: Float>(
        &self,
        level: Level,
        from: usize,
        reach: f64,
        target: &mut [T],
    ) -> Range<usize> {
        let mut span = 0..target.len();
        match self {
            Self::Grid(grid) => {
                let units = grid.rows_around(from, reach);
                span = units.start / T::LANES * T::LANES..units.end.next_multiple_of(T::LANES);
                squared_offsets(level, &grid.axes, (from, span.start), &mut target[span.clone()]);
            }
            Self::Hyperbolic(tiling) => tiling.squared_distances(level, from, target),
        }
        target[self.count()..].fill(T::infinity());
        span
    }
}
