//! Prototypes feature by feature, so that a sparse row reads only the features that it has.
//!
//! Its canonical sum starts from the distance between a prototype and the origin, and corrects that
//! for each stored value in turn. That difference loses digits far from the origin, so a group of
//! prototypes in which it has lost more than a few is summed again in twice the double precision.

use fearless_simd::prelude::*;

use super::Codebook;
use crate::metric::Norm;
use crate::parallel::Runner;
use crate::simd::{Aligned, dispatch, load, splat};
use crate::{Float, Result, Space, memory};

/// The vectors of prototypes that stay in registers while a row goes by.
const GROUP: usize = 4;

/// A sum with the rounding errors of its additions (Knuth's two-sum).
#[derive(Clone, Copy, Default)]
struct LongSum {
    high: f64,
    low: f64,
}

impl LongSum {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        let sum = self.high + term;
        let taken = sum - self.high;
        self.low += (self.high - (sum - taken)) + (term - taken);
        self.high = sum;
    }
}

/// Groups of prototypes, in each of which a feature's values are adjacent.
#[derive(Default)]
pub struct Transposed<T> {
    values: Aligned<T>,
    /// Each prototype's rdist with the origin. Padding has infinity.
    bases: Aligned<T>,
    /// The bases in twice the double precision, for sums that have lost digits.
    exact_bases: Vec<LongSum>,
    padded_count: usize,
}

#[expect(clippy::chunks_exact_to_as_chunks, reason = "an array's length cannot depend on T")]
impl<T: Float> Transposed<T> {
    const SIZE: usize = GROUP * T::LANES;

    /// Reuses the memory that it has.
    pub fn fill(&mut self, codebook: &Codebook<T>, runner: Runner) -> Result<()> {
        let (Space { width, metric, .. }, count) = (*codebook.space(), codebook.count());
        let padded = count.next_multiple_of(Self::SIZE);
        self.padded_count = codebook.padded_count();
        self.values.resize(padded * width, T::zero());
        self.bases.resize(padded, T::infinity());
        self.exact_bases.splice(.., (0..padded).map(|_| LongSum::default()));
        let groups =
            self.values.chunks_mut(Self::SIZE * width).zip(self.bases.chunks_mut(Self::SIZE));
        runner.for_each(
            groups.zip(self.exact_bases.chunks_mut(Self::SIZE)).enumerate(),
            |_: &mut (), (group, ((values, bases), rdists))| {
                let members = group * Self::SIZE..count.min((group + 1) * Self::SIZE);
                memory::ensure::<T>(members.len() * width);
                let prototypes: Vec<_> = members.map(|index| codebook.prototype(index)).collect();
                let rdists = &mut rdists[..prototypes.len()];
                for (feature, values) in values.chunks_exact_mut(Self::SIZE).enumerate() {
                    for ((value, rdist), prototype) in
                        values.iter_mut().zip(&mut *rdists).zip(&prototypes)
                    {
                        *value = prototype[feature];
                        rdist.add(metric.norm().of(value.double()));
                    }
                }
                bases.iter_mut().zip(rdists).for_each(|(base, rdist)| *base = T::of(rdist.high));
                Ok(())
            },
        )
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
        // Results below this share of their terms have lost 5 bits in float32, or 12 in float64.
        let least_share = T::of(if T::COMPENSATED { 1.0 / 32.0 } else { 1.0 / 4096.0 });
        let groups = groups.zip(self.exact_bases.chunks_exact(Self::SIZE));
        dispatch!(space.level, simd => for (((values, bases), exact_bases), target) in groups.zip(target.chunks_exact_mut(Self::SIZE)) {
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
            let mut has_lost_digits = false;
            for (line, rdist) in rdists.into_iter().enumerate() {
                let terms = load(simd, &bases[line * T::LANES..]) + splat(simd, own);
                has_lost_digits |= (terms + rdist).simd_lt(terms * splat(simd, least_share)).any_true();
                (terms + rdist).store_slice(&mut target[line * T::LANES..][..T::LANES]);
            }
            if has_lost_digits {
                match norm {
                    Norm::Squared => sum_again(Norm::Squared, (values, exact_bases), row, target),
                    Norm::Absolute => sum_again(Norm::Absolute, (values, exact_bases), row, target),
                }
            }
        });
        codebook.labels.iter().for_each(|labels| labels.add_terms(class, scratch));
        &scratch[..self.padded_count]
    }
}

/// Takes the stored columns' terms off each base, which is exact, and adds those of the gaps.
#[inline(always)]
fn sum_again<T: Float>(
    norm: Norm,
    (values, bases): (&[T], &[LongSum]),
    row: &[(usize, T)],
    target: &mut [T],
) {
    const LANES: usize = 8;
    for (first, target) in (0..).step_by(LANES).zip(target.as_chunks_mut::<LANES>().0) {
        let (mut highs, mut lows, mut gaps) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            (highs[lane], lows[lane]) = (bases[first + lane].high, bases[first + lane].low);
        }
        for &(column, value) in row {
            let prototypes = &values[column * bases.len() + first..][..LANES];
            for lane in 0..LANES {
                let mut rest = LongSum { high: highs[lane], low: lows[lane] };
                rest.add(-norm.of(prototypes[lane].double()));
                (highs[lane], lows[lane]) = (rest.high, rest.low);
                gaps[lane] += norm.of(value.double() - prototypes[lane].double());
            }
        }
        for (lane, rdist) in target.iter_mut().enumerate().filter(|(_, rdist)| rdist.is_finite()) {
            *rdist = T::of((highs[lane] + lows[lane]).max(0.0) + gaps[lane]);
        }
    }
}
