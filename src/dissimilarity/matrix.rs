//! The caller's dissimilarities, read and squared a tile at a time.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::Float;
use crate::data::Values;
use crate::search::{Level, Upcoming, copy_transposed, vectorized};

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

fn is_run(rows: &[usize]) -> bool {
    !rows.is_empty() && rows.windows(2).all(|pair| pair[0] + 1 == pair[1])
}

/// Which entries of the matrix are next to each other in memory.
struct Storage<'a, U> {
    view: ArrayView2<'a, U>,
    condensed: Option<usize>,
}

impl<'a, U: Float> Storage<'a, U> {
    /// The columns in which these rows lie along the memory, and the rest, which follow them.
    fn split(&self, rows: &[usize], columns: Range<usize>) -> (Range<usize>, Range<usize>) {
        let middle = match (self.condensed, self.view.strides()) {
            (Some(_), _) => rows.iter().min().map_or(0, |&row| row),
            (None, &[1, step]) if step != 1 => columns.end,
            _ => 0,
        }
        .clamp(columns.start, columns.end);
        (columns.start..middle, middle..columns.end)
    }

    /// One of the first kind of columns, from a row on.
    #[inline]
    fn down(&self, column: usize, top: usize) -> &'a [U] {
        match self.condensed {
            Some(items) => &self.pairs_of(column, items)[top - column - 1..],
            None => {
                &self.view.index_axis_move(Axis(1), column).to_slice().expect("unit stride")[top..]
            }
        }
    }

    /// As many of the last of these columns as lie along the memory in this row.
    #[inline]
    fn along(&self, row: usize, columns: Range<usize>) -> &'a [U] {
        match self.condensed {
            Some(items) => {
                let [start, end] =
                    [columns.start, columns.end].map(|at| at.saturating_sub(row + 1));
                &self.pairs_of(row, items)[start..end]
            }
            None => {
                self.view.index_axis_move(Axis(0), row).to_slice().map_or(&[], |row| &row[columns])
            }
        }
    }

    #[inline]
    fn get(&self, row: usize, column: usize) -> U {
        match self.condensed {
            Some(_) if row == column => U::zero(),
            Some(items) => self.pairs_of(row.min(column), items)[row.abs_diff(column) - 1],
            None => self.view[(row, column)],
        }
    }

    /// In a condensed matrix, the pairs of `lower` with the items after it.
    #[inline]
    fn pairs_of(&self, lower: usize, items: usize) -> &'a [U] {
        let flat = self.view.to_slice().expect("a condensed matrix is contiguous");
        &flat[lower * (2 * items - lower - 1) / 2..][..items - lower - 1]
    }

    fn announce(&self, rows: &[usize], columns: Range<usize>, upcoming: &mut Upcoming) {
        let (across, rest) = self.split(rows, columns);
        if is_run(rows) {
            across.for_each(|column| upcoming.push(&self.down(column, rows[0])[..rows.len()]));
        }
        if !rest.is_empty() {
            rows.iter().for_each(|&row| upcoming.push(self.along(row, rest.clone())));
        }
    }
}
