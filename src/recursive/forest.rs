//! How rows hang together: as sequences, or as ordered trees. A sequence is a chain whose last
//! frame is the root.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, s};

use crate::error::require;
use crate::{Error, Result, memory};

/// The slots of a vertex are the bits of a word.
pub const MAX_CHILDREN: usize = 64;

/// One step of a walk, which takes children before their parents.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub row: usize,
    /// The slots that hold a child. A frame's one child is the frame before it, if any.
    pub children: u64,
    pub is_first: bool,
}

/// For a forest of one sequence: whether it is a piece of a longer one.
#[derive(Clone, Copy, Default)]
pub struct Ends {
    /// Frames have come before it.
    pub resumes: bool,
    /// More may follow.
    pub stays_open: bool,
}

/// Items, each of which is a run of rows.
pub struct Forest {
    bounds: Vec<usize>,
    /// Empty for sequences, whose rows are in order already.
    visits: Vec<Visit>,
    slots: usize,
    pub(super) ends: Ends,
}

impl Forest {
    /// Item `i` has the rows from `bounds[i]` to `bounds[i + 1]`.
    pub fn sequences(bounds: ArrayView1<i64>, ends: Ends) -> Result<Self> {
        require!(
            bounds.first() == Some(&0)
                && bounds.windows(2).into_iter().all(|pair| pair[0] < pair[1]),
            "Every sequence needs a frame."
        );
        memory::ensure::<usize>(2 * bounds.len());
        let bounds = bounds.iter().map(|&bound| bound as usize).collect();
        Ok(Self { bounds, visits: Vec::new(), slots: 1, ends })
    }

    /// Each row of `children` has a vertex's, counted from the tree's first row, or -1 for none.
    pub fn trees(bounds: ArrayView1<i64>, children: ArrayView2<i64>) -> Result<Self> {
        let mut forest =
            Self { slots: children.ncols(), ..Self::sequences(bounds, Ends::default())? };
        let slots = forest.slots;
        require!(
            slots <= MAX_CHILDREN,
            "A vertex has {slots} children; the limit is {MAX_CHILDREN}."
        );
        require!(children.nrows() == forest.row_count(), "Every vertex needs a list of children.");
        memory::ensure::<Visit>(3 * forest.row_count());
        for item in 0..forest.item_count() {
            let rows = forest.rows_of(item);
            post_order(children.slice(s![rows.clone(), ..]), rows.start, &mut forest.visits)?;
        }
        Ok(forest)
    }

    pub fn item_count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn row_count(&self) -> usize {
        self.bounds[self.item_count()]
    }

    #[inline]
    pub(super) fn rows_of(&self, item: usize) -> Range<usize> {
        self.bounds[item]..self.bounds[item + 1]
    }

    /// The visit that a walk through this item makes at the turn of this row.
    #[inline]
    pub(super) fn visit(&self, item: usize, turn: usize) -> Visit {
        let is_first = turn == self.bounds[item] && !self.ends.resumes;
        self.visits.get(turn).copied().unwrap_or(Visit { row: turn, children: 1, is_first })
    }

    /// Refuses rows that are not this forest's, or a model with too few slots.
    pub(super) fn check(&self, rows: usize, slots: usize) -> Result<()> {
        let needed = self.slots;
        require!(rows == self.row_count(), "The sequences do not have {rows} frames.");
        require!(
            needed <= slots,
            "A vertex has {needed} children, but the model takes {slots}. Fit with a higher max_children."
        );
        Ok(())
    }

    /// Names the item and the place in it where an error has a row.
    pub fn locate(&self, error: Error) -> Error {
        let (part, whole) =
            if self.visits.is_empty() { ("frame", "sequence") } else { ("vertex", "tree") };
        error.renaming_row(|row| {
            let item = self.bounds.partition_point(|&bound| bound <= row) - 1;
            match self.ends.stays_open {
                true => format!("row {row}"),
                false => format!("{part} {} of {whole} {item}", row - self.bounds[item]),
            }
        })
    }
}

/// Appends the visits of one tree, if it is one.
fn post_order(children: ArrayView2<i64>, first_row: usize, visits: &mut Vec<Visit>) -> Result<()> {
    let count = children.nrows();
    let mut has_parent = vec![false; count];
    for (vertex, children) in children.outer_iter().enumerate() {
        for &child in children.iter().filter(|&&child| child != -1) {
            require!(
                (0..count as i64).contains(&child),
                "Vertex {vertex} has the child {child}, but the vertices go from 0 to {}.",
                count - 1
            );
            require!(
                !std::mem::replace(&mut has_parent[child as usize], true),
                "Vertex {child} is a child twice, so this is no tree: it has a cycle or a shared branch."
            );
        }
    }
    let mut pending: Vec<_> = (0..count).filter(|&vertex| !has_parent[vertex]).collect();
    if let [first, second, ..] = pending[..] {
        return Err(Error::Invalid(format!(
            "A tree has one root, but vertices {first} and {second} have no parent."
        )));
    }
    // Parents first and from right to left is the wanted order backwards.
    let start = visits.len();
    while let Some(vertex) = pending.pop() {
        let mut slots = 0;
        for (slot, &child) in
            children.row(vertex).iter().enumerate().filter(|(_, child)| **child >= 0)
        {
            slots |= 1 << slot;
            pending.push(child as usize);
        }
        visits.push(Visit { row: first_row + vertex, children: slots, is_first: false });
    }
    require!(visits.len() - start == count, "The children form a cycle, so this is no tree.");
    visits[start..].reverse();
    visits[start].is_first = true;
    Ok(())
}
