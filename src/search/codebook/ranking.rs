//! Finds any number of nearest prototypes for each row.

use super::{Codebook, Layout, Usage};
use crate::Float;
use crate::data::{Batch, Row};
use crate::metric::{Probe, Squared, with_term};
use crate::search::narrow::Narrow;
use crate::search::screen::{BLOCK, Estimates, PROTOTYPES_PER_WANTED};
use crate::search::tree::{Frontier, Tree};
use crate::search::wide::Wide;
use crate::search::{Match, Ranker};
use crate::simd::{Aligned, dispatch};

/// A tree pays if there are at least this many prototypes per feature and per wanted prototype.
/// Fewer than three features count as three.
const NARROW_PROTOTYPES_PER_WANTED: usize = 16;
/// For each wanted prototype, so many around the row are measured first, to limit the search.
const SCOUTS_PER_WANTED: usize = 4;

/// Scratch memory for [`Codebook::for_each_ranking`].
#[derive(Default)]
pub struct Ranking<T> {
    rdists: Aligned<T>,
    ranker: Ranker,
    estimates: Estimates,
    keys: Vec<[i32; 16]>,
    frontier: Frontier,
    found: Vec<Match<T>>,
}

impl<T: Float> Codebook<T> {
    /// The arrangement that is fastest for finding so many prototypes for each row.
    pub fn usage_for_ranking(&self, wanted: usize) -> Usage {
        let least = if self.space.is_narrow() {
            NARROW_PROTOTYPES_PER_WANTED * self.space.width.max(3)
        } else {
            PROTOTYPES_PER_WANTED
        };
        if self.count() >= least * wanted { Usage::Queries } else { Usage::Dense }
    }

    /// Calls `visit` with the `wanted` nearest prototypes of each row, nearest first.
    pub fn for_each_ranking(
        &self,
        batch: &Batch<T>,
        wanted: usize,
        scratch: &mut Ranking<T>,
        mut visit: impl FnMut(&[Match<T>]),
    ) {
        let Ranking { rdists, ranker, estimates, keys, found, .. } = scratch;
        let prunes = self.labels.is_none() && self.usage_for_ranking(wanted) == Usage::Queries;
        let (level, stride) = (self.space.level, self.space.stride());
        match &self.layout {
            Layout::Wide(exact @ Wide { screen: Some(screen), .. })
                if prunes && batch.is_complete() =>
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
            Layout::Narrow(layout @ Narrow { tree: Some(tree), .. }) if prunes => {
                for row in batch.rows() {
                    self.rank_by_tree((layout, tree), row, wanted, scratch);
                    visit(&scratch.found);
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

    /// Finds the `wanted` nearest prototypes in two steps. The first step ranks a few tiles around
    /// the row, which gives an upper limit for the distance. The second ranks all tiles within it.
    fn rank_by_tree(
        &self,
        (layout, tree): (&Narrow<T>, &Tree<T>),
        row: Row<T>,
        wanted: usize,
        Ranking { rdists, ranker, frontier, found, .. }: &mut Ranking<T>,
    ) {
        let (level, n_tiles, probe) =
            (self.space.level, layout.tile_count(), row.probe(row.values));
        let n_scouted = (SCOUTS_PER_WANTED * wanted).div_ceil(T::LANES).next_power_of_two();
        let tiles = dispatch!(level, simd => with_term!(self.space.metric, row, M => {
            let first = (tree.home::<_, M>(simd, probe) / n_scouted * n_scouted).min(n_tiles - n_scouted);
            layout.rdists_in::<_, M>(simd, probe, first..first + n_scouted, rdists);
            let last = ranker.leading(level, rdists, rdists.len(), wanted).last();
            let tiles = tree.within::<_, M>(simd, probe, rdists[last.unwrap_or(0)], n_tiles, frontier);
            layout.rdists_in::<_, M>(simd, probe, tiles.iter().map(|&tile| tile as usize), rdists);
            tiles
        }));
        let matched = |place: usize| Match {
            index: layout.owner(tiles[place / T::LANES] as usize, place % T::LANES),
            rdist: rdists[place],
        };
        let order = ranker.leading(level, rdists, rdists.len(), rdists.len().min(wanted + 1));
        found.clear();
        found.extend(order.filter(|&place| rdists[place].is_finite()).map(matched));
        // The ranker has ordered equals by their place in the tiles, and not by their index.
        if found.array_windows().any(|[a, b]| a.rdist == b.rdist) {
            let limit = found[wanted - 1].rdist;
            found
                .splice(.., (0..rdists.len()).filter(|&place| rdists[place] <= limit).map(matched));
            found.sort_unstable_by_key(|one| (one.rdist.double().to_bits(), one.index));
        }
        found.truncate(wanted);
        found.iter_mut().for_each(|one| one.rdist *= row.scale);
    }
}
