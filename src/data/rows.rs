//! The caller's matrix of rows, in any precision and memory order.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::error::require;
use crate::{Float, Result, Values};

/// Which rows go into a batch.
#[derive(Clone)]
pub enum Picks<'a> {
    Range(Range<usize>),
    Listed(&'a [usize]),
}

impl Picks<'_> {
    pub(super) fn count(&self) -> usize {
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

/// The caller's rows, with their weights and classes if they have any.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) values: Values<'a>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) classes: Option<&'a [i64]>,
    pub(super) allows_missing: bool,
    pub(super) ignored: &'a [usize],
    /// Whether these are a user's rows, and not prototypes or means that were centered already.
    pub(super) is_raw: bool,
    /// Empty when every entry would be 1.
    pub(super) stretches: &'a [f64],
    /// The standard error of each value, and a typical one of each feature.
    pub(super) errors: Option<(Values<'a>, &'a [f64])>,
}

impl<'a> From<Values<'a>> for Rows<'a> {
    fn from(values: Values<'a>) -> Self {
        Self {
            values,
            weights: None,
            classes: None,
            allows_missing: false,
            ignored: &[],
            is_raw: false,
            stretches: &[],
            errors: None,
        }
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Rows<'a> {
    fn from(view: ArrayView2<'a, f32>) -> Self {
        Values::Single(view).into()
    }
}

impl<'a> From<ArrayView2<'a, f64>> for Rows<'a> {
    fn from(view: ArrayView2<'a, f64>) -> Self {
        Values::Double(view).into()
    }
}

impl<'a> Rows<'a> {
    /// Whether NaN marks a missing value. Otherwise it is refused.
    pub fn allowing_missing(self, allows_missing: bool) -> Self {
        Self { allows_missing, ..self }
    }

    /// These columns count for nothing. They are read as zeros, which the prototypes must hold there.
    pub fn ignoring(self, ignored: &'a [usize]) -> Result<Self> {
        require!(ignored.iter().all(|&column| column < self.width()), "No such column.");
        Ok(Self { ignored, ..self })
    }

    /// Marks a user's rows, which a metric may have to center. Each feature is also multiplied by
    /// its stretch, if there are any, so that it weighs more or less.
    pub fn raw(self, stretches: &'a [f64]) -> Result<Self> {
        require!([0, self.width()].contains(&stretches.len()), "Each feature needs a weight.");
        Ok(Self { is_raw: true, stretches, ..self })
    }

    /// Gives each value a standard error, which must be positive. A missing value's is ignored.
    pub fn measured(self, errors: Values<'a>, typical: &'a [f64]) -> Result<Self> {
        require!(
            errors.dim() == self.shape() && typical.len() == self.width(),
            "Each value needs a standard error."
        );
        Ok(Self { errors: Some((errors, typical)), allows_missing: true, ..self })
    }

    /// The weights must be finite and not negative.
    pub fn weighted(self, weights: Option<&'a [f64]>) -> Result<Self> {
        if let Some(weights) = weights {
            let (found, rows) = (weights.len(), self.count());
            require!(found == rows, "sample_weight has {found} entries for {rows} rows.");
        }
        Ok(Self { weights, ..self })
    }

    /// For supervised training. A negative class stands for none.
    pub fn labeled(self, classes: Option<&'a [i64]>) -> Result<Self> {
        require!(classes.is_none_or(|all| all.len() == self.count()), "Each row needs a class.");
        Ok(Self { classes, ..self })
    }

    pub fn allows_missing(&self) -> bool {
        self.allows_missing
    }

    pub fn is_single(&self) -> bool {
        matches!(self.values, Values::Single(_))
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub fn count(&self) -> usize {
        self.shape().0
    }

    pub fn width(&self) -> usize {
        self.shape().1
    }

    fn shape(&self) -> (usize, usize) {
        self.values.dim()
    }

    /// Applies the stretches to a gathered row. If it is to be centered, its mean is taken off first,
    /// in which each feature weighs the square of its stretch.
    pub(super) fn stretch<T: Float>(&self, row: &mut [T], is_centered: bool) {
        let (row, stretch) =
            (&mut row[..self.width()], |at| *self.stretches.get(at).unwrap_or(&1.0));
        let mut mean = 0.0;
        if is_centered {
            self.ignored.iter().for_each(|&column| row[column] = T::nan());
            // Measured from one of the values, a constant row comes out as exact zeros.
            let observed =
                || row.iter().map(|value| value.double()).enumerate().filter(|one| !one.1.is_nan());
            let origin = observed().next().map_or(0.0, |(_, value)| value);
            let (sum, weight) = observed().fold((0.0, 0.0), |(sum, weight), (at, value)| {
                (sum + stretch(at).powi(2) * (value - origin), weight + stretch(at).powi(2))
            });
            mean = origin + sum / weight;
        }
        for (at, value) in row.iter_mut().enumerate() {
            *value = T::of((value.double() - mean) * stretch(at));
        }
        self.ignored.iter().for_each(|&column| row[column] = T::zero());
    }

    /// Writes the picked rows' precisions, as [`super::Row`] has them, over a target of ones.
    pub(super) fn gather_precisions<T: Float>(
        &self,
        picks: &Picks,
        target: &mut [T],
        stride: usize,
    ) {
        let Some((errors, typical)) = &self.errors else { return };
        for (position, target) in target.chunks_exact_mut(2 * stride).enumerate() {
            for (feature, typical) in typical.iter().enumerate() {
                if let Some(error) =
                    errors.get(picks.row(position), feature).filter(|e| e.is_normal())
                {
                    target[feature] = T::of(error.recip().min(T::LARGEST));
                    target[stride + feature] = T::of((typical / error).powi(2).min(T::LARGEST));
                }
            }
        }
    }

    /// Copies the picked rows to the start of each `stride` values of `target`.
    pub(super) fn gather<T: Float>(&self, picks: &Picks, target: &mut [T], stride: usize) {
        match self.values {
            Values::Single(view) => gather(view, picks, target, stride),
            Values::Double(view) => gather(view, picks, target, stride),
        }
    }
}

fn gather<U: Float, T: Float>(view: ArrayView2<U>, picks: &Picks, target: &mut [T], stride: usize) {
    let width = view.ncols();
    if let Some(flat) = view.as_slice() {
        for (position, target) in target.chunks_exact_mut(stride).enumerate() {
            convert(&flat[picks.row(position) * width..][..width], target);
        }
    } else if let Picks::Range(range) = picks
        && view.strides()[0] == 1
    {
        // Data frames are column-major: read them along their memory.
        for (feature, column) in
            view.slice_axis(Axis(0), range.clone().into()).columns().into_iter().enumerate()
        {
            convert(
                column.to_slice().expect("unit stride"),
                target[feature..].iter_mut().step_by(stride),
            );
        }
    } else {
        for (position, target) in target.chunks_exact_mut(stride).enumerate() {
            convert(view.row(picks.row(position)), target);
        }
    }
}

#[inline(always)]
fn convert<'a, U: Float, T: Float>(
    source: impl IntoIterator<Item = &'a U>,
    target: impl IntoIterator<Item = &'a mut T>,
) {
    for (target, source) in target.into_iter().zip(source) {
        *target = T::of(source.double());
    }
}
