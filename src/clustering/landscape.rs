//! Shares each row among its nearest prototypes, and adds up the shares.

use std::ops::AddAssign;

use ndarray::{ArrayView1, ArrayView2};

use crate::Result;
use crate::error::require;

/// A cell's bandwidth is this share of the mean gap, in squared distance, between its rows' nearest
/// and farthest listed prototypes. In few dimensions a row is then shared among about three.
const BANDWIDTH: f64 = 0.13;
/// A void begins where the mean squared distance grows from one rank to the next by this many times
/// `(1 + 1 / rank)^2`, which is its growth among even cells on a line. Even data gives no more.
const VOID: f64 = 4.0;
/// Fewer rows than this may lie together by chance, and their density is too noisy to count in full.
/// It lies between two counts, so that rounding never decides.
pub(super) const FEW_ROWS: f64 = 9.5;
/// The limit of the estimated dimension. It is the number of terms that a row with 16 nearest
/// prototypes gives to the estimate.
const MOST_DIMENSIONS: f64 = 14.0;
/// A row's spacing is its mean squared distance to the corners of the triangle around it.
const SPACING_RANKS: usize = 3;
/// Spacings, bandwidths and shares are never less, so that their logarithms stay finite.
const TINY: f64 = 1e-200;

/// Rows, each with its nearest prototypes.
pub struct Sample<'a> {
    /// The nearest prototypes of each row, nearest first, of shape `(n_rows, n_ranks)`.
    pub nearest: ArrayView2<'a, i64>,
    /// The squared distances to them.
    pub squares: ArrayView2<'a, f64>,
    /// Each row's mass, which is positive.
    pub weights: ArrayView1<'a, f64>,
    /// For each prototype, how many independent rows it wins.
    pub support: ArrayView1<'a, f64>,
    /// At most 1. In many dimensions it narrows the shares, which wide cells would otherwise blur.
    pub fineness: f64,
}

/// What lies between two cells, or between two groups of cells.
#[derive(Clone, Copy, Default)]
pub struct Border {
    /// The shares that the rows of each side give to the other.
    pub rows: f64,
    /// What those would be if each row gave the same share to all of its nearest prototypes.
    pub even_rows: f64,
    /// The sum, over its contacts, of their rows times the root of their density. With a sum of
    /// logarithms instead, a few outliers beside a border would make it a valley.
    roots: f64,
}

impl Border {
    /// The border that stands for a void between two cells. Its rows count for nothing.
    pub(super) fn bridge(ends: [usize; 2], densities: &[f64]) -> Self {
        Self { rows: 1e-50, ..Self::default() }.between(ends, densities)
    }

    /// The same contact, whose density is midway between those of its two cells.
    fn between(self, [a, b]: [usize; 2], densities: &[f64]) -> Self {
        Self { roots: self.rows * (densities[a].midpoint(densities[b]) / 2.0).exp(), ..self }
    }

    /// The border's density, on the same log scale as the densities of the cells.
    pub(super) fn density(&self) -> f64 {
        2.0 * (self.roots / self.rows).ln()
    }
}

impl AddAssign for Border {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.even_rows += other.even_rows;
        self.roots += other.roots;
    }
}

/// Two cells that share rows, and their border.
pub type Contact = ([usize; 2], Border);

pub struct Landscape {
    /// For each prototype, the weight of the rows that it wins.
    pub masses: Vec<f64>,
    /// How many independent rows those are.
    pub support: Vec<f64>,
    /// The mean spacing of those rows.
    pub spacings: Vec<f64>,
    /// The logarithm of the shares that it receives, over its spacing.
    pub densities: Vec<f64>,
    /// Sorted, and only between cells that have mass.
    pub contacts: Vec<Contact>,
    /// The intrinsic dimension of the data.
    pub dimension: f64,
    /// The part of the prototypes among which a row is shared.
    neighborhood: f64,
    /// How many cells have a void before their third prototype. Their islands have too few.
    pub n_cramped: usize,
}

/// The rows that one prototype wins.
#[derive(Default, Clone)]
struct Cell {
    rows: Vec<usize>,
    mass: f64,
    /// The rows' mean squared distance to the prototype of each rank, up to the first void.
    profile: Vec<f64>,
}

impl Cell {
    fn measure(&mut self, sample: &Sample) {
        let ranks = sample.nearest.ncols();
        let (mut profile, mut support) = (vec![0.0; ranks], vec![0.0; ranks]);
        self.mass = self.rows.iter().map(|&row| sample.weights[row]).sum();
        for &row in &self.rows {
            let (part, mut nearer) = (sample.weights[row] / self.mass, 0.0);
            for rank in 0..ranks {
                profile[rank] += part * sample.squares[(row, rank)];
                support[rank] += part * nearer;
                nearer += sample.support[sample.nearest[(row, rank)] as usize];
            }
        }
        let is_void = |&rank: &usize| {
            let jump = VOID * (1.0 + 1.0 / rank as f64).powi(2);
            profile[rank] > jump * profile[rank - 1] && support[rank] > FEW_ROWS
        };
        profile.truncate((1..ranks).find(is_void).unwrap_or(ranks));
        self.profile = profile;
    }

