use crate::Float;
use crate::metric::Metric;

/// Weighted sums, over rows, of how far each is from its winner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub weight: f64,
    pub distance: f64,
    pub squared: f64,
}

impl Tally {
    #[inline(always)]
    pub fn add<T: Float>(&mut self, metric: Metric, weight: f64, rdist: T) {
        self.record(weight, metric.distance(rdist).double(), metric.squared_length(rdist.double()));
    }

    #[inline(always)]
    pub fn record(&mut self, weight: f64, distance: f64, squared: f64) {
        self.weight += weight;
        self.distance += weight * distance;
        self.squared += weight * squared;
    }

    pub fn merge(&mut self, other: Self) {
        self.weight += other.weight;
        self.distance += other.distance;
        self.squared += other.squared;
    }
}
