//! Finds any number of nearest prototypes for each row.

use super::{Codebook, Layout, Usage};
use crate::Float;
use crate::data::Batch;
use crate::metric::{Probe, Squared};
use crate::search::screen::{BLOCK, Estimates, PROTOTYPES_PER_WANTED};
use crate::search::wide::Wide;
use crate::search::{Match, Ranker};
use crate::simd::{Aligned, dispatch};

/// Scratch memory for [`Codebook::for_each_ranking`].
#[derive(Default)]
pub struct Ranking<T> {
    rdists: Aligned<T>,
    ranker: Ranker,
    estimates: Estimates,
    keys: Vec<[i32; 16]>,
    found: Vec<Match<T>>,
}

impl<T: Float> Codebook<T> {
    /// The arrangement that is fastest for finding so many prototypes for each row.
    pub fn usage_for_ranking(&self, wanted: usize) -> Usage {
        let pays = !self.space.is_narrow() && self.count() >= PROTOTYPES_PER_WANTED * wanted;
        if pays { Usage::Queries } else { Usage::Dense }
    }

    /// Calls `visit` with the `wanted` nearest prototypes of each row, nearest first.
    pub fn for_each_ranking(
        &self,
        batch: &Batch<T>,
        wanted: usize,
        Ranking { rdists, ranker, estimates, keys, found }: &mut Ranking<T>,
        mut visit: impl FnMut(&[Match<T>]),
    ) {
        let (level, stride) = (self.space.level, self.space.stride());
        match &self.layout {
            Layout::Wide(exact @ Wide { screen: Some(screen), .. })
                if batch.is_complete()
                    && self.labels.is_none()
                    && self.usage_for_ranking(wanted) == Usage::Queries =>
            {
                for rows in batch.values_from(0).chunks(BLOCK * stride) {
                    screen.estimate(level, rows.chunks_exact(stride), estimates);
                    for (position, row) in rows.chunks_exact(stride).enumerate() {
                        dispatch!(level, simd => screen.search_several(
                            simd,
                            #[inline(always)]
                            |index| exact.measure::<_, Squared>(simd, index, Probe::plain(row)),
                            (estimates, position),
                            (wanted, keys),
                            found,
                        ));
                        visit(found);
                    }
                }
            }
            _ => self.for_each_row(batch, rdists, |row, rdists| {
                let order = ranker.leading(level, rdists, self.count(), wanted);
                found.clear();
                found.extend(order.map(|index| Match { index, rdist: rdists[index] * row.scale }));
                visit(found);
            }),
        }
    }
}
