//! One vector for each sequence: how often each of many prototypes wins its windows, and how close
//! any window comes to each. `docs/series.md` has the formulas.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};

use crate::error::require;
use crate::parallel::Runner;
use crate::search::tiles::{LANES, Line, Tiles, measure};
use crate::simd::{Level, dispatch, vectorized};
use crate::windows::{Channel, Floors, Scale, Summary, Track, View, Windows, in_tiles, jittered};
use crate::{Result, Values};

/// The points of a window, in each of its channels.
pub const POINTS: usize = 9;
/// A codebook learns from so many windows for each prototype.
const WINDOWS_PER_PROTOTYPE: usize = 8;
/// This share of a channel's typical point is added to the spread of each window.
const FLATNESS: f32 = 0.05;
/// A long sequence is cut into blocks of so many windows.
const WINDOWS_PER_BLOCK: usize = 4096;

/// A way to look at a sequence. Several codebooks may share one.
#[derive(Clone)]
pub struct Lens {
    /// The frames that are averaged into a point.
    pub span: usize,
    /// Whether it takes the changes from frame to frame, in place of the values.
    pub is_differenced: bool,
    pub view: View,
    pub columns: Vec<usize>,
    /// For each column, the root mean square of its points in training. They are divided by it.
    pub sizes: Vec<f32>,
    pub codebooks: Vec<Vec<f32>>,
}

pub struct Vocabulary {
    pub channels: Vec<Channel>,
    pub lenses: Vec<Lens>,
}

/// One sequence, and the memory for its windows.
#[derive(Default)]
struct Viewer {
    /// For each channel, its values. They are empty until a lens needs them.
    tracks: Vec<Track>,
    rows: Range<usize>,
    padded: Vec<f32>,
    windows: Vec<Windows>,
    points: Vec<Line>,
    shown: Vec<Line>,
    tile: Vec<Line>,
}

impl Lens {
    fn scale(&self) -> Scale {
        Scale { points: POINTS, span: self.span, hop: self.span.div_ceil(2) }
    }

    fn width(&self) -> usize {
        POINTS * self.columns.len()
    }

    fn n_prototypes(&self) -> usize {
        self.codebooks.iter().map(Vec::len).sum::<usize>() / self.width()
    }
}

impl Viewer {
    fn begin(&mut self, rows: Range<usize>, n_channels: usize) {
        self.tracks.resize_with(n_channels, Track::default);
        self.tracks.iter_mut().for_each(|track| track.values.clear());
        self.rows = rows;
    }

    /// Prepares the windows whose middles are these frames. The ends of the sequence are repeated.
    #[inline(always)]
    fn cut(&mut self, series: &Values, channels: &[Channel], lens: &Lens, middles: Range<usize>) {
        let (scale, last) = (lens.scale(), self.rows.len() - 1);
        self.windows.resize_with(self.windows.len().max(lens.columns.len()), Windows::default);
        for ((&column, size), windows) in
            lens.columns.iter().zip(&lens.sizes).zip(&mut self.windows)
        {
            let track = &mut self.tracks[column];
            if track.values.is_empty() {
                track.load(series, self.rows.clone(), column, &channels[column]);
            }
            let (factor, values) = (size.recip(), &track.values);
            let at = |place: usize| values[place.saturating_sub(scale.length() / 2 + 1).min(last)];
            self.padded.clear();
            self.padded.extend((middles.start + 1..middles.end + scale.length()).map(|place| {
                (at(place) - if lens.is_differenced { at(place - 1) } else { 0.0 }) * factor
            }));
            windows.cut_points(&self.padded, scale);
        }
    }

    /// Fills `tile` with the windows whose middles are so many frames after the first that was cut.
    #[inline(always)]
    fn show(&mut self, lens: &Lens, starts: &[usize; LANES]) {
        self.tile.clear();
        for windows in &self.windows[..lens.columns.len()] {
            windows.points(starts, &mut self.points);
            if lens.view == View::Values {
                self.tile.extend_from_slice(&self.points);
            } else {
                let floors = Floors { spread: FLATNESS, roughness: 0.0 };
                Summary::of_points(&self.points).show(
                    lens.view,
                    &self.points,
                    floors,
                    &mut self.shown,
                );
                self.tile.extend_from_slice(&self.shown);
            }
        }
    }
}

impl Vocabulary {
    pub fn check(&self) -> Result<()> {
        let is_sound = |lens: &Lens| {
            (1..1 << 24).contains(&lens.span)
                && !lens.columns.is_empty()
                && lens.columns.iter().all(|&column| column < self.channels.len())
                && lens.sizes.len() == lens.columns.len()
                && lens.sizes.iter().all(|size| (1e-4..1e13).contains(size))
                && lens.codebooks.iter().all(|prototypes| prototypes.len() % lens.width() == 0)
        };
        require!(self.lenses.iter().all(is_sound), "The vocabulary of windows is damaged.");
        Ok(())
    }

