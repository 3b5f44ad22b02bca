//! A value that falls (or rises) geometrically over the course of training.

/// `start` up to step `first`, `end` from step `last` on, and geometric in between.
///
/// No geometric path leaves or reaches 0, so such a schedule is linear.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    start: f64,
    end: f64,
    first: i64,
    last: i64,
    /// Kept because an exponential costs far less than a power. Not finite if an end is 0.
    log_ratio: f64,
}

impl Schedule {
    pub fn new((start, end, first, last): (f64, f64, i64, i64)) -> Self {
        Self { start, end, first, last, log_ratio: (end / start).ln() }
    }

    pub fn constant(value: f64) -> Self {
        Self::new((value, value, 0, 0))
    }

    #[inline]
    pub fn at(&self, step: i64) -> f64 {
        if step >= self.last || self.start == self.end {
            self.end
        } else if step <= self.first {
            self.start
        } else if self.log_ratio.is_finite() {
            self.start * (self.log_ratio * self.progress(step)).exp()
        } else {
            self.linear_at(step)
        }
    }

    /// The value at a step, on a straight line from the start to the end.
    #[inline]
    pub fn linear_at(&self, step: i64) -> f64 {
        match step {
            _ if step >= self.last => self.end,
            _ => self.start + (self.end - self.start) * self.progress(step.max(self.first)),
        }
    }

    #[inline]
    fn progress(&self, step: i64) -> f64 {
        (step - self.first) as f64 / (self.last - self.first).max(1) as f64
    }

    pub fn last_step(&self) -> i64 {
        self.last
    }

    /// Whether every value is from 0 to `most`.
    pub(crate) fn is_within(&self, most: f64) -> bool {
        [self.start, self.end].iter().all(|value| (0.0..=most).contains(value)) && self.first >= 0
    }
}
