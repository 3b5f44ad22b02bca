//! Adds rows to tables of float64 sums.

use fearless_simd::{Level, f64x4, f64x8, prelude::*};

use crate::Float;
use crate::data::{Batch, Row};
use crate::search::{BLOCK, Match};
use crate::simd::{Aligned, counting, dispatch, load, with_length};

/// Weighted sums of rows for each prototype, and the weights behind them.
///
/// A prototype's line has the features, then the weight, then zeros up to whole vectors. Where
/// values may be missing, it has the padded features and then a weight for each.
#[derive(Clone, Default)]
pub(super) struct Totals {
    pub table: Aligned<f64>,
    pub columns: usize,
    width: usize,
    pub has_gaps: bool,
    /// The rows being added, each laid out like a line of the table.
    addends: Aligned<f64>,
}

impl Totals {
    pub fn new(prototypes: usize, width: usize, has_gaps: bool) -> Self {
        let columns = match has_gaps {
            true => 2 * width.next_multiple_of(f64::LANES),
            false => (width + 1).next_multiple_of(f64::LANES),
        };
        let [table, addends] =
            [prototypes, BLOCK].map(|lines| Aligned::filled(lines * columns, 0.0));
        Self { table, columns, width, has_gaps, addends }
    }

    /// A prototype's sums, and their weights: one for each, or one for all.
    pub fn line(&self, index: usize) -> (&[f64], &[f64]) {
        let line = &self.table[index * self.columns..][..self.columns];
        let weights = if self.has_gaps {
            &line[self.columns / 2..][..self.width]
        } else {
            &line[self.width..][..1]
        };
        (&line[..self.width], weights)
    }

    /// Adds each row to its `(prototype, share)` pairs.
    #[inline(always)]
    pub fn add<'a, T: Float, Shares: Iterator<Item = (usize, f64)>>(
        &mut self,
        level: Level,
        rows: impl Iterator<Item = (Row<'a, T>, Shares)>,
    ) {
        let (table, addend, width, has_gaps) =
            (&mut *self.table, &mut self.addends[..self.columns], self.width, self.has_gaps);
        dispatch!(level, simd => {
            let (table, addend) = (&mut *table, &mut *addend);
            for (row @ Row { values, weight, .. }, shares) in rows {
                if width < 8 && !has_gaps {
                    // The whole line stays in a register.
                    let mut line = [0.0; 8];
                    lay_out(simd, values, width, false, &mut line);
                    add_shares(simd, table, &line, weight, shares);
                } else {
                    lay_out(simd, values, width, has_gaps, addend);
                    weigh(addend, row.trust());
                    let addend = &*addend;
                    with_length!(addend in [16, 24, 32, 40] => add_shares(simd, table, addend, weight, shares),
                        else add_shares(simd, table, addend, weight, shares));
                }
            }
        });
    }

    /// Adds each complete row to its winner alone. Laying the rows out would cost more than the
    /// sums.
    #[inline(always)]
    pub fn add_plain<T: Float>(
        &mut self,
        level: Level,
        batch: &Batch<T>,
        nearest: &[[Match<T>; 1]],
    ) {
        let (table, columns, stride) = (&mut *self.table, self.columns, batch.row(0).values.len());
        let features = &batch.row(0).values[..self.width];
        dispatch!(level, simd => with_length!(features in [2, 3] => add_rows(simd, table, (features.len(), stride, columns), batch, nearest),
            else add_rows(simd, table, (features.len(), stride, columns), batch, nearest)));
    }

    /// Adds up to [`BLOCK`] rows in one pass over the table. `shares` has each prototype's.
    pub fn add_block<'a, T: Float>(
        &mut self,
        level: Level,
        rows: impl Iterator<Item = Row<'a, T>>,
        shares: &[[f64; BLOCK]],
    ) {
        dispatch!(level, simd => {
            let mut weights = [0.0; BLOCK];
            for ((row, addend), weight) in rows.zip(self.addends.chunks_exact_mut(self.columns)).zip(&mut weights) {
                lay_out(simd, row.values, self.width, self.has_gaps, addend);
                weigh(addend, row.trust());
                *weight = row.weight;
            }
            add_products(simd, &mut self.table, &self.addends, weights, shares);
        });
    }
}

