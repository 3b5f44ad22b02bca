//! A few rows at a time, checked and laid out for the kernels.

use super::{Picks, Rows};
use crate::error::require;
use crate::metric::Probe;
use crate::simd::{Aligned, survey};
use crate::{Error, Float, Result, Space};

/// One checked row.
#[derive(Clone, Copy)]
pub struct Row<'a, T> {
    /// Padded with zeros to the space's stride. NaN marks a missing value.
    pub values: &'a [T],
    /// Features over observed features: it makes up for the missing terms of a distance.
    pub scale: T,
    /// Empty unless the row has standard errors. It then holds one over each error, and after that
    /// the trust in each value, which is its inverse variance over a typical one. Both are padded.
    pub precisions: &'a [T],
    pub weight: f64,
    /// Only in supervised training.
    pub class: Option<usize>,
}

impl<'a, T: Float> Row<'a, T> {
    /// Complete and of weight 1. The values must be padded.
    #[inline(always)]
    pub fn plain(values: &'a [T]) -> Self {
        Self { values, scale: T::one(), precisions: &[], weight: 1.0, class: None }
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.scale == T::one() && self.precisions.is_empty()
    }

    /// For measuring. `values` are the row's own, whose length the compiler may know.
    #[inline(always)]
    pub(crate) fn probe(&self, values: &'a [T]) -> Probe<'a, T> {
        Probe { values, factors: &self.precisions[..self.precisions.len() / 2] }
    }

    /// The row as the kernels that move prototypes read it, with the trust in each value.
    #[inline(always)]
    pub(crate) fn mover(&self, values: &'a [T]) -> Probe<'a, T> {
        Probe { values, factors: self.trust() }
    }

    #[inline(always)]
    pub fn trust(&self) -> &'a [T] {
        &self.precisions[self.precisions.len() / 2..]
    }

    /// One step at this rate goes as far as `weight` steps at `rate`.
    #[inline(always)]
    pub fn weighted_rate(&self, rate: f64) -> f64 {
        if self.weight == 1.0 { rate } else { -(self.weight * (-rate).ln_1p()).exp_m1() }
    }
}

/// A few checked rows, small enough to stay in cache.
pub struct Batch<'a, T> {
    values: &'a [T],
    count: usize,
    stride: usize,
    /// Empty when every entry would be 1, as is `weights`.
    scales: &'a [T],
    weights: &'a [f64],
    precisions: &'a [T],
    /// Empty without supervision.
    classes: &'a [i64],
    pub(super) largest: T,
}

impl<'a, T: Float> Batch<'a, T> {
    /// One complete row, already padded, that the core has made itself.
    #[inline(always)]
    pub fn single(values: &'a [T]) -> Self {
        Self {
            values,
            count: 1,
            stride: values.len(),
            scales: &[],
            weights: &[],
            precisions: &[],
            classes: &[],
            largest: T::zero(),
        }
    }

    /// A batch of one row, which may have gaps and a weight.
    pub fn of(row: &'a Row<'a, T>) -> Self {
        let scales = if row.is_complete() { &[] } else { std::slice::from_ref(&row.scale) };
        Self {
            scales,
            precisions: row.precisions,
            weights: std::slice::from_ref(&row.weight),
            ..Self::single(row.values)
        }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn row(&self, position: usize) -> Row<'a, T> {
        Row {
            values: &self.values[position * self.stride..][..self.stride],
            scale: self.scales.get(position).copied().unwrap_or(T::one()),
            precisions: self.precisions_from(position).get(..2 * self.stride).unwrap_or(&[]),
            weight: self.weight(position),
            class: self.classes.get(position).and_then(|&class| class.try_into().ok()),
        }
    }

    #[inline(always)]
    pub fn weight(&self, position: usize) -> f64 {
        self.weights.get(position).copied().unwrap_or(1.0)
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.scales.is_empty()
    }

    /// The padded rows from this position on, end to end.
    #[inline(always)]
    pub fn values_from(&self, position: usize) -> &'a [T] {
        &self.values[position * self.stride..]
    }

    /// The precisions of the rows from this position on, end to end, if they have any.
    #[inline(always)]
    pub fn precisions_from(&self, position: usize) -> &'a [T] {
        self.precisions.get(2 * position * self.stride..).unwrap_or(&[])
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'a, T>> {
        (0..self.count).map(|position| self.row(position))
    }
}

