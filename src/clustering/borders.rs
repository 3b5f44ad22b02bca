//! Judges the border between two groups of cells.
//!
//! A border is *thin* if few rows lie on it for the size of the smaller side. Its *height* grows
//! with its thinness, and with how much less dense it is than the sides. A border is *clear* if it
//! is a void, a gap, a valley, or a border between communities.

use std::cmp::Ordering;

use super::landscape::{Border, FEW_ROWS, Landscape};

/// A border is a gap if even shares would put this many times its rows on it. With 100, lines
/// are cut where rows are missing by chance.
const GAP: f64 = 200.0;

/// A valley rises above the borders within its sides by this times the roughness, and by more if the
/// sides are thin. With less, noisy curves are cut by chance. With more, Gaussians that overlap stay
/// together.
const VALLEY: f64 = 5.0;

/// The level of a merge grows with the larger mass, over this power of the smaller. With 0, a rare
/// population joins its neighbor before the halves of a large one join. With 1, a few stray rows
/// outlast real clusters.
const RARITY: f64 = 0.4;

/// Where the data has a wide border, a valley must rise by this times the thinness of its sides.
/// With less, curves are cut by chance. With more, long clouds that touch stay together.
const CAUTION: f64 = 2.75;

/// Communities are clusters at this resolution, times the openness and the width of a row's
/// neighborhood. With more, one Gaussian or uniform cloud is split. With less, classes merge.
const RESOLUTION: f64 = 0.55;

/// How high and how thin a border is.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Relief {
    pub height: f64,
    pub thinness: f64,
}

impl Relief {
    pub fn max_each(self, other: Self) -> Self {
        Self { height: self.height.max(other.height), thinness: self.thinness.max(other.thinness) }
    }
}

#[derive(Clone)]
pub struct Group {
    pub mass: f64,
    pub log_mass: f64,
    /// The sum of its cells' masses times their densities.
    pub density: f64,
    /// The rows on all contacts of its cells.
    pub volume: f64,
    /// The greatest height and thinness of the borders that it has taken in. The thinness is large
    /// for a long, narrow group. A single cell has taken in none.
    pub inner: Option<Relief>,
    /// How many independent rows it has.
    pub support: f64,
    pub community: usize,
    /// A group that was made later has a higher number.
    pub serial: usize,
    /// The highest rank of the merges that made it.
    pub rank: Rank,
    /// A cell on the far side of each border. It may have joined another group since.
    pub borders: Vec<(usize, Border)>,
}

/// Merges are ordered by these fields, from the first to the last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Rank {
    pub is_clear: bool,
    pub joins_communities: bool,
    pub level: f64,
}

/// A border as it was when its sides had these serial numbers.
#[derive(PartialEq, PartialOrd)]
pub struct Candidate {
    pub rank: Rank,
    pub ends: [usize; 2],
    pub serials: [usize; 2],
    pub relief: Relief,
    /// Whether it is a void, or a valley whose rise above either side would alone suffice.
    pub is_wide: bool,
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
    /// `1 / dimension + openness`. Chance valleys are deepest on a line, and in many dimensions,
    /// where densities are noisy.
    roughness: f64,
    /// It is 0 unless the data has a wide border. Where clusters lie well apart, a valley across a
    /// thin cluster is more likely to be chance.
    caution: f64,
    /// Two communities are separate clusters if fewer rows lie between them than this times the
    /// product of their volumes.
    modular_rows: f64,
}

impl Judge {
    /// `n_clusters` is the effective number of clusters that are known so far. It is at most one
    /// over the largest cluster's share, squared. So with its root as a factor on the resolution,
    /// that cluster is split no sooner than if it were all of the data.
    pub fn new(landscape: &Landscape, has_wide_border: bool, n_clusters: f64) -> Self {
        let openness = landscape.openness();
        let volume: f64 = landscape.contacts.iter().map(|(_, border)| 2.0 * border.rows).sum();
        // The rows on a cut through one cloud are in proportion to the width of a neighborhood.
        let resolution = RESOLUTION * openness * landscape.neighborhood_width();
        Self {
            roughness: 1.0 / landscape.dimension + openness,
            caution: if has_wide_border { CAUTION } else { 0.0 },
            modular_rows: resolution * n_clusters.sqrt() / volume,
        }
    }

    pub fn judge(&self, groups: &[Group], ends: [usize; 2], border: Border) -> Candidate {
        let [a, b] = ends.map(|end| &groups[end]);
        let (large, small) = if a.mass > b.mass { (a, b) } else { (b, a) };
        let trust = small.mass / (small.mass + FEW_ROWS);
        // A count may be a standard deviation short by chance, and a stray cell may have none.
        let rows = border.rows + border.rows.sqrt() + 1.0 / small.mass;
        let thinness = (small.mass / rows).ln();
        let height = thinness + 2.0 * trust * dip(small, large, border);
        // A single cell hides the borders within it. If they counted as 0, each cell of a coarse
        // model would be a cluster.
        let half = Relief { height: height / 2.0, thinness: thinness.max(0.0) / 2.0 };
        let inner = [a, b].map(|side| side.inner.unwrap_or(half));
        let rises = inner.map(|side| trust * (height - side.height).max(0.0));
        let inner_thinness = inner[0].thinness.midpoint(inner[1].thinness);
        let needed_rise =
            self.roughness * (VALLEY + inner_thinness).max(self.caution * inner_thinness);

        let joins_communities = a.community != b.community;
        let is_void = border.even_rows == 0.0;
        let is_valley = rises[0] + rises[1] > needed_rise;
        let is_gap = border.even_rows > 1.0 + GAP * border.rows;
        let is_modular = joins_communities && border.rows < self.modular_rows * a.volume * b.volume;
        let are_large = a.support.min(b.support) >= FEW_ROWS;
        let rank = Rank {
            is_clear: is_void || is_valley || (are_large && (is_gap || is_modular)),
            joins_communities,
            // Without the masses, a group would grow one cell at a time, meet no high border
            // within, and take the first that it met for a valley.
            level: height + self.roughness * (large.log_mass - RARITY * small.log_mass),
        };
        let is_wide = is_void || rises[0].min(rises[1]) > needed_rise;
        let relief = Relief { height, thinness };
        Candidate { rank, ends, serials: [a.serial, b.serial], relief, is_wide }
    }
}

/// How much less dense a border is than its sides, on a log scale.
///
/// The sparser side counts, and up to half of the contrast between the sides. A small side that is
/// the denser is a peak, and gets all of that. One that is the sparser may be a mere tail, and gets
/// only its share of the mass.
fn dip(small: &Group, large: &Group, border: Border) -> f64 {
    let [a, b] = [small, large].map(|side| side.density / side.mass);
    let part = if a > b { 0.5 } else { small.mass / (small.mass + large.mass) };
    a.min(b) + part * (a - b).abs() - border.density()
}
