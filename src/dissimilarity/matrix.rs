//! The caller's dissimilarities, read and squared a tile at a time.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use crate::Float;
use crate::data::Values;
use crate::search::{Level, prefetch, vectorized};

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
        let first = columns.start;
        if let Some(items) = self.condensed {
            let flat = view.to_slice().expect("a condensed matrix is contiguous");
            // The pairs of `lower` with the items after it.
            let pairs_of =
                |lower: usize| &flat[lower * (2 * items - lower - 1) / 2..][..items - lower - 1];
            let before_all = rows.iter().min().map_or(first, |&row| row.clamp(first, columns.end));
            copy_across(
                |column| (pairs_of(column), column + 1),
                rows,
                first..before_all,
                target,
                stride,
                convert,
            );
            let run = |row: usize| {
                let beyond = (row + 1).clamp(first, columns.end);
                pairs_of(row)
                    .get(beyond.wrapping_sub(row + 1)..columns.end.wrapping_sub(row + 1))
                    .unwrap_or_default()
            };
            for (place, (&row, target)) in rows.iter().zip(target.chunks_mut(stride)).enumerate() {
                let beyond = columns.end - run(row).len();
                for column in before_all..beyond {
                    target[column - first] = if column == row {
                        T::zero()
                    } else {
                        convert(pairs_of(column)[row - column - 1])
                    };
                }
                copy_run(
                    self.level,
                    run(row),
                    run(upcoming(rows, place, items)),
                    &mut target[beyond - first..],
                    convert,
                );
            }
        } else if view.strides()[1] == 1 {
            let run = |row: usize| {
                &view.index_axis_move(Axis(0), row).to_slice().expect("unit stride")
                    [columns.clone()]
            };
            for (place, (&row, target)) in rows.iter().zip(target.chunks_mut(stride)).enumerate() {
                copy_run(
                    self.level,
                    run(row),
                    run(upcoming(rows, place, view.nrows())),
                    target,
                    convert,
                );
            }
        } else if view.strides()[0] == 1 {
            let column = |column| {
                (view.index_axis_move(Axis(1), column).to_slice().expect("unit stride"), 0)
            };
            copy_across(column, rows, columns, target, stride, convert);
        } else {
            for (&row, target) in rows.iter().zip(target.chunks_mut(stride)) {
                target
                    .iter_mut()
                    .zip(columns.clone())
                    .for_each(|(target, column)| *target = convert(view[(row, column)]));
            }
        }
    }

    /// The matrix with its values as they were given.
    pub(super) fn raw(self) -> Self {
        Self { is_plain: false, ..self }
    }
}

/// The row to fetch while the one at `place` is read. Past the list's end, rows mostly go on in order.
fn upcoming(rows: &[usize], place: usize, count: usize) -> usize {
    const AHEAD: usize = 3;
    let ahead = AHEAD.min(rows.len());
    rows.get(place + ahead).copied().unwrap_or((rows[place] + ahead).min(count - 1))
}

fn copy_run<U: Float, T: Float>(
    level: Level,
    source: &[U],
    upcoming: &[U],
    target: &mut [T],
    convert: impl Fn(U) -> T + Copy,
) {
    let ((lines, rest), (targets, rest_target)) =
        (source.as_chunks::<16>(), target[..source.len()].as_chunks_mut::<16>());
    vectorized(
        level,
        #[inline(always)]
        move || {
            for (line, (target, &values)) in targets.iter_mut().zip(lines).enumerate() {
                (0..16).step_by(U::LANES).for_each(|lane| prefetch(upcoming, 16 * line + lane));
                *target = std::array::from_fn(
                    #[inline(always)]
                    |lane| convert(values[lane]),
                );
            }
        },
    );
    rest_target.iter_mut().zip(rest).for_each(|(target, &value)| *target = convert(value));
}

/// Reads where columns lie along the memory. `column` gives one, and the row that it starts at.
fn copy_across<'a, U: Float, T: Float>(
    column: impl Fn(usize) -> (&'a [U], usize),
    rows: &[usize],
    columns: Range<usize>,
    target: &mut [T],
    stride: usize,
    convert: impl Fn(U) -> T,
) {
    // A few columns at a time, so that the reads and the writes both use whole cache lines.
    const TOGETHER: usize = 8;
    for first in columns.clone().step_by(TOGETHER) {
        let group = |first: usize| -> [_; TOGETHER] {
            std::array::from_fn(|next| column((first + next).min(columns.end - 1)))
        };
        for (values, start) in group(first + 2 * TOGETHER) {
            rows.iter()
                .step_by(U::LANES)
                .chain(rows.last())
                .for_each(|row| prefetch(values, row - start));
        }
        let (sources, count) = (group(first), TOGETHER.min(columns.end - first));
        for (&row, target) in rows.iter().zip(target.chunks_mut(stride)) {
            let values = sources.map(|(values, start)| convert(values[row - start]));
            match target[first - columns.start..].first_chunk_mut() {
                Some(target) if count == TOGETHER => *target = values,
                _ => target[first - columns.start..][..count].copy_from_slice(&values[..count]),
            }
        }
    }
}
