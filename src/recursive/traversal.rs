//! One pass over some items of a forest, a batch at a time so that it can be paused.

use std::ops::Range;

use super::forest::{Forest, Visit};
use crate::data::{Batch, BatchBuffer, Picks, Rows};
use crate::{Float, Result, Space};

pub(super) struct Traversal<'a, T, Items> {
    forest: &'a Forest,
    rows: Rows<'a>,
    items: Items,
    item: usize,
    turns: Range<usize>,
    picks: Vec<usize>,
    visits: Vec<Visit>,
    /// How many of the last visits are to be made again.
    returned: usize,
    buffer: BatchBuffer<T>,
}

impl<'a, T: Float, Items: ExactSizeIterator<Item = usize>> Traversal<'a, T, Items> {
    pub fn new(forest: &'a Forest, rows: Rows<'a>, items: Items) -> Self {
        let (picks, visits, buffer) = Default::default();
        Self { forest, rows, items, item: 0, turns: 0..0, picks, visits, returned: 0, buffer }
    }

    /// Takes back the last so many visits.
    pub fn take_back(&mut self, visits: usize) {
        self.returned = visits;
    }

    pub fn is_done(&self) -> bool {
        self.returned == 0 && self.turns.is_empty() && self.items.len() == 0
    }

    /// The next rows, at most so many, with their visits.
    pub fn advance(&mut self, space: &Space, most: usize) -> Result<(Batch<'_, T>, &[Visit])> {
        self.visits.drain(..self.visits.len() - std::mem::take(&mut self.returned));
        while self.visits.len() < most && !self.is_done() {
            if self.turns.is_empty() {
                self.item = self.items.next().expect("the traversal is not done");
                self.turns = self.forest.rows_of(self.item);
            }
            let turns = self.turns.by_ref().take(most - self.visits.len());
            self.visits.extend(turns.map(|turn| self.forest.visit(self.item, turn)));
        }
        self.picks.splice(.., self.visits.iter().map(|visit| visit.row));
        let batch = self.buffer.load(space, &self.rows, Picks::Listed(&self.picks));
        Ok((batch.map_err(|error| self.forest.locate(error))?, &self.visits))
    }
}
