//! The windows of one length, and the vectors that stand for each.

use std::array::from_fn;

use super::Track;
use crate::search::tiles::{LANES, Line};

/// A window has so many points, each the mean of `span` frames in a row.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub points: usize,
    pub span: usize,
    /// The frames from the start of one window to that of the next.
    pub hop: usize,
}

impl Scale {
    pub fn length(&self) -> usize {
        self.points * self.span
    }

    /// How many windows fit into so many frames.
    pub fn count(&self, n_frames: usize) -> usize {
        (n_frames + self.hop).saturating_sub(self.length()) / self.hop
    }
}

/// A way to turn a window into a vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// The window's points as they are.
    Values,
    /// The window's points less their mean, divided by its spread.
    Shape,
    /// The logarithms of its spread and of its roughness.
    Statistics,
}

impl View {
    pub fn width(self, scale: Scale) -> usize {
        match self {
            Self::Values | Self::Shape => scale.points,
            Self::Statistics => 2,
        }
    }
}

/// What is added to a spread and to a roughness, so that the noise of a flat window has no shape.
#[derive(Clone, Copy, Default)]
pub struct Floors {
    pub spread: f32,
    pub roughness: f32,
}

/// Statistics of the frames of a window in each lane. All are NaN if a gap was left in it.
pub struct Summary {
    pub mean: Line,
    /// The standard deviation.
    pub spread: Line,
    /// The mean absolute change from one frame to the next.
    pub roughness: Line,
    /// The root mean square of the errors of filled values.
    pub doubt: Line,
}

/// The windows of a track. Each table has an entry for each frame at which a window can start.
#[derive(Default)]
pub struct Windows {
    n_points: usize,
    span: usize,
    points: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
    changes: Vec<f32>,
    doubts: Vec<f32>,
    scratch: Vec<f32>,
}

impl Windows {
    /// The track must hold at least one window.
    #[inline(always)]
    pub fn cut(&mut self, track: &Track, scale: Scale) {
        self.cut_points(&track.values, scale);
        let (values, length, scratch) = (&track.values, scale.length(), &mut self.scratch);
        let changes = values.iter().zip(&values[1..]).map(|(before, after)| (after - before).abs());
        moving_mean(values.iter().copied(), length, &mut self.means, scratch);
        moving_mean(values.iter().map(|value| value * value), length, &mut self.squares, scratch);
        moving_mean(changes, length - 1, &mut self.changes, scratch);
        moving_mean(track.doubts.iter().copied(), length, &mut self.doubts, scratch);
    }

    /// Prepares the windows' points alone, which is enough for [`Windows::points`].
    #[inline(always)]
    pub fn cut_points(&mut self, values: &[f32], scale: Scale) {
        (self.n_points, self.span) = (scale.points, scale.span);
        moving_mean(values.iter().copied(), scale.span, &mut self.points, &mut self.scratch);
    }

    /// The summary of the windows that start at these frames of the track.
    #[inline(always)]
    pub fn summary(&self, starts: &[usize; LANES]) -> Summary {
        let (mean, square) = (gather(&self.means, starts), gather(&self.squares, starts));
        let doubt =
            if self.doubts.is_empty() { [0.0; LANES] } else { gather(&self.doubts, starts) };
        Summary {
            mean,
            // Unlike `max`, `abs` keeps a NaN.
            spread: from_fn(|lane| (square[lane] - mean[lane] * mean[lane]).abs().sqrt()),
            roughness: gather(&self.changes, starts),
            doubt: doubt.map(f32::sqrt),
        }
    }

    /// The points of the windows that start at these frames, as a tile.
    #[inline(always)]
    pub fn points(&self, starts: &[usize; LANES], tile: &mut Vec<Line>) {
        tile.clear();
        for point in 0..self.n_points {
            tile.push(gather(&self.points[point * self.span..], starts));
        }
    }
}

impl Summary {
    /// The mean and the spread of the points themselves.
    #[inline(always)]
    pub fn of_points(points: &[Line]) -> Self {
        let (mut mean, mut squares, zeros) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        let share = 1.0 / points.len() as f32;
        for line in points {
            mean = from_fn(|lane| mean[lane] + share * line[lane]);
        }
        for line in points {
            squares = from_fn(|lane| squares[lane] + share * (line[lane] - mean[lane]).powi(2));
        }
        Self { mean, spread: squares.map(f32::sqrt), roughness: zeros, doubt: zeros }
    }

    /// The windows in a view, as a tile.
    #[inline(always)]
    pub fn show(&self, view: View, points: &[Line], floors: Floors, tile: &mut Vec<Line>) {
        tile.clear();
        match view {
            View::Values => tile.extend_from_slice(points),
            View::Shape => {
                let factor = self.spread.map(|spread| 1.0 / (spread + floors.spread));
                for line in points {
                    tile.push(from_fn(|lane| (line[lane] - self.mean[lane]) * factor[lane]));
                }
            }
            View::Statistics => {
                tile.push(self.spread.map(|spread| (spread + floors.spread).ln()));
                tile.push(self.roughness.map(|roughness| (roughness + floors.roughness).ln()));
            }
        }
    }
}

/// The starts of the windows in groups that fill a tile, each with the number of its first window
/// and its count. The last group is padded with repeats.
pub fn in_tiles(
    count: usize,
    start: impl Fn(usize) -> usize,
) -> impl Iterator<Item = (usize, usize, [usize; LANES])> {
    (0..count).step_by(LANES).map(move |first| {
        (first, LANES.min(count - first), from_fn(|lane| start((first + lane).min(count - 1))))
    })
}

/// So many hops, and a part of one more. On a plain grid, a periodic signal could show only a few
/// of its phases. The parts are hashes, since any regular pattern is in step with some period.
pub fn jittered(window: usize, hop: usize) -> usize {
    let scramble = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b9);
    let part = u64::from(scramble(scramble(scramble(window as u32))));
    window * hop + ((part * hop as u64) >> 32) as usize
}

#[inline(always)]
fn gather(table: &[f32], starts: &[usize; LANES]) -> Line {
    from_fn(|lane| table[starts[lane]])
}

/// The mean of each run of `length` values.
///
/// Sums of 1, 2, 4, ... values are built by doubling. Unlike a running total, that rounds each run
/// in the same way wherever it lies, and a NaN spoils only the runs that hold it.
#[inline(always)]
fn moving_mean(
    values: impl Iterator<Item = f32>,
    length: usize,
    means: &mut Vec<f32>,
    runs: &mut Vec<f32>,
) {
    runs.clear();
    runs.extend(values);
    means.clear();
    means.resize((runs.len() + 1).saturating_sub(length), 0.0);
    let mut size = 1;
    while !means.is_empty() {
        if length & size != 0 {
            let taken = length & (size - 1);
            means.iter_mut().zip(&runs[taken..]).for_each(|(sum, run)| *sum += run);
        }
        if 2 * size > length {
            break;
        }
        let count = runs.len() - size;
        runs.reserve(count);
        runs.extend_from_within(size..);
        let (sums, shifted) = runs.split_at_mut(count + size);
        sums.iter_mut().zip(shifted).for_each(|(sum, next)| *sum += *next);
        runs.truncate(count);
        size *= 2;
    }
    let factor = 1.0 / length as f32;
    means.iter_mut().for_each(|sum| *sum *= factor);
}