    fn check_sequences(&self, series: &Values, sequences: &[Range<usize>]) -> Result<()> {
        let (n_rows, n_channels) = series.dim();
        require!(
            n_channels == self.channels.len()
                && sequences.iter().all(|rows| !rows.is_empty() && rows.end <= n_rows),
            "The sequences do not match the vocabulary."
        );
        Ok(())
    }

    pub fn n_prototypes(&self) -> usize {
        self.lenses.iter().map(Lens::n_prototypes).sum()
    }

    /// Sets each lens's sizes, and learns its codebooks. Each of those holds draws from 0 to 1
    /// before, one for each prototype that it may have.
    pub fn learn(
        &mut self,
        series: Values,
        sequences: &[Range<usize>],
        level: Level,
        runner: Runner,
    ) -> Result<()> {
        self.check_sequences(&series, sequences)?;
        let channels = &self.channels;
        runner.for_each(
            self.lenses.iter_mut().enumerate(),
            |viewer: &mut Viewer, (number, lens)| {
                let wanted =
                    WINDOWS_PER_PROTOTYPE * lens.codebooks.iter().map(Vec::len).sum::<usize>();
                let mut sample = |lens: &Lens, wanted: usize| {
                    let (mut tiles, count) =
                        (Tiles::new(lens.width()), sequences.len().min(wanted));
                    for at in 0..count {
                        let rows = &sequences[jittered(number * count + at, sequences.len())
                            / count
                            - number * sequences.len()];
                        let share = wanted.div_ceil(count);
                        let middle =
                            |window| jittered(at * share + window, rows.len()) / share % rows.len();
                        viewer.begin(rows.clone(), channels.len());
                        vectorized(
                            level,
                            #[inline(always)]
                            || {
                                viewer.cut(&series, channels, lens, 0..rows.len());
                                for (_, size, starts) in in_tiles(share, middle) {
                                    viewer.show(lens, &starts);
                                    (0..size).for_each(|lane| _ = tiles.push(&viewer.tile, lane));
                                }
                            },
                        );
                    }
                    tiles
                };
                let squares =
                    sample(&Lens { view: View::Values, ..lens.clone() }, 128).mean_squares();
                let size = |squares: &[f32]| {
                    (squares.iter().sum::<f32>() / POINTS as f32).sqrt().clamp(1e-3, 1e12)
                };
                lens.sizes = squares.chunks(POINTS).map(size).collect();
                let (tiles, count) = (sample(lens, wanted), lens.codebooks.len());
                for (number, draws) in lens.codebooks.iter_mut().enumerate() {
                    // Each codebook takes one window of every few in a row, and another than the others.
                    let own = (0..tiles.count() / count)
                        .map(|at| at * count + (jittered(at, count) + number) % count);
                    *draws = tiles.picked(own).typical_prototypes(level, draws);
                }
                Ok(())
            },
        )
    }

    /// Fills in a row for each sequence: for each prototype, the root of the share of the windows
    /// that it wins; and then for each, the root of the distance of the nearest window.
    ///
    /// A prototype that meets no window without a gap gets NaN.
    pub fn describe(
        &self,
        series: Values,
        sequences: &[Range<usize>],
        features: &mut [f32],
        level: Level,
        runner: Runner,
    ) -> Result<()> {
        self.check_sequences(&series, sequences)?;
        let count = self.n_prototypes();
        // A job takes a few short sequences whole, or one lens of a long one.
        let mut jobs = vec![Vec::new()];
        let mut work = 0;
        for (rows, features) in sequences.iter().zip(features.chunks_mut(2 * count.max(1))) {
            let (mut shares, mut distances) = features.split_at_mut(count);
            for lens in &self.lenses {
                let own = [&mut shares, &mut distances]
                    .map(|rest| rest.split_off_mut(..lens.n_prototypes()).expect("counted"));
                if work > 1 << 22 {
                    jobs.push(Vec::new());
                    work = 0;
                }
                work +=
                    (rows.len() / lens.scale().hop + LANES) * lens.n_prototypes() * lens.width();
                jobs.last_mut().expect("there is one").push((rows, lens, own));
            }
        }
        runner.for_each(jobs.into_iter(), |(viewer, tally): &mut (Viewer, Tally), job| {
            for (rows, lens, [shares, distances]) in job {
                if viewer.rows != *rows {
                    viewer.begin(rows.clone(), self.channels.len());
                }
                let n_windows = self.survey::<false>(&series, lens, viewer, tally, level);
                for (at, (share, distance)) in shares.iter_mut().zip(distances).enumerate() {
                    let lowest = tally.lowest[at].into_iter().fold(f32::INFINITY, f32::min);
                    *share = (tally.wins[at] as f32 / n_windows as f32).sqrt();
                    *distance = if n_windows > 0 { lowest.sqrt().sqrt() } else { f32::NAN };
                }
            }
            Ok(())
        })
    }

