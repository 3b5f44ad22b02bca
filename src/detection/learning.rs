//! Learns what is normal from recordings, and how odd normal frames look when they are new.

use std::ops::Range;

use super::evidence::{Gauge, N_VIEWS, Normal, Reach, VIEWS, distance, pooled, slacks};
use super::series::Detector;
use crate::error::require;
use crate::parallel::Runner;
use crate::search::tiles::Tiles;
use crate::simd::{Level, vectorized};
use crate::windows::{Channel, Floors, Scale, Track, View, Windows, in_tiles, jittered};
use crate::{Result, Values};

const N_FOLDS: usize = 3;
/// Each fold has up to so many stretches, so that a state which lasts a while lies in several folds.
const STRETCHES_PER_FOLD: usize = 4;
/// A codebook learns from at most so many windows for each prototype.
const WINDOWS_PER_PROTOTYPE: usize = 8;
/// The view of statistics has two features, which a few prototypes cover.
const FEW_PROTOTYPES: usize = 16;

/// A difference of less than this share of a channel's standard deviation, plus `RESOLUTIONS` of
/// its resolution, is no evidence. Without it, a flag that is seldom set would drown all else.
const SMALLEST_CHANGE: f32 = 0.02;
const RESOLUTIONS: f32 = 0.5;
/// This share of the mean spread, or roughness, is added to that of each window.
const FLATNESS: f32 = 0.1;

/// The detector, and the oddness of each frame by prototypes that did not learn from its stretch.
///
/// `recordings` are the rows of each, in order. A codebook has at most a prototype for each draw.
pub fn learn(
    series: Values,
    recordings: &[Range<usize>],
    (scales, channels): (Vec<Scale>, Vec<Channel>),
    (draws, is_causal): (&[f32], bool),
    level: Level,
    runner: Runner,
) -> Result<(Detector, Vec<f32>)> {
    let normals = vec![Normal::default(); scales.len() * channels.len()];
    let mut detector = Detector { scales, channels, normals };
    detector.check()?;
    let Detector { scales, channels, normals } = &mut detector;
    let (n_rows, n_channels) = series.dim();
    require!(
        n_channels == channels.len() && recordings.iter().all(|rows| rows.end <= n_rows),
        "The recordings do not match the channels."
    );
    let longest = scales.iter().map(Scale::length).max().unwrap_or(1);
    let n_stretches = N_FOLDS * (n_rows / (4 * N_FOLDS * longest)).clamp(1, STRETCHES_PER_FOLD);
    let mut squares = vec![Vec::new(); normals.len()];
    let jobs = normals.iter_mut().zip(&mut squares).enumerate();
    runner.for_each(jobs, |_: &mut (), (job, (normal, squares))| {
        let (scale, column) = (scales[job / n_channels], job % n_channels);
        let sample = Sample::new(&series, recordings, scale, (column, &channels[column]), level);
        (*normal, *squares) = sample.learned(n_stretches, draws, level);
        Ok(())
    })?;
    let mut oddness = vec![0.0; n_rows];
    for (&scale, squares) in scales.iter().zip(squares.chunks(n_channels)) {
        let totals = |window: usize| {
            std::array::from_fn(|view| squares.iter().map(|own| own[window][view]).sum())
        };
        let evidence: Vec<_> =
            (0..squares[0].len()).map(|at| pooled(&totals(at), scales.len())).collect();
        let mut first = 0;
        for rows in recordings {
            Reach::new(scale, is_causal).add(
                &evidence[first..],
                0,
                rows.len(),
                &mut oddness[rows.clone()],
                1,
            );
            first += scale.count(rows.len());
        }
    }
    Ok((detector, oddness))
}

/// The windows of one channel at one scale.
struct Sample {
    scale: Scale,
    floors: Floors,
    /// The smallest change that counts, in standard units and in units of a typical spread.
    smallest: [f32; 2],
    /// How many windows there are, whole or not.
    count: usize,
    /// For each window without a gap, its number and the row of its middle.
    places: Vec<(usize, usize)>,
    /// In each view, those windows and their slacks.
    views: [(Tiles, Vec<f32>); N_VIEWS],
    n_rows: usize,
}

