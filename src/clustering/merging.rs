//! Joins cells into clusters, two groups at a time: the lowest border first, and clear ones last.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::borders::{Candidate, Group, Judge, Rank};
use super::communities::communities;
use super::{Border, Landscape};
use crate::parallel::Runner;
use crate::{Error, Result};

pub struct Merge {
    /// A cell of each side.
    pub ends: [usize; 2],
    /// It never falls from one merge to the next.
    pub level: f64,
    pub is_clear: bool,
}

type Ranked = (Rank, [usize; 2]);

#[derive(Clone)]
struct Forest {
    groups: Vec<Group>,
    n_made: usize,
    /// Whether a wide border has been taken in.
    has_wide_border: bool,
    /// For each cell, one that it has joined, or itself if it names a group.
    parents: Vec<usize>,
    /// Scratch: the place of each neighbor in the list of borders that is being tidied.
    places: Vec<Option<usize>>,
}

impl Forest {
    fn new(landscape: &Landscape, bridges: &[[usize; 2]]) -> Self {
        let Landscape { masses, support, densities, contacts, .. } = landscape;
        let rank = Rank { is_clear: false, joins_communities: false, level: f64::MIN };
        let lone = |((&mass, density), &support): ((&f64, _), _)| Group {
            mass,
            log_mass: mass.ln(),
            density: mass * density,
            volume: 0.0,
            inner: None,
            support,
            community: 0,
            serial: 0,
            rank,
            borders: Vec::new(),
        };
        let mut groups: Vec<_> = masses.iter().zip(densities).zip(support).map(lone).collect();
        let bridges = bridges.iter().map(|&ends| (ends, Border::bridge(ends, densities)));
        for ([a, b], border) in contacts.iter().copied().chain(bridges) {
            for (near, far) in [(a, b), (b, a)] {
                groups[near].borders.push((far, border));
                groups[near].volume += border.rows;
            }
        }
        let volumes: Vec<_> = groups.iter().map(|group| group.volume).collect();
        let labels = communities(&volumes, contacts, landscape.openness());
        for (cell, group) in groups.iter_mut().enumerate() {
            (group.community, group.serial) = (labels[cell], cell);
        }
        let count = groups.len();
        let (parents, places) = ((0..count).collect(), vec![None; count]);
        Self { groups, n_made: count, has_wide_border: false, parents, places }
    }

    fn root(&mut self, mut cell: usize) -> usize {
        while self.parents[cell] != cell {
            self.parents[cell] = self.parents[self.parents[cell]];
            cell = self.parents[cell];
        }
        cell
    }

    /// The group's lowest border to an older group, after it has added up those that lead to the same
    /// neighbor. Each border is thus judged from one side only, the one that changed last.
    fn lowest_border(&mut self, group: usize, judge: &Judge) -> Option<Candidate> {
        let parts = std::mem::take(&mut self.groups[group].borders);
        let mut borders: Vec<(usize, Border)> = Vec::with_capacity(parts.len());
        for (cell, part) in parts {
            let neighbor = self.root(cell);
            if let Some(place) = self.places[neighbor] {
                borders[place].1 += part;
            } else if neighbor != group {
                self.places[neighbor] = Some(borders.len());
                borders.push((neighbor, part));
            }
        }
        borders.iter().for_each(|&(neighbor, _)| self.places[neighbor] = None);
        let is_older = |far: usize| self.groups[far].serial < self.groups[group].serial;
        let judged = borders
            .iter()
            .filter(|(far, _)| is_older(*far))
            .map(|&(far, to)| judge.judge(&self.groups, [group, far], to));
        let lowest = judged.min();
        self.groups[group].borders = borders;
        lowest
    }

