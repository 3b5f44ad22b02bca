//! Lays out prototypes in two or three dimensions, so that neighbors stay neighbors.
//!
//! The forces are those of t-SNE (van der Maaten and Hinton 2008) on points that have masses, with
//! a weak spring from each point to its anchor. The anchors keep the large distances, which t-SNE
//! alone loses. `docs/pictures.md` has the formulas.

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::Result;
use crate::error::require;
use crate::parallel::Runner;
use crate::simd::{Level, vectorized};

/// Attraction starts this many times too strong, so that clusters gather before they spread out.
const EXAGGERATION: f64 = 4.0;
/// The strength of the springs. More gains little in large distances, and costs in neighborhoods.
const SPRING: f64 = 0.16;
const MOMENTUM: f64 = 0.85;
/// The steps shrink to nothing over this last share of them, so that the points come to rest.
const COOLING: f64 = 0.2;
/// Each step takes the repulsion of at most so many points, which stand for all. They take turns.
const MOST_REPELLERS: usize = 512;

const LANES: usize = 16;
const POINTS_PER_JOB: usize = 256;

/// What is to be laid out.
pub struct Problem<'a> {
    /// Where a spring holds each point, of shape `(n_points, 2 or 3)`. The anchors' weighted mean
    /// is 0, and their mean square is 1.
    pub anchors: ArrayView2<'a, f64>,
    /// They are positive and sum to 1.
    pub masses: ArrayView1<'a, f64>,
    /// Pairs of points, each once.
    pub edges: ArrayView2<'a, i64>,
    /// For each edge. They sum to a half.
    pub affinities: ArrayView1<'a, f64>,
}

/// The points after so many steps from their anchors. Threads change no bit of them.
pub fn lay_out(
    problem: &Problem,
    n_steps: usize,
    level: Level,
    runner: Runner,
) -> Result<Array2<f64>> {
    let Problem { anchors, masses, edges, affinities } = problem;
    require!(
        (2..=3).contains(&anchors.ncols())
            && anchors.nrows() == masses.len()
            && edges.dim() == (affinities.len(), 2)
            && edges.iter().all(|end| (0..masses.len() as i64).contains(end)),
        "The anchors, masses and edges of a layout do not match."
    );
    match anchors.ncols() {
        2 => Layout::<2>::new(problem).run(n_steps, level, runner),
        _ => Layout::<3>::new(problem).run(n_steps, level, runner),
    }
}

struct Layout<const D: usize> {
    points: Vec<[f32; D]>,
    velocities: Vec<[f64; D]>,
    anchors: Vec<[f64; D]>,
    masses: Vec<f64>,
    /// For each point, its neighbors and its affinities to them.
    links: Vec<Vec<(u32, f32)>>,
    /// What each point's force is divided by: its affinities, and a little more in case it has none.
    inertias: Vec<f64>,
}

/// What acts on one point.
#[derive(Clone, Copy)]
struct Forces<const D: usize> {
    pull: [f32; D],
    push: [f32; D],
    /// The point's mean similarity to the points that repel it.
    crowding: f32,
}

/// As many repellers as a vector has lanes. Unused lanes have no mass.
#[derive(Clone, Copy)]
struct Repellers<const D: usize> {
    coordinates: [[f32; LANES]; D],
    masses: [f32; LANES],
}

impl<const D: usize> Layout<D> {
    fn new(problem: &Problem) -> Self {
        let rows = problem.anchors.rows().into_iter();
        let anchors: Vec<[f64; D]> =
            rows.map(|row| std::array::from_fn(|axis| row[axis])).collect();
        let mut links = vec![Vec::new(); anchors.len()];
        let mut inertias: Vec<_> = problem.masses.iter().map(|mass| mass / 10.0).collect();
        for (ends, &affinity) in problem.edges.rows().into_iter().zip(problem.affinities) {
            for (near, far) in [(ends[0], ends[1]), (ends[1], ends[0])] {
                links[near as usize].push((far as u32, affinity as f32));
                inertias[near as usize] += affinity;
            }
        }
        Self {
            points: anchors.iter().map(|anchor| anchor.map(|value| value as f32)).collect(),
            velocities: vec![[0.0; D]; anchors.len()],
            masses: problem.masses.to_vec(),
            anchors,
            links,
            inertias,
        }
    }

