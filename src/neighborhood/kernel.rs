use std::sync::Arc;

use ndarray::aview1;

use super::Lattice;
use crate::Float;
use crate::simd::{Level, decay};

/// How a unit's share in a row falls with its lattice distance from the winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Gaussian,
    /// 1 up to the radius, and 0 beyond.
    Bubble,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// The nearest prototype.
    Kohonen,
    /// The unit whose neighborhood is nearest: it minimizes the kernel-weighted sum of squared
    /// distances. Training then descends a cost.
    Heskes,
}

/// The neighborhood of a self-organizing map.
#[derive(Clone)]
pub struct Map {
    pub lattice: Arc<Lattice>,
    pub kernel: Kernel,
    pub winner: Winner,
    /// Whether the weights around each unit are divided by their sum. Otherwise they sum to less
    /// at the border, which Heskes' rule then favors.
    pub is_normalized: bool,
}

impl Map {
    /// Each unit's weight around `center`, times `height`. The target is a whole number of
    /// vectors, and its padding gets 0.
    #[inline]
    pub fn weights<T: Float>(
        &self,
        level: Level,
        center: usize,
        (radius, cutoff): (f64, f64),
        height: f64,
        target: &mut [T],
    ) {
        if self.is_normalized {
            self.plain_weights(level, center, (radius, cutoff), 1.0, target);
            let factor = T::of(height) / aview1(target).sum();
            target.iter_mut().for_each(|weight| *weight *= factor);
        } else {
            self.plain_weights(level, center, (radius, cutoff), height, target);
        }
    }

    #[inline]
    pub(super) fn plain_weights<T: Float>(
        &self,
        level: Level,
        center: usize,
        (radius, cutoff): (f64, f64),
        height: f64,
        target: &mut [T],
    ) {
        let reach = match self.kernel {
            Kernel::Gaussian => radius * (-2.0 * cutoff.max(f64::MIN_POSITIVE).ln()).sqrt(),
            Kernel::Bubble => radius,
        };
        let span = self.lattice.squared_distances_within(level, center, reach, target);
        target[..span.start].fill(T::zero());
        target[span.end..].fill(T::zero());
        let target = &mut target[span];
        match self.kernel {
            Kernel::Gaussian => decay(level, target, 2.0 * radius * radius, cutoff, height),
            Kernel::Bubble => {
                // Hyperbolic neighbors are 1 apart only up to rounding.
                let (reach, height) =
                    (T::of((radius * radius * (1.0 + 1e-6)).min(1e30)), T::of(height));
                target
                    .iter_mut()
                    .for_each(|value| *value = if *value <= reach { height } else { T::zero() });
            }
        }
    }
}
