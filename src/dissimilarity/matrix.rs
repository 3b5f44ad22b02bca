//! The caller's dissimilarities, read and squared a tile at a time.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::Float;
use crate::data::Values;
use crate::search::{Level, Prefetcher, vectorized};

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
        let convert = move |value: U| finish(T::of(value.double()));
        let copy_run = |source: &[U], target: &mut [T]| {
            vectorized(
                self.level,
                #[inline(always)]
                move || {
                    for (target, &value) in target.iter_mut().zip(source) {
                        *target = convert(value);
                    }
                },
            );
        };
        let lines = rows.iter().copied().zip(target.chunks_mut(stride));
        if let Some(items) = self.condensed {
            let flat = view.to_slice().expect("a condensed matrix is contiguous");
            // Where the pair (lower, upper) is, less `upper`.
            let offset = |lower: usize| (lower * (2 * items - lower - 3) / 2).wrapping_sub(1);
            for (row, target) in lines {
                let (diagonal, beyond) = (
                    row.clamp(columns.start, columns.end),
                    (row + 1).clamp(columns.start, columns.end),
                );
                for (target, column) in target.iter_mut().zip(columns.start..diagonal) {
                    *target = convert(flat[offset(column).wrapping_add(row)]);
                }
                target[diagonal - columns.start..beyond - columns.start].fill(T::zero());
                if beyond < columns.end {
                    let run = &flat[offset(row).wrapping_add(beyond)..][..columns.end - beyond];
                    copy_run(run, &mut target[beyond - columns.start..]);
                }
            }
        } else if view.strides()[1] == 1 {
            for (row, target) in lines {
                copy_run(&view.row(row).to_slice().expect("unit stride")[columns.clone()], target);
            }
        } else {
            // A few columns at a time, so that the reads and the writes both use whole cache lines.
            const TOGETHER: usize = 8;
            for first in columns.clone().step_by(TOGETHER) {
                let sources: [_; TOGETHER] =
                    std::array::from_fn(|next| view.column((first + next).min(columns.end - 1)));
                let cells =
                    first - columns.start..(first + TOGETHER).min(columns.end) - columns.start;
                for (&row, target) in rows.iter().zip(target.chunks_mut(stride)) {
                    target[cells.clone()]
                        .iter_mut()
                        .zip(&sources)
                        .for_each(|(target, source)| *target = convert(source[row]));
                }
            }
        }
    }

    /// Aims at what [`Matrix::read`] would read, if that lies along the memory.
    pub(super) fn aim(&self, rows: &[usize], columns: Range<usize>, prefetcher: &mut Prefetcher) {
        fn aim<U>(
            view: ArrayView2<U>,
            rows: &[usize],
            columns: Range<usize>,
            prefetcher: &mut Prefetcher,
        ) {
            prefetcher.aim(rows.iter().filter_map(|&row| {
                Some(&view.index_axis_move(Axis(0), row).to_slice()?[columns.clone()])
            }));
        }
        match self.values {
            _ if self.is_condensed() => {}
            Values::Single(view) => aim(view, rows, columns, prefetcher),
            Values::Double(view) => aim(view, rows, columns, prefetcher),
        }
    }

    /// The matrix with its values as they were given.
    pub(super) fn raw(self) -> Self {
        Self { is_plain: false, ..self }
    }
}