    fn run(mut self, n_steps: usize, level: Level, runner: Runner) -> Result<Array2<f64>> {
        let count = self.points.len();
        let mut forces = vec![Forces { pull: [0.0; D], push: [0.0; D], crowding: 0.0 }; count];
        for step in 0..n_steps {
            if (runner.interrupted)() {
                return Err(crate::Error::Interrupted);
            }
            let repellers = self.repellers(step);
            let jobs = forces.chunks_mut(POINTS_PER_JOB).enumerate();
            runner.for_values(count * MOST_REPELLERS).for_each(
                jobs,
                |(): &mut (), (job, forces)| {
                    vectorized(
                        level,
                        #[inline(always)]
                        || {
                            for (point, forces) in (job * POINTS_PER_JOB..).zip(forces.iter_mut()) {
                                *forces = self.forces_on(point, &repellers);
                            }
                        },
                    );
                    Ok(())
                },
            )?;
            self.advance(&forces, step as f64 / n_steps as f64);
        }
        Ok(Array2::from_shape_fn((count, D), |(point, axis)| self.points[point][axis].into()))
    }

    fn repellers(&self, step: usize) -> Vec<Repellers<D>> {
        let stride = self.points.len().div_ceil(MOST_REPELLERS).max(1);
        let chosen: Vec<_> = (step % stride..self.points.len()).step_by(stride).collect();
        let total: f64 = chosen.iter().map(|&point| self.masses[point]).sum();
        let packed = |points: &[usize]| {
            let mut lanes = Repellers { coordinates: [[0.0; LANES]; D], masses: [0.0; LANES] };
            for (lane, &point) in points.iter().enumerate() {
                (0..D).for_each(|axis| lanes.coordinates[axis][lane] = self.points[point][axis]);
                lanes.masses[lane] = (self.masses[point] / total) as f32;
            }
            lanes
        };
        chosen.chunks(LANES).map(packed).collect()
    }

    #[inline(always)]
    fn forces_on(&self, point: usize, repellers: &[Repellers<D>]) -> Forces<D> {
        let here = self.points[point];
        let (mut push, mut crowding) = ([[0.0; LANES]; D], [0.0; LANES]);
        for Repellers { coordinates, masses } in repellers {
            for lane in 0..LANES {
                let (gaps, similarity) = compared(here, |axis| coordinates[axis][lane]);
                let weight = similarity * masses[lane];
                crowding[lane] += weight;
                for axis in 0..D {
                    push[axis][lane] += weight * similarity * gaps[axis];
                }
            }
        }
        let mut pull = [0.0; D];
        for &(other, affinity) in &self.links[point] {
            let there = self.points[other as usize];
            let (gaps, similarity) = compared(here, |axis| there[axis]);
            (0..D).for_each(|axis| pull[axis] += affinity * similarity * gaps[axis]);
        }
        Forces { pull, push: push.map(|lanes| lanes.iter().sum()), crowding: crowding.iter().sum() }
    }

    /// One step, when this share of all steps has been taken.
    fn advance(&mut self, forces: &[Forces<D>], progress: f64) {
        let exaggeration = EXAGGERATION.powf((1.0 - 2.0 * progress).max(0.0));
        let rate = ((1.0 - progress) / COOLING).min(1.0);
        let mean = |value: &dyn Fn(usize) -> f32| -> f64 {
            self.masses.iter().enumerate().map(|(point, mass)| mass * f64::from(value(point))).sum()
        };
        let crowding = mean(&|point| forces[point].crowding);
        // The anchors are stretched to the size of the layout, so the springs do not shrink it.
        let size = mean(&|point| self.points[point].iter().map(|x| x * x).sum()).sqrt().max(1e-9);
        for (point, Forces { pull, push, .. }) in forces.iter().enumerate() {
            for axis in 0..D {
                let place = f64::from(self.points[point][axis]);
                let spring = SPRING * (self.anchors[point][axis] - place / size) / size;
                let spread = f64::from(push[axis]) / crowding + spring;
                let force = self.masses[point] * spread / exaggeration - f64::from(pull[axis]);
                let velocity = &mut self.velocities[point][axis];
                *velocity = MOMENTUM * *velocity + rate * force / self.inertias[point];
                self.points[point][axis] = (place + *velocity) as f32;
            }
        }
    }
}

/// The vector from there to here, and the similarity `1 / (1 + squared distance)`.
#[inline(always)]
fn compared<const D: usize>(here: [f32; D], there: impl Fn(usize) -> f32) -> ([f32; D], f32) {
    let gaps: [f32; D] = std::array::from_fn(|axis| here[axis] - there(axis));
    (gaps, 1.0 / gaps.iter().fold(1.0, |sum, gap| sum + gap * gap))
}
