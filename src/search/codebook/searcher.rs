//! Searches many rows among prototypes that stand still, which is worth some preparation.

use super::{Codebook, Layout, Lookahead};
use crate::Float;
use crate::data::Batch;
use crate::metric::{Probe, Squared};
use crate::search::Match;
use crate::search::screen::{BLOCK, Sketch, pick_favorites};
use crate::search::wide::Wide;
use crate::simd::dispatch;

/// Preparing a sketch pays from so many rows for each prototype.
const ROWS_PER_PROTOTYPE: usize = 3;
/// Measuring a rival costs about as much as screening so many prototypes.
const RIVAL_COST: usize = 8;
/// A sketch that has left too many rivals rests for so many batches.
const REST: usize = 16;

pub struct Searcher<'a, T> {
    codebook: &'a Codebook<T>,
    sketch: Option<(&'a Wide<T>, Sketch<'a, T>)>,
}

impl<'a, T: Float> Searcher<'a, T> {
    /// For about so many rows.
    pub fn new(codebook: &'a Codebook<T>, rows: usize) -> Self {
        let pays = rows >= ROWS_PER_PROTOTYPE * codebook.count();
        let sketch = match &codebook.layout {
            Layout::Wide(exact @ Wide { screen: Some(screen), .. }) if pays => {
                Sketch::new(codebook.space.level, screen, exact.prototypes())
                    .map(|sketch| (exact, sketch))
            }
            _ => None,
        };
        Self { codebook, sketch }
    }

    /// As [`Codebook::nearest`].
    pub fn nearest<const N: usize>(
        &self,
        batch: &Batch<T>,
        ahead: &mut Lookahead<T>,
        found: &mut Vec<[Match<T>; N]>,
    ) {
        ahead.sketch_rest = ahead.sketch_rest.saturating_sub(1);
        let is_ready = batch.is_complete() && ahead.sketch_rest == 0;
        let Some((exact, sketch)) = self.sketch.as_ref().filter(|_| is_ready) else {
            return self.codebook.nearest(batch, ahead, found);
        };
        let (level, stride, mut rivals) =
            (self.codebook.space.level, self.codebook.space.stride(), 0);
        found.resize(batch.count(), [Match { index: 0, rdist: T::zero() }; N]);
        for (found, rows) in
            found.chunks_mut(BLOCK).zip(batch.values_from(0).chunks(BLOCK * stride))
        {
            let (rows, estimates) = (rows.chunks_exact(stride), &mut ahead.estimates);
            sketch.estimate(level, rows.clone(), &mut ahead.sketches, estimates);
            pick_favorites::<N>(level, estimates);
            dispatch!(level, simd => for (slot, (found, row)) in found.iter_mut().zip(rows).enumerate() {
                *found = sketch.screen.search(
                    simd,
                    #[inline(always)]
                    |index| exact.measure::<_, Squared>(simd, index, Probe::plain(row)),
                    estimates,
                    slot,
                );
            });
            rivals += estimates.rivals;
        }
        if rivals * RIVAL_COST > batch.count() * self.codebook.count() {
            ahead.sketch_rest = REST;
        }
    }
}
