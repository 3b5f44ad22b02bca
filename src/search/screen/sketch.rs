//! A screen on a few principal components, for rows with many features.
//!
//! A vector's *sketch* holds its components along some orthogonal axes, and the length of the rest.
//! Two sketches are never further apart than their vectors, so a screen on sketches rules out only
//! prototypes that lose. Real data varies mostly along a few axes, and then it rules out nearly all.

use fearless_simd::{f32x16, prelude::*};
use ndarray::{Array2, ArrayView2, s};

use super::frame::{Frame, ROUNDING, TILE};
use super::{BLOCK, Estimates, Screen};
use crate::Float;
use crate::simd::{Aligned, Level, dispatch, load};

/// The axes come from at most so many prototypes.
const SAMPLES: usize = 256;
const MOST_VALUES: usize = 64;

pub(in crate::search) struct Sketch<'a, T> {
    /// The screen on all features. Vectors are sketched in its frame.
    whole: &'a Screen<T>,
    axes: Screen<f32>,
    /// Bounds how far the axes are from orthonormal, and the rounding of products with them.
    skew: f32,
    /// The screen on the sketches of the prototypes.
    pub screen: Screen<T>,
}

#[derive(Clone, Default)]
pub(in crate::search) struct Sketches<T> {
    products: Estimates,
    values: Aligned<T>,
    /// For each vector of a block, how far its computed sketch may be from the true one.
    slacks: [f32; BLOCK],
}

impl<'a, T: Float> Sketch<'a, T> {
    /// `None` where a sketch could not be much cheaper than the whole.
    pub fn new(level: Level, whole: &'a Screen<T>, prototypes: &[T]) -> Option<Self> {
        let stride = whole.frame.center.len();
        // An axis costs as much as a prototype, and must leave room for measuring some rivals.
        let length = (stride / 4).min(whole.len / 12).min(MOST_VALUES) / TILE * TILE;
        let axes = leading_axes(level, &whole.frame, prototypes, length.checked_sub(1)?);
        if axes.is_empty() {
            return None;
        }
        let frame = Frame::plain(stride, whole.frame.words);
        let (axes, skew) = Screen::of_axes(level, frame, &axes);
        let screen = Screen::in_frame_of(Frame::plain(length, length / 2), whole.len);
        let mut sketch =
            Self { whole, axes, skew, screen: Screen { reach: whole.reach, ..screen } };

        let (mut block, mut values, mut slacks) = (Sketches::default(), Vec::new(), Vec::new());
        for prototypes in prototypes.chunks(BLOCK * stride) {
            let prototypes = prototypes.chunks_exact(stride);
            sketch.draw(level, prototypes.clone(), &mut block);
            values.extend_from_slice(&block.values);
            slacks.extend_from_slice(&block.slacks[..prototypes.len()]);
        }
        sketch.screen.refresh(level, &values);
        sketch.screen.slacks.iter_mut().zip(slacks).for_each(|(slack, more)| *slack += more);
        (skew < 0.01).then_some(sketch)
    }

    /// As [`Screen::estimate`], on the sketches of the rows.
    pub fn estimate<'r>(
        &self,
        level: Level,
        rows: impl ExactSizeIterator<Item = &'r [T]> + Clone,
        block: &mut Sketches<T>,
        estimates: &mut Estimates,
    ) {
        self.draw(level, rows, block);
        self.screen.estimate(level, block.values.chunks_exact(self.length()), estimates);
        estimates.rows.iter_mut().zip(block.slacks).for_each(|(row, more)| row.slack += more);
    }

    fn length(&self) -> usize {
        self.screen.frame.center.len()
    }

    /// Sketches up to [`BLOCK`] vectors.
    fn draw<'r>(
        &self,
        level: Level,
        vectors: impl ExactSizeIterator<Item = &'r [T]> + Clone,
        block: &mut Sketches<T>,
    ) {
        let (length, lanes) = (self.length(), self.axes.steps.len());
        block.values.resize(vectors.len() * length, T::zero());
        self.whole.copy_rows(level, vectors, &mut block.products);
        let copies = block.products.rows;
        self.axes.dot_products(level, &mut block.products);
        let sketches = block.values.chunks_exact_mut(length).zip(&mut block.slacks);
        let vectors = block.products.squares.chunks_exact(lanes).zip(copies);
        for ((sketch, slack), (products, copy)) in sketches.zip(vectors) {
            let components = ndarray::aview1(&products[..self.axes.len]);
            sketch
                .iter_mut()
                .zip(components)
                .for_each(|(value, &part)| *value = T::of(part.into()));
            // The rest's squared length is a difference, so its error grows with the whole's.
            let (rest, doubt) =
                (copy.squared_norm - components.dot(&components), self.skew * copy.squared_norm);
            let [least, most] = [rest - doubt, rest + doubt].map(|square| square.max(0.0).sqrt());
            sketch[length - 1] = T::of(((least + most) / 2.0).into());
            *slack = copy.slack + self.skew * copy.squared_norm.sqrt() + (most - least) / 2.0;
        }
    }
}