/// The memory behind a [`Batch`], reused from one to the next.
#[derive(Default)]
pub struct BatchBuffer<T> {
    values: Aligned<T>,
    scales: Vec<T>,
    precisions: Vec<T>,
    weights: Vec<f64>,
    classes: Vec<i64>,
}

impl<T: Float> BatchBuffer<T> {
    pub fn load<'a, 'rows: 'a>(
        &'a mut self,
        space: &Space,
        rows: &Rows<'rows>,
        picks: Picks,
    ) -> Result<Batch<'a, T>> {
        if rows.width() != space.width {
            return Err(Error::Width { found: rows.width(), expected: space.width });
        }
        let (count, stride) = (picks.count(), space.stride());
        let borrowed = match (&picks, T::borrow(&rows.values)) {
            (Picks::Range(range), Some(flat))
                if stride == space.width
                    && !space.metric.has_unit_length()
                    && rows.ignored.is_empty()
                    && rows.stretches.is_empty() =>
            {
                Some(&flat[range.start * stride..range.end * stride])
            }
            _ => {
                self.values.resize(count * stride, T::zero());
                rows.gather(&picks, &mut self.values, stride);
                if !rows.ignored.is_empty() {
                    for row in self.values.chunks_exact_mut(stride) {
                        rows.ignored.iter().for_each(|&column| row[column] = T::zero());
                    }
                }
                None
            }
        };

        let values = borrowed.unwrap_or(&self.values);
        let (mut largest, has_nan) = survey(space.level, values);
        if largest > T::of(T::LARGEST) || (has_nan && !rows.allows_missing) {
            return Err(first_fault::<T>(space, rows, &picks));
        }
        self.scales.clear();
        if has_nan || rows.errors.is_some() {
            let counted = space.width.saturating_sub(rows.ignored.len());
            for (position, row) in values.chunks_exact(stride).enumerate() {
                let observed = counted - row.iter().filter(|value| value.is_nan()).count();
                if observed == 0 {
                    return Err(Error::NothingObserved { row: picks.row(position) });
                }
                self.scales.push(T::of(counted as f64 / observed as f64));
            }
        }
        if rows.is_raw && (!rows.stretches.is_empty() || space.metric.is_centered()) {
            self.values
                .chunks_exact_mut(stride)
                .for_each(|row| rows.stretch(row, space.metric.is_centered()));
            largest = survey(space.level, &self.values).0;
            require!(
                largest <= T::of(2.0 * T::LARGEST),
                "feature_weights makes the values too large. Rescale them."
            );
        }
        self.precisions.clear();
        if rows.errors.is_some() {
            self.precisions.resize(2 * count * stride, T::one());
            rows.gather_precisions(&picks, &mut self.precisions, stride);
        }
        if space.metric.has_unit_length() {
            (space.normalize(&mut self.values, &self.scales))
                .map_err(|position| Error::NoDirection { row: picks.row(position) })?;
        }
        self.weights.clear();
        if let Some(weights) = rows.weights {
            self.weights.extend((0..count).map(|position| weights[picks.row(position)]));
        }
        self.classes.clear();
        if let Some(classes) = rows.classes {
            self.classes.extend((0..count).map(|position| classes[picks.row(position)]));
        }
        let Self { values, scales, precisions, weights, classes } = self;
        Ok(Batch {
            values: borrowed.unwrap_or(values),
            count,
            stride,
            scales,
            weights,
            precisions,
            classes,
            largest,
        })
    }
}

#[cold]
fn first_fault<T: Float>(space: &Space, rows: &Rows, picks: &Picks) -> Error {
    let picked = (0..picks.count()).map(|position| picks.row(position));
    let mut cells = picked.flat_map(|row| (0..space.width).map(move |column| (row, column)));
    let first = cells.find_map(|(row, column)| match rows.values.get(row, column)? {
        _ if rows.ignored.contains(&column) => None,
        value if value.is_nan() && !rows.allows_missing => Some(Error::Missing { row, column }),
        value => fault::<T>(row, column, value),
    });
    first.unwrap_or_else(|| Error::Invalid("The rows changed while they were being read.".into()))
}

#[inline]
pub(super) fn fault<T: Float>(row: usize, column: usize, value: f64) -> Option<Error> {
    (T::of(value).abs() > T::of(T::LARGEST)).then(|| match value.is_infinite() {
        true => Error::Infinite { row, column, value },
        false => Error::TooLarge { row, column, value, limit: T::LARGEST, precision: T::NAME },
    })
}
