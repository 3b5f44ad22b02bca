//! The caller's dissimilarities, read and squared a tile at a time.

use std::ops::Range;

use ndarray::ArrayView2;

use super::storage::{Storage, is_run};
use crate::simd::{Level, Upcoming, copy_transposed, vectorized};
use crate::{Float, Values};

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: Values<'a>,
    /// The number of items, if the values are one row: the upper triangle, as SciPy condenses it.
    condensed: Option<usize>,
    /// Whether the values have yet to be squared.
    pub(super) is_plain: bool,
    pub(super) level: Level,
}

impl<'a> Matrix<'a> {
    pub fn new(values: Values<'a>, is_plain: bool, level: Level) -> Self {
        Self { values, condensed: None, is_plain, level }
    }

    /// Takes the single row as a condensed matrix, if it has the length of one.
    pub fn condensed(self) -> Option<Self> {
        let (rows, len) = self.shape();
        let items = (2 * len).isqrt() + 1;
        (rows == 1 && items * (items - 1) == 2 * len)
            .then_some(Self { condensed: Some(items), ..self })
    }

    pub fn shape(&self) -> (usize, usize) {
        match (self.condensed, self.values) {
            (Some(items), _) => (items, items),
            (None, Values::Single(view)) => view.dim(),
            (None, Values::Double(view)) => view.dim(),
        }
    }

    pub fn is_single(&self) -> bool {
        matches!(self.values, Values::Single(_))
    }

    pub(super) fn is_condensed(&self) -> bool {
        self.condensed.is_some()
    }

    pub fn transposed(self) -> Self {
        let values = match self.values {
            _ if self.is_condensed() => self.values,
            Values::Single(view) => Values::Single(view.reversed_axes()),
            Values::Double(view) => Values::Double(view.reversed_axes()),
        };
        Self { values, ..self }
    }

    /// The matrix or its transpose, whichever has its rows along the memory.
    pub fn along_memory(self) -> Self {
        let is_along = match self.values {
            Values::Single(view) => view.strides()[1] == 1,
            Values::Double(view) => view.strides()[1] == 1,
        };
        if is_along { self } else { self.transposed() }
    }

    /// Writes the squared dissimilarities of these rows and columns, the rows `stride` apart.
    pub(super) fn read<T: Float>(
        &self,
        rows: &[usize],
        columns: Range<usize>,
        target: &mut [T],
        stride: usize,
    ) {
        match (self.values, self.is_plain) {
            (Values::Single(view), true) => {
                self.copy(view, rows, columns, target, stride, |value: T| value * value)
            }
            (Values::Double(view), true) => {
                self.copy(view, rows, columns, target, stride, |value: T| value * value)
            }
            (Values::Single(view), false) => {
                self.copy(view, rows, columns, target, stride, |value: T| value)
            }
            (Values::Double(view), false) => {
                self.copy(view, rows, columns, target, stride, |value: T| value)
            }
        }
    }

    fn copy<U: Float, T: Float>(
        &self,
        view: ArrayView2<U>,
        rows: &[usize],
        columns: Range<usize>,
        target: &mut [T],
        stride: usize,
        finish: impl Fn(T) -> T + Copy,
    ) {
        let (convert, first) = (move |value: U| finish(T::of(value.double())), columns.start);
        let storage = Storage { view, condensed: self.condensed };
        let (across, rest) = storage.split(rows, columns);
        if is_run(rows) {
            let column = |place: usize| storage.down(first + place, rows[0]);
            copy_transposed(
                self.level,
                column,
                (rows.len(), across.len()),
                (target, stride),
                convert,
            );
        } else {
            let top = rows.iter().copied().min().unwrap_or(0);
            for column in across {
                let (values, target) = (storage.down(column, top), &mut target[column - first..]);
                for (line, &row) in rows.iter().enumerate() {
                    target[line * stride] = convert(values[row - top]);
                }
            }
        }
        if rest.is_empty() {
            return;
        }
        for (&row, target) in rows.iter().zip(target.chunks_mut(stride)) {
            let run = storage.along(row, rest.clone());
            for column in rest.start..rest.end - run.len() {
                target[column - first] = convert(storage.get(row, column));
            }
            let target = &mut target[rest.end - run.len() - first..][..run.len()];
            vectorized(
                self.level,
                #[inline(always)]
                move || {
                    target.iter_mut().zip(run).for_each(|(cell, &value)| *cell = convert(value))
                },
            );
        }
    }

    /// Calls `visit` with each of these rows' squared dissimilarities in some columns.
    pub(super) fn for_each_row_at(
        &self,
        rows: Range<usize>,
        columns: &[usize],
        visit: impl FnMut(&mut [f64]),
    ) {
        let (condensed, is_plain) = (self.condensed, self.is_plain);
        match self.values {
            Values::Single(view) => {
                Storage { view, condensed }.pick(rows, columns, is_plain, visit)
            }
            Values::Double(view) => {
                Storage { view, condensed }.pick(rows, columns, is_plain, visit)
            }
        }
    }

    /// Notes the memory that [`Matrix::read`] will need for these rows and columns.
    pub(super) fn announce(&self, rows: &[usize], columns: Range<usize>, upcoming: &mut Upcoming) {
        let condensed = self.condensed;
        match self.values {
            Values::Single(view) => Storage { view, condensed }.announce(rows, columns, upcoming),
            Values::Double(view) => Storage { view, condensed }.announce(rows, columns, upcoming),
        }
    }

    /// The matrix with its values as they were given.
    pub(super) fn raw(self) -> Self {
        Self { is_plain: false, ..self }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use proptest::prelude::*;

    use super::*;
    use crate::simd::levels;

    proptest! {
        #![proptest_config(crate::seeded_tests())]

        #[test]
        fn every_storage_reads_the_same(
            items in 2..70_usize,
            cuts in any::<[usize; 4]>(),
            step in prop::sample::select(&[1, 1, 3]),
        ) {
            let value = |(a, b): (usize, usize)| (a.abs_diff(b) * (1 + a + b)) as f32;
            let full = Array2::from_shape_fn((items, items), value);
            let spaced = Array2::from_shape_fn((2 * items, 2 * items), |(a, b)| value((a / 2, b / 2)));
            let pairs = (0..items).flat_map(|a| (a + 1..items).map(move |b| value((a, b))));
            let pairs = ndarray::Array1::from_iter(pairs).insert_axis(ndarray::Axis(0));
            let double = full.mapv(f64::from);
            let span = |a: usize, b: usize| a % items / 2..items - b % items / 2;
            let (rows, columns) = (Vec::from_iter(span(cuts[0], cuts[1]).step_by(step)), span(cuts[2], cuts[3]));
            for (_, level) in levels() {
                let of = |view| Matrix::new(Values::Single(view), true, level);
                for matrix in [
                    of(full.view()),
                    of(full.t()),
                    of(spaced.slice(s![..;2, ..;2])),
                    of(pairs.view()).condensed().unwrap(),
                    Matrix::new(Values::Double(double.t()), true, level),
                ] {
                    let mut read = vec![-1.0; rows.len() * items];
                    matrix.read::<f64>(&rows, columns.clone(), &mut read, items);
                    for (&row, read) in rows.iter().zip(read.chunks(items)) {
                        let mut expected = Vec::from_iter(columns.clone().map(|column| double[(row, column)].powi(2)));
                        expected.resize(items, -1.0);
                        prop_assert_eq!(read, &expected[..]);
                    }
                }
            }
        }
    }
}
