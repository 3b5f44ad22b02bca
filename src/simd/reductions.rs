//! Extremes and sums of plain slices.

use fearless_simd::{Level, prelude::*};

use super::{Vector, dispatch, load, splat};
use crate::Float;

/// The largest magnitude among the values that are numbers, and whether any is NaN.
pub(crate) fn survey<T: Float>(level: Level, values: &[T]) -> (T, bool) {
    dispatch!(level, simd => {
        // Magnitudes are ordered like their bits, and NaN comes last, so one maximum mostly tells all.
        let (mut bits, mut lines) = (splat(simd, T::zero()).to_bits(), values.chunks_exact(T::LANES));
        for line in &mut lines {
            bits = bits.max(load(simd, line).abs().to_bits());
        }
        let mut largest = Vector::<T, _>::from_bits(bits);
        let nan = largest.is_nan();
        if nan.any_true() {
            largest = splat(simd, T::zero());
            for line in values.chunks_exact(T::LANES) {
                let line = load(simd, line);
                largest = line.is_nan().select(splat(simd, T::zero()), line.abs()).max(largest);
            }
        }
        let so_far = (largest.reduce_max(), nan.any_true());
        (lines.remainder().iter())
            .fold(so_far, |(largest, nan), value| (largest.max(value.abs()), nan | value.is_nan()))
    })
}

/// The lowest and the highest among the values and 0, and the sum of the values or of their
/// squares. A NaN makes the sum NaN, and leaves the rest without meaning.
pub(crate) fn extent<T: Float>(level: Level, values: &[T], is_squared: bool) -> [T; 3] {
    dispatch!(level, simd => {
        let [mut lowest, mut highest, mut sums] = [splat(simd, T::zero()); 3];
        let mut lines = values.chunks_exact(T::LANES);
        for line in &mut lines {
            let line = load(simd, line);
            (lowest, highest) = (lowest.min(line), highest.max(line));
            sums += if is_squared { line * line } else { line };
        }
        let so_far = [lowest.reduce_min(), highest.reduce_max(), sums.reduce_sum()];
        lines.remainder().iter().fold(so_far, |[lowest, highest, sum], &value| {
            [lowest.min(value), highest.max(value), sum + if is_squared { value * value } else { value }]
        })
    })
}

/// The first position at which `sign` times the value is largest.
pub(crate) fn first_largest(level: Level, values: &[f64], sign: f64) -> usize {
    const CHUNK: usize = 64;
    let (chunks, _) = values.as_chunks::<CHUNK>();
    let (mut largest, mut start) = (f64::NEG_INFINITY, 0);
    dispatch!(level, simd => for (number, chunk) in chunks.iter().enumerate() {
        let mut lanes = splat(simd, f64::NEG_INFINITY);
        for line in chunk.as_chunks::<{ f64::LANES }>().0 {
            lanes = lanes.max(load(simd, line) * sign);
        }
        if lanes.simd_gt(largest).any_true() {
            (largest, start) = (lanes.reduce_max(), number * CHUNK);
        }
    });
    let candidates =
        (start..values.len().min(start + CHUNK)).chain(chunks.len() * CHUNK..values.len());
    candidates.fold(
        start,
        |best, next| if sign * values[next] > sign * values[best] { next } else { best },
    )
}
