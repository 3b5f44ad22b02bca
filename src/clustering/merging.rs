//! Joins cells into clusters, two groups at a time.
//!
//! The *height* of a border is high where few rows lie on it for the size of the smaller side, and
//! where it is less dense than the sides. The lowest border goes first. A border is *clear*, and
//! goes last, if it is a void, a valley, or a border between communities.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::Landscape;
use super::communities::communities;
use crate::parallel::Runner;
use crate::{Error, Result};

/// A group of so few rows is half trusted: its density is too noisy to count in full.
const FEW_ROWS: f64 = 32.0;
/// Sides of different density raise their border, but by no more than this. The core of a skewed
/// cloud is far denser than its tail, and is no cluster of its own.
const MOST_CONTRAST: f64 = 1.5;
/// A valley rises this far above the borders within its two sides.
const VALLEY_RISE: f64 = 2.2;
/// Chance gaps are wider in few dimensions and on thin curves. Each adds up to this to the rise.
const CHANCE_RISE: f64 = 2.8;
/// A group is a thin curve if only about so many rows lie on its highest inner border.
const THIN_ROWS: f64 = 2.0;
/// The least power of the larger side's mass in the order of merges. With 0, a group would grow one
/// cell at a time, meet no high border within, and take the first that it met for a valley.
const LEAST_BALANCE: f64 = 0.1;
/// The resolution of the communities that are merged first, in very many dimensions. They are
/// smaller than clusters, and keep a few stray contacts from joining the wrong cells early.
const RESOLUTION: f64 = 8.0;

/// The resolution at which communities are clusters. It stays below that at which the modularity
/// would split one Gaussian or uniform cloud of the same dimension.
fn cluster_resolution(openness: f64) -> f64 {
    openness.powf(1.5) / 2.0
}

pub struct Merge {
    /// A cell of each side.
    pub ends: [usize; 2],
    /// It never falls from one merge to the next.
    pub level: f64,
    pub is_clear: bool,
}

#[derive(Clone)]
struct Group {
    mass: f64,
    log_mass: f64,
    /// The sum of its cells' masses times their densities.
    density: f64,
    /// The rows on all contacts of its cells.
    volume: f64,
    /// The height of the highest border that it has taken in.
    height: f64,
    community: usize,
    /// The highest rank of the merges that made it.
    rank: Rank,
    /// A cell on the far side of each border. It may have joined another group since.
    borders: Vec<(usize, Border)>,
}

#[derive(Clone, Copy)]
struct Border {
    rows: f64,
    /// The sum of its contacts' rows times their densities.
    density: f64,
}

/// The rows that are taken to lie on a bridge over a void. No contact has fewer.
const BRIDGE_ROWS: f64 = 1e-250;

/// Merges are ordered by these fields, from the first to the last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    is_clear: bool,
    joins_communities: bool,
    level: f64,
}

/// A border as it was when its sides had these masses. Only voids and valleys are clear yet.
#[derive(PartialEq, PartialOrd)]
struct Candidate {
    rank: Rank,
    ends: [usize; 2],
    masses: [f64; 2],
    height: f64,
    rows: f64,
}

impl Eq for Candidate {}

#[expect(clippy::derive_ord_xor_partial_ord, reason = "it is the derived order")]
impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

/// What the judgement of a border needs to know of the whole landscape.
struct Judge {
    few_rows: f64,
    dimension: f64,
    balance: f64,
    /// Two groups are separate communities if fewer rows lie between them than this times the
    /// product of their volumes.
    modular_rows: f64,
}

impl Judge {
    fn judge(&self, groups: &[Group], ends: [usize; 2], border: Border) -> Candidate {
        let [a, b] = ends.map(|end| &groups[end]);
        let (large, small) = if (a.mass, ends[1]) > (b.mass, ends[0]) { (a, b) } else { (b, a) };
        let densities = [a, b].map(|side| side.density / side.mass);
        let dip = densities[0].min(densities[1]) - border.density / border.rows;
        let contrast = (densities[0] - densities[1]).abs().min(MOST_CONTRAST);
        let trust = small.mass / (small.mass + self.few_rows);
        // A count may be a standard deviation short by chance, and a stray cell may have none.
        let rows = border.rows + border.rows.sqrt() + 1.0 / small.mass;
        let height = (small.mass / rows).ln() + trust * (2.0 * dip + contrast);

        let rise = trust * ((height - a.height).max(0.0) + (height - b.height).max(0.0));
        let is_slope = border.rows > 1.0 && dip < 0.0;
        let is_valley = rise > VALLEY_RISE && !is_slope && {
            let thinness = 1.0 / (1.0 + (small.mass / small.height.exp() / THIN_ROWS).powi(2));
            rise > VALLEY_RISE + CHANCE_RISE * (self.dimension.powi(-2) + thinness)
        };
        let rank = Rank {
            is_clear: is_valley || border.rows < 1e10 * BRIDGE_ROWS,
            joins_communities: a.community != b.community,
            level: height + self.balance * large.log_mass,
        };
        Candidate { rank, ends, masses: [a.mass, b.mass], height, rows: border.rows }
    }

