//! The one interface to prototypes. This file stores them; the others search and move them.

mod moving;
mod pruning;
mod ranking;
mod searcher;
mod searching;
mod traces;

use ndarray::{Array2, ArrayView2};

pub use self::ranking::Ranking;
pub use self::searcher::Searcher;
pub use self::searching::Lookahead;
use super::narrow::Narrow;
use super::wide::Wide;
use crate::archive::Archive;
use crate::data::{BatchBuffer, Picks, Rows, check_scale, survey_rows};
use crate::error::require;
use crate::parallel::{Runner, VALUES_PER_JOB};
use crate::{Error, Float, Labels, Result, Space, memory};

pub const MAX_PROTOTYPES: usize = 1_000_000;
/// In all prototypes, or in all contexts, together. Training holds several tables of this size.
pub const MAX_VALUES: usize = 1 << 27;

/// What a codebook is arranged for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The nearest prototypes of many rows.
    Queries,
    /// The nearest prototypes of one row, a few of which then move. Pruning needs upkeep.
    Steps,
    /// Every row meets every prototype, which leaves nothing to prune.
    Dense,
}

/// A set of prototypes that can be searched, moved, added to and removed from.
#[derive(Clone)]
pub struct Codebook<T> {
    space: Space,
    pub(super) layout: Layout<T>,
    usage: Usage,
    /// In supervised training. They count in the rdist of a row that has a class.
    pub(crate) labels: Option<Labels>,
}

#[derive(Clone)]
pub(super) enum Layout<T> {
    Narrow(Narrow<T>),
    Wide(Wide<T>),
}

macro_rules! either_layout {
    ($layout:expr, $name:ident => $body:expr) => {
        match $layout {
            Layout::Narrow($name) => $body,
            Layout::Wide($name) => $body,
        }
    };
}
use either_layout;

impl<T: Float> Codebook<T> {
    pub fn empty(space: Space) -> Result<Self> {
        require!(space.width > 0, "The rows have no features.");
        let layout = match space.is_narrow() {
            true => Layout::Narrow(Narrow::new(space.width)),
            false => Layout::Wide(Wide::new(space.stride())),
        };
        Ok(Self { space, layout, usage: Usage::Queries, labels: None })
    }

    /// Checks the prototypes as it would rows. For cosine it scales them to unit length.
    pub fn new(space: Space, prototypes: &Rows) -> Result<Self> {
        let count = prototypes.count();
        require!(
            count <= MAX_PROTOTYPES,
            "{count} prototypes exceed the limit of {MAX_PROTOTYPES}."
        );
        let (mut codebook, mut buffer) = (Self::empty(space)?, BatchBuffer::default());
        codebook.check(prototypes, Runner::new(Some(1)))?;
        for span in space.spans(0..count, 1) {
            let batch = buffer.load(&space, prototypes, Picks::Range(span))?;
            batch.rows().for_each(|row| codebook.push(row.values));
        }
        codebook.maintain(0);
        Ok(codebook)
    }

    /// From vectors that the core has made itself, which need no check.
    pub(crate) fn of(space: Space, vectors: ArrayView2<T>) -> Result<Self> {
        let mut codebook = Self::empty(space)?;
        vectors.outer_iter().for_each(|vector| codebook.push(&vector.to_vec()));
        codebook.maintain(0);
        Ok(codebook)
    }

    /// The same prototypes, each with a label vector if there are any.
    pub fn with_labels(self, labels: Option<Labels>) -> Result<Self> {
        require!(
            labels.as_ref().is_none_or(|labels| labels.count() == self.count()),
            "Each prototype needs a label."
        );
        Ok(Self { labels, ..self })
    }

    /// The same prototypes in the layout that suits searches without pruning.
    pub(crate) fn always_dense(self) -> Result<Self> {
        let space = Space { is_always_dense: true, ..self.space };
        match space.is_narrow() == self.space.is_narrow() {
            true => Ok(Self { space, ..self }),
            false => Self::of(space, self.prototypes().view())?.with_labels(self.labels),
        }
    }

    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// Looks at every value, so that training can refuse rows before it changes anything.
    pub fn check(&self, rows: &Rows, runner: Runner) -> Result<()> {
        let largest = survey_rows::<T>(&self.space, rows, runner)?;
        // Tiny rows do no harm beside prototypes of an ordinary size.
        check_scale::<T>(&self.space, largest).or_else(|error| {
            let is_ordinary = |value: &T| value.abs().double() >= T::SMALLEST;
            if self.prototypes().iter().any(is_ordinary) { Ok(()) } else { Err(error) }
        })
    }

    pub fn save(&self, archive: &mut Archive) {
        self.labels.iter().for_each(|labels| labels.save(archive));
        self.save_as(["prototypes", "residuals"], archive);
    }

    pub fn restore(space: Space, archive: &Archive) -> Result<Self> {
        Self::restore_from(["prototypes", "residuals"], space, archive)?
            .with_labels(Labels::restore(space.metric.norm(), archive)?)
    }

    pub fn save_as(&self, [name, residuals_name]: [&str; 2], archive: &mut Archive) {
        archive.put(name, || self.prototypes());
        if T::COMPENSATED {
            archive.put(residuals_name, || self.export(|(_, residual)| residual));
        }
    }

