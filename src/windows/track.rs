//! A stretch of one channel, in standard units and with its short gaps filled.

use std::ops::Range;

use ndarray::s;

use crate::Values;

/// A missing value is replaced by the last one seen, if that is at most so many frames old.
pub const LONGEST_FILL: usize = 16;

/// Standard values are cut off here, so that their squares can be summed in float32.
const LARGEST: f64 = 1e12;

/// How the values of a channel are brought to standard units.
#[derive(Clone, Copy)]
pub struct Channel {
    pub center: f64,
    /// A channel that was constant has 0. Any change of it then counts as at least one unit.
    pub unit: f64,
    /// The root mean square of the change from one frame to the next, in standard units.
    pub step: f32,
    /// The smallest difference between two of its values, in standard units. A flag has a large one.
    pub resolution: f32,
}

impl Channel {
    #[inline(always)]
    fn standard(&self, value: f64) -> f32 {
        let gap = value - self.center;
        let standard = match self.unit {
            0.0 if gap.abs() < 1.0 && gap != 0.0 => gap.signum(),
            0.0 => gap,
            unit => gap / unit,
        };
        standard.clamp(-LARGEST, LARGEST) as f32
    }
}

#[derive(Default)]
pub struct Track {
    /// NaN where a gap is too long to fill.
    pub values: Vec<f32>,
    /// The expected squared error of each filled value. It is empty if no value is missing.
    pub doubts: Vec<f32>,
}

impl Track {
    /// Reads these frames of a column. A gap at their start stays a gap.
    pub fn load(
        &mut self,
        series: &Values,
        frames: Range<usize>,
        column: usize,
        channel: &Channel,
    ) {
        self.values.clear();
        self.doubts.clear();
        match series {
            Values::Single(view) => self.values.extend(
                view.slice(s![frames, column]).iter().map(|&value| channel.standard(value.into())),
            ),
            Values::Double(view) => self.values.extend(
                view.slice(s![frames, column]).iter().map(|&value| channel.standard(value)),
            ),
        }
        if self.values.iter().fold(false, |any, value| any | value.is_nan()) {
            self.fill(channel.step);
        }
    }

    /// The error grows by a step with each frame, up to that between two unrelated values.
    fn fill(&mut self, step: f32) {
        let (mut last, mut age) = (f32::NAN, 0);
        for value in &mut self.values {
            (last, age) = if value.is_nan() { (last, age + 1) } else { (*value, 0) };
            *value = if age <= LONGEST_FILL { last } else { f32::NAN };
            self.doubts.push((age as f32 * step).powi(2).min(2.0));
        }
    }
}
