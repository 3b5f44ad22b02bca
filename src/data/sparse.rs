//! Rows in compressed sparse row form, read one at a time.

use super::Row;
use super::batch::fault;
use crate::error::require;
use crate::{Error, Float, Result, Space, Values};

/// No row may name a column twice.
#[derive(Clone, Copy)]
pub struct SparseRows<'a> {
    /// One row of all the stored values.
    pub values: Values<'a>,
    pub columns: &'a [i32],
    /// Row `i` has the values from `bounds[i]` to `bounds[i + 1]`.
    pub bounds: &'a [i64],
    pub weights: Option<&'a [f64]>,
    pub classes: Option<&'a [i64]>,
}

impl SparseRows<'_> {
    pub fn count(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    /// A row's weight and class, without its values.
    pub fn header<T: Float>(&self, row: usize) -> Row<'static, T> {
        let weight = self.weights.and_then(|weights| weights.get(row).copied()).unwrap_or(1.0);
        let class = self.classes.and_then(|classes| (*classes.get(row)?).try_into().ok());
        Row { weight, class, ..Row::plain(&[]) }
    }

    /// How many rows take about so much work against so many prototypes.
    pub(crate) fn rows_for(&self, work: usize, prototypes: usize) -> usize {
        work.div_ceil((self.columns.len() / self.count().max(1) + 16) * prototypes)
    }

    /// The row's `(column, value)` pairs: checked, converted and, for cosine, of unit length.
    pub fn load<T: Float>(
        &self,
        space: &Space,
        row: usize,
        entries: &mut Vec<(usize, T)>,
    ) -> Result<()> {
        require!(
            !space.metric.is_centered(),
            "Taking off their means would make sparse rows dense. Pass X.toarray(), or use metric=\"cosine\"."
        );
        let span = self.bounds[row] as usize..self.bounds[row + 1] as usize;
        let damaged = || Error::Invalid(format!("The sparse matrix is damaged at row {row}."));
        let columns = self.columns.get(span.clone()).ok_or_else(damaged)?;
        entries.clear();
        for (place, &column) in span.zip(columns) {
            let column = column as usize;
            let value =
                self.values.get(0, place).filter(|_| column < space.width).ok_or_else(damaged)?;
            require!(
                !value.is_nan(),
                "NaN at row {row}, column {column}. Sparse rows cannot have gaps."
            );
            fault::<T>(row, column, value).map_or(Ok(()), Err)?;
            entries.push((column, T::of(value)));
        }
        if space.metric.has_unit_length() {
            let largest =
                entries.iter().fold(0.0, |largest, entry| entry.1.double().abs().max(largest));
            if largest == 0.0 {
                return Err(Error::NoDirection { row });
            }
            let squares: f64 =
                entries.iter().map(|entry| (entry.1.double() / largest).powi(2)).sum();
            entries
                .iter_mut()
                .for_each(|entry| entry.1 = T::of(entry.1.double() / largest / squares.sqrt()));
        }
        Ok(())
    }

    /// Looks at every value, and returns the largest magnitude.
    pub fn survey<T: Float>(&self, space: &Space) -> Result<f64> {
        let (mut entries, mut largest) = (Vec::<(_, T)>::new(), T::zero());
        for row in 0..self.count() {
            self.load(space, row, &mut entries)?;
            largest = entries.iter().fold(largest, |largest, entry| largest.max(entry.1.abs()));
        }
        Ok(largest.double())
    }
}