    fn spacing(&self) -> f64 {
        let corners = &self.profile[..SPACING_RANKS.min(self.profile.len())];
        (corners.iter().sum::<f64>() / corners.len() as f64).max(TINY)
    }
}

impl Landscape {
    pub fn new(sample: &Sample) -> Result<Self> {
        let Sample { nearest, squares, weights, support, .. } = sample;
        let count = support.len();
        require!(
            nearest.dim() == squares.dim()
                && nearest.nrows() == weights.len()
                && nearest.ncols() > 0
                && nearest.iter().all(|index| (0..count as i64).contains(index))
                && weights.iter().all(|&weight| weight > 0.0),
            "The rows' nearest prototypes do not match their distances and weights."
        );
        let mut cells = vec![Cell::default(); count];
        for (row, &winner) in nearest.column(0).iter().enumerate() {
            cells[winner as usize].rows.push(row);
        }
        cells.iter_mut().for_each(|cell| cell.measure(sample));
        let is_cramped = |cell: &&Cell| cell.profile.len() < SPACING_RANKS.min(nearest.ncols());
        let mut landscape = Self {
            masses: cells.iter().map(|cell| cell.mass).collect(),
            support: support.to_vec(),
            spacings: cells.iter().map(Cell::spacing).collect(),
            densities: Vec::new(),
            contacts: Vec::new(),
            n_cramped: cells.iter().filter(is_cramped).count(),
            // A few wide cells seem to lie on a line, but leave no room for its chance gaps.
            dimension: dimension(squares.view()).max(2.0 - sample.fineness).min(MOST_DIMENSIONS),
            neighborhood: nearest.ncols() as f64 / count as f64,
        };
        landscape.share(&cells, sample);
        Ok(landscape)
    }

    /// `1 - 3 / dimension`: it is 0 up to three dimensions, and grows with more.
    pub fn openness(&self) -> f64 {
        (1.0 - 3.0 / self.dimension).max(0.0)
    }

    /// How wide the cells of a row's nearest prototypes are together, as a part of the data's width.
    pub fn neighborhood_width(&self) -> f64 {
        self.neighborhood.powf(1.0 / self.dimension)
    }

    /// Fills in the densities and the contacts.
    fn share(&mut self, cells: &[Cell], sample: &Sample) {
        let count = cells.len();
        let (mut received, mut log_spacings) = (vec![0.0; count], vec![0.0; count]);
        let (mut given, mut shares) = (vec![Border::default(); count], Vec::new());
        let openness = self.openness();
        let relative_bandwidth = BANDWIDTH * (1.0 + openness) * sample.fineness.powf(openness);
        for (giver, Cell { rows, profile, .. }) in cells.iter().enumerate() {
            let gap = profile[profile.len() - 1] - profile[0];
            let (bandwidth, mut takers) = ((relative_bandwidth * gap).max(TINY), Vec::new());
            for &row in rows {
                let squares = sample.squares.row(row);
                let kernel = |square: &f64| ((squares[0] - square) / bandwidth).exp().max(1e-30);
                shares.clear();
                shares.extend(squares.iter().take(profile.len()).map(kernel));
                let factor = sample.weights[row] / shares.iter().sum::<f64>();
                let even_share = sample.weights[row] / squares.len() as f64;
                for (&taker, share) in sample.nearest.row(row).iter().zip(&shares) {
                    let gift = &mut given[taker as usize];
                    takers.extend((gift.rows == 0.0).then_some(taker as usize));
                    gift.rows += (share * factor).max(TINY);
                    gift.even_rows += even_share;
                }
            }
            let log_spacing = self.spacings[giver].ln();
            for taker in takers {
                let gift = std::mem::take(&mut given[taker]);
                received[taker] += gift.rows;
                log_spacings[taker] += gift.rows * log_spacing;
                if taker != giver && self.masses[taker] > 0.0 {
                    self.contacts.push(([giver.min(taker), giver.max(taker)], gift));
                }
            }
        }
        self.contacts.sort_unstable_by_key(|&([low, high], _)| low * count + high);
        self.contacts.dedup_by(|second, first| {
            first.1 += if first.0 == second.0 { second.1 } else { Border::default() };
            first.0 == second.0
        });
        // Half of the spacing is the cell's own, and half that of the rows that it has shares of.
        let density = |cell: usize| {
            let log_spacing = self.spacings[cell].ln() + log_spacings[cell] / received[cell];
            if self.masses[cell] > 0.0 { received[cell].ln() - log_spacing / 2.0 } else { 0.0 }
        };
        self.densities = (0..count).map(density).collect();
        for (ends, border) in &mut self.contacts {
            *border = border.between(*ends, &self.densities);
        }
    }
}

/// The estimate of Levina and Bickel (2004), pooled over the rows. Without any it is NaN.
///
/// The winner is left out, since it may have been made from the row itself.
fn dimension(squares: ArrayView2<f64>) -> f64 {
    let last = squares.ncols() - 1;
    let (mut terms, mut total) = (0, 0.0);
    for row in squares.rows().into_iter().filter(|row| last > 1 && row[1] > 0.0) {
        terms += last - 1;
        total -= (1..last).map(|rank| row[rank] / row[last]).product::<f64>().max(TINY).ln();
    }
    2.0 * terms as f64 / total
}
