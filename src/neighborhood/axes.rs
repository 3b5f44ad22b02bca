//! Distances between the units of a grid.

use fearless_simd::{Level, prelude::*};

use crate::Float;
use crate::simd::{Vector, dispatch, splat};

/// One axis of a grid.
pub(super) struct Axis {
    /// Each unit's place, padded to a multiple of 16. Halves of integers are exact in float32.
    pub places: Vec<f32>,
    /// The length after which the axis wraps round, or infinity.
    pub period: f64,
    /// The squared distance between two places that are 1 apart.
    pub squared_spacing: f64,
}

impl Axis {
    /// The square of an offset along the axis, taken the shorter way round.
    pub fn squared(&self, offset: f64) -> f64 {
        offset.abs().min(self.period - offset.abs()).powi(2) * self.squared_spacing
    }
}

/// [`Axis::squared`] from one unit to each from `first` on, summed over both axes. The target is a
/// whole number of vectors.
pub(super) fn squared_offsets<T: Float>(
    level: Level,
    axes: &[Axis; 2],
    (from, first): (usize, usize),
    target: &mut [T],
) {
    let axes = axes.each_ref().map(|axis| {
        let constants = [axis.places[from].into(), axis.period, axis.squared_spacing];
        (&axis.places[first..][..target.len()], constants.map(T::of))
    });
    dispatch!(level, simd => {
        let [across, down] = axes;
        for (line, target) in target.chunks_exact_mut(T::LANES).enumerate() {
            let mut sums = splat(simd, T::zero());
            for (places, [origin, period, squared_spacing]) in [across, down] {
                let places = &places[line * T::LANES..][..T::LANES];
                let places = Vector::<T, _>::from_fn(simd, #[inline(always)] |lane| T::of(places[lane].into()));
                let offsets = (places - splat(simd, origin)).abs();
                let offsets = offsets.min(splat(simd, period) - offsets);
                sums = (offsets * offsets).mul_add(splat(simd, squared_spacing), sums);
            }
            sums.store_slice(target);
        }
    });
}
