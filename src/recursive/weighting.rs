//! How much the input counts beside the context.

use ndarray::{Array1, arr1};

use crate::archive::Archive;
use crate::data::Row;
use crate::error::require;
use crate::{Float, Result, Schedule};

#[derive(Clone, Copy, Debug)]
pub enum Weighting {
    /// Constant weights of the input, and of all contexts together.
    Fixed([f64; 2]),
    /// The contexts' weight. The input's is 1 over the total variance of the frames so far.
    Standardized(f64),
    /// The input's share, which changes linearly. The contexts have the rest.
    Annealed(Schedule),
    /// A share that falls while the entropy of the winners does, and rises while that rises.
    Entropy,
}

const LOWEST_SHARE: f64 = 0.4;
const HIGHEST_SHARE: f64 = 0.999;
const MOMENTUM: f64 = 0.9;
const SPEED: f64 = 0.02;

#[derive(Clone)]
pub(super) struct WeightControl {
    weighting: Weighting,
    window: i64,
    /// How often each unit has won in this window.
    wins: Vec<i64>,
    share: f64,
    velocity: f64,
    /// The entropy of the winners in the last window, or -1 before the first window.
    entropy: f64,
    /// Each feature's mean over the frames so far. It is NaN until the feature has been seen.
    mean: Vec<f64>,
    variance: f64,
    weight: f64,
}

impl WeightControl {
    pub fn new(weighting: Weighting, size: usize, width: usize) -> Result<Self> {
        let is_sound = match weighting {
            Weighting::Fixed(weights) => {
                weights.iter().all(|weight| (0.0..f64::MAX).contains(weight))
            }
            Weighting::Standardized(weight) => (0.0..f64::MAX).contains(&weight),
            Weighting::Annealed(schedule) => schedule.is_within(1.0),
            Weighting::Entropy => true,
        };
        require!(is_sound, "A setting is out of range: {weighting:?}");
        let (window, wins) = ((10 * size as i64).max(1000), vec![0; size]);
        Ok(Self {
            weighting,
            window,
            wins,
            share: HIGHEST_SHARE,
            velocity: 0.0,
            entropy: -1.0,
            mean: vec![f64::NAN; width],
            variance: 0.0,
            weight: 0.0,
        })
    }

    /// The weights of the input, and of all contexts together, at a step.
    #[inline]
    pub fn weights(&self, step: i64) -> [f64; 2] {
        let share = match self.weighting {
            Weighting::Fixed(weights) => return weights,
            Weighting::Standardized(weight) => {
                let has_spread = self.variance > 0.0;
                return [if has_spread { self.variance.recip().min(1e30) } else { 1.0 }, weight];
            }
            Weighting::Annealed(schedule) => schedule.linear_at(step),
            Weighting::Entropy => self.share,
        };
        [share, 1.0 - share]
    }

    /// A missing value counts as the mean, and the row's scale makes up for that.
    #[inline]
    pub fn observe<T: Float>(&mut self, row: Row<T>) {
        if let Weighting::Standardized(_) = self.weighting {
            self.weight += row.weight;
            let (share, mut squares) = (row.weight / self.weight, 0.0);
            for (mean, value) in self.mean.iter_mut().zip(row.values) {
                if mean.is_nan() {
                    *mean = value.double();
                } else if !value.is_nan() {
                    squares += (value.double() - *mean).powi(2);
                    *mean += share * (value.double() - *mean);
                }
            }
            self.variance = (1.0 - share) * (self.variance + share * squares * row.scale.double());
        }
    }

    #[inline]
    pub fn record(&mut self, winner: usize, step: i64) {
        if let Weighting::Entropy = self.weighting {
            self.wins[winner] = self.wins[winner].saturating_add(1);
            if step % self.window == self.window - 1 {
                self.adjust();
            }
        }
    }

    fn adjust(&mut self) {
        // In a fixed order, the same frequencies give the same bits on whichever units they are.
        self.wins.sort_unstable();
        let shares = self
            .wins
            .iter()
            .filter(|&&wins| wins > 0)
            .map(|&wins| wins as f64 / self.window as f64);
        let entropy = shares.map(|share| -share * share.ln()).sum::<f64>().max(0.0);
        if self.entropy >= 0.0 {
            let trend = f64::from(entropy.total_cmp(&self.entropy) as i8);
            self.velocity = MOMENTUM * self.velocity + (1.0 - MOMENTUM) * trend;
            self.share = (self.share + SPEED * self.velocity).clamp(LOWEST_SHARE, HIGHEST_SHARE);
        }
        self.entropy = entropy;
        self.wins.fill(0);
    }

    /// The `last` unit takes over the index of one that goes.
    pub fn swap_remove(&mut self, unit: usize, last: usize) {
        self.wins.swap(unit, last);
        self.wins[last] = 0;
    }

    pub fn save(&self, units: usize, archive: &mut Archive) {
        archive.put("window_wins", || Array1::from(self.wins[..units].to_vec()));
        archive.put("frame_mean", || Array1::from(self.mean.clone()));
        archive.put("frame_spread", || arr1(&[self.variance, self.weight]));
        archive.put("entropy_control", || arr1(&[self.share, self.velocity, self.entropy]));
    }

    pub fn restore(&mut self, units: usize, archive: &Archive) -> Result<()> {
        let wins = archive.values("window_wins", units, |wins: i64| wins >= 0)?;
        self.wins[..units].copy_from_slice(&wins);
        self.mean =
            archive.values("frame_mean", self.mean.len(), |mean: f64| !mean.is_infinite())?;
        let spread =
            archive.values("frame_spread", 2, |value: f64| (0.0..f64::MAX).contains(&value))?;
        (self.variance, self.weight) = (spread[0], spread[1]);
        let control = archive.values("entropy_control", 3, f64::is_finite)?;
        self.share = control[0].clamp(LOWEST_SHARE, HIGHEST_SHARE);
        (self.velocity, self.entropy) = (control[1], control[2]);
        Ok(())
    }
}
