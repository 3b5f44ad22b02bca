//! Prototypes as weighted sums of items, and their products with a dissimilarity matrix.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, aview1};

use super::Matrix;
use crate::parallel::Runner;
use crate::search::{Aligned, Combinations, Dense, STRIP, Tile, add_combinations};
use crate::{Float, Result};

/// Items whose terms are summed in the matrix's precision, before that sum goes on in float64.
pub(super) const ITEMS_PER_BLOCK: usize = 64;
const COLUMNS_PER_JOB: usize = 4 * STRIP;
/// With a stride that is no power of two, a strip's lines do not crowd into a few cache sets.
const TILE_STRIDE: usize = COLUMNS_PER_JOB + STRIP;

type Scratch<T> = (Aligned<T>, Aligned<f64>, Dense<T>);

/// A sparse table of weights, items by prototypes.
pub struct Mixture {
    pub(super) prototypes: usize,
    pub(super) blocks: Vec<Block>,
}

/// The weights of up to [`ITEMS_PER_BLOCK`] items.
#[derive(Clone, Default)]
pub(super) struct Block {
    items: Vec<usize>,
    terms: Combinations,
}

impl Block {
    /// From `(position in items, prototype, weight)`.
    pub fn new(prototypes: usize, items: Vec<usize>, terms: &[(u8, u32, f64)]) -> Self {
        let mut ends = vec![0_u32; prototypes + 2];
        terms.iter().for_each(|&(_, prototype, _)| ends[prototype as usize + 2] += 1);
        (2..ends.len()).for_each(|next| ends[next] += ends[next - 1]);
        let (mut lines, mut weights) = (vec![0; terms.len()], vec![0.0; terms.len()]);
        for &(line, prototype, weight) in terms {
            let end = &mut ends[prototype as usize + 1];
            (lines[*end as usize], weights[*end as usize]) = (line, weight);
            *end += 1;
        }
        ends.pop();
        Self { items, terms: Combinations { starts: ends, lines, weights } }
    }

    /// The `(item, weight)` pairs of one prototype.
    #[inline]
    pub fn column(&self, prototype: usize) -> impl Iterator<Item = (usize, f64)> {
        let Combinations { starts, lines, weights } = &self.terms;
        let span = starts[prototype] as usize..starts[prototype + 1] as usize;
        lines[span.clone()]
            .iter()
            .map(|&line| self.items[usize::from(line)])
            .zip(weights[span].iter().copied())
    }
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
        blocks.push(Block::new(prototypes, items, &terms));
        Self { prototypes, blocks }
    }

    /// From a table of prototypes by items.
    pub fn from_coefficients(coefficients: ArrayView2<f64>) -> Self {
        let by_item = coefficients
            .columns()
            .into_iter()
            .map(|weights| weights.into_iter().copied().enumerate());
        Self::new(coefficients.nrows(), by_item.enumerate())
    }

    /// One item for each prototype.
    pub(super) fn of_items(items: &[usize]) -> Self {
        Self::new(
            items.len(),
            items.iter().enumerate().map(|(prototype, &item)| (item, [(prototype, 1.0)])),
        )
    }

    pub(super) fn column(&self, prototype: usize) -> impl Iterator<Item = (usize, f64)> {
        self.blocks.iter().flat_map(move |block| block.column(prototype))
    }

    /// Each prototype's total weight.
    pub(super) fn masses(&self) -> Array1<f64> {
        let mut masses = Array1::zeros(self.prototypes);
        for Block { terms, .. } in &self.blocks {
            for (mass, span) in masses.iter_mut().zip(terms.spans()) {
                *mass += aview1(&terms.weights[span]).sum();
            }
        }
        masses
    }

    /// For each column of the matrix and each prototype, the weighted sum over the matrix's rows.
    pub fn times(&self, matrix: &Matrix, runner: Runner) -> Result<Array2<f64>> {
        let mut products = Array2::zeros((matrix.shape().1, self.prototypes));
        self.add_times(matrix, matrix.is_single(), products.view_mut(), runner)?;
        Ok(products)
    }

    /// Adds [`Mixture::times`] to `products`, with the blocks summed in float32 or float64.
    pub(super) fn add_times(
        &self,
        matrix: &Matrix,
        is_single: bool,
        products: ArrayViewMut2<f64>,
        runner: Runner,
    ) -> Result<()> {
        match is_single {
            true => self.add_times_as::<f32>(matrix, products, runner),
            false => self.add_times_as::<f64>(matrix, products, runner),
        }
    }

    fn add_times_as<T: Float>(
        &self,
        matrix: &Matrix,
        mut products: ArrayViewMut2<f64>,
        runner: Runner,
    ) -> Result<()> {
        // Jobs of one size, and an even number of them.
        let jobs = products.nrows().div_ceil(COLUMNS_PER_JOB).next_multiple_of(2);
        let job_size = products.nrows().div_ceil(jobs.max(1)).max(1).next_multiple_of(STRIP);
        let jobs = products.axis_chunks_iter_mut(Axis(0), job_size).enumerate();
        runner.for_each(jobs, |(tile, totals, dense): &mut Scratch<T>, (job, mut products)| {
            let columns = job * job_size..job * job_size + products.nrows();
            let width = columns.len().next_multiple_of(STRIP);
            tile.resize(ITEMS_PER_BLOCK * TILE_STRIDE, T::zero());
            totals.resize(self.prototypes * width, 0.0);
            totals.fill(0.0);
            for block in &self.blocks {
                matrix.read(&block.items, columns.clone(), tile, TILE_STRIDE);

                let tile =
                    Tile { values: tile, stride: TILE_STRIDE, lines: block.items.len(), width };
                add_combinations(matrix.level, &tile, &block.terms, totals, dense);
            }
            // Eight columns at a time, so that each cache line of the totals is used whole.
            for (group, mut products) in products.axis_chunks_iter_mut(Axis(0), 8).enumerate() {
                for (mut products, totals) in
                    products.columns_mut().into_iter().zip(totals.chunks_exact(width))
                {
                    products
                        .iter_mut()
                        .zip(&totals[8 * group..])
                        .for_each(|(product, total)| *product += total);
                }
            }
            Ok(())
        })
    }
}