    /// Spreads an amount for each feature of one sequence over the frames that gave the feature:
    /// that of a share over the windows that were won, and that of a distance over the nearest.
    pub fn attribute(
        &self,
        series: Values,
        amounts: &[f32],
        level: Level,
        runner: Runner,
    ) -> Result<Vec<f64>> {
        let (rows, count) = (0..series.dim().0, self.n_prototypes());
        self.check_sequences(&series, std::slice::from_ref(&rows))?;
        require!(amounts.len() == 2 * count, "Each feature needs an amount.");
        let (mut viewer, mut tally, mut first) = (Viewer::default(), Tally::default(), 0);
        let mut steps = vec![0.0; rows.len() + 1];
        viewer.begin(rows.clone(), self.channels.len());
        for lens in &self.lenses {
            if (runner.interrupted)() {
                return Err(crate::Error::Interrupted);
            }
            self.survey::<true>(&series, lens, &mut viewer, &mut tally, level);
            let mut spread = |middle: usize, amount: f32| {
                let half = lens.scale().length() / 2;
                let frames = middle.saturating_sub(half)..rows.len().min(middle + half + 1);
                steps[frames.start] += f64::from(amount) / frames.len() as f64;
                steps[frames.end] -= f64::from(amount) / frames.len() as f64;
            };
            for &(middle, winner) in &tally.won {
                spread(middle, amounts[first + winner] / tally.wins[winner] as f32);
            }
            for (at, &(_, middle)) in tally.nearest.iter().enumerate() {
                spread(middle, amounts[count + first + at]);
            }
            first += lens.n_prototypes();
        }
        let running = steps[..rows.len()].iter().scan(0.0, |sum, step| {
            *sum += step;
            Some(*sum)
        });
        Ok(running.collect())
    }

    /// Fills the tally for the viewer's sequence, and returns the number of windows without a gap.
    fn survey<const LOCATES: bool>(
        &self,
        series: &Values,
        lens: &Lens,
        viewer: &mut Viewer,
        tally: &mut Tally,
        level: Level,
    ) -> usize {
        let (hop, n_frames, count) = (lens.scale().hop, viewer.rows.len(), lens.n_prototypes());
        let Tally { wins, lowest, won, nearest } = tally;
        wins.splice(.., std::iter::repeat_n(0, count));
        lowest.splice(.., std::iter::repeat_n([f32::INFINITY; LANES], count));
        nearest
            .splice(.., std::iter::repeat_n((f32::INFINITY, 0), if LOCATES { count } else { 0 }));
        won.clear();
        let mut n_windows = 0;
        dispatch!(level, simd => for start in (0..n_frames).step_by(WINDOWS_PER_BLOCK * hop) {
            let middles = start..n_frames.min(start + WINDOWS_PER_BLOCK * hop);
            viewer.cut(series, &self.channels, lens, middles.clone());
            for (_, size, starts) in in_tiles(middles.len().div_ceil(hop), |window| window * hop) {
                viewer.show(lens, &starts);
                let mut first = 0;
                for prototypes in &lens.codebooks {
                    let found = measure(simd, &viewer.tile, prototypes, #[inline(always)] |at, squares| {
                        let so_far = f32x16::from_slice(simd, &lowest[first + at]);
                        lowest[first + at] = squares.simd_lt(so_far).select(squares, so_far).into();
                        for lane in (0..size).filter(|_| LOCATES) {
                            if squares[lane] < nearest[first + at].0 {
                                nearest[first + at] = (squares[lane], start + starts[lane]);
                            }
                        }
                    });
                    for lane in (0..size).filter(|&lane| found.first[lane].is_finite()) {
                        let winner = first + found.winners[lane] as usize;
                        wins[winner] += 1;
                        n_windows += usize::from(first == 0);
                        won.extend(LOCATES.then_some((start + starts[lane], winner)));
                    }
                    first += prototypes.len() / lens.width();
                }
            }
        });
        n_windows
    }
}

/// What the windows of one sequence did to each prototype of one lens.
#[derive(Default)]
struct Tally {
    wins: Vec<u32>,
    /// The lowest squared distance in each lane.
    lowest: Vec<Line>,
    /// Only where frames are asked for: the middle and the winner of each window, in each codebook.
    won: Vec<(usize, usize)>,
    /// For each prototype, the squared distance to its nearest window, and that window's middle.
    nearest: Vec<(f32, usize)>,
}
