//! Makes the 16-bit copy of a vector, and bounds its error.

use fearless_simd::{f32x16, i32x16, prelude::*};

use crate::Float;
use crate::simd::Aligned;
use crate::space::PADDING;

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
        Self { center, unit, words: width.div_ceil(2) }
    }

    /// The room that [`Frame::copy`] needs: its last store runs past the vector's words.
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

    #[inline(always)]
    pub fn norm<S: Simd>(&self, simd: S, vector: &[T]) -> f32 {
        let mut squares = f32x16::splat(simd, 0.0);
        for (values, center) in vector.as_chunks().0.iter().zip(self.center.as_chunks().0) {
            let centered = self.centered(simd, values, center);
            squares = centered.mul_add(centered, squares);
        }
        squares.reduce_sum().sqrt()
    }

    #[inline(always)]
    pub fn copy<S: Simd>(&self, simd: S, vector: &[T], norm: f32, words: &mut [i32]) -> Copied {
        let lines = vector.as_chunks().0.iter().zip(self.center.as_chunks().0);
        if norm.is_nan() || norm > RANGE {
            return Copied { step: 0.0, squared_norm: 0.0, slack: f32::INFINITY };
        }
        let step = (norm + RANGE.recip()) * NORM.recip();
        let scale = step.recip();
        let mut squares = i32x16::splat(simd, 0);
        for (line, (values, center)) in lines.enumerate() {
            let rounded: i32x16<S> =
                (self.centered(simd, values, center) * scale).round_ties_even().to_int();
            let packed = rounded.narrow(i32x16::splat(simd, 0));
            squares += packed.pairwise_dot_product(packed);
            packed.bitcast::<i32x16<S>>().store_slice(&mut words[line * TILE / 2..][..TILE]);
        }
        Copied {
            step,
            squared_norm: squares.reduce_sum() as f32 * step * step * (1.0 - ROUNDING),
            // Half a step in each feature, one for all float errors, and a floor for underflow.
            slack: step * ((self.words as f32 / 2.0).sqrt() + 1.0) + RANGE.recip(),
        }
    }
}
