//! Turns the columns of a table into lines, a square of vectors at a time.

use fearless_simd::{Level, prelude::*};

use super::{dispatch, load, splat};
use crate::Float;

/// Writes value `line` of `column(place)` to `target[line * stride + place]`, converted.
pub(crate) fn copy_transposed<'a, U: Float, T: Float>(
    level: Level,
    column: impl Fn(usize) -> &'a [U],
    (lines, columns): (usize, usize),
    (target, stride): (&mut [T], usize),
    convert: impl Fn(U) -> T + Copy,
) {
    if lines < U::LANES || columns < U::LANES {
        for place in 0..columns {
            for (line, &value) in column(place)[..lines].iter().enumerate() {
                target[line * stride + place] = convert(value);
            }
        }
        return;
    }
    // The last square overlaps the one before it.
    let starts =
        |count: usize| (0..count).step_by(U::LANES).map(move |at| at.min(count - U::LANES));
    dispatch!(level, simd => for first_place in starts(columns) {
        let mut sources = [&[][..]; 16];
        for (next, source) in sources.iter_mut().enumerate().take(U::LANES) {
            *source = &column(first_place + next)[..lines];
        }
        for first_line in starts(lines) {
            let mut square = [splat(simd, U::zero()); 16];
            for next in 0..U::LANES {
                square[next] = load(simd, &sources[next][first_line..]);
            }
            for _ in 0..U::LANES.ilog2() {
                let before = square;
                for next in 0..U::LANES / 2 {
                    let (upper, lower) = (before[next], before[next + U::LANES / 2]);
                    (square[2 * next], square[2 * next + 1]) = (upper.zip_low(lower), upper.zip_high(lower));
                }
            }
            for (next, values) in square.iter().enumerate().take(U::LANES) {
                let target = &mut target[(first_line + next) * stride + first_place..][..U::LANES];
                for (target, &value) in target.iter_mut().zip(values.as_slice()) {
                    *target = convert(value);
                }
            }
        }
    });
}
