//! The oddness of rows: the geometric mean of their distances to several codebooks.

use std::array::from_fn;

use fearless_simd::prelude::*;

use crate::error::require;
use crate::parallel::Runner;
use crate::search::tiles::{LANES, Line, for_each_tile, nearest, project};
use crate::simd::{Level, dispatch};
use crate::{Float, Result, Values};

/// Added to each squared distance, in units of a typical one, so that no codebook alone can make a
/// row ordinary.
const FLOOR: f32 = 0.05;
/// Standard values are cut off here, so that their squares can be summed in float32.
const LARGEST: f64 = 1e12;

/// One way to measure rows, with its codebooks.
pub struct Geometry {
    /// A feature's standard value is `(value - center) / unit`.
    pub centers: Vec<f64>,
    pub units: Vec<f64>,
    /// Whether a standard value `u` then becomes `u / (1 + u^2)^(3/8)`, which shortens long tails.
    pub is_compressed: bool,
    /// After that, each feature has its offset taken off and is multiplied by its gain.
    pub offsets: Vec<f32>,
    pub gains: Vec<f32>,
    /// Orthonormal directions, one after the other. The prototypes have a coordinate for each.
    pub axes: Vec<f32>,
    /// What multiplies the coordinate on each axis, and then what lies outside all of them.
    pub stretches: Vec<f32>,
    /// The prototypes of each codebook, with a typical squared distance to them.
    pub codebooks: Vec<(Vec<f32>, f32)>,
}

impl Geometry {
    pub fn check(&self) -> Result<()> {
        let (width, rank) = (self.centers.len(), self.stretches.len().saturating_sub(1));
        let within = |values: &[f32], limit: f32| values.iter().all(|value| value.abs() <= limit);
        require!(
            self.centers.iter().all(|center| center.is_finite())
                && self.units.iter().all(|unit| unit.is_normal())
                && within(&self.offsets, LARGEST as f32)
                && within(&self.gains, 2.0)
                && within(&self.axes, 2.0)
                && within(&self.stretches, 1e5)
                && [self.units.len(), self.offsets.len(), self.gains.len()] == [width; 3]
                && (1..=width).contains(&rank)
                && self.axes.len() == rank * width
                && self.codebooks.iter().all(|(prototypes, typical)| {
                    !prototypes.is_empty()
                        && prototypes.len() % rank == 0
                        && (1e-7..1e30).contains(typical)
                        && within(prototypes, 1e15)
                }),
            "The detector's geometry is damaged."
        );
        Ok(())
    }

    /// Adds the logarithm of the squared distance to each codebook, for the rows of a tile.
    #[inline(always)]
    fn measure<S: Simd>(
        &self,
        simd: S,
        rows: &[[f64; LANES]],
        scratch: &mut Scratch,
        sums: &mut Line,
    ) {
        let Scratch { features, coordinates } = scratch;
        features.clear();
        let mut outside = [0.0; LANES];
        for (feature, values) in rows.iter().enumerate() {
            let (center, factor) = (self.centers[feature], 1.0 / self.units[feature]);
            let mut line: Line =
                from_fn(|lane| ((values[lane] - center) * factor).clamp(-LARGEST, LARGEST) as f32);
            if self.is_compressed {
                for value in &mut line {
                    let fourth_root = (1.0 + *value * *value).sqrt().sqrt();
                    *value /= fourth_root * fourth_root.sqrt();
                }
            }
            for lane in 0..LANES {
                line[lane] = (line[lane] - self.offsets[feature]) * self.gains[feature];
                outside[lane] += line[lane] * line[lane];
            }
            features.push(line);
        }
        coordinates.clear();
        project(simd, features, &self.axes, coordinates);
        for (line, stretch) in coordinates.iter_mut().zip(&self.stretches) {
            outside = from_fn(|lane| outside[lane] - line[lane] * line[lane]);
            *line = line.map(|value| value * stretch);
        }
        let rest = self.stretches[coordinates.len()].powi(2);
        for (prototypes, typical) in &self.codebooks {
            let found = nearest(simd, coordinates, prototypes);
            let second =
                if prototypes.len() > coordinates.len() { found.second } else { found.first };
            for lane in 0..LANES {
                let square =
                    (found.first[lane] + second[lane]) / 2.0 + rest * outside[lane].max(0.0);
                sums[lane] += (square + FLOOR * typical).ln() - typical.ln();
            }
        }
    }
}

#[derive(Default)]
struct Scratch {
    features: Vec<Line>,
    coordinates: Vec<Line>,
}

/// Fills in the oddness of each row. The rows must be finite, and as wide as the geometries.
pub fn row_oddness<T: Float>(
    geometries: &[Geometry],
    rows: Values,
    oddness: &mut [T],
    level: Level,
    runner: Runner,
) -> Result<()> {
    let codebooks = || geometries.iter().flat_map(|geometry| &geometry.codebooks);
    let count = codebooks().count() as f32;
    let per_row = codebooks().map(|codebook| codebook.0.len()).sum::<usize>()
        + geometries.iter().map(|geometry| geometry.axes.len()).sum::<usize>();
    for_each_tile(rows, (oddness, 1), per_row, runner, |scratch: &mut Scratch, tile, oddness| {
        let mut sums = [0.0; LANES];
        dispatch!(level, simd => for geometry in geometries {
            geometry.measure(simd, tile, scratch, &mut sums);
        });
        for (oddness, sum) in oddness.iter_mut().zip(sums) {
            *oddness = T::of((sum / count / 2.0).exp().into());
        }
    })
}
