use crate::error::require;
use crate::graph::{Aging, MAX_AGE};
use crate::metric::Metric;
use crate::search::MAX_PROTOTYPES;
use crate::{Result, Schedule};

/// What a win adds to a node's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorMeasure {
    Distance,
    Squared,
}

impl ErrorMeasure {
    #[inline(always)]
    pub(super) fn of(self, metric: Metric, rdist: f64) -> f64 {
        match self {
            Self::Distance => metric.length(rdist),
            Self::Squared => metric.squared_length(rdist),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub max_nodes: usize,
    /// Steps between insertions.
    pub insertion_period: u64,
    pub winner_rate: Schedule,
    pub neighbor_rate: Schedule,
    pub max_edge_age: u32,
    pub edge_aging: Aging,
    pub error: ErrorMeasure,
    /// Multiplies the errors of the two nodes between which a new one goes.
    pub split_decay: f64,
    /// Multiplies every error and utility after each step.
    pub error_decay: f64,
    /// The least useful node goes when the largest error exceeds this multiple of its utility.
    pub utility_ratio: Option<f64>,
}

/// The rates follow their schedules every so many steps, since a power costs as much as a step.
pub(super) const STEPS_PER_RATE: i64 = 64;

impl Settings {
    /// The winner's and the neighbors' rate after so many steps.
    pub(crate) fn rates(&self, steps: i64) -> [f64; 2] {
        [self.winner_rate, self.neighbor_rate].map(|rate| rate.at(steps - steps % STEPS_PER_RATE))
    }

    pub(crate) fn check(&self, nodes: usize) -> Result<()> {
        let most = self.max_nodes;
        require!(
            nodes <= most,
            "max_nodes is {most}, but there are {nodes} nodes already. Raise it."
        );
        let shares = [self.split_decay, self.error_decay];
        require!(
            (2..=MAX_PROTOTYPES).contains(&self.max_nodes)
                && self.insertion_period > 0
                && self.max_edge_age <= MAX_AGE
                && self.winner_rate.is_within(1.0)
                && self.neighbor_rate.is_within(1.0)
                && shares.iter().all(|share| (0.0..=1.0).contains(share))
                && self.utility_ratio.is_none_or(|ratio| ratio > 0.0),
            "A setting is out of range: {self:?}"
        );
        Ok(())
    }
}