    fn are_separate_communities(&self, sides: [&Group; 2], rows: f64) -> bool {
        rows < self.modular_rows * sides[0].volume * sides[1].volume
    }
}

struct Forest {
    groups: Vec<Group>,
    /// For each cell, one that it has joined, or itself if it names a group.
    parents: Vec<usize>,
    /// Scratch: the place of each neighbor in the list of borders that is being tidied.
    places: Vec<Option<usize>>,
}

impl Forest {
    fn new(landscape: &Landscape, bridges: &[[usize; 2]]) -> Self {
        let Landscape { masses, densities, contacts, .. } = landscape;
        let rank = Rank { is_clear: false, joins_communities: false, level: f64::MIN };
        let lone = |(&mass, density): (&f64, _)| Group {
            mass,
            log_mass: mass.ln(),
            density: mass * density,
            volume: 0.0,
            height: 0.0,
            community: 0,
            rank,
            borders: Vec::new(),
        };
        let mut groups: Vec<_> = masses.iter().zip(densities).map(lone).collect();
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
    fn join(&mut self, border: &Candidate, judge: &Judge) -> Rank {
        let [a, b] = border.ends;
        let [kept, gone] = (self.groups.get_disjoint_mut([a.min(b), a.max(b)]))
            .expect("a border is between two groups");
        let higher = |a: Rank, b: Rank| if b > a { b } else { a };
        let sides = [kept.rank, gone.rank, border.rank];
        let is_clear = judge.are_separate_communities([kept, gone], border.rows)
            || sides.iter().any(|rank| rank.is_clear);
        kept.rank = sides.map(|rank| Rank { is_clear, ..rank }).into_iter().fold(kept.rank, higher);
        kept.mass += std::mem::take(&mut gone.mass);
        kept.log_mass = kept.mass.ln();
        kept.density += gone.density;
        kept.volume += gone.volume;
        kept.height = kept.height.max(gone.height).max(border.height);
        kept.borders.append(&mut gone.borders);
        self.parents[a.max(b)] = a.min(b);
        kept.rank
    }
}

/// All merges, in the order in which a coarser and coarser clustering takes them.
///
/// `bridges` join what has no contact. Their ends must win rows.
pub fn merges(landscape: &Landscape, bridges: &[[usize; 2]], runner: Runner) -> Result<Vec<Merge>> {
    let (mut forest, openness) = (Forest::new(landscape, bridges), landscape.openness());
    let volume: f64 = forest.groups.iter().map(|group| group.volume).sum();
    let judge = Judge {
        // A small set must be able to hold several clusters.
        few_rows: FEW_ROWS.min(landscape.masses.iter().sum::<f64>() / 10.0),
        dimension: landscape.dimension,
        balance: openness.max(LEAST_BALANCE),
        modular_rows: cluster_resolution(openness) / volume,
    };
    let lowest = (0..forest.groups.len()).filter_map(|cell| forest.lowest_border(cell, &judge));
    let (mut queue, mut ranked) = (lowest.map(Reverse).collect::<BinaryHeap<_>>(), Vec::new());
    while let Some(Reverse(border)) = queue.pop() {
        let [mut group, other] = border.ends;
        if forest.groups[group].mass != border.masses[0] {
            continue;
        }
        if forest.groups[other].mass == border.masses[1] && forest.parents[other] == other {
            if (runner.interrupted)() {
                return Err(Error::Interrupted);
            }
            ranked.push((forest.join(&border, &judge), border.ends));
            group = group.min(other);
        }
        queue.extend(forest.lowest_border(group, &judge).map(Reverse));
    }
    ranked.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
    Ok(stacked(&ranked))
}

/// Lifts each kind of merge just as far as it takes to lie above the kind before.
fn stacked(ranked: &[(Rank, [usize; 2])]) -> Vec<Merge> {
    let (mut lift, mut top) = (0.0, f64::MIN);
    let merge = |&(Rank { is_clear, level, .. }, ends): &(Rank, _)| {
        lift = (top - level).max(lift);
        top = level + lift;
        Merge { ends, level: top, is_clear }
    };
    ranked.iter().map(merge).collect()
}
