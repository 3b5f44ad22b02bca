//! Which entries of a matrix are next to each other in memory: by rows, by columns, or condensed.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::Float;
use crate::simd::Upcoming;

pub(super) struct Storage<'a, U> {
    pub view: ArrayView2<'a, U>,
    pub condensed: Option<usize>,
}

impl<'a, U: Float> Storage<'a, U> {
    /// The columns in which these rows lie along the memory, and the rest, which follow them.
    pub fn split(&self, rows: &[usize], columns: Range<usize>) -> (Range<usize>, Range<usize>) {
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
    pub fn down(&self, column: usize, top: usize) -> &'a [U] {
        match self.condensed {
            Some(items) => &self.pairs_of(column, items)[top - column - 1..],
            None => {
                &self.view.index_axis_move(Axis(1), column).to_slice().expect("unit stride")[top..]
            }
        }
    }

    /// As many of the last of these columns as lie along the memory in this row.
    #[inline]
    pub fn along(&self, row: usize, columns: Range<usize>) -> &'a [U] {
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
    pub fn get(&self, row: usize, column: usize) -> U {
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

    pub fn pick(
        &self,
        rows: Range<usize>,
        columns: &[usize],
        is_plain: bool,
        mut visit: impl FnMut(&mut [f64]),
    ) {
        let mut squares = vec![0.0; columns.len()];
        let square = |value: U| if is_plain { value * value } else { value }.double();
        for row in rows {
            let cells = squares.iter_mut().zip(columns);
            match self.condensed {
                Some(_) => cells.for_each(|(cell, &column)| *cell = square(self.get(row, column))),
                None => {
                    let line = self.view.row(row);
                    cells.for_each(|(cell, &column)| *cell = square(line[column]));
                }
            }
            visit(&mut squares);
        }
    }

    pub fn announce(&self, rows: &[usize], columns: Range<usize>, upcoming: &mut Upcoming) {
        let (across, rest) = self.split(rows, columns);
        if is_run(rows) {
            across.for_each(|column| upcoming.push(&self.down(column, rows[0])[..rows.len()]));
        }
        if !rest.is_empty() {
            rows.iter().for_each(|&row| upcoming.push(self.along(row, rest.clone())));
        }
    }
}

/// Whether each row follows the one before.
pub(super) fn is_run(rows: &[usize]) -> bool {
    !rows.is_empty() && rows.array_windows().all(|&[row, next]| row + 1 == next)
}
