//! Prototypes as weighted sums of items, and their products with a dissimilarity matrix.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis};

use super::Matrix;
use super::products::{Combinations, STRIP, Tile, add_combinations};
use crate::parallel::Runner;
use crate::simd::{Aligned, Upcoming, copy_transposed};
use crate::{Float, Result, memory};

/// Items whose terms are summed in the matrix's precision, before that sum goes on in float64.
pub(super) const ITEMS_PER_BLOCK: usize = 64;
const COLUMNS_PER_JOB: usize = 4 * STRIP;
/// Columns whose products are turned into rows together.
const TURNED: usize = 32;

/// A sparse table of weights, items by prototypes.
pub struct Mixture {
    pub(super) prototypes: usize,
    pub(super) blocks: Vec<Block>,
}

/// The weights of up to [`ITEMS_PER_BLOCK`] items.
#[derive(Clone)]
pub(super) struct Block {
    items: Vec<usize>,
    terms: Combinations,
}

impl Block {
    /// From `(position in items, prototype, weight)`.
    pub fn new(prototypes: usize, items: Vec<usize>, terms: &[(u8, u32, f64)]) -> Self {
        Self { terms: Combinations::new(prototypes, items.len(), terms), items }
    }

    /// Calls `visit` with each `(item, weight)` of one prototype.
    #[inline]
    pub fn for_each_term(&self, prototype: usize, mut visit: impl FnMut(usize, f64)) {
        self.terms.for_each_term(prototype, |line, weight| visit(self.items[line], weight));
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    single: (Aligned<f32>, Vec<f32>),
    double: (Aligned<f64>, Vec<f64>),
    totals: Aligned<f64>,
    turned: Vec<f64>,
    upcoming: Upcoming,
}

impl Mixture {
    /// From each item's `(prototype, weight)` pairs. Items without any are never read.
    pub(super) fn new<Terms: IntoIterator<Item = (usize, f64)>>(
        prototypes: usize,
        by_item: impl IntoIterator<Item = (usize, Terms)>,
    ) -> Self {
        let (mut blocks, mut items, mut terms) = (Vec::new(), Vec::new(), Vec::new());
        for (item, weights) in by_item {
            let (before, weights) =
                (terms.len(), weights.into_iter().filter(|&(_, weight)| weight != 0.0));
            terms.extend(
                weights.map(|(prototype, weight)| (items.len() as u8, prototype as u32, weight)),
            );
            items.extend((terms.len() > before).then_some(item));
            if items.len() == ITEMS_PER_BLOCK {
                blocks.push(Block::new(prototypes, std::mem::take(&mut items), &terms));
                terms.clear();
            }
        }
        blocks.extend((!items.is_empty()).then(|| Block::new(prototypes, items, &terms)));
        Self { prototypes, blocks }
    }

    /// From a table of prototypes by items. `item` says which item a column stands for.
    pub fn from_coefficients(
        coefficients: ArrayView2<f64>,
        item: impl Fn(usize) -> usize + Sync,
        runner: Runner,
    ) -> Result<Self> {
        let (prototypes, runner) =
            (coefficients.nrows(), runner.for_values(8 * coefficients.len()));
        let mut is_used = Array1::from_elem(coefficients.ncols(), false);
        for weights in coefficients.outer_iter() {
            is_used.zip_mut_with(&weights, |is_used, &weight| *is_used |= weight != 0.0);
        }
        let used: Vec<_> = (0..is_used.len()).filter(|&column| is_used[column]).collect();
        let terms = coefficients.iter().filter(|&&weight| weight != 0.0).count();
        memory::ensure::<[f64; 2]>(terms + used.len() * prototypes / 128);
        let mut blocks = vec![None; used.len().div_ceil(ITEMS_PER_BLOCK)];
        let jobs = blocks.iter_mut().zip(used.chunks(ITEMS_PER_BLOCK));
        runner.for_each(jobs, |terms: &mut Vec<(u8, u32, f64)>, (block, columns)| {
            terms.clear();
            for (prototype, weights) in (0..).zip(coefficients.outer_iter()) {
                let all =
                    (0..).zip(columns).map(|(line, &column)| (line, prototype, weights[column]));
                terms.extend(all.filter(|term| term.2 != 0.0));
            }
            *block =
                Some(Block::new(prototypes, columns.iter().copied().map(&item).collect(), terms));
            Ok(())
        })?;
        Ok(Self { prototypes, blocks: blocks.into_iter().flatten().collect() })
    }