    pub fn restore_from(
        [name, residuals_name]: [&str; 2],
        space: Space,
        archive: &Archive,
    ) -> Result<Self> {
        let is_sound = |value: T| value.abs().double() <= 2.0 * T::LARGEST;
        let values = archive.get::<T, ndarray::Ix2>(name, is_sound)?;
        if values.ncols() != space.width || values.nrows() > MAX_PROTOTYPES {
            return Err(Error::Damaged(name.into()));
        }
        let residuals = match T::COMPENSATED {
            true => archive.values(residuals_name, values.dim(), is_sound)?,
            false => memory::filled(values.len(), T::zero()),
        };
        let mut codebook = Self::empty(space)?;
        for (values, residuals) in values.outer_iter().zip(residuals.chunks_exact(space.width)) {
            let features = values.iter().copied().zip(residuals.iter().copied());
            either_layout!(&mut codebook.layout, layout => layout.push(features));
        }
        codebook.maintain(0);
        Ok(codebook)
    }

    /// The same prototypes in double precision.
    pub fn widened(&self) -> Codebook<f64> {
        memory::ensure::<f64>(2 * self.count() * self.space.width);
        Codebook::of(self.space, self.prototypes().mapv(T::double).view())
            .expect("the space was checked")
    }

    /// Rewrites every prototype in place, and collects what `edit` returns. For cosine, it must
    /// leave each of unit length.
    pub fn edit_all<R: Default + Clone + Send>(
        &mut self,
        runner: Runner,
        edit: impl Fn(usize, &mut [T]) -> R + Sync,
    ) -> Result<Vec<R>> {
        let (mut results, Space { width, .. }) = (vec![R::default(); self.count()], self.space);
        match &mut self.layout {
            Layout::Narrow(layout) => {
                layout.edit_all(|index, prototype| results[index] = edit(index, prototype))
            }
            Layout::Wide(layout) => {
                let (stride, runner) =
                    (self.space.stride(), runner.for_values(8 * results.len() * width));
                let each = (VALUES_PER_JOB / 512).div_ceil(stride);
                let jobs =
                    layout.editable().chunks_mut(each * stride).zip(results.chunks_mut(each));
                runner.for_each(jobs.enumerate(), |_: &mut (), (job, (prototypes, results))| {
                    for (place, (padded, result)) in
                        prototypes.chunks_mut(stride).zip(results).enumerate()
                    {
                        *result = edit(job * each + place, &mut padded[..width]);
                    }
                    Ok(())
                })?;
            }
        }
        self.maintain(0);
        Ok(results)
    }

    #[inline(always)]
    pub fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        either_layout!(&self.layout, layout => layout.len())
    }

    pub fn prototype(&self, index: usize) -> Vec<T> {
        let width = self.space.width;
        either_layout!(&self.layout, layout => layout.read(index).take(width).map(|(value, _)| value).collect())
    }

    /// A prototype as a row that the kernels can read.
    pub fn padded(&self, index: usize) -> Vec<T> {
        let mut prototype = self.prototype(index);
        prototype.resize(self.space.stride(), T::zero());
        prototype
    }

    /// A row without its padding, and with its gaps filled from a prototype or else with zeros.
    pub fn completed(&self, row: &[T], donor: Option<usize>) -> Vec<T> {
        let mut filled =
            donor.map_or_else(|| vec![T::zero(); self.space.width], |donor| self.prototype(donor));
        let observed = filled.iter_mut().zip(row).filter(|(_, value)| !value.is_nan());
        observed.for_each(|(filling, &value)| *filling = value);
        filled
    }

    /// Adds a multiple of a prototype to a padded row.
    #[inline]
    pub fn add_to(&self, index: usize, factor: T, row: &mut [T]) {
        either_layout!(&self.layout, layout => for (sum, (value, _)) in row.iter_mut().zip(layout.read(index)) {
            *sum += factor * value;
        });
    }

    pub fn prototypes(&self) -> Array2<T> {
        self.export(|(value, _)| value)
    }

    fn export(&self, pick: impl Fn((T, T)) -> T + Copy) -> Array2<T> {
        let (count, width) = (self.count(), self.space.width);
        memory::ensure::<T>(count * width);
        let mut flat = Vec::with_capacity(count * width);
        for index in 0..count {
            either_layout!(&self.layout, layout => flat.extend(layout.read(index).take(width).map(pick)));
        }
        Array2::from_shape_vec((count, width), flat).expect("one value for each cell")
    }

    /// Adds a prototype at the end. For cosine it must have unit length.
    pub fn push(&mut self, prototype: &[T]) {
        let features = prototype.iter().map(|&value| (value, T::zero()));
        either_layout!(&mut self.layout, layout => layout.push(features));
    }

    /// Adds a prototype at the end, halfway between two others.
    pub fn push_between(&mut self, ends: [usize; 2]) {
        let [from, to] = ends.map(|end| self.prototype(end));
        self.push(&from);
        self.labels.iter_mut().for_each(|labels| labels.push_between(ends));
        let halfway = from.iter().zip(to).map(|(&a, b)| (a + b) * T::of(0.5));
        self.place(self.count() - 1, halfway.collect());
    }

    /// Puts a prototype somewhere else. For cosine, a place with no direction is ignored.
    pub fn place(&mut self, index: usize, mut prototype: Vec<T>) {
        prototype.resize(self.space.stride(), T::zero());
        if !self.space.metric.has_unit_length() || self.space.normalize(&mut prototype, &[]).is_ok()
        {
            let features = prototype.iter().map(|&value| (value, T::zero()));
            either_layout!(&mut self.layout, layout => layout.write(index, features));
        }
    }

    /// Removes a prototype. The last one takes over its index.
    pub fn swap_remove(&mut self, index: usize) {
        either_layout!(&mut self.layout, layout => layout.swap_remove(index));
        self.labels.iter_mut().for_each(|labels| labels.swap_remove(index));
    }
}
