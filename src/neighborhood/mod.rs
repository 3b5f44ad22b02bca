//! Who learns besides the winner: prototypes by their rank, or by their place on a lattice.

mod axes;
mod grid;
mod hyperbolic;
mod kernel;
mod lattice;
mod points;
mod rates;
mod smoothing;
#[cfg(test)]
mod tests;

pub use grid::Grid;
pub use hyperbolic::Hyperbolic;
pub use kernel::{Kernel, Map, Winner};
pub use lattice::Lattice;
pub(crate) use points::Points;
pub(crate) use rates::Rates;
pub use smoothing::Smoother;

/// A weight below this is 0, by definition, everywhere but in a map's batch epochs.
pub const CUTOFF: f64 = 1e-4;

/// In a batch epoch, a prototype with no more than this share of all weight stays where it is.
pub const LEAST_SHARE: f64 = 1e-100;

#[derive(Clone)]
pub enum Neighborhood {
    /// Neural Gas. At radius 0 it is vector quantization, as is a map.
    Ranks,
    Map(Map),
}

impl Neighborhood {
    /// At most how often a row meets each prototype. Heskes' rule looks at every pair of units.
    pub(crate) fn passes_per_row(&self) -> usize {
        match self {
            Self::Map(map) if map.winner == Winner::Heskes => map.lattice.count(),
            _ => 1,
        }
    }

    pub(crate) fn check_size(&self, prototypes: usize) -> crate::Result<()> {
        if let Self::Map(map) = self {
            let units = map.lattice.count();
            crate::error::require!(
                units == prototypes,
                "The lattice has {units} units, but there are {prototypes} prototypes."
            );
        }
        Ok(())
    }
}

/// How many ranks, out of `count`, have a weight `exp(-rank / radius)` that is not cut off.
pub fn weighted_ranks(radius: f64, count: usize) -> usize {
    ((-CUTOFF.ln() * radius) as usize).saturating_add(1).min(count)
}

/// The weights of the ranks that have any.
pub fn rank_weights(radius: f64, count: usize) -> impl Iterator<Item = f64> {
    let ratio = (-radius.recip()).exp();
    std::iter::successors(Some(1.0), move |weight| Some(weight * ratio))
        .take(weighted_ranks(radius, count))
}