    /// One item for each prototype.
    pub(super) fn of_items(items: &[usize]) -> Self {
        Self::new(
            items.len(),
            items.iter().enumerate().map(|(prototype, &item)| (item, [(prototype, 1.0)])),
        )
    }

    pub(super) fn for_each_term(&self, prototype: usize, mut visit: impl FnMut(usize, f64)) {
        self.blocks.iter().for_each(|block| block.for_each_term(prototype, &mut visit));
    }

    /// For each column of the matrix and each prototype, the weighted sum over the matrix's rows.
    pub fn times(&self, matrix: &Matrix, runner: Runner) -> Result<Array2<f64>> {
        let mut products = memory::zeros((matrix.shape().1, self.prototypes));
        self.add_times(matrix, matrix.is_single(), products.view_mut(), runner)?;
        Ok(products)
    }

    /// Adds [`Mixture::times`] to `products`, with the blocks summed in float32 or float64.
    pub(super) fn add_times(
        &self,
        matrix: &Matrix,
        is_single: bool,
        mut products: ArrayViewMut2<f64>,
        runner: Runner,
    ) -> Result<()> {
        let (size, runner) = self.jobs(products.nrows(), runner);
        let jobs = products.axis_chunks_iter_mut(Axis(0), size).enumerate();
        runner.for_each(jobs, |scratch: &mut Scratch, (job, products)| {
            let columns = job * size..job * size + products.nrows();
            let mut targets =
                products.into_slice().expect("row-major").chunks_exact_mut(self.prototypes);
            self.for_each_product(matrix, is_single, columns, scratch, |totals| {
                let products = targets.next().expect("one for each column");
                products.iter_mut().zip(totals).for_each(|(product, total)| *product += *total);
            });
            Ok(())
        })
    }

    /// The size of an even number of equal jobs for so many columns, and who is to run them.
    pub(super) fn jobs<'a>(&self, columns: usize, runner: Runner<'a>) -> (usize, Runner<'a>) {
        let jobs = columns.div_ceil(COLUMNS_PER_JOB).next_multiple_of(2);
        let size = columns.div_ceil(jobs.max(1)).max(1).next_multiple_of(STRIP);
        (size, runner.for_values(columns * (self.blocks.len() * ITEMS_PER_BLOCK + self.prototypes)))
    }

    /// Calls `visit` with each of these columns' rows of [`Mixture::times`], in order.
    pub(super) fn for_each_product(
        &self,
        matrix: &Matrix,
        is_single: bool,
        columns: Range<usize>,
        scratch: &mut Scratch,
        mut visit: impl FnMut(&mut [f64]),
    ) {
        let Scratch { single, double, totals, turned, upcoming } = scratch;
        let (count, width) = (self.prototypes, columns.len().next_multiple_of(STRIP));
        totals.resize(0, 0.0);
        totals.resize(count * width, 0.0);
        match is_single {
            true => self.add_totals(matrix, columns.clone(), single, totals, upcoming),
            false => self.add_totals(matrix, columns.clone(), double, totals, upcoming),
        }
        turned.resize(TURNED * count, 0.0);
        for first in (0..columns.len()).step_by(TURNED) {
            let of_prototype = |prototype: usize| &totals[prototype * width + first..];
            copy_transposed(matrix.level, of_prototype, (TURNED, count), (turned, count), |sum| {
                sum
            });
            turned.chunks_exact_mut(count).take(columns.len() - first).for_each(&mut visit);
        }
    }

    /// Each prototype has a line of the totals.
    fn add_totals<T: Float>(
        &self,
        matrix: &Matrix,
        columns: Range<usize>,
        (values, weights): &mut (Aligned<T>, Vec<T>),
        totals: &mut [f64],
        upcoming: &mut Upcoming,
    ) {
        let width = columns.len().next_multiple_of(STRIP);
        // With a stride that is no power of two, a strip's lines do not crowd into a few cache sets.
        let stride = width + 4 * T::LANES;
        values.resize(ITEMS_PER_BLOCK * stride, T::zero());
        for (number, block) in self.blocks.iter().enumerate() {
            matrix.read(&block.items, columns.clone(), values, stride);
            upcoming.clear();
            if let Some(next) = self.blocks.get(number + 1) {
                matrix.announce(&next.items, columns.clone(), upcoming);
            }
            let tile = Tile { values, stride, width, upcoming };
            add_combinations(matrix.level, &tile, &block.terms, totals, weights);
        }
    }
}