impl Sample {
    fn new(
        series: &Values,
        recordings: &[Range<usize>],
        scale: Scale,
        (column, channel): (usize, &Channel),
        level: Level,
    ) -> Self {
        let (mut track, mut windows) = (Track::default(), Windows::default());
        let (mut shown, mut places, mut count) = (Vec::new(), Vec::new(), 0);
        let (mut spread, mut roughness) = (0.0, 0.0);
        for rows in recordings.iter().filter(|rows| rows.len() >= scale.length()) {
            track.load(series, rows.clone(), column, channel);
            vectorized(
                level,
                #[inline(always)]
                || windows.cut(&track, scale),
            );
            // Numbered through all recordings, so that those in step do not show the same phases.
            let start = |window| jittered(count + window, scale.hop) - count * scale.hop;
            let start = |window| start(window).min(rows.len() - scale.length());
            for (first, size, starts) in in_tiles(scale.count(rows.len()), start) {
                let (summary, mut points) = (windows.summary(&starts), Vec::new());
                windows.points(&starts, &mut points);
                let whole: Vec<_> =
                    (0..size).filter(|&lane| !summary.mean[lane].is_nan()).collect();
                for &lane in &whole {
                    places.push((
                        count + first + lane,
                        rows.start + starts[lane] + scale.length() / 2,
                    ));
                    spread += f64::from(summary.spread[lane]);
                    roughness += f64::from(summary.roughness[lane]);
                }
                shown.push((summary, points, whole));
            }
            count += scale.count(rows.len());
        }
        let [spread, roughness] =
            [spread, roughness].map(|sum| (sum / places.len().max(1) as f64) as f32);
        let coarseness = RESOLUTIONS * channel.resolution;
        let change = SMALLEST_CHANGE + coarseness;
        let floors =
            Floors { spread: FLATNESS * spread + change, roughness: FLATNESS * roughness + change };
        let mut tile = Vec::new();
        let views = VIEWS.map(|view| {
            let (mut tiles, mut kept) = (Tiles::new(view.width(scale)), Vec::new());
            for (summary, points, whole) in &shown {
                summary.show(view, points, floors, &mut tile);
                let slacks = slacks(view, summary, floors);
                kept.extend(
                    whole.iter().filter(|&&lane| tiles.push(&tile, lane)).map(|&lane| slacks[lane]),
                );
            }
            (tiles, kept)
        });
        let smallest = [change, SMALLEST_CHANGE + coarseness / (spread + floors.spread)];
        Self { scale, floors, smallest, count, places, views, n_rows: series.dim().0 }
    }

    /// With it, each window's squared evidence by the prototypes of the other folds.
    fn learned(
        &self,
        n_stretches: usize,
        draws: &[f32],
        level: Level,
    ) -> (Normal, Vec<[f32; N_VIEWS]>) {
        let mut normal = Normal { floors: self.floors, ..Normal::default() };
        let mut squares = vec![[0.0; N_VIEWS]; self.count];
        let fold_of = |row: usize| row.min(self.n_rows - 1) * n_stretches / self.n_rows % N_FOLDS;
        let (half, all) = (self.scale.length() / 2, 0..self.places.len());
        // For each fold, its windows and those that reach into it nowhere.
        let folds = (0..N_FOLDS).map(|fold| {
            let is_in = |at: usize, shift: isize| {
                fold_of(self.places[at].1.saturating_add_signed(shift * half as isize)) == fold
            };
            let own: Vec<_> = all.clone().filter(|&at| is_in(at, 0)).collect();
            (
                own,
                all.clone()
                    .filter(|&at| !(-1..=1).any(|shift| is_in(at, shift)))
                    .collect::<Vec<_>>(),
            )
        });
        let folds: Vec<_> =
            folds.filter(|(own, others)| !own.is_empty() && !others.is_empty()).collect();
        // With more windows than a fold has, the last prototypes would be better than the tested ones.
        let most = folds.iter().map(|(_, others)| others.len()).max().unwrap_or(0);
        for (number, (view, (tiles, slacks))) in VIEWS.into_iter().zip(&self.views).enumerate() {
            let draws = if view == View::Statistics {
                &draws[..draws.len().min(FEW_PROTOTYPES)]
            } else {
                draws
            };
            let learn = |windows: &[usize]| {
                let count = windows.len().min(WINDOWS_PER_PROTOTYPE * draws.len()).min(most);
                tiles
                    .picked((0..count).map(|at| windows[jittered(at, windows.len()) / count]))
                    .prototypes(level, draws)
            };
            let mut held_out = Vec::new();
            for (own, others) in &folds {
                let found = tiles.picked(own.iter().copied()).search(level, &learn(others));
                held_out.extend(own.iter().zip(found).map(|(&at, (_, square))| (at, square)));
            }
            if held_out.is_empty() {
                continue;
            }
            let distances =
                held_out.iter().map(|&(at, square)| distance(view, self.scale, square, slacks[at]));
            let (usual, deviation) = moments(distances.clone());
            let deviation = deviation + self.smallest[usize::from(view != View::Values)];
            let gauge =
                Gauge { prototypes: learn(&Vec::from_iter(0..tiles.count())), usual, deviation };
            for (&(at, _), distance) in held_out.iter().zip(distances) {
                squares[self.places[at].0][number] = gauge.evidence(distance);
            }
            normal.gauges[number] = gauge;
        }
        (normal, squares)
    }
}

/// The mean and the standard deviation.
fn moments(values: impl ExactSizeIterator<Item = f32> + Clone) -> (f32, f32) {
    let (count, values) = (values.len() as f64, values.map(f64::from));
    let mean = values.clone().sum::<f64>() / count;
    let variance = values.map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    (mean as f32, variance.sqrt() as f32)
}
