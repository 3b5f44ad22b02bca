//! Rectangular and hexagonal lattices, flat or toroidal.

use crate::error::require;
use crate::search::{Level, MAX_PROTOTYPES, vectorized};
use crate::{Float, Result};

/// Unit `row * cols + col`. Odd rows of a hexagonal grid are shifted half a unit to the right.
pub struct Grid {
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) is_hexagonal: bool,
    is_toroidal: bool,
    /// Each unit's horizontal position and its row, in whole vectors. Both are exact in float32.
    across: Vec<f32>,
    down: Vec<f32>,
}

impl Grid {
    pub fn new(rows: usize, cols: usize, is_hexagonal: bool, is_toroidal: bool) -> Result<Self> {
        let count = rows.saturating_mul(cols);
        require!(
            (1..=MAX_PROTOTYPES).contains(&count),
            "A lattice must have from 1 to 1,000,000 units, not {rows} x {cols}."
        );
        require!(
            !(is_hexagonal && is_toroidal) || rows.is_multiple_of(2),
            "A hexagonal torus closes only with an even number of rows, not {rows}."
        );
        let mut grid =
            Self { rows, cols, is_hexagonal, is_toroidal, across: Vec::new(), down: Vec::new() };
        (grid.across, grid.down) = (0..count.next_multiple_of(16))
            .map(|unit| {
                ((unit % cols) as f32 + grid.shift(unit / cols) as f32, (unit / cols) as f32)
            })
            .unzip();
        Ok(grid)
    }

    pub(super) fn count(&self) -> usize {
        self.rows * self.cols
    }

    pub(super) fn shift(&self, row: usize) -> f64 {
        if self.is_hexagonal && row % 2 == 1 { 0.5 } else { 0.0 }
    }

    fn squared_row_spacing(&self) -> f64 {
        if self.is_hexagonal { 0.75 } else { 1.0 }
    }

    pub(super) fn position(&self, unit: usize) -> [f64; 2] {
        [self.across[unit].into(), f64::from(self.down[unit]) * self.squared_row_spacing().sqrt()]
    }

    /// The square of a horizontal offset, taken the shorter way round on a torus.
    #[inline(always)]
    pub(super) fn squared_across<T: Float>(&self, offset: T) -> T {
        self.squared_offset(offset, self.cols)
    }

    #[inline(always)]
    pub(super) fn squared_down<T: Float>(&self, rows_apart: T) -> T {
        self.squared_offset(rows_apart, self.rows) * T::of(self.squared_row_spacing())
    }

    #[inline(always)]
    fn squared_offset<T: Float>(&self, offset: T, length: usize) -> T {
        let around =
            if self.is_toroidal { T::of_index(length) } else { T::infinity() } - offset.abs();
        let shorter = if around < offset.abs() { around } else { offset };
        shorter * shorter
    }

    /// The target is a whole number of vectors; what lands in its padding has no meaning.
    pub(super) fn squared_distances<T: Float>(&self, level: Level, from: usize, target: &mut [T]) {
        let (x, y) = (self.across[from], self.down[from]);
        let units = self.across.chunks_exact(T::LANES).zip(self.down.chunks_exact(T::LANES));
        vectorized(
            level,
            #[inline(always)]
            || {
                for (target, (across, down)) in target.chunks_exact_mut(T::LANES).zip(units) {
                    let mut line = [T::zero(); 16];
                    for lane in 0..T::LANES {
                        line[lane] = self.squared_across(T::of((across[lane] - x).into()))
                            + self.squared_down(T::of((down[lane] - y).into()));
                    }
                    target.copy_from_slice(&line[..T::LANES]);
                }
            },
        );
    }

    /// The pairs of units whose squared distance is at most `reach`, itself at most 2.
    pub(super) fn pairs_within(&self, reach: f64) -> Vec<[usize; 2]> {
        let around =
            |place: usize, length: usize| [length - 1, 0, 1].map(|step| (place + step) % length);
        let mut pairs = Vec::new();
        for unit in 0..self.count() {
            for row in around(unit / self.cols, self.rows) {
                for other in around(unit % self.cols, self.cols).map(|col| row * self.cols + col) {
                    let squared = self.squared_across(self.across[other] - self.across[unit])
                        + self.squared_down(self.down[other] - self.down[unit]);
                    if unit < other && f64::from(squared) <= reach {
                        pairs.push([unit, other]);
                    }
                }
            }
        }
        pairs
    }
}
