//! The metrics. Nothing outside this module names one: all other code asks for their properties.
//!
//! Kernels compute a *reduced distance*, or *rdist* as in scikit-learn: the sum over the features
//! before any root is taken. It ranks prototypes as the distance does.

mod term;

pub use term::Norm;
pub(crate) use term::{
    Absolute, Observed, Probe, Squared, SquaredNorm, Term, squared_norm, with_term,
};

use crate::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Euclidean,
    Cosine,
    Correlation,
    Manhattan,
}

impl Metric {
    /// Each metric, by the name that users give.
    pub const NAMED: [(&str, Self); 4] = [
        ("euclidean", Self::Euclidean),
        ("cosine", Self::Cosine),
        ("correlation", Self::Correlation),
        ("manhattan", Self::Manhattan),
    ];

    #[inline(always)]
    pub fn norm(self) -> Norm {
        match self {
            Self::Euclidean | Self::Cosine | Self::Correlation => Norm::Squared,
            Self::Manhattan => Norm::Absolute,
        }
    }

    /// Whether rows are scaled to unit length before they are measured, and prototypes kept there.
    #[inline(always)]
    pub fn has_unit_length(self) -> bool {
        match self {
            Self::Euclidean | Self::Manhattan => false,
            Self::Cosine | Self::Correlation => true,
        }
    }

    /// Whether each row has its own mean taken off first.
    #[inline(always)]
    pub fn is_centered(self) -> bool {
        match self {
            Self::Euclidean | Self::Manhattan | Self::Cosine => false,
            Self::Correlation => true,
        }
    }

    /// The distance that users see. Between vectors of unit length that is one minus the cosine.
    #[inline(always)]
    pub fn distance<T: Float>(self, rdist: T) -> T {
        if self.has_unit_length() { rdist * T::of(0.5) } else { self.length(rdist) }
    }

    /// The distance that training works with. Between vectors of unit length that is the chord.
    #[inline(always)]
    pub fn length<T: Float>(self, rdist: T) -> T {
        match self.norm() {
            Norm::Squared => rdist.sqrt(),
            Norm::Absolute => rdist,
        }
    }

    #[inline(always)]
    pub fn squared_length<T: Float>(self, rdist: T) -> T {
        match self.norm() {
            Norm::Squared => rdist,
            Norm::Absolute => rdist * rdist,
        }
    }
}