    /// Joins the two sides, and returns the rank of the merge. Their name is the lower of theirs.
    fn join(&mut self, border: &Candidate) -> Rank {
        let [a, b] = border.ends;
        let [kept, gone] = (self.groups.get_disjoint_mut([a.min(b), a.max(b)]))
            .expect("a border is between two groups");
        let higher = |a: Rank, b: Rank| if b > a { b } else { a };
        let sides = [kept.rank, gone.rank, border.rank];
        let is_clear = sides.iter().any(|rank| rank.is_clear);
        kept.rank = sides.map(|rank| Rank { is_clear, ..rank }).into_iter().fold(kept.rank, higher);
        kept.mass += std::mem::take(&mut gone.mass);
        (kept.serial, gone.serial) = (self.n_made, self.n_made);
        self.n_made += 1;
        self.has_wide_border |= border.is_wide;
        kept.log_mass = kept.mass.ln();
        kept.density += gone.density;
        kept.support += gone.support;
        kept.volume += std::mem::take(&mut gone.volume);
        let inner = kept.inner.unwrap_or_default().max_each(gone.inner.unwrap_or_default());
        kept.inner = Some(inner.max_each(border.relief));
        kept.borders.append(&mut gone.borders);
        self.parents[a.max(b)] = a.min(b);
        kept.rank
    }

    /// The effective number of the clusters that these merges leave between clear borders: one over
    /// the sum of their squared shares of the volume.
    fn effective_count(&self, ranked: &[Ranked]) -> f64 {
        let mut volumes: Vec<_> = self.groups.iter().map(|group| group.volume).collect();
        let total: f64 = volumes.iter().sum();
        for &(_, [a, b]) in ranked.iter().filter(|(rank, _)| !rank.is_clear) {
            volumes[a.min(b)] += std::mem::take(&mut volumes[a.max(b)]);
        }
        1.0 / volumes.iter().map(|volume| (volume / total).powi(2)).sum::<f64>()
    }

    /// Merges for as long as the lowest border is `wanted`. Returns the merges in the order in which
    /// they were made.
    fn join_while(
        &mut self,
        wanted: impl Fn(Rank) -> bool,
        judge: &Judge,
        runner: Runner,
    ) -> Result<Vec<Ranked>> {
        let lowest = (0..self.groups.len()).filter_map(|cell| self.lowest_border(cell, judge));
        let mut queue: BinaryHeap<_> = lowest.map(Reverse).collect();
        let mut ranked = Vec::new();
        while let Some(Reverse(border)) = queue.pop() {
            let [mut group, other] = border.ends;
            if self.groups[group].serial != border.serials[0] {
                continue;
            }
            if self.groups[other].serial == border.serials[1] {
                if !wanted(border.rank) {
                    break;
                }
                if (runner.interrupted)() {
                    return Err(Error::Interrupted);
                }
                ranked.push((self.join(&border), border.ends));
                group = group.min(other);
            }
            queue.extend(self.lowest_border(group, judge).map(Reverse));
        }
        Ok(ranked)
    }
}

/// All merges, in the order in which a coarser and coarser clustering takes them.
///
/// `bridges` join what has no contact. Their ends must win rows.
pub fn merges(landscape: &Landscape, bridges: &[[usize; 2]], runner: Runner) -> Result<Vec<Merge>> {
    let (mut forest, first) = (Forest::new(landscape, bridges), Judge::new(landscape, false, 1.0));
    // What the first pass learns decides only between clusters, so most merges are made just once.
    let is_settled = |rank: Rank| !rank.is_clear && !rank.joins_communities;
    let mut ranked = forest.join_while(is_settled, &first, runner)?;
    let mut trial = forest.clone();
    let n_clusters = forest.effective_count(&trial.join_while(|_| true, &first, runner)?);
    let second = Judge::new(landscape, trial.has_wide_border, n_clusters);
    ranked.extend(forest.join_while(|_| true, &second, runner)?);
    ranked.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
    Ok(stacked(&ranked))
}

/// Lifts each kind of merge just as far as it takes to lie above the kind before.
fn stacked(ranked: &[Ranked]) -> Vec<Merge> {
    let (mut lift, mut top) = (0.0, f64::MIN);
    let merge = |&(Rank { is_clear, level, .. }, ends): &Ranked| {
        lift = (top - level).max(lift);
        top = level + lift;
        Merge { ends, level: top, is_clear }
    };
    ranked.iter().map(merge).collect()
}
