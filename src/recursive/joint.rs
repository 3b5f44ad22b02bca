//! The default way in which a Merge model learns a stream: as rows of a frame and its past.
//!
//! Merge training converges to contexts that are fading means of the earlier frames (Strickert and
//! Hammer 2005). That mean does not depend on the model, so a summary of such rows never goes stale.

use ndarray::{Array2, ArrayView2, arr0, arr1};

use super::context::Response;
use super::units::Units;
use crate::archive::Archive;
use crate::data::{Batch, Row};
use crate::parallel::Runner;
use crate::search::Codebook;
use crate::stream::{self, StreamTrainer};
use crate::{Float, Learner, Result, Space, Tally, memory};

const NAMES: [&str; 2] = ["joint", "joint_residuals"];

/// What a trainer starts from, beside its units.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Edges(ArrayView2<'a, i64>),
    Saved(&'a Archive),
}

#[derive(Clone)]
pub(super) struct Joint<T> {
    pub trainer: StreamTrainer<T>,
    /// The roots of the input's weight and of each context's, which scale the parts of a row.
    scales: [f64; 2],
    merge_weight: T,
    values: Vec<T>,
    /// The units that have moved since they were last copied out.
    moved: Vec<usize>,
    /// How many sequences have begun.
    pub starts: i64,
}

impl<T: Float> Joint<T> {
    /// From the units as they are, or from an archive if that has joint rows of the same scales.
    pub fn new(
        settings: stream::Settings,
        units: &mut Units<T>,
        (weights, merge_weight): ([f64; 2], f64),
        source: Source,
    ) -> Result<Self> {
        let (count, inputs) = (units.inputs.count(), *units.inputs.space());
        let scales = weights.map(|weight| weight.sqrt().max(1e-6));
        let parts = Vec::from_iter(units.codebooks().map(|codebook| codebook.prototypes()));
        let space = Space { width: inputs.width * parts.len(), is_always_dense: false, ..inputs };
        memory::ensure::<T>(count * space.width);
        let rows = Array2::from_shape_fn((count, space.width), |(unit, column)| {
            let (part, feature) = (column / inputs.width, column % inputs.width);
            parts[part][(unit, feature)] * T::of(scales[part.min(1)])
        });
        let (codebook, mut starts) = (Codebook::of(space, rows.view())?, 0);
        let trainer = match source {
            Source::Edges(edges) => StreamTrainer::new(settings, codebook, edges)?,
            Source::Saved(archive)
                if archive
                    .values("joint_scales", 2, |_: f64| true)
                    .is_ok_and(|saved| saved == scales) =>
            {
                starts = archive.scalar("sequence_starts", |starts: i64| starts >= 0)?;
                let saved = Codebook::restore_from(NAMES, space, archive)?;
                if saved.count() != count {
                    return Err(crate::Error::Damaged(NAMES[0].into()));
                }
                StreamTrainer::restore_around(settings, saved, archive)?
            }
            Source::Saved(archive) => {
                let mut archive = archive.clone();
                archive.fields.remove("summary");
                StreamTrainer::restore_around(settings, codebook, &archive)?
            }
        };
        let values = vec![T::zero(); space.stride()];
        Ok(Self {
            trainer,
            scales,
            merge_weight: T::of(merge_weight),
            values,
            moved: Vec::new(),
            starts,
        })
    }

    pub fn save(&self, archive: &mut Archive) {
        self.trainer.codebook().save_as(NAMES, archive);
        self.trainer.save_around(archive);
        archive.put("joint_scales", || arr1(&self.scales));
        archive.put("sequence_starts", || arr0(self.starts));
    }

    /// Learns the frame with the pasts that the response holds, and fills in its own past.
    pub fn step(
        &mut self,
        frame: Row<T>,
        width: usize,
        response: &mut Response<T>,
        tally: &mut Tally,
    ) {
        let (slots, [input_scale, context_scale]) =
            (response.context_rdists.len(), self.scales.map(T::of));
        for (part, values) in self.values.chunks_exact_mut(width).take(1 + slots).enumerate() {
            let (source, scale) = match part {
                0 => (frame.values, input_scale),
                _ => (response.memory.past(part - 1), context_scale),
            };
            values.iter_mut().zip(source).for_each(|(value, &source)| *value = source * scale);
        }
        let columns = T::of_index(width * (1 + slots));
        let gaps = T::of_index(frame.values.iter().filter(|value| value.is_nan()).count());
        let row = Row { values: &self.values, scale: columns / (columns - gaps), ..frame };
        let unseen = self.trainer.unseen_count();
        self.trainer.begin_batch();
        let winner = self.trainer.step(&Batch::of(&row), 0, tally);
        // A feature that is seen for the first time moves every unit.
        let count = self.trainer.codebook().count();
        self.moved.extend(if self.trainer.unseen_count() < unseen {
            0..count
        } else {
            winner..winner + 1
        });

        let fillings = (!frame.is_complete()).then(|| self.trainer.codebook().prototype(winner));
        let share = (T::one() - self.merge_weight) / T::of_index(slots);
        for (feature, &value) in frame.values[..width].iter().enumerate() {
            let value = fillings
                .as_ref()
                .filter(|_| value.is_nan())
                .map_or(value, |all| all[feature] / input_scale);
            let pasts: T = (0..slots).map(|slot| response.memory.past(slot)[feature]).sum();
            let past = self.merge_weight * value + share * pasts;
            response.next[feature] = if past.abs() < T::NEGLIGIBLE { T::zero() } else { past };
        }
    }

    pub fn refit(&mut self, runner: Runner) -> Result<()> {
        self.moved.extend(0..self.trainer.codebook().count());
        self.trainer.refit(runner)
    }

    /// Brings the units, which answer queries, up to date.
    pub fn copy_to(&mut self, units: &mut Units<T>) {
        self.moved.sort_unstable();
        self.moved.dedup();
        for unit in self.moved.drain(..) {
            let joint = self.trainer.codebook().prototype(unit);
            let width = units.inputs.space().width;
            for (part, (codebook, values)) in units.codebooks().zip(joint.chunks(width)).enumerate()
            {
                let values = Vec::from_iter(
                    values.iter().map(|&value| value / T::of(self.scales[part.min(1)])),
                );
                if unit == codebook.count() {
                    codebook.push(&values);
                }
                codebook.place(unit, values);
            }
        }
    }
}
