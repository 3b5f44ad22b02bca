//! A tiling of the hyperbolic plane by equilateral triangles (Ritter 1999), in the Poincare disc.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use num_complex::Complex64;

use crate::error::require;
use crate::search::MAX_PROTOTYPES;
use crate::{Float, Result};

/// Up to this many units, all distances are kept in a table: each costs a logarithm.
const TABULATED: usize = 2048;

/// Unit 0 is the center, and the rings follow from the inside out.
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

/// Finds units by place. Points crowd at the rim of the disc, so cells are laid out on the
/// hyperboloid, where units are more than 1 apart.
#[derive(Default)]
struct Places(HashMap<[i64; 2], usize>);

impl Places {
    fn cell(point: Complex64) -> [i64; 2] {
        let spread = point * 8.0 / (1.0 - point.norm_sqr());
        [spread.re.round() as i64, spread.im.round() as i64]
    }

    fn find(&self, point: Complex64) -> Option<usize> {
        let [x, y] = Self::cell(point);
        (0..9).find_map(|near| {
            self.0.get(&[x + (near + 1) % 3 - 1, y + (near / 3 + 1) % 3 - 1]).copied()
        })
    }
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

        let angle = TAU / degree as f64;
        let edge_length = (angle.cos() / (1.0 - angle.cos())).acosh();
        let first_spoke = Complex64::from((edge_length / 2.0).tanh());
        let (mut points, mut edges) = (vec![Complex64::ZERO], Vec::new());
        let (mut parents, mut places) = (vec![first_spoke], Places::default());
        places.0.insert([0, 0], 0);
        for unit in 0..count {
            let (point, spoke) = (points[unit], recenter(parents[unit], points[unit]));
            for turn in 0..degree {
                // The spoke's length is known, and taking it afresh keeps errors from growing.
                let neighbor = recenter(
                    first_spoke * Complex64::cis(spoke.arg() + turn as f64 * angle),
                    -point,
                );
                let known = places.find(neighbor);
                if known.is_none() && unit < count - ring {
                    places.0.insert(Places::cell(neighbor), points.len());
                    edges.push([unit, points.len()]);
                    points.push(neighbor);
                    parents.push(point);
                }
                edges.extend(known.filter(|&other| other > unit).map(|other| [unit, other]));
            }
        }
        Ok(Self { points, edges, edge_length, table: OnceLock::new() })
    }

    /// In edge lengths.
    fn squared_distance(&self, a: Complex64, b: Complex64) -> f64 {
        let half_sinh = ((a - b).norm_sqr() / ((1.0 - a.norm_sqr()) * (1.0 - b.norm_sqr()))).sqrt();
        (2.0 * half_sinh.asinh() / self.edge_length).powi(2)
    }

    pub(super) fn squared_distances<T: Float>(&self, from: usize, target: &mut [T]) {
        let row = |from: usize| {
            self.points.iter().map(move |&to| self.squared_distance(self.points[from], to))
        };
        let count = self.points.len();
        if count <= TABULATED {
            let table = self.table.get_or_init(|| (0..count).flat_map(row).collect());
            target
                .iter_mut()
                .zip(&table[from * count..])
                .for_each(|(target, &value)| *target = T::of(value));
        } else {
            target.iter_mut().zip(row(from)).for_each(|(target, value)| *target = T::of(value));
        }
    }
}
