//! The oddness of the frames of a series, a block at a time.

use std::ops::Range;

use super::evidence::{N_VIEWS, Normal, Reach, VIEWS, distance, pooled, slacks};
use crate::error::require;
use crate::parallel::Runner;
use crate::search::tiles::{Line, nearest};
use crate::simd::{Level, dispatch};
use crate::windows::{Channel, LONGEST_FILL, Scale, Track, Windows, in_tiles};
use crate::{Float, Result, Values, memory};

/// A job scores about so many values, within the bounds on its frames.
const VALUES_PER_BLOCK: usize = 1 << 16;
const FRAMES_PER_BLOCK: (usize, usize) = (64, 4096);

pub struct Detector {
    pub scales: Vec<Scale>,
    pub channels: Vec<Channel>,
    /// For each scale, one for each channel.
    pub normals: Vec<Normal>,
}

/// Some frames to score, of a series whose earliest frames may no longer be at hand.
#[derive(Clone)]
pub struct Stretch {
    /// The rows that hold the series, or its end.
    pub rows: Range<usize>,
    /// How many frames of the series come before those rows.
    pub age: usize,
    /// The rows to score.
    pub scored: Range<usize>,
}

#[derive(Default)]
struct Scratch {
    track: Track,
    windows: Windows,
    points: Vec<Line>,
    tile: Vec<Line>,
    /// For each channel, and within it for each window, the squared evidence of each view.
    squares: Vec<[f32; N_VIEWS]>,
    evidence: Vec<f32>,
    oddness: Vec<f32>,
}

impl Detector {
    pub fn check(&self) -> Result<()> {
        let is_sound = |(scale, normals): (&Scale, &[Normal])| {
            let gauges = normals.iter().flat_map(|normal| normal.gauges.iter().zip(VIEWS));
            (2..=64).contains(&scale.points)
                && (1..1 << 24).contains(&scale.span)
                && (1..=scale.length()).contains(&scale.hop)
                && gauges
                    .into_iter()
                    .all(|(gauge, view)| gauge.prototypes.len() % view.width(*scale) == 0)
        };
        require!(
            !self.normals.is_empty()
                && self.normals.len() == self.scales.len() * self.channels.len()
                && self.scales.iter().zip(self.normals.chunks(self.channels.len())).all(is_sound),
            "The detector's windows are damaged."
        );
        Ok(())
    }

    /// A frame's oddness depends on no frame that lies farther back than this.
    pub fn history(&self) -> usize {
        2 * self.scales.iter().map(Scale::length).max().unwrap_or(0) + LONGEST_FILL
    }

    /// Fills in the oddness of the scored frames, in order; or each channel's part of it.
    pub fn oddness<T: Float>(
        &self,
        series: Values,
        stretches: &[Stretch],
        (is_causal, is_by_channel): (bool, bool),
        mut answers: &mut [T],
        level: Level,
        runner: Runner,
    ) -> Result<()> {
        let (n_rows, n_channels) = series.dim();
        require!(
            n_channels == self.channels.len()
                && stretches.iter().all(|Stretch { rows, age, scored }| {
                    let history = if *age > 0 { self.history() } else { 0 };
                    (rows.start + history..=scored.end).contains(&scored.start)
                        && (scored.end..=n_rows).contains(&rows.end)
                }),
            "The frames do not match the detector."
        );
        let width = if is_by_channel { n_channels } else { 1 };
        let size = (VALUES_PER_BLOCK / n_channels).clamp(FRAMES_PER_BLOCK.0, FRAMES_PER_BLOCK.1);
        let mut jobs = Vec::new();
        for stretch in stretches {
            for start in stretch.scored.clone().step_by(size) {
                let scored = start..stretch.scored.end.min(start + size);
                let own =
                    answers.split_off_mut(..scored.len() * width).expect("one for each frame");
                jobs.push((Stretch { scored, ..stretch.clone() }, own));
            }
        }
        runner.for_each(jobs.into_iter(), |scratch: &mut Scratch, (block, answers)| {
            scratch.oddness.clear();
            scratch.oddness.resize(answers.len(), 0.0);
            let first = block.age + block.scored.start - block.rows.start;
            let n_frames = block.age + block.rows.len();
            for (&scale, normals) in self.scales.iter().zip(self.normals.chunks(n_channels)) {
                let reach = Reach::new(scale, is_causal);
                let last = reach.windows(first + block.scored.len() - 1, n_frames);
                let windows = reach.windows(first, n_frames).start..last.end;
                if !windows.is_empty() {
                    self.measure(
                        &series,
                        &block,
                        (scale, normals),
                        windows.clone(),
                        scratch,
                        level,
                    );
                    self.pool(windows.len(), is_by_channel, scratch);
                    reach.add(&scratch.evidence, first, n_frames, &mut scratch.oddness, width);
                }
            }
            answers
                .iter_mut()
                .zip(&scratch.oddness)
                .for_each(|(to, &from)| *to = T::of(from.into()));
            Ok(())
        })
    }

    /// Fills `scratch.squares` for these windows.
    fn measure(
        &self,
        series: &Values,
        block: &Stretch,
        (scale, normals): (Scale, &[Normal]),
        windows: Range<usize>,
        scratch: &mut Scratch,
        level: Level,
    ) {
        let Scratch { track, windows: cut, points, tile, squares, .. } = scratch;
        let start_row = |window: usize| block.rows.start + window * scale.hop - block.age;
        let first_row = start_row(windows.start).saturating_sub(LONGEST_FILL).max(block.rows.start);
        let rows = first_row..start_row(windows.end - 1) + scale.length();
        memory::ensure::<[f32; N_VIEWS]>(windows.len() * normals.len());
        squares.clear();
        squares.resize(windows.len() * normals.len(), [0.0; N_VIEWS]);
        for (column, (normal, squares)) in
            normals.iter().zip(squares.chunks_mut(windows.len())).enumerate()
        {
            track.load(series, rows.clone(), column, &self.channels[column]);
            dispatch!(level, simd => {
                cut.cut(track, scale);
                for (first, count, starts) in in_tiles(windows.len(), |at| start_row(windows.start + at) - first_row) {
                    let summary = cut.summary(&starts);
                    cut.points(&starts, points);
                    for (number, (gauge, view)) in normal.gauges.iter().zip(VIEWS).enumerate() {
                        summary.show(view, points, normal.floors, tile);
                        let found = nearest(simd, tile, &gauge.prototypes).first;
                        let slacks = slacks(view, &summary, normal.floors);
                        for (lane, squares) in squares[first..][..count].iter_mut().enumerate() {
                            squares[number] = gauge.evidence(distance(view, scale, found[lane], slacks[lane]));
                        }
                    }
                }
            });
        }
    }

    /// Fills `scratch.evidence`. A channel's part of a view is its share of the sum of squares.
    fn pool(&self, n_windows: usize, is_by_channel: bool, scratch: &mut Scratch) {
        let Scratch { squares, evidence, .. } = scratch;
        evidence.clear();
        for window in 0..n_windows {
            let channels = || squares[window..].iter().step_by(n_windows);
            let totals = std::array::from_fn(|view| channels().map(|own| own[view]).sum());
            if !is_by_channel {
                evidence.push(pooled(&totals, self.scales.len()));
                continue;
            }
            evidence.extend(channels().map(|own| {
                let share = |view: usize| own[view] / totals[view].max(f32::MIN_POSITIVE);
                pooled(&std::array::from_fn(|view| own[view] * share(view)), self.scales.len())
            }));
        }
    }
}
