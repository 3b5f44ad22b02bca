//! Points anywhere on a lattice's surface, measured and moved along its geodesics.

use num_complex::Complex64;

use super::axes::Axis;
use super::{Hyperbolic, Lattice};
use crate::Float;
use crate::simd::{Level, vectorized};

/// On a grid the coordinates count columns and rows. Otherwise they are in the Poincare disc.
#[derive(Clone)]
pub struct Points {
    pub coordinates: [Vec<f64>; 2],
}

impl Points {
    /// So many points on unit 0.
    pub fn at_origin(count: usize) -> Self {
        Self { coordinates: [vec![0.0; count], vec![0.0; count]] }
    }

    /// Puts a point on a unit.
    pub fn put(&mut self, point: usize, lattice: &Lattice, unit: usize) {
        let [xs, ys] = &mut self.coordinates;
        [xs[point], ys[point]] = match lattice {
            Lattice::Grid(grid) => grid.axes.each_ref().map(|axis| axis.places[unit].into()),
            Lattice::Hyperbolic(tiling) => [tiling.points[unit].re, tiling.points[unit].im],
        };
    }

    /// Whether all are where distances are finite.
    pub fn are_on(&self, lattice: &Lattice) -> bool {
        let reach = if let Lattice::Grid(_) = lattice { 1e30 } else { 1.0 };
        self.coordinates[0].iter().zip(&self.coordinates[1]).all(|(x, y)| x * x + y * y < reach)
    }

    /// Adds each point's squared distance from a unit to its sum.
    pub fn add_squares<T: Float>(
        &self,
        level: Level,
        lattice: &Lattice,
        unit: usize,
        sums: &mut [T],
    ) {
        match lattice {
            Lattice::Grid(grid) => vectorized(
                level,
                #[inline(always)]
                || {
                    for (axis, places) in grid.axes.iter().zip(&self.coordinates) {
                        let (offset, spacing) = (offsets_to(axis, unit), axis.squared_spacing);
                        for (sum, &place) in sums.iter_mut().zip(places) {
                            *sum += T::of(offset(place).powi(2) * spacing);
                        }
                    }
                },
            ),
            Lattice::Hyperbolic(tiling) => {
                let [xs, ys] = &self.coordinates;
                let point = |point: usize| Complex64::new(xs[point], ys[point]);
                let add = |sum: &mut T, square| *sum += T::of(square);
                tiling.measure(level, unit, point, &mut sums[..xs.len()], add);
            }
        }
    }

    /// Moves each point its share of the way to a unit.
    pub fn pull<T: Float>(&mut self, level: Level, lattice: &Lattice, unit: usize, shares: &[T]) {
        match lattice {
            Lattice::Grid(grid) => vectorized(
                level,
                #[inline(always)]
                || {
                    for (axis, places) in grid.axes.iter().zip(&mut self.coordinates) {
                        let offset = offsets_to(axis, unit);
                        for (place, share) in places.iter_mut().zip(shares) {
                            *place += share.double() * offset(*place);
                        }
                    }
                },
            ),
            Lattice::Hyperbolic(tiling) => {
                let [xs, ys] = &mut self.coordinates;
                for ((x, y), share) in xs.iter_mut().zip(ys).zip(shares) {
                    if *share > T::zero() {
                        let from = Complex64::new(*x, *y);
                        let moved = Hyperbolic::toward(from, tiling.points[unit], share.double());
                        (*x, *y) = (moved.re, moved.im);
                    }
                }
            }
        }
    }
}

/// From a place to the unit's, the shorter way round. A place may be any number of turns away.
#[inline(always)]
fn offsets_to(axis: &Axis, unit: usize) -> impl Fn(f64) -> f64 {
    let target = f64::from(axis.places[unit]);
    let (period, frequency) = (axis.period.min(f64::MAX), axis.period.recip());
    #[inline(always)]
    move |place| (target - place) - period * ((target - place) * frequency).round_ties_even()
}
