//! A value that falls (or rises) geometrically over the course of training.

/// `start` up to step `first`, `end` from step `last` on, and geometric in between.
///
/// No geometric path leaves or reaches 0, so such a schedule is linear.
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
            match self.end / self.start {
                ratio if ratio.is_normal() => self.start * ratio.powf(self.progress(step)),
                _ => self.linear_at(step),
            }
        }
    }

    /// The same, but linear in between.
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

    /// Whether every value is from 0 to `most`.
    pub(crate) fn is_within(&self, most: f64) -> bool {
        [self.start, self.end].iter().all(|value| (0.0..=most).contains(value)) && self.first >= 0
    }
}
