//! Rectangular and hexagonal lattices, flat or toroidal.

use std::ops::Range;

use super::axes::Axis;
use crate::Result;
use crate::error::require;
use crate::search::MAX_PROTOTYPES;

/// Unit `row * cols + col`. Odd rows of a hexagonal grid are shifted half a unit to the right.
pub struct Grid {
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) is_hexagonal: bool,
    /// Along the rows, and down the columns.
    pub(super) axes: [Axis; 2],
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
        let axis = |length: usize, squared_spacing: f64, place: &dyn Fn(usize) -> f64| Axis {
            places: (0..count.next_multiple_of(16)).map(|unit| place(unit) as f32).collect(),
            period: if is_toroidal { length as f64 } else { f64::INFINITY },
            squared_spacing,
        };
        let across =
            axis(cols, 1.0, &|unit| (unit % cols) as f64 + shift(is_hexagonal, unit / cols));
        let down = axis(rows, if is_hexagonal { 0.75 } else { 1.0 }, &|unit| (unit / cols) as f64);
        Ok(Self { rows, cols, is_hexagonal, axes: [across, down] })
    }

    pub(super) fn count(&self) -> usize {
        self.rows * self.cols
    }

    pub(super) fn position(&self, unit: usize) -> [f64; 2] {
        self.axes.each_ref().map(|axis| f64::from(axis.places[unit]) * axis.squared_spacing.sqrt())
    }

    /// The units of all rows that come within `reach` of a unit. On a torus, those of all rows.
    #[inline]
    pub(super) fn rows_around(&self, unit: usize, reach: f64) -> Range<usize> {
        let (down, row) = (&self.axes[1], self.axes[1].places[unit] as usize);
        // The rows of a hexagonal grid are closer together than 1, by less than this factor.
        let rows = if down.period.is_finite() { usize::MAX } else { (1.16 * reach) as usize };
        row.saturating_sub(rows) * self.cols
            ..row.saturating_add(rows).saturating_add(1).min(self.rows) * self.cols
    }

    /// The pairs of units whose squared distance is at most `reach`, itself at most 2.
    pub(super) fn pairs_within(&self, reach: f64) -> Vec<[usize; 2]> {
        let around =
            |place: usize, length: usize| [length - 1, 0, 1].map(|step| (place + step) % length);
        let mut pairs = Vec::new();
        for unit in 0..self.count() {
            for row in around(unit / self.cols, self.rows) {
                for other in around(unit % self.cols, self.cols).map(|col| row * self.cols + col) {
                    let along =
                        |axis: &Axis| axis.squared((axis.places[other] - axis.places[unit]).into());
                    if unit < other && self.axes.iter().map(along).sum::<f64>() <= reach {
                        pairs.push([unit, other]);
                    }
                }
            }
        }
        pairs
    }
}

pub(super) fn shift(is_hexagonal: bool, row: usize) -> f64 {
    if is_hexagonal && row % 2 == 1 { 0.5 } else { 0.0 }
}
