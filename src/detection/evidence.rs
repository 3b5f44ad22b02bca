//! The evidence that a window is odd: how much farther it is from the prototypes than is usual.

use std::array::from_fn;

use crate::search::tiles::Line;
use crate::windows::{Floors, Scale, Summary, View};

pub(super) const VIEWS: [View; N_VIEWS] = [View::Values, View::Shape, View::Statistics];
pub const N_VIEWS: usize = 3;

/// The prototypes of one view, and how far normal windows are from them.
#[derive(Clone, Default)]
pub struct Gauge {
    /// One after the other. There are none if too few normal windows were whole.
    pub prototypes: Vec<f32>,
    /// The mean distance of normal windows that the prototypes did not learn from.
    pub usual: f32,
    /// The standard deviation of those distances, with a floor.
    pub deviation: f32,
}

impl Gauge {
    /// The square of the positive part of the standardized distance.
    #[inline(always)]
    pub(super) fn evidence(&self, distance: f32) -> f32 {
        let excess = (distance - self.usual) / self.deviation;
        // A window with a gap has NaN, which `max` drops.
        excess.max(0.0).powi(2)
    }
}

/// What is normal for one channel at one scale.
#[derive(Clone, Default)]
pub struct Normal {
    pub floors: Floors,
    pub gauges: [Gauge; N_VIEWS],
}

/// A distance as a root mean square over the points, less what filled values may have added.
#[inline(always)]
pub(super) fn distance(view: View, scale: Scale, square: f32, slack: f32) -> f32 {
    let terms = if view == View::Statistics { 1.0 } else { scale.points as f32 };
    if square.is_finite() { (square / terms).sqrt() - slack } else { f32::NAN }
}

/// How far the errors of filled values can move the window in each lane, in a view's units.
#[inline(always)]
pub(super) fn slacks(view: View, summary: &Summary, floors: Floors) -> Line {
    let Summary { doubt, spread, roughness, .. } = summary;
    match view {
        View::Values => *doubt,
        View::Shape => from_fn(|lane| doubt[lane] / (spread[lane] + floors.spread)),
        View::Statistics => from_fn(|lane| doubt[lane] / (roughness[lane] + floors.roughness)),
    }
}

/// Which windows count for a frame. The frame takes the evidence of the oddest.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    scale: Scale,
    /// The last window ends at most so many frames after the frame.
    lead: usize,
    count: usize,
}

impl Reach {
    /// The windows that hold the frame; or, looking only back, the latest quarter as many.
    pub fn new(scale: Scale, is_causal: bool) -> Self {
        let (length, overlapping) = (scale.length(), scale.length().div_ceil(scale.hop));
        match is_causal {
            true => Self { scale, lead: 0, count: overlapping.div_ceil(4) },
            false => Self { scale, lead: length - 1, count: overlapping },
        }
    }

    /// The windows of a frame, among those of a series of so many frames.
    pub fn windows(&self, frame: usize, n_frames: usize) -> std::ops::Range<usize> {
        let (end, n_windows) =
            (self.scale.count(frame + 1 + self.lead), self.scale.count(n_frames));
        // The last few frames may lie beyond the last window, which then stands for them.
        end.saturating_sub(self.count).min(n_windows.saturating_sub(1))..end.min(n_windows)
    }

    /// Adds its share to the oddness of each frame, from `first_frame` on.
    ///
    /// `evidence` starts at the first frame's first window. Both tables have `width` columns.
    pub fn add(
        &self,
        evidence: &[f32],
        first_frame: usize,
        n_frames: usize,
        oddness: &mut [f32],
        width: usize,
    ) {
        let (offset, hop) = (self.windows(first_frame, n_frames).start, self.scale.hop);
        let (mut frame, mut rest) = (first_frame, oddness);
        while !rest.is_empty() {
            // The windows change when the next one ends.
            let next = self.scale.count(frame + 1 + self.lead) * hop + self.scale.length();
            let run = (next - (frame + 1 + self.lead)).min(rest.len() / width);
            let (now, later) = rest.split_at_mut(run * width);
            let windows = self.windows(frame, n_frames);
            let rows = windows.map(|at| &evidence[(at - offset) * width..][..width]);
            let totals = rows.map(|row| (row.iter().sum::<f32>(), row));
            if let Some((_, oddest)) = totals.max_by(|a, b| a.0.total_cmp(&b.0)) {
                for frame in now.chunks_exact_mut(width) {
                    frame.iter_mut().zip(oddest).for_each(|(sum, part)| *sum += part);
                }
            }
            (frame, rest) = (frame + run, later);
        }
    }
}

/// A window's evidence over all channels, from the sum of their squares in each view.
pub(super) fn pooled(totals: &[f32; N_VIEWS], n_scales: usize) -> f32 {
    totals.iter().map(|total| total.sqrt()).sum::<f32>() / (N_VIEWS * n_scales) as f32
}
