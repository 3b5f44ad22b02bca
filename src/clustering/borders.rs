//! Judges the border between two groups of cells.
//!
//! The *height* of a border is high where few rows lie on it for the size of the smaller side, and
//! where it is less dense than the sides. A border is *clear* if it is a void, a valley, or a
//! border between communities.

use std::cmp::Ordering;

use super::landscape::{ISLAND_ROWS, Landscape};

/// A group of so few rows is half trusted: its density is too noisy to count in full.
const FEW_ROWS: f64 = 24.0;
/// Densities are compared up to a factor of 7. The core of a skewed cloud is far denser than its
/// tail, and an outlier far thinner than anything, but neither makes a border.
const MOST_CONTRAST: f64 = 2.0;
/// The contrast is in the height, so a rise holds it once for each side. Without this discount the
/// slope of a skewed cloud passes for a valley. With more, a dense cluster is lost in a thin one.
const SLOPE_DISCOUNT: f64 = 0.7;
/// A border of this height is a real gap. Beside one, a valley is more likely chance. It must then
/// be a neck, with at most half the rows of a border within each side. It must also rise up to
/// `DOUBT` further, if only about `THIN_ROWS` lie on the highest border within its smaller side.
const GAP_HEIGHT: f64 = 11.0;
const DOUBT: f64 = 3.5;
const THIN_ROWS: f64 = 5.5;
/// The least power of the larger side's mass in the order of merges. With 0, a group would grow one
/// cell at a time, meet no high border within, and take the first that it met for a valley.
const LEAST_BALANCE: f64 = 0.1;

/// How far a valley rises above the borders within its sides. Chance gaps are widest on a line.
/// In many dimensions, densities are too noisy to show any but the deepest valleys.
fn valley_rise(dimension: f64, openness: f64) -> f64 {
    1.2 + 7.5 * (dimension.powi(-2) + openness)
}

/// The resolution at which communities are clusters. It stays below that at which the modularity
/// would split one Gaussian or uniform cloud of the same dimension.
fn cluster_resolution(openness: f64) -> f64 {
    0.4 * openness.powf(1.5)
}

#[derive(Clone)]
pub struct Group {
    pub mass: f64,
    pub log_mass: f64,
    /// The sum of its cells' masses times their densities.
    pub density: f64,
    /// The rows on all contacts of its cells.
    pub volume: f64,
    /// The height of the highest border that it has taken in.
    pub height: f64,
    /// The most rows on a border that it has taken in.
    pub width: f64,
    /// How many independent rows it has.
    pub support: f64,
    pub community: usize,
    /// The highest rank of the merges that made it.
    pub rank: Rank,
    /// A cell on the far side of each border. It may have joined another group since.
    pub borders: Vec<(usize, Border)>,
}

#[derive(Clone, Copy)]
pub struct Border {
    pub rows: f64,
    /// The sum of its contacts' rows times their densities.
    pub density: f64,
}

/// The rows that are taken to lie on a bridge over a void. No contact has fewer.
pub const BRIDGE_ROWS: f64 = 1e-250;

/// Merges are ordered by these fields, from the first to the last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Rank {
    pub is_clear: bool,
    pub joins_communities: bool,
    pub level: f64,
}

/// A border as it was when its sides had these masses.
#[derive(PartialEq, PartialOrd)]
pub struct Candidate {
    pub rank: Rank,
    pub ends: [usize; 2],
    pub masses: [f64; 2],
    pub height: f64,
    pub rows: f64,
}

impl Eq for Candidate {}

#[expect(clippy::derive_ord_xor_partial_ord, reason = "it is the derived order")]
impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

/// What the judgement of a border needs to know of the whole landscape.
pub struct Judge {
    few_rows: f64,
    valley_rise: f64,
    has_gap: bool,
    balance: f64,
    /// Two groups are separate communities if fewer rows lie between them than this times the
    /// product of their volumes.
    modular_rows: f64,
    /// It replaces `modular_rows` for two groups that lie in different small communities.
    modular_rows_across: f64,
}

impl Judge {
    pub fn new(landscape: &Landscape) -> Self {
        let openness = landscape.openness();
        let volume: f64 = landscape.contacts.iter().map(|(_, rows)| 2.0 * rows).sum();
        let modular_rows = cluster_resolution(openness) / volume;
        Self {
            // A small set must be able to hold several clusters.
            few_rows: FEW_ROWS.min(landscape.masses.iter().sum::<f64>() / 10.0),
            valley_rise: valley_rise(landscape.dimension, openness),
            has_gap: false,
            balance: openness.max(LEAST_BALANCE),
            modular_rows,
            modular_rows_across: modular_rows,
        }
    }

    /// The judge of a second pass, if one is needed. `shares` are the parts of the volume that the
    /// clusters of the first pass have, and `height` is that of its highest border.
    ///
    /// In few dimensions, a second pass is stricter, and is made if there is a gap. In many
    /// dimensions, it multiplies the resolution by `1 / sqrt(sum(share^2))`. That factor is at most
    /// one over the largest share, so a cluster is split no sooner than if it were all of the data.
    pub fn after_seeing(self, shares: &[f64], height: f64) -> Option<Self> {
        if self.modular_rows == 0.0 {
            return (height > GAP_HEIGHT).then_some(Self { has_gap: true, ..self });
        }
        let concentration: f64 = shares.iter().map(|share| share * share).sum();
        let modular_rows_across = self.modular_rows / concentration.sqrt();
        (shares.len() > 1).then_some(Self { modular_rows_across, ..self })
    }

    pub fn judge(&self, groups: &[Group], ends: [usize; 2], border: Border) -> Candidate {
        let [a, b] = ends.map(|end| &groups[end]);
        let (large, small) = if (a.mass, ends[1]) > (b.mass, ends[0]) { (a, b) } else { (b, a) };
        let densities = [a, b].map(|side| side.density / side.mass);
        let dip = densities[0].min(densities[1]) - border.density / border.rows;
        let contrast = (densities[0] - densities[1]).abs().min(MOST_CONTRAST);
        let trust = small.mass / (small.mass + self.few_rows);
        // A count may be a standard deviation short by chance, and a stray cell may have none.
        let rows = border.rows + border.rows.sqrt() + 1.0 / small.mass;
        let height = (small.mass / rows).ln() + trust * (2.0 * dip.max(-MOST_CONTRAST) + contrast);

        let excess = (height - a.height).max(0.0) + (height - b.height).max(0.0);
        let rise = trust * (excess - SLOPE_DISCOUNT * contrast);
        let is_neck = 2.0 * border.rows <= a.width.min(b.width);
        let doubt = || DOUBT / (1.0 + (small.mass / small.height.exp() / THIN_ROWS).powi(2));
        let is_beyond_doubt = || is_neck && rise > self.valley_rise + doubt();
        let is_valley = rise > self.valley_rise && (!self.has_gap || is_beyond_doubt());
        let joins_communities = a.community != b.community;
        let modular_rows =
            if joins_communities { self.modular_rows_across } else { self.modular_rows };
        let are_communities = border.rows < modular_rows * a.volume * b.volume
            && a.support.min(b.support) > ISLAND_ROWS;
        let rank = Rank {
            is_clear: is_valley || are_communities || border.rows < 1e10 * BRIDGE_ROWS,
            joins_communities,
            level: height + self.balance * large.log_mass,
        };
        Candidate { rank, ends, masses: [a.mass, b.mass], height, rows: border.rows }
    }
}