impl Screen<f32> {
    /// A screen that holds copies `A` of the axes, and a bound on the norm of `A A' - I`. Rounding
    /// keeps the copies from being exactly orthonormal.
    fn of_axes(level: Level, frame: Frame<f32>, axes: &[f32]) -> (Self, f32) {
        let stride = frame.center.len();
        let mut screen = Self::in_frame_of(frame, axes.len() / stride);
        screen.refresh(level, axes);
        // An estimate is then a product alone.
        screen.squared_norms.fill(0.0);
        screen.steps.iter_mut().for_each(|step| *step *= -0.5);
        let (mut block, mut squares) = (Estimates::default(), 0.0);
        for (number, axis) in axes.chunks_exact(stride).enumerate() {
            screen.copy_rows(level, [axis].into_iter(), &mut block);
            screen.dot_products(level, &mut block);
            block.squares[number] -= 1.0;
            squares += block.squares.iter().map(|product| product * product).sum::<f32>();
        }
        (screen, squares.sqrt() + MOST_VALUES as f32 * ROUNDING)
    }

    /// Writes the products of the block's copies with the axes in place of their estimates.
    fn dot_products(&self, level: Level, block: &mut Estimates) {
        block.rows.iter_mut().for_each(|copy| copy.squared_norm = 0.0);
        self.copies().estimate(level, block);
    }
}

/// At most `count` orthonormal axes, end to end, from one step of subspace iteration. Any axes
/// would be correct, but the principal ones prune the most.
fn leading_axes<T: Float>(
    level: Level,
    frame: &Frame<T>,
    prototypes: &[T],
    count: usize,
) -> Vec<f32> {
    let stride = frame.center.len();
    let all = ArrayView2::from_shape((prototypes.len() / stride, stride), prototypes)
        .expect("whole rows");
    let some = all.slice(s![..;all.nrows().div_ceil(SAMPLES), ..]);
    let mut sample = Array2::<f32>::zeros(some.dim());
    for (mut row, prototype) in sample.outer_iter_mut().zip(some.outer_iter()) {
        let values = row.iter_mut().zip(prototype).zip(&*frame.center);
        values.for_each(|((cell, &value), &center)| {
            *cell = ((value - center) * frame.unit).double() as f32
        });
        // At unit length, no far prototype drowns the others.
        let length = row.dot(&row).sqrt();
        row.mapv_inplace(|value| if length.is_normal() { value / length } else { 0.0 });
    }
    let seeds = sample.slice(s![..;(sample.nrows() / count).max(1), ..]);
    let spread = seeds.slice(s![..count.min(seeds.nrows()), ..]).dot(&sample.t()).dot(&sample);
    let mut axes = Vec::new();
    for candidate in spread.outer_iter() {
        let mut axis = candidate.to_vec();
        // Gram-Schmidt runs twice, since once leaves too much of the strong axes in a weak one.
        if (0..2).all(|_| dispatch!(level, simd => orthonormalize(simd, &mut axis, &axes))) {
            axes.extend(axis);
        }
    }
    axes
}

/// Tells whether anything is left of the vector.
#[inline(always)]
fn orthonormalize<S: Simd>(simd: S, vector: &mut [f32], axes: &[f32]) -> bool {
    for axis in axes.chunks_exact(vector.len()) {
        let part = dot(simd, vector, axis);
        vector.iter_mut().zip(axis).for_each(|(value, along)| *value -= part * along);
    }
    let length = dot(simd, vector, vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    length > 1e-4
}

#[inline(always)]
fn dot<S: Simd>(simd: S, first: &[f32], second: &[f32]) -> f32 {
    let mut sums = f32x16::splat(simd, 0.0);
    for (first, second) in first.as_chunks::<TILE>().0.iter().zip(second.as_chunks::<TILE>().0) {
        sums = load(simd, first).mul_add(load(simd, second), sums);
    }
    sums.reduce_sum()
}
