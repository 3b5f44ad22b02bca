//! Prototypes feature by feature, so that a sparse row reads only the features that it has.
//!
//! Its canonical sum starts from the distance between a prototype and the origin, and corrects that
//! for each stored value in turn. Unlike the dense sum, it loses digits far from the origin.

use fearless_simd::prelude::*;

use super::Codebook;
use crate::metric::Norm;
use crate::parallel::Runner;
use crate::simd::{Aligned, dispatch, load, splat};
use crate::{Float, Result, Space};

/// The vectors of prototypes that stay in registers while a row goes by.
const GROUP: usize = 4;

/// Groups of prototypes, in each of which a feature's values are adjacent.
#[derive(Default)]
pub struct Transposed<T> {
    values: Aligned<T>,
    /// Each prototype's rdist with the origin. Padding has infinity.
    bases: Aligned<T>,
    padded_count: usize,
}

impl<T: Float> Transposed<T> {
    const SIZE: usize = GROUP * T::LANES;

    /// Reuses the memory that it has.
    pub fn fill(&mut self, codebook: &Codebook<T>, runner: Runner) -> Result<()> {
        let (Space { width, metric, .. }, count) = (*codebook.space(), codebook.count());
        let padded = count.next_multiple_of(Self::SIZE);
        self.padded_count = codebook.padded_count();
        self.values.resize(padded * width, T::zero());
        self.bases.resize(padded, T::infinity());
        let groups =
            self.values.chunks_mut(Self::SIZE * width).zip(self.bases.chunks_mut(Self::SIZE));
        runner.for_each(groups.enumerate(), |_: &mut (), (group, (values, bases))| {
            let members = group * Self::SIZE..count.min((group + 1) * Self::SIZE);
            let prototypes: Vec<_> = members.map(|index| codebook.prototype(index)).collect();
            let mut rdists = vec![0.0; prototypes.len()];
            for (feature, values) in values.chunks_exact_mut(Self::SIZE).enumerate() {
                for ((value, rdist), prototype) in
                    values.iter_mut().zip(&mut rdists).zip(&prototypes)
                {
                    *value = prototype[feature];
                    *rdist += metric.norm().of(value.double());
                }
            }
            bases.iter_mut().zip(rdists).for_each(|(base, rdist)| *base = T::of(rdist));
            Ok(())
        })
    }

    /// The rdists of a row with every prototype, padded with infinity to whole vectors.
    pub fn rdists<'a>(
        &self,
        codebook: &Codebook<T>,
        row: &[(usize, T)],
        class: Option<usize>,
        scratch: &'a mut Aligned<T>,
    ) -> &'a [T] {
        let space = codebook.space();
        scratch.resize(self.bases.len(), T::zero());
        let (norm, target) = (space.metric.norm(), &mut scratch[..]);
        let own: T = match norm {
            Norm::Absolute => T::zero(),
            Norm::Squared => row.iter().map(|entry| entry.1 * entry.1).sum(),
        };
        let groups = self
            .values
            .chunks_exact(Self::SIZE * space.width)
            .zip(self.bases.chunks_exact(Self::SIZE));
        dispatch!(space.level, simd => for ((values, bases), target) in groups.zip(target.chunks_exact_mut(Self::SIZE)) {
            let mut rdists = [splat(simd, T::zero()); GROUP];
            for &(column, value) in row {
                let values = &values[column * Self::SIZE..][..Self::SIZE];
                for (line, rdist) in rdists.iter_mut().enumerate() {
                    let prototypes = load(simd, &values[line * T::LANES..]);
                    *rdist = match norm {
                        Norm::Absolute => *rdist + ((splat(simd, value) - prototypes).abs() - prototypes.abs()),
                        Norm::Squared => prototypes.mul_add(splat(simd, T::of(-2.0) * value), *rdist),
                    };
                }
            }
            for (line, rdist) in rdists.into_iter().enumerate() {
                let total = load(simd, &bases[line * T::LANES..]) + splat(simd, own) + rdist;
                total.max(splat(simd, T::zero())).store_slice(&mut target[line * T::LANES..][..T::LANES]);
            }
        });
        codebook.labels.iter().for_each(|labels| labels.add_terms(class, scratch));
        &scratch[..self.padded_count]
    }
}
