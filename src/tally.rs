use crate::Float;
use crate::search::Metric;

/// Weighted sums, over rows, of how far each is from its winner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub weight: f64,
    pub distance: f64,
    pub squared: f64,
}

impl Tally {
    #[inline(always)]
    pub fn add<T: Float>(&mut self, metric: Metric, weight: f64, sum: T) {
        self.weight += weight;
        self.distance += weight * metric.distance(sum).double();
        self.squared += weight * metric.squared_length(sum.double());
    }

    pub fn merge(&mut self, other: Self) {
        self.weight += other.weight;
        self.distance += other.distance;
        self.squared += other.squared;
    }
}
