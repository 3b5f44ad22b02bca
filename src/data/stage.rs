use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Rows;
use crate::parallel::Runner;
use crate::search::{Aligned, Codebook, Metric, Space, survey};
use crate::{Error, Float, Result};

/// Which rows go into a batch.
#[derive(Clone)]
pub enum Picks<'a> {
    Range(Range<usize>),
    Listed(&'a [usize]),
}

impl Picks<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    #[inline]
    pub(super) fn row(&self, position: usize) -> usize {
        match self {
            Self::Range(range) => range.start + position,
            Self::Listed(rows) => rows[position],
        }
    }
}

/// One checked row.
#[derive(Clone, Copy)]
pub struct Row<'a, T> {
    /// Padded with zeros to the space's stride. NaN marks a missing value.
    pub values: &'a [T],
    /// Features over observed features: it makes up for the missing terms of a distance.
    pub scale: T,
    pub weight: f64,
}

impl<'a, T: Float> Row<'a, T> {
    /// Complete and of weight 1. The values must be padded.
    #[inline(always)]
    pub fn plain(values: &'a [T]) -> Self {
        Self { values, scale: T::one(), weight: 1.0 }
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.scale == T::one()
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
    largest: T,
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
            largest: T::zero(),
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
            weight: self.weights.get(position).copied().unwrap_or(1.0),
        }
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

    pub fn rows(&self) -> impl Iterator<Item = Row<'a, T>> {
        (0..self.count).map(|position| self.row(position))
    }
}

/// The memory behind a [`Batch`], reused from one to the next.
#[derive(Default)]
pub struct Stage<T> {
    values: Aligned<T>,
    scales: Vec<T>,
    weights: Vec<f64>,
}

impl<T: Float> Stage<T> {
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
                if stride == space.width && space.metric != Metric::Cosine =>
            {
                Some(&flat[range.start * stride..range.end * stride])
            }
            _ => {
                self.values.resize(count * stride, T::zero());
                rows.gather(&picks, &mut self.values, stride);
                None
            }
        };

        let values = borrowed.unwrap_or(&self.values);
        let (largest, has_nan) = survey(space.level, values);
        if largest > T::of(T::LARGEST) || (has_nan && !rows.allows_missing) {
            return Err(first_fault::<T>(space, rows, &picks));
        }
        self.scales.clear();
        if has_nan {
            for (position, row) in values.chunks_exact(stride).enumerate() {
                let observed = space.width - row.iter().filter(|value| value.is_nan()).count();
                if observed == 0 {
                    return Err(Error::NothingObserved { row: picks.row(position) });
                }
                self.scales.push(T::of(space.width as f64 / observed as f64));
            }
        }
        if space.metric == Metric::Cosine {
            (space.normalize(&mut self.values, &self.scales))
                .map_err(|position| Error::NoDirection { row: picks.row(position) })?;
        }
        self.weights.clear();
        if let Some(weights) = rows.weights {
            self.weights.extend((0..count).map(|position| weights[picks.row(position)]));
        }
        let values = borrowed.unwrap_or(&self.values);
        Ok(Batch { values, count, stride, scales: &self.scales, weights: &self.weights, largest })
    }
}

#[cold]
fn first_fault<T: Float>(space: &Space, rows: &Rows, picks: &Picks) -> Error {
    let picked = (0..picks.count()).map(|position| picks.row(position));
    let mut cells = picked.flat_map(|row| (0..space.width).map(move |column| (row, column)));
    let first = cells.find_map(|(row, column)| match rows.values.get(row, column)? {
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

/// Looks at every value, so that training can refuse rows before it changes anything.
pub fn check<T: Float>(codebook: &Codebook<T>, rows: &Rows, runner: Runner) -> Result<()> {
    check_scale(codebook, survey_rows::<T>(codebook.space(), rows, runner)?)
}

/// The first half of [`check`]: it refuses single values, and returns the largest magnitude.
pub fn survey_rows<T: Float>(space: &Space, rows: &Rows, runner: Runner) -> Result<f64> {
    const BATCHES_PER_JOB: usize = 64;
    let largest = AtomicU64::new(0);
    let jobs = space.spans(0..rows.count(), BATCHES_PER_JOB);
    runner.for_each(jobs, |stage: &mut Stage<T>, job| {
        for span in space.spans(job, 1) {
            let batch = stage.load(space, rows, Picks::Range(span))?;
            // Floats without a sign are ordered like their bits.
            largest.fetch_max(batch.largest.double().to_bits(), Ordering::Relaxed);
        }
        Ok(())
    })?;
    Ok(f64::from_bits(largest.into_inner()))
}

/// The second half, once all rows have been surveyed.
pub fn check_scale<T: Float>(codebook: &Codebook<T>, largest: f64) -> Result<()> {
    let is_tiny = |value: f64| value.abs() < T::SMALLEST;
    if largest > 0.0
        && is_tiny(largest)
        && codebook.space().metric != Metric::Cosine
        && codebook.prototypes().iter().all(|value| is_tiny(value.double()))
    {
        return Err(Error::TooSmall { limit: T::SMALLEST, precision: T::NAME });
    }
    Ok(())
}
