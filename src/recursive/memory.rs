//! What a walk through a sequence or a tree remembers.

use super::forest::Visit;
use crate::Float;
use crate::simd::Aligned;

/// A stack of *pasts*: what a context rule has made of the vertices whose parent is still to come.
/// In a sequence that is only the last frame. At the bottom is the blank past of an absent child.
#[derive(Clone)]
pub(super) struct Memory<T> {
    pasts: Vec<Aligned<T>>,
    depth: usize,
    /// For each slot of the present vertex, where its past is.
    sources: Vec<usize>,
}

impl<T: Float> Memory<T> {
    pub fn new(blank: Aligned<T>, slots: usize) -> Self {
        Self { pasts: vec![blank], depth: 1, sources: vec![0; slots] }
    }

    pub fn forget(&mut self) {
        self.depth = 1;
    }

    /// Whether the visit, which has yet to be entered, is the first frame of a sequence.
    #[inline]
    pub fn begins_with(&self, visit: Visit) -> bool {
        visit.children == 1 && (visit.is_first || self.depth == 1)
    }

    /// Takes the pasts of the vertex's children off the stack.
    #[inline]
    pub fn enter(&mut self, visit: Visit) {
        let top = if visit.is_first { 1 } else { self.depth };
        self.depth = top.saturating_sub(visit.children.count_ones() as usize).max(1);
        let mut children = self.depth..top;
        for (slot, source) in self.sources.iter_mut().enumerate() {
            let has_child = visit.children >> slot & 1 == 1;
            *source = if has_child { children.next().unwrap_or(0) } else { 0 };
        }
    }

    /// The past of the child in a slot. It is valid between `enter` and `leave`.
    #[inline(always)]
    pub fn past(&self, slot: usize) -> &[T] {
        &self.pasts[self.sources[slot]]
    }

    /// Puts the vertex's own past on the stack, and leaves memory of the same size in its place.
    #[inline]
    pub fn leave(&mut self, past: &mut Aligned<T>) {
        if self.depth == self.pasts.len() {
            self.pasts.push(self.pasts[0].clone());
        }
        std::mem::swap(past, &mut self.pasts[self.depth]);
        self.depth += 1;
    }

    /// What the next frame of a stream would look back on.
    pub fn latest(&self) -> &Aligned<T> {
        &self.pasts[self.depth - 1]
    }

    pub fn resume(&mut self, mut latest: Aligned<T>) {
        self.forget();
        self.leave(&mut latest);
    }
}
