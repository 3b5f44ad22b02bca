//! A few weighted means that stand for all the rows of a stream: a coreset.
//!
//! Each mean belongs to the cell of one prototype. A row joins the nearest mean of its winner's
//! cell, unless the cell has run up enough error for the row to open a mean of its own. Means thus
//! open in proportion to the squared error, as in online facility location (Meyerson 2001).

use ndarray::{Array1, Array2};

use crate::archive::Archive;
use crate::data::Row;
use crate::relocation::ward::{self, Merge};
use crate::search::{Codebook, Match, Usage};
use crate::{Error, Float, Result, Space};

#[derive(Clone)]
pub(super) struct Summary<T> {
    pub means: Codebook<T>,
    pub masses: Vec<f64>,
    /// The weighted sum of squared distances from each mean to its rows.
    pub scatters: Vec<f64>,
    /// The clock when each mean last took a row.
    last_steps: Vec<i64>,
    /// For each prototype, its means in ascending order.
    cells: Vec<Vec<usize>>,
    /// For each prototype, the squared error of its rows since it last opened a mean.
    debts: Vec<f64>,
}

impl<T: Float> Summary<T> {
    /// One mean on each of the first prototypes, as many as there are masses.
    pub fn new(
        prototypes: &Codebook<T>,
        masses: &[f64],
        scatters: &[f64],
        step: i64,
    ) -> Result<Self> {
        let (mut means, count) = (Codebook::empty(*prototypes.space())?, prototypes.count());
        means.arrange_for(Usage::Dense);
        let (cells, debts) = (vec![Vec::new(); count], vec![0.0; count]);
        let mut summary = Self {
            means,
            masses: Vec::new(),
            scatters: Vec::new(),
            last_steps: Vec::new(),
            cells,
            debts,
        };
        for (index, (&mass, &scatter)) in
            masses.iter().zip(scatters).enumerate().filter(|(_, (mass, _))| **mass > 0.0)
        {
            summary.open(index, &prototypes.prototype(index), mass, step);
            *summary.scatters.last_mut().expect("just opened") = scatter;
        }
        Ok(summary)
    }

    /// For so many prototypes.
    pub fn make_room(&mut self, cells: usize) {
        self.cells.resize(cells, Vec::new());
        self.debts.resize(cells, 0.0);
    }

    pub fn open(&mut self, cell: usize, mean: &[T], mass: f64, step: i64) {
        self.means.push(mean);
        self.cells[cell].push(self.masses.len());
        self.debts[cell] = 0.0;
        self.masses.push(mass);
        self.scatters.push(0.0);
        self.last_steps.push(step);
    }

    /// Takes in a row. Its cell opens a mean whenever its debt passes the `price`.
    #[inline]
    pub fn add(
        &mut self,
        prototypes: &Codebook<T>,
        row: Row<T>,
        winner: Match<T>,
        price: f64,
        step: i64,
    ) {
        let (cell, metric) = (winner.index, self.means.space().metric);
        let mut nearest = [Match { index: usize::MAX, rdist: T::infinity() }];
        for &index in &self.cells[cell] {
            Match { index, rdist: self.means.measure(row, index) }.enter(&mut nearest);
        }
        let [nearest @ Match { index, rdist }] = nearest;
        self.debts[cell] += row.weight * metric.squared_length(winner.rdist.double());
        if index == usize::MAX || (self.debts[cell] > price && rdist > T::zero()) {
            return self.open(
                cell,
                &prototypes.completed(row.values, Some(cell)),
                row.weight,
                step,
            );
        }
        self.scatters[index] += ward::merge_cost(
            [self.masses[index], row.weight],
            metric.squared_length(rdist.double()),
        );
        self.masses[index] += row.weight;
        self.last_steps[index] = step;
        let rate = T::of(row.weight / self.masses[index]);
        self.means.pull(row, (nearest, rate), (std::iter::empty(), T::zero()));
    }

    pub fn vectors(&self) -> Array2<T> {
        self.means.prototypes()
    }

    /// Drops the means that have taken no row after this tick. The cells must then be assigned.
    pub fn forget(&mut self, step: i64) {
        self.retain(Vec::from_iter(self.last_steps.iter().map(|&last| last > step)));
    }

