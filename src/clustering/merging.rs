//! Joins cells into clusters, two groups at a time: the lowest border first, and clear ones last.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::Landscape;
use super::borders::{BRIDGE_ROWS, Border, Candidate, Group, Judge, Rank};
use super::communities::communities;
use crate::parallel::Runner;
use crate::{Error, Result};

/// The resolution of the communities that are merged first, in very many dimensions. They are
/// smaller than clusters, and keep a few stray contacts from joining the wrong cells early.
const RESOLUTION: f64 = 8.0;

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
            height: 0.0,
            width: 0.0,
            support,
            community: 0,
            rank,
            borders: Vec::new(),
        };
        let mut groups: Vec<_> = masses.iter().zip(densities).zip(support).map(lone).collect();
        let bridges = bridges.iter().map(|&ends| (ends, BRIDGE_ROWS));
        for ([a, b], rows) in contacts.iter().copied().chain(bridges) {
            let border = Border { rows, density: rows * (densities[a] + densities[b]) / 2.0 };
            for (near, far) in [(a, b), (b, a)] {
                groups[near].borders.push((far, border));
                groups[near].volume += rows;
            }
        }
        let volumes: Vec<_> = groups.iter().map(|group| group.volume).collect();
        let labels = communities(&volumes, contacts, RESOLUTION * landscape.openness());
        groups.iter_mut().zip(labels).for_each(|(group, label)| group.community = label);
        Self { parents: (0..groups.len()).collect(), places: vec![None; groups.len()], groups }
    }

    fn root(&mut self, mut cell: usize) -> usize {
        while self.parents[cell] != cell {
            self.parents[cell] = self.parents[self.parents[cell]];
            cell = self.parents[cell];
        }
        cell
    }

    /// The group's lowest border, after it has added up those that lead to the same neighbor.
    fn lowest_border(&mut self, group: usize, judge: &Judge) -> Option<Candidate> {
        let parts = std::mem::take(&mut self.groups[group].borders);
        let mut borders: Vec<(usize, Border)> = Vec::with_capacity(parts.len());
        for (cell, part) in parts {
            let neighbor = self.root(cell);
            if let Some(place) = self.places[neighbor] {
                borders[place].1.rows += part.rows;
                borders[place].1.density += part.density;
            } else if neighbor != group {
                self.places[neighbor] = Some(borders.len());
                borders.push((neighbor, part));
            }
        }
        borders.iter().for_each(|&(neighbor, _)| self.places[neighbor] = None);
        let judged = borders.iter().map(|&(far, to)| judge.judge(&self.groups, [group, far], to));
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
        kept.log_mass = kept.mass.ln();
        kept.density += gone.density;
        kept.support += gone.support;
        kept.width = kept.width.max(gone.width).max(border.rows);
        kept.volume += std::mem::take(&mut gone.volume);
        kept.height = kept.height.max(gone.height).max(border.height);
        kept.borders.append(&mut gone.borders);
        self.parents[a.max(b)] = a.min(b);
        kept.rank
    }

    /// How the volume divides among the clusters that these merges leave between clear borders.
    fn volume_shares(&self, ranked: &[Ranked]) -> Vec<f64> {
        let mut volumes: Vec<_> = self.groups.iter().map(|group| group.volume).collect();
        let total: f64 = volumes.iter().sum();
        for &(_, [a, b]) in ranked.iter().filter(|(rank, _)| !rank.is_clear) {
            volumes[a.min(b)] += std::mem::take(&mut volumes[a.max(b)]);
        }
        volumes.iter().filter(|&&volume| volume > 0.0).map(|volume| volume / total).collect()
    }

    /// Merges for as long as the lowest border is `wanted`. Returns the merges in the order in which
    /// they were made, and the height of the highest.
    fn join_while(
        &mut self,
        wanted: impl Fn(Rank) -> bool,
        judge: &Judge,
        runner: Runner,
    ) -> Result<(Vec<Ranked>, f64)> {
        let lowest = (0..self.groups.len()).filter_map(|cell| self.lowest_border(cell, judge));
        let mut queue: BinaryHeap<_> = lowest.map(Reverse).collect();
        let (mut ranked, mut highest) = (Vec::new(), 0.0);
        while let Some(Reverse(border)) = queue.pop() {
            let [mut group, other] = border.ends;
            if self.groups[group].mass != border.masses[0] {
                continue;
            }
            if self.groups[other].mass == border.masses[1] {
                if !wanted(border.rank) {
                    break;
                }
                if (runner.interrupted)() {
                    return Err(Error::Interrupted);
                }
                ranked.push((self.join(&border), border.ends));
                (group, highest) = (group.min(other), border.height.max(highest));
            }
            queue.extend(self.lowest_border(group, judge).map(Reverse));
        }
        Ok((ranked, highest))
    }
}

/// All merges, in the order in which a coarser and coarser clustering takes them.
///
/// `bridges` join what has no contact. Their ends must win rows.
pub fn merges(landscape: &Landscape, bridges: &[[usize; 2]], runner: Runner) -> Result<Vec<Merge>> {
    let (mut forest, judge) = (Forest::new(landscape, bridges), Judge::new(landscape));
    // In many dimensions most merges lie within communities, where both passes would agree.
    let is_open = landscape.openness() > 0.0;
    let is_settled = |rank: Rank| is_open && !rank.is_clear && !rank.joins_communities;
    let (mut ranked, _) = forest.join_while(is_settled, &judge, runner)?;
    let (mut rest, height) = forest.clone().join_while(|_| true, &judge, runner)?;
    if let Some(second) = judge.after_seeing(&forest.volume_shares(&rest), height) {
        (rest, _) = forest.join_while(|_| true, &second, runner)?;
    }
    ranked.extend(rest);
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
