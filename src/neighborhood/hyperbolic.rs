//! A tiling of the hyperbolic plane by equilateral triangles (Ritter 1999), in the Poincare disc.

use std::f64::consts::TAU;
use std::sync::OnceLock;

use num_complex::Complex64;

use crate::error::require;
use crate::search::MAX_PROTOTYPES;
use crate::simd::{Level, squared_inverse_sinh};
use crate::{Float, Result, memory};

/// Up to this many units, all distances are kept in a table: each costs a logarithm.
const TABULATED: usize = 2048;

/// Unit 0 is the center, and the rings follow from the inside out, each counterclockwise.
pub struct Hyperbolic {
    pub(super) points: Vec<Complex64>,
    pub(super) edges: Vec<[usize; 2]>,
    edge_length: f64,
    table: OnceLock<Vec<f64>>,
}

/// The isometry of the disc that takes `origin` to 0. Negating `origin` undoes it.
fn recenter(point: Complex64, origin: Complex64) -> Complex64 {
    (point - origin) / (1.0 - origin.conj() * point)
}

impl Hyperbolic {
    pub fn new(rings: usize, degree: usize) -> Result<Self> {
        require!(rings >= 1, "rings must be at least 1.");
        require!((7..=64).contains(&degree), "degree must be from 7 to 64, not {degree}.");
        let (mut inner, mut ring, mut count) = (0, degree, 1 + degree);
        for _ in 1..rings {
            (inner, ring) = (ring, (degree - 4) * ring - inner);
            count += ring;
            require!(
                count <= MAX_PROTOTYPES,
                "{rings} rings of degree {degree} have more than 1,000,000 units, the limit."
            );
        }

        memory::ensure::<[usize; 2]>(12 * count);
        let angle = TAU / degree as f64;
        let edge_length = (angle.cos() / (1.0 - angle.cos())).acosh();
        let spoke = |direction: f64| Complex64::from_polar((edge_length / 2.0).tanh(), direction);
        let mut points = vec![Complex64::ZERO];
        points.extend((0..degree).map(|turn| spoke(turn as f64 * angle)));
        // A unit has one or two neighbors in the ring before its own: the clockwise one first.
        let mut parents = vec![[0, 0]; points.len()];
        let mut edges = Vec::new();
        let mut ring = 1..points.len();
        while !ring.is_empty() {
            let before = |unit: usize| if unit == ring.start { ring.end - 1 } else { unit - 1 };
            for unit in ring.clone() {
                let [first, second] = parents[unit];
                edges.extend(
                    [first, second, before(unit)].map(|other| [other.min(unit), other.max(unit)]),
                );
                if ring.end == count {
                    continue;
                }
                // Turning from the first parent leads past a ring neighbor to the outward ones. The
                // first of those is shared with the unit before, which leaves its last one to us.
                let inward = recenter(points[first], points[unit]).arg();
                for turn in 2..degree - 2 - usize::from(first != second) {
                    points.push(recenter(spoke(inward + turn as f64 * angle), -points[unit]));
                    parents.push([if turn == 2 { before(unit) } else { unit }, unit]);
                }
            }
            ring = ring.end..points.len();
        }
        Ok(Self { points, edges, edge_length, table: OnceLock::new() })
    }

    /// Calls `visit` with each target and the squared distance, in edge lengths, from its point to
    /// a unit.
    #[inline]
    pub(super) fn measure<E>(
        &self,
        level: Level,
        unit: usize,
        point: impl Fn(usize) -> Complex64,
        targets: &mut [E],
        visit: impl Fn(&mut E, f64),
    ) {
        const TOGETHER: usize = 64;
        let (to, factor) = (self.points[unit], (2.0 / self.edge_length).powi(2));
        for (first, targets) in (0..).step_by(TOGETHER).zip(targets.chunks_mut(TOGETHER)) {
            let mut squares = [0.0; TOGETHER];
            for (square, from) in squares.iter_mut().zip((first..first + targets.len()).map(&point))
            {
                *square =
                    (from - to).norm_sqr() / ((1.0 - from.norm_sqr()) * (1.0 - to.norm_sqr()));
            }
            squared_inverse_sinh(level, &mut squares[..targets.len().next_multiple_of(8)], factor);
            targets.iter_mut().zip(squares).for_each(|(target, square)| visit(target, square));
        }
    }

    /// The point that is this share of the way along the geodesic.
    pub(super) fn toward(from: Complex64, to: Complex64, share: f64) -> Complex64 {
        let seen = recenter(to, from);
        match seen.norm_sqr().sqrt() {
            0.0 => from,
            length => recenter(seen * ((share * length.min(1.0).atanh()).tanh() / length), -from),
        }
    }

    pub(super) fn squared_distances<T: Float>(&self, level: Level, from: usize, target: &mut [T]) {
        let (count, point) = (self.points.len(), |unit: usize| self.points[unit]);
        if count > TABULATED {
            let write = |target: &mut T, square| *target = T::of(square);
            return self.measure(level, from, point, &mut target[..count], write);
        }
        let table = self.table.get_or_init(|| {
            let mut table = memory::filled(count * count, 0.0);
            // Lattices are shared, so the table's bits must not depend on who asks first.
            for (unit, row) in table.chunks_exact_mut(count).enumerate() {
                self.measure(Level::new(), unit, point, row, |target, square| *target = square);
            }
            table
        });
        target
            .iter_mut()
            .zip(&table[from * count..])
            .for_each(|(target, &square)| *target = T::of(square));
    }
}
