//! Merges weighted points, those first that add least to the squared error (Ward 1963).

use crate::Float;
use crate::data::Row;
use crate::search::{Codebook, Match};

/// What merging two points of these masses, so far apart, adds to the squared error.
pub(crate) fn merge_cost([a, b]: [f64; 2], squared_distance: f64) -> f64 {
    if a + b > 0.0 { a * (b / (a + b)) * squared_distance } else { 0.0 }
}

/// One merge: the point `gone` joins the point `kept`.
#[derive(Clone, Copy)]
pub(crate) struct Merge {
    pub kept: usize,
    pub gone: usize,
    pub cost: f64,
}

impl Merge {
    /// The heavier point is kept, or of two equal ones the earlier.
    pub fn of(a: usize, b: usize, masses: &[f64], squared_distance: f64) -> Self {
        let (kept, gone) = if (masses[a], b) > (masses[b], a) { (a, b) } else { (b, a) };
        Self { kept, gone, cost: merge_cost([masses[a], masses[b]], squared_distance) }
    }
}

/// Of the `wanted` cheapest offers, those that can be carried out together: no point goes twice,
/// and none both goes and is kept.
pub(crate) fn cheapest(mut offers: Vec<Merge>, wanted: usize, count: usize) -> Vec<Merge> {
    offers.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(b.gone.cmp(&a.gone)));
    offers.truncate(wanted);
    let (mut is_kept, mut is_gone) = (vec![false; count], vec![false; count]);
    offers.retain(|&Merge { kept, gone, .. }| {
        let is_free = !(is_gone[kept] || is_gone[gone] || is_kept[gone]);
        (is_kept[kept], is_gone[gone]) = (is_kept[kept] || is_free, is_gone[gone] || is_free);
        is_free
    });
    offers
}

/// Moves the kept point to the mean of the two, and gives it both masses.
pub(crate) fn join<T: Float>(
    points: &mut Codebook<T>,
    masses: &mut [f64],
    Merge { kept, gone, .. }: Merge,
) {
    masses[kept] += masses[gone];
    if masses[gone] > 0.0 {
        let (target, rate) = (points.padded(gone), T::of(masses[gone] / masses[kept]));
        let mover = Match { index: kept, rdist: T::zero() };
        points.pull(Row::plain(&target), (mover, rate), (std::iter::empty(), T::zero()));
    }
}
