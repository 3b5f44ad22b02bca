//! Joins cells into clusters, two at a time.
//!
//! The *height* of a border is high where few rows cross it for the size of the smaller side, where
//! it is less dense than both sides, and where the sides differ in density. A border is *clear* if
//! it is far higher than any within its sides. The lowest border goes first, and clear ones last.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BinaryHeap};

use super::Landscape;

// `benches/cluster_experiments.py`, on half of the shapes, set all of these constants.

/// `height = ln(smaller mass / crossing rows) + trust * (DIP * dip + CONTRAST * contrast)`.
const DIP: f64 = 1.6;
const CONTRAST: f64 = 0.5;
/// The rows that are taken to cross the border of one cell in any case, so that stray cells join
/// their neighbors early. Larger groups get fewer.
const PRIOR_CROSSINGS: f64 = 0.4;
/// The evidence of so few rows counts half, or in a small set that of this share of them.
const FEW_ROWS: f64 = 26.0;
const FEW_OF_ALL: f64 = 0.1;
/// What makes a border clear, and how much it takes.
const RISE_OF_LARGER: f64 = 0.75;
const SURE_CONTRAST: f64 = 0.95;
const CLEAR: f64 = 2.7;
/// Merges are ordered by `height + IMBALANCE_PENALTY * ln(larger mass / smaller mass)`.
/// A group that grew a cell at a time would never meet a high
/// border within, and so the first that it met would seem clear.
const IMBALANCE_PENALTY: f64 = 0.15;
/// A border of this height is a real gap. Where there is one, a border that any rows cross and
/// that has a thin side is more likely a chance gap, and takes up to this much more to be clear.
const GAP: f64 = 11.0;
const THIN_BORDER_MARGIN: f64 = 3.0;
/// A side is thin if about so few rows cross the borders within it.
const THIN: f64 = 6.0;

pub struct Merge {
    /// A cell of each side.
    pub ends: [usize; 2],
    height: f64,
    pub is_clear: bool,
}

#[derive(Clone, Copy)]
struct Group {
    mass: f64,
    /// The sum of its cells' masses times their densities.
    density: f64,
    /// Of the highest border that it has taken in.
    height: f64,
}

#[derive(Clone, Copy, Default)]
struct Border {
    rows: f64,
    /// The sum of its contacts' rows times their densities.
    density: f64,
}

#[derive(Clone, Copy)]
struct Scale {
    cell_mass: f64,
    few_rows: f64,
    thin_margin: f64,
}

/// A border as it was when its sides had these masses.
#[derive(PartialEq, PartialOrd)]
struct Candidate {
    is_clear: bool,
    turn: f64,
    height: f64,
    /// The larger side first.
    ends: [usize; 2],
    masses: [f64; 2],
}

impl Eq for Candidate {}

#[expect(clippy::derive_ord_xor_partial_ord, reason = "it is the derived order")]
impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

fn judge(groups: &[Group], [a, b]: [usize; 2], border: Border, scale: Scale) -> Candidate {
    let ends = if (groups[a].mass, b) > (groups[b].mass, a) { [a, b] } else { [b, a] };
    let [large, small] = ends.map(|end| groups[end]);
    let densities = [large, small].map(|group| group.density / group.mass);
    let dip = densities[0].min(densities[1]) - border.density / border.rows;
    let contrast = (densities[0] - densities[1]).abs();
    let trust = small.mass / (small.mass + scale.few_rows);
    // A count may be a standard deviation short by chance.
    let rows = border.rows + border.rows.sqrt() + PRIOR_CROSSINGS * scale.cell_mass / small.mass;
    let height = (small.mass / rows).ln() + trust * (DIP * dip + CONTRAST * contrast);
    let evidence = (height - small.height).max(0.0)
        + RISE_OF_LARGER * (height - large.height).max(0.0)
        + SURE_CONTRAST * contrast;
    let thinness = 1.0 / (1.0 + (small.mass * (-small.height).exp() / THIN).powi(2));
    let doubt = scale.thin_margin * thinness * border.rows / (border.rows + 0.01);
    Candidate {
        is_clear: trust * evidence > CLEAR + doubt,
        turn: height + IMBALANCE_PENALTY * (large.mass / small.mass).ln(),
        height,
        ends,
        masses: [large.mass, small.mass],
    }
}

/// All merges, in the order in which a coarser and coarser clustering takes them.
///
/// `bridges` join what has no contact. Their ends must win rows.
pub fn merges(landscape: &Landscape, bridges: &[[usize; 2]]) -> Vec<Merge> {
    let trusting = merge_all(landscape, bridges, 0.0);
    let has_gap = trusting.iter().any(|merge| merge.height > GAP);
    if has_gap { merge_all(landscape, bridges, THIN_BORDER_MARGIN) } else { trusting }
}

fn merge_all(landscape: &Landscape, bridges: &[[usize; 2]], thin_margin: f64) -> Vec<Merge> {
    let Landscape { masses, densities, contacts, .. } = landscape;
    let (total, cells) = (masses.iter().sum::<f64>(), masses.iter().filter(|&&mass| mass > 0.0));
    let scale = Scale {
        cell_mass: total / cells.count() as f64,
        few_rows: FEW_ROWS.min(FEW_OF_ALL * total),
        thin_margin,
    };
    let mut groups: Vec<_> = (masses.iter().zip(densities))
        .map(|(&mass, density)| Group { mass, density: mass * density, height: -1.0 })
        .collect();
    let mut borders = vec![BTreeMap::new(); groups.len()];
    let mut queue = BinaryHeap::new();
    for ([a, b], rows) in contacts.iter().copied().chain(bridges.iter().map(|&ends| (ends, 1e-30)))
    {
        let border = Border { rows, density: rows * (densities[a] + densities[b]) / 2.0 };
        borders[a].insert(b, border);
        borders[b].insert(a, border);
        queue.push(Reverse(judge(&groups, [a, b], border, scale)));
    }

    let (mut merges, mut ranks) = (Vec::new(), vec![(false, f64::MIN); groups.len()]);
    while let Some(Reverse(Candidate { is_clear, height, ends: [kept, gone], masses, .. })) =
        queue.pop()
    {
        if masses != [groups[kept].mass, groups[gone].mass] || borders[kept].remove(&gone).is_none()
        {
            continue;
        }
        let other = groups[gone];
        groups[kept].mass += other.mass;
        groups[kept].density += other.density;
        groups[kept].height = groups[kept].height.max(other.height).max(height);
        for (neighbor, part) in std::mem::take(&mut borders[gone]) {
            if neighbor != kept {
                let border = borders[kept].entry(neighbor).or_default();
                (border.rows, border.density) =
                    (border.rows + part.rows, border.density + part.density);
                let border = *border;
                borders[neighbor].remove(&gone);
                borders[neighbor].insert(kept, border);
            }
        }
        let judged = borders[kept]
            .iter()
            .map(|(&neighbor, &border)| judge(&groups, [kept, neighbor], border, scale));
        queue.extend(judged.map(Reverse));

        // A merge never ranks below those that made its sides.
        let higher = |a: (bool, f64), b: (bool, f64)| if b > a { b } else { a };
        ranks[kept] = higher(higher(ranks[kept], ranks[gone]), (is_clear, height));
        merges.push(Merge { ends: [kept, gone], height: ranks[kept].1, is_clear: ranks[kept].0 });
    }
    merges.sort_by(|a, b| a.is_clear.cmp(&b.is_clear).then(a.height.total_cmp(&b.height)));
    merges
}