#[inline(always)]
fn add_rows<T: Float, S: Simd>(
    simd: S,
    table: &mut [f64],
    (width, stride, columns): (usize, usize, usize),
    batch: &Batch<T>,
    nearest: &[[Match<T>; 1]],
) {
    for (position, (row, [found])) in
        batch.values_from(0).chunks_exact(stride).zip(nearest).enumerate()
    {
        let (line, weight) =
            (&mut table[found.index * columns..][..=width], batch.weight(position));
        let ((fours, rest), (sums, last_sums)) =
            (row[..width].as_chunks::<4>(), line[..width].as_chunks_mut::<4>());
        for (sums, values) in sums.iter_mut().zip(fours) {
            *sums = (f64x4::simd_from(simd, values.map(T::double)) * weight
                + f64x4::simd_from(simd, *sums))
            .to_array();
        }
        last_sums.iter_mut().zip(rest).for_each(|(sum, value)| *sum += value.double() * weight);
        line[width] += weight;
    }
}

#[inline(always)]
fn add_products<S: Simd>(
    simd: S,
    table: &mut [f64],
    addends: &[f64],
    weights: [f64; BLOCK],
    shares: &[[f64; BLOCK]],
) {
    let (table, addends) = (table.as_chunks_mut::<8>().0, addends.as_chunks::<8>().0);
    let lines = addends.len() / BLOCK;
    for line in 0..lines {
        let mut rows = [f64x8::splat(simd, 0.0); BLOCK];
        for (row, values) in rows.iter_mut().enumerate() {
            *values = f64x8::simd_from(simd, addends[row * lines + line]) * weights[row];
        }
        for (index, shares) in shares.iter().enumerate() {
            let sums = &mut table[index * lines + line];
            // Two chains, since each product waits for the one before.
            let mut halves = [f64x8::simd_from(simd, *sums), f64x8::splat(simd, 0.0)];
            for row in 0..BLOCK {
                halves[row % 2] = rows[row].mul_add(shares[row], halves[row % 2]);
            }
            *sums = (halves[0] + halves[1]).to_array();
        }
    }
}

/// Writes whole vectors only, since reading one back from smaller stores would stall.
#[inline(always)]
fn lay_out<T: Float, S: Simd>(
    simd: S,
    row: &[T],
    width: usize,
    has_gaps: bool,
    addend: &mut [f64],
) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let lines = addend.as_chunks_mut::<8>().0;
    let feature_lines = if has_gaps { lines.len() / 2 } else { lines.len() };
    for line in 0..feature_lines {
        let places = counting::<f64, S>(simd, 8 * line);
        let mut values = zero;
        if let Some(eight) = row.get(8 * line..).and_then(<[T]>::first_chunk::<8>) {
            values = eight.map(T::double).simd_into(simd);
        } else {
            for (feature, value) in row.iter().enumerate().skip(8 * line) {
                values = places
                    .simd_eq(feature as i32 as f64)
                    .select(f64x8::splat(simd, value.double()), values);
            }
        }
        if has_gaps {
            lines[line] = values.is_nan().select(zero, values).to_array();
            lines[feature_lines + line] = values.is_nan().select(zero, one).to_array();
        } else {
            lines[line] = places.simd_eq(width as f64).select(one, values).to_array();
        }
    }
}

/// Multiplies each value, and its weight, by the trust in it. A row that has any may have gaps.
#[inline(always)]
fn weigh<T: Float>(addend: &mut [f64], trust: &[T]) {
    if !trust.is_empty() {
        for half in addend.chunks_exact_mut(addend.len() / 2) {
            half.iter_mut().zip(trust).for_each(|(value, trust)| *value *= trust.double());
        }
    }
}

#[inline(always)]
fn add_shares<S: Simd>(
    simd: S,
    table: &mut [f64],
    addend: &[f64],
    weight: f64,
    shares: impl Iterator<Item = (usize, f64)>,
) {
    for (index, share) in shares {
        let (sums, _) =
            table[index * addend.len()..][..addend.len()].as_chunks_mut::<{ f64::LANES }>();
        for (sums, addend) in sums.iter_mut().zip(addend.as_chunks::<{ f64::LANES }>().0) {
            load(simd, addend).mul_add(share * weight, load(simd, sums)).store_slice(sums);
        }
    }
}
