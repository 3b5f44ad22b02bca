//! Makes the 16-bit copy of a vector, and bounds its error.

use fearless_simd::{f32x16, i32x16, prelude::*};

use crate::Float;
use crate::simd::{Aligned, Level, dispatch, fold_blocks, fold_four, with_length};
use crate::space::PADDING;

/// Rows that share one pass over the prototypes.
pub(crate) const BLOCK: usize = 8;
/// Prototypes in a tile of copies. The tiles come in pairs, as the kernel takes them.
pub(super) const TILE: usize = 16;
/// Bounds the relative rounding error of the few float32 operations in an estimate.
pub(super) const ROUNDING: f32 = 2e-6;
/// The norm of every copy: it fits 16 bits, and the product of two fits 32.
const NORM: f32 = 32_000.0;
/// Vectors are kept within this factor of unit length, where float32 can square them.
const RANGE: f32 = 1e15;

/// What goes with a vector's integers.
#[derive(Clone, Copy, Default)]
pub(super) struct Copied {
    /// The length of one integer unit.
    pub step: f32,
    /// Rounded down, so that estimates never come out too high.
    pub squared_norm: f32,
    pub slack: f32,
}

/// Moves vectors to where float32 holds them well: centered on the prototypes, at unit scale.
#[derive(Clone)]
pub(super) struct Frame<T> {
    pub center: Aligned<T>,
    pub unit: T,
    /// Two features share a 32-bit word.
    pub words: usize,
    /// A copy's error in steps: half a step in each feature, and one for all float errors.
    error: f32,
}

impl<T: Float> Frame<T> {
    pub fn new(prototypes: &[T], width: usize) -> Self {
        const SAMPLES: usize = 15;
        let stride = width.next_multiple_of(PADDING);
        let rows = prototypes.chunks_exact(stride);
        let sample: Vec<_> = rows.clone().step_by(rows.len().div_ceil(SAMPLES)).collect();
        // Medians, since one far prototype would drag a mean away from all the others.
        let (mut center, mut column) = (Aligned::filled(stride, T::zero()), Vec::new());
        let mut spread = T::zero();
        for (feature, center) in center[..width].iter_mut().enumerate() {
            column.clear();
            column.extend(sample.iter().map(|row| row[feature].double()));
            column.sort_unstable_by(f64::total_cmp);
            *center = T::of(column[column.len() / 2]);
            spread = spread.max(T::of(column[column.len() - 1] - column[0]));
        }
        let unit = if spread > T::NEGLIGIBLE { spread.recip() } else { T::one() };
        let plain = Self::plain(stride, width.div_ceil(2));
        Self { center, unit, ..plain }
    }

    /// One that leaves vectors as they are.
    pub fn plain(stride: usize, words: usize) -> Self {
        let error = (words as f32 / 2.0).sqrt() + 1.0;
        Self { center: Aligned::filled(stride, T::zero()), unit: T::one(), words, error }
    }

    /// The room that a copy needs: its last store runs past the vector's words.
    pub fn room(&self) -> usize {
        self.center.len() / 2 + TILE / 2
    }

    #[inline(always)]
    fn centered<S: Simd>(
        &self,
        simd: S,
        values: &[T; PADDING],
        center: &[T; PADDING],
    ) -> f32x16<S> {
        let mut lanes = [0.0; PADDING];
        for lane in 0..PADDING {
            lanes[lane] = ((values[lane] - center[lane]) * self.unit).double() as f32;
        }
        lanes.simd_into(simd)
    }

    /// Copies up to [`BLOCK`] vectors, whose words go [`Frame::room`] apart.
    ///
    /// Each step is taken for all of them at once, since roots and sums across lanes are slow.
    pub fn copy_all(
        &self,
        level: Level,
        vectors: &[&[T]],
        words: &mut [i32],
        copies: &mut [Copied; BLOCK],
    ) {
        let (center, room) = (&self.center[..], self.room());
        dispatch!(level, simd => with_length!(center in [16, 32] => self.copy_lines(simd, center, vectors, (words, room), copies),
            else self.copy_lines(simd, center, vectors, (words, room), copies)));
    }

    #[inline(always)]
    fn copy_lines<S: Simd>(
        &self,
        simd: S,
        center: &[T],
        vectors: &[&[T]],
        (words, room): (&mut [i32], usize),
        copies: &mut [Copied; BLOCK],
    ) {
        let (center, mut squares) = (center.as_chunks().0, [f32x16::splat(simd, 0.0); BLOCK]);
        for (squares, vector) in squares.iter_mut().zip(vectors) {
            let mut sums = f32x16::splat(simd, 0.0);
            for (values, center) in vector.as_chunks().0[..center.len()].iter().zip(center) {
                let centered = self.centered(simd, values, center);
                sums = centered.mul_add(centered, sums);
            }
            *squares = sums;
        }
        let norms = totals(squares).sqrt();
        let is_in_range = norms.simd_le(RANGE);
        let steps =
            is_in_range.select((norms + RANGE.recip()) * NORM.recip(), f32x16::splat(simd, 0.0));
        let scales = f32x16::splat(simd, 1.0) / steps;
        for (place, vector) in vectors.iter().enumerate() {
            let (mut sums, words) = (i32x16::splat(simd, 0), &mut words[place * room..][..room]);
            for (line, (values, center)) in
                vector.as_chunks().0[..center.len()].iter().zip(center).enumerate()
            {
                let scaled = self.centered(simd, values, center) * scales[place];
                let packed = scaled
                    .round_ties_even()
                    .to_int::<i32x16<_>>()
                    .saturating_narrow(i32x16::splat(simd, 0));
                sums += packed.pairwise_dot_product(packed);
                packed.bitcast::<i32x16<_>>().store_slice(&mut words[line * TILE / 2..][..TILE]);
            }
            squares[place] = sums.to_float();
        }
        let squared_norms = totals(squares) * steps * steps * (1.0 - ROUNDING);
        // The second term is a floor for underflow.
        let slacks = is_in_range
            .select(steps * self.error + RANGE.recip(), f32x16::splat(simd, f32::INFINITY));
        for (place, copy) in copies.iter_mut().enumerate() {
            *copy = Copied {
                step: steps[place],
                squared_norm: squared_norms[place],
                slack: slacks[place],
            };
        }
    }
}

/// The sum of each vector, in the first lanes.
#[inline(always)]
fn totals<S: Simd>([a, b, c, d, e, f, g, h]: [f32x16<S>; BLOCK]) -> f32x16<S> {
    let (low, high) =
        (fold_four::<f32, S>([a, b, c, d], 1.0), fold_four::<f32, S>([e, f, g, h], 1.0));
    let halves = fold_blocks::<f32, S>(low, high);
    fold_blocks::<f32, S>(halves, halves)
}
