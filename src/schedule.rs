//! A value that falls (or rises) geometrically over the course of training.

/// `start` up to step `first`, `end` from step `last` on, and geometric in between.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub start: f64,
    pub end: f64,
    pub first: i64,
    pub last: i64,
}

impl Schedule {
    pub fn constant(value: f64) -> Self {
        Self { start: value, end: value, first: 0, last: 0 }
    }

    #[inline]
    pub fn at(&self, step: i64) -> f64 {
        if step >= self.last || self.start == self.end {
            self.end
        } else if step <= self.first {
            self.start
        } else {
            let progress = (step - self.first) as f64 / (self.last - self.first) as f64;
            self.start * (self.end / self.start).powf(progress)
        }
    }

    /// Whether every value is from 0 to `most`. A geometric schedule cannot leave or reach 0.
    pub(crate) fn is_within(&self, most: f64) -> bool {
        let is_within = |value| (0.0..=most).contains(&value);
        let is_geometric = self.start == self.end || (self.end / self.start).is_normal();
        is_within(self.start) && is_within(self.end) && is_geometric && self.first >= 0
    }
}
