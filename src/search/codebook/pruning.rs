//! When to prune, and what a search then costs. None of this affects a result.

use super::{Codebook, Layout, Usage};
use crate::simd::is_wide_level;
use crate::{Float, Strategy};

impl<T: Float> Codebook<T> {
    pub fn usage(&self) -> Usage {
        self.usage
    }

    #[inline]
    pub fn arrange_for(&mut self, usage: Usage) {
        if std::mem::replace(&mut self.usage, usage) != usage {
            self.maintain(0);
        }
    }

    /// How many rows to handle between two chances to pause.
    pub(crate) fn rows_per_turn(&self, passes_per_row: usize) -> usize {
        const VALUES_PER_TURN: usize = 1 << 26;
        (VALUES_PER_TURN / (self.count() * self.space.stride() * passes_per_row).max(1))
            .clamp(1, self.space.rows_per_batch())
    }

    /// A rough cost of one search, in values read.
    pub(crate) fn search_cost(&self) -> usize {
        // Batches are cut by this cost, so it must not depend on whether pruning is forced.
        let has_tree = self.space.is_narrow() && self.usage != Usage::Dense && self.count() > 512;
        let visited = if has_tree { (self.count() / 8).max(256) } else { self.count() };
        visited * self.space.stride() + 256
    }

    pub(super) fn is_pruned(&self) -> bool {
        match &self.layout {
            Layout::Narrow(narrow) => narrow.tree.is_some(),
            Layout::Wide(wide) => wide.screen.is_some(),
        }
    }

    fn should_prune(&self) -> bool {
        let (metric, strategy) = (self.space.metric, self.space.strategy);
        // Plain scans gain more from wide registers than the screen does.
        let is_wide = is_wide_level(self.space.level);
        let tiles = match (&self.layout, self.usage) {
            (_, Usage::Dense) => return false,
            _ if self.labels.is_some() => return false,
            (Layout::Narrow(_), Usage::Queries) => 32,
            (Layout::Narrow(_), Usage::Steps) => 56,
            (Layout::Wide(_), _) if !metric.norm().has_dot_product() => return false,
            (Layout::Wide(_), Usage::Queries) => 2 + 64 / self.space.stride(),
            (Layout::Wide(_), Usage::Steps) => {
                3 + (if is_wide { 192 } else { 64 }) / self.space.stride()
            }
        };
        let worthwhile = tiles * T::LANES;
        match strategy {
            Strategy::Scan => false,
            Strategy::Pruned => self.count() > 0,
            // Pruning is kept a little longer than it pays, or a hovering count would thrash.
            Strategy::Automatic if self.is_pruned() => self.count() > worthwhile * 3 / 4,
            Strategy::Automatic => self.count() > worthwhile,
        }
    }

    /// Keeps the pruning fit after changes and so many searches. This affects only speed.
    pub fn maintain(&mut self, searches: usize) {
        let (prune, is_pruned) = (self.should_prune(), self.is_pruned());
        match &mut self.layout {
            Layout::Narrow(narrow) => {
                let tiles = narrow.tile_count();
                let is_worn =
                    narrow.tree.as_mut().is_some_and(|tree| tree.is_worn_after(searches, tiles));
                if prune != is_pruned || is_worn {
                    narrow.rebuild(prune);
                }
            }
            Layout::Wide(wide) => {
                if prune != is_pruned || wide.screen.as_ref().is_some_and(|screen| screen.is_worn())
                {
                    wide.rebuild(prune.then_some(self.space.width));
                }
                wide.refresh(self.space.level);
            }
        }
    }
}