    fn retain(&mut self, stays: Vec<bool>) -> Vec<usize> {
        let mut origins = Vec::from_iter(0..stays.len());
        for index in (0..stays.len()).rev().filter(|&index| !stays[index]) {
            self.means.swap_remove(index);
            self.masses.swap_remove(index);
            self.scatters.swap_remove(index);
            self.last_steps.swap_remove(index);
            origins.swap_remove(index);
        }
        origins
    }

    /// Puts each mean into the cell of its winner.
    pub fn assign(&mut self, winners: impl Iterator<Item = usize>) {
        self.cells.iter_mut().for_each(Vec::clear);
        winners.enumerate().for_each(|(mean, cell)| self.cells[cell].push(mean));
    }

    /// Merges means within their cells, the cheapest first, until at most `size` are left.
    pub fn shrink(&mut self, size: usize) {
        while self.masses.len() > size.max(self.cells.len()) {
            let mut offers = Vec::new();
            for members in &self.cells {
                for &mean in members {
                    let values = self.means.padded(mean);
                    let offer = |&other: &usize| self.merge(mean, other, &values);
                    let others = members.iter().filter(|&&other| other != mean);
                    offers.extend(others.map(offer).min_by(|a, b| a.cost.total_cmp(&b.cost)));
                }
            }
            let (count, owners) = (self.masses.len(), self.owners());
            let mut stays = vec![true; count];
            for merge @ Merge { kept, gone, .. } in ward::cheapest(offers, count - size, count) {
                // The kept mean may have grown since the offer.
                let cost = self.merge(kept, gone, &self.means.padded(kept)).cost;
                ward::join(&mut self.means, &mut self.masses, merge);
                self.scatters[kept] += self.scatters[gone] + cost;
                self.last_steps[kept] = self.last_steps[kept].max(self.last_steps[gone]);
                stays[gone] = false;
            }
            let origins = self.retain(stays);
            self.assign(origins.into_iter().map(|origin| owners[origin]));
        }
    }

    fn merge(&self, mean: usize, other: usize, values: &[T]) -> Merge {
        let rdist = self.means.measure(Row::plain(values), other).double();
        Merge::of(mean, other, &self.masses, self.means.space().metric.squared_length(rdist))
    }

    /// The total mass of each cell.
    pub fn cell_masses(&self) -> Vec<f64> {
        self.cells.iter().map(|cell| cell.iter().map(|&mean| self.masses[mean]).sum()).collect()
    }

    fn owners(&self) -> Vec<usize> {
        let mut owners = vec![0; self.masses.len()];
        for (cell, members) in self.cells.iter().enumerate() {
            members.iter().for_each(|&mean| owners[mean] = cell);
        }
        owners
    }

    pub fn save(&self, archive: &mut Archive) {
        self.means.save_as(["summary", "summary_residuals"], archive);
        archive.put("summary_masses", || Array1::from(self.masses.clone()));
        archive.put("summary_scatters", || Array1::from(self.scatters.clone()));
        archive.put("summary_steps", || Array1::from(self.last_steps.clone()));
        archive.put("summary_cells", || {
            Array1::from_iter(self.owners().into_iter().map(|cell| cell as i64))
        });
        archive.put("summary_debts", || Array1::from(self.debts.clone()));
    }

    pub fn restore(space: Space, cells: usize, archive: &Archive) -> Result<Self> {
        let mut means = Codebook::restore_from(["summary", "summary_residuals"], space, archive)?;
        means.arrange_for(Usage::Dense);
        let (count, is_amount) = (means.count(), |value: f64| (0.0..f64::MAX).contains(&value));
        if count == 0 {
            return Err(Error::Damaged("summary".into()));
        }
        let mut summary = Self {
            means,
            masses: archive
                .values("summary_masses", count, |mass| is_amount(mass) && mass > 0.0)?,
            scatters: archive.values("summary_scatters", count, is_amount)?,
            last_steps: archive.values("summary_steps", count, |step: i64| step >= 0)?,
            cells: vec![Vec::new(); cells],
            debts: archive.values("summary_debts", cells, is_amount)?,
        };
        let owners =
            archive.values("summary_cells", count, |cell| (0..cells as i64).contains(&cell))?;
        summary.assign(owners.into_iter().map(|cell| cell as usize));
        Ok(summary)
    }
}
