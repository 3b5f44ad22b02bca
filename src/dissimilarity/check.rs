//! Refuses what is not a matrix of dissimilarities.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Matrix;
use crate::error::require;
use crate::parallel::Runner;
use crate::simd::{extent, survey, vectorized};
use crate::{Error, Float, Result};

/// Two entries that should be equal may differ by this share of their size.
const RELATIVE_NOISE: f64 = 1e-4;
/// Beside the other entries, this share is rounding. Distances that came from dot products in
/// float32 are only good to the root of its precision, whatever type they were cast to since.
const NOISE: f64 = 2e-3;
/// On the diagonal that root is of the items' lengths, which may far exceed their distances.
/// Similarities have a diagonal above the other entries.
const DIAGONAL_NOISE: f64 = 0.1;

impl Matrix<'_> {
    /// Checks every value, and returns the mean of the squared dissimilarities.
    pub fn check_values(&self, runner: Runner) -> Result<f64> {
        if self.is_single() {
            self.check_values_as::<f32>(runner)
        } else {
            self.check_values_as::<f64>(runner)
        }
    }

    fn check_values_as<T: Float>(&self, runner: Runner) -> Result<f64> {
        const ROWS_PER_JOB: usize = 64;
        let (source, limit) =
            (self.raw().along_memory(), T::of(T::LARGEST.powi(if self.is_plain { 1 } else { 2 })));
        let (rows, columns) = source.shape();
        let runner = runner.for_values(rows * columns);
        let mut sums = vec![0.0; rows.div_ceil(ROWS_PER_JOB)];
        let outcome =
            runner.for_each(sums.iter_mut().enumerate(), |line: &mut Vec<T>, (job, sum)| {
                for row in (job * ROWS_PER_JOB..rows).take(ROWS_PER_JOB) {
                    let first = if self.is_condensed() { row } else { 0 };
                    line.resize(columns - first, T::zero());
                    source.read(&[row], first..columns, line, columns.max(1));
                    let [lowest, highest, total] = extent(self.level, line, self.is_plain);
                    if total.is_nan() || highest > limit || is_negative(lowest, highest) {
                        return Err(Error::Damaged("matrix".into()));
                    }
                    *sum += total.double();
                }
                Ok(())
            });
        match outcome {
            Err(Error::Damaged(_)) => Err(self.first_fault(limit)),
            outcome => outcome.map(|()| {
                sums.iter().sum::<f64>() * if self.is_condensed() { 2.0 } else { 1.0 }
                    / (rows * columns) as f64
            }),
        }
    }

    #[cold]
    fn first_fault<T: Float>(&self, limit: T) -> Error {
        let (rows, columns) = self.shape();
        let mut line = vec![T::zero(); columns];
        for row in 0..rows {
            self.raw().read(&[row], 0..columns, &mut line, columns);
            let (largest, _) = survey(self.level, &line);
            for (column, &value) in line.iter().enumerate() {
                let number = value.double();
                match value {
                    _ if value.is_nan() => {
                        return Error::Invalid(format!(
                            "NaN at row {row}, column {column}. Every dissimilarity must be known."
                        ));
                    }
                    _ if value.is_infinite() => {
                        return Error::Infinite { row, column, value: number };
                    }
                    _ if value > limit => {
                        return Error::TooLarge {
                            row,
                            column,
                            value: number,
                            limit: limit.double(),
                            precision: T::NAME,
                        };
                    }
                    _ if is_negative(value, largest) => {
                        return Error::Invalid(format!(
                            "Negative values in data: {value} at row {row}, column {column}. {FROM_SIMILARITIES}"
                        ));
                    }
                    _ => {}
                }
            }
        }
        Error::Invalid("The matrix changed while it was being read.".into())
    }

    /// Checks the dissimilarities among some items, and returns the mean square off the diagonal
    /// and whether the matrix is symmetric to the last bit.
    pub fn check_square(&self, runner: Runner) -> Result<(f64, bool)> {
        let (rows, columns) = self.shape();
        let mean_square = self.check_values(runner)?;
        require!(
            rows == columns,
            "A precomputed matrix must be square, not {rows} x {columns}. For rows of features, pass a metric."
        );
        let (smallest, precision) =
            if self.is_single() { (f32::SMALLEST, f32::NAME) } else { (f64::SMALLEST, f64::NAME) };
        let typical = if self.is_plain { mean_square.sqrt() } else { mean_square };
        if mean_square.sqrt() < smallest && self.raw().check_values(runner)? > 0.0 {
            return Err(Error::TooSmall { limit: smallest, precision });
        }
        let is_exact = match self.is_single() {
            _ if self.is_condensed() => true,
            true => self.check_symmetry::<f32>(typical, runner)?,
            false => self.check_symmetry::<f64>(typical, runner)?,
        };
        Ok((mean_square * rows as f64 / (rows as f64 - 1.0).max(1.0), is_exact))
    }

    fn check_symmetry<T: Float>(&self, typical: f64, runner: Runner) -> Result<bool> {
        const SIDE: usize = 128;
        let (matrix, items, noise) =
            (self.raw().along_memory(), self.shape().0, T::of(NOISE * typical));
        let differ = |a: T, b: T| (a - b).abs() > noise + T::of(RELATIVE_NOISE) * a;
        let span = |first: usize| -> Range<usize> { first..items.min(first + SIDE) };
        for item in 0..items {
            let mut value = [T::zero()];
            matrix.read(&[item], item..item + 1, &mut value, 1);
            require!(
                value[0].double() <= DIAGONAL_NOISE * typical,
                "The diagonal must be zero, but it is {} at item {item}. {FROM_SIMILARITIES}",
                value[0]
            );
        }
        let (is_exact, runner) = (AtomicBool::new(true), runner.for_values(items * items));
        runner.for_each((0..items).step_by(SIDE), |tiles: &mut [Vec<T>; 2], first_row| {
            let rows: Vec<_> = span(first_row).collect();
            for columns in (first_row..items).step_by(SIDE).map(span) {
                for (tile, source) in tiles.iter_mut().zip([matrix, matrix.transposed()]) {
                    tile.resize(rows.len() * columns.len(), T::zero());
                    source.read(&rows, columns.clone(), tile, columns.len());
                }
                let mut pairs = tiles[0].iter().zip(&tiles[1]).map(|(&a, &b)| differ(a, b));
                let cells = tiles[0].iter().zip(&tiles[1]);
                if vectorized(self.level, #[inline(always)] || cells.fold(true, |all, (a, b)| all & (a == b))) {
                    continue;
                }
                is_exact.store(false, Ordering::Relaxed);
                if let Some(cell) = pairs.position(|differ| differ) {
                    let (row, column) = (rows[cell / columns.len()], columns.start + cell % columns.len());
                    return Err(Error::Invalid(format!(
                        "The matrix must be symmetric, but items {row} and {column} are both {} and {} apart. Use (D + D.T) / 2.",
                        tiles[0][cell], tiles[1][cell]
                    )));
                }
            }
            Ok(())
        })?;
        Ok(is_exact.into_inner())
    }
}

const FROM_SIMILARITIES: &str =
    "If these are similarities S, pass S[i, i] + S[j, j] - 2 * S[i, j] with already_squared=True.";

/// Beyond what rounding leaves of a zero.
fn is_negative<T: Float>(value: T, largest: T) -> bool {
    value < -largest * T::of(NOISE)
}
