//! Shares each row among its nearest prototypes, and adds up the shares.

use ndarray::{ArrayView1, ArrayView2, Zip};

use crate::Result;
use crate::error::require;

/// A cell's bandwidth is this share of the mean gap, in squared distance, between its rows' winner
/// and their prototype of this rank. That gap grows fast on a curve and slowly in many dimensions,
/// so a row is shared among a few prototypes in either case.
const BANDWIDTH: f64 = 0.11;
const BANDWIDTH_RANK: usize = 10;
/// A row's spacing is its mean squared distance to so many prototypes.
const SPACING_RANKS: usize = 3;
/// Densities and bandwidths are never taken of less, so that they stay finite.
const TINY: f64 = 1e-200;

pub struct Landscape {
    /// For each prototype, the weight of the rows that it wins.
    pub masses: Vec<f64>,
    /// The mean spacing of those rows.
    pub spacings: Vec<f64>,
    /// The logarithm of its share of all rows, over its spacing.
    pub densities: Vec<f64>,
    /// Pairs of prototypes that both win rows, with the shares that the rows of each give the other.
    pub contacts: Vec<([usize; 2], f64)>,
}

impl Landscape {
    /// From each row's nearest prototypes among `count`, nearest first, and its squared distances.
    pub fn new(
        count: usize,
        nearest: ArrayView2<i64>,
        squares: ArrayView2<f64>,
        weights: ArrayView1<f64>,
    ) -> Result<Self> {
        require!(
            nearest.dim() == squares.dim()
                && nearest.nrows() == weights.len()
                && nearest.ncols() > 0
                && nearest.iter().all(|index| (0..count as i64).contains(index)),
            "The rows' nearest prototypes do not match their distances."
        );
        let ranks = nearest.ncols();
        let mut members = vec![Vec::new(); count];
        for (row, (&winner, &weight)) in nearest.column(0).iter().zip(weights).enumerate() {
            members[winner as usize].extend((weight > 0.0).then_some(row));
        }
        let masses: Vec<f64> =
            members.iter().map(|rows| rows.iter().map(|&row| weights[row]).sum()).collect();
        let mean = |cell: usize, value: &dyn Fn(usize) -> f64| {
            let total: f64 = members[cell].iter().map(|&row| weights[row] * value(row)).sum();
            (total / masses[cell]).max(TINY)
        };
        let spacing = |row: usize| {
            squares.row(row).iter().take(SPACING_RANKS).sum::<f64>()
                / SPACING_RANKS.min(ranks) as f64
        };
        let spacings: Vec<f64> = (0..count).map(|cell| mean(cell, &spacing)).collect();

        let (mut received, mut log_spacings) = (vec![0.0; count], vec![0.0; count]);
        let (mut given, mut shares, mut contacts) =
            (vec![0.0; count], ndarray::Array1::zeros(ranks), Vec::new());
        for (cell, rows) in members.iter().enumerate() {
            let gap =
                |row: usize| squares[(row, BANDWIDTH_RANK.min(ranks - 1))] - squares[(row, 0)];
            let (bandwidth, mut takers) = (BANDWIDTH * mean(cell, &gap), Vec::new());
            for &row in rows {
                Zip::from(&mut shares).and(squares.row(row)).for_each(|share, square| {
                    *share = ((squares[(row, 0)] - square) / bandwidth).exp().max(1e-30);
                });
                let factor = weights[row] / shares.sum();
                for (&taker, share) in nearest.row(row).iter().zip(&shares) {
                    takers.extend((given[taker as usize] == 0.0).then_some(taker as usize));
                    given[taker as usize] += (share * factor).max(TINY);
                }
            }
            for taker in takers {
                let share = std::mem::take(&mut given[taker]);
                received[taker] += share;
                log_spacings[taker] += share * spacings[cell].ln();
                if taker != cell && masses[taker] > 0.0 {
                    contacts.push(([cell.min(taker), cell.max(taker)], share));
                }
            }
        }
        contacts.sort_by_key(|&(ends, _)| ends);
        contacts.dedup_by(|second, first| {
            first.1 += if first.0 == second.0 { second.1 } else { 0.0 };
            first.0 == second.0
        });
        // Half of the spacing is the cell's own, and half that of the rows that it has shares of.
        let density = |cell: usize| {
            received[cell].ln() - (spacings[cell].ln() + log_spacings[cell] / received[cell]) / 2.0
        };
        let densities =
            (0..count).map(|cell| if masses[cell] > 0.0 { density(cell) } else { 0.0 }).collect();
        Ok(Self { masses, spacings, densities, contacts })
    }
}
