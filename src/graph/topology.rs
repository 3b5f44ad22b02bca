//! Nodes and edges, kept in step as a net grows and shrinks. The caller keeps the prototypes.

use std::cmp::Reverse;

use ndarray::ArrayView2;

use super::{Aging, EdgeGraph, NodeStore};
use crate::archive::Archive;
use crate::data::{BatchBuffer, Picks, Rows};
use crate::search::{Codebook, Lookahead};
use crate::simd::{Level, first_largest};
use crate::{Error, Float, Result};

/// Once there are two nodes, each has an edge.
#[derive(Clone)]
pub struct Topology {
    pub nodes: NodeStore,
    pub graph: EdgeGraph,
    /// Nodes that [`Topology::remove_marked`] is yet to remove.
    pub to_remove: Vec<usize>,
}

impl Topology {
    /// A node without an edge is linked to its nearest.
    pub fn new<T: Float>(
        codebook: &Codebook<T>,
        edges: ArrayView2<i64>,
        aging: Aging,
    ) -> Result<Self> {
        let count = codebook.count();
        let graph = EdgeGraph::with_edges(count, aging, edges)?;
        let mut topology = Self::of(NodeStore::new(count), graph);
        topology.link_isolated(codebook)?;
        Ok(topology)
    }

    /// The parts as they are.
    pub fn of(nodes: NodeStore, graph: EdgeGraph) -> Self {
        Self { nodes, graph, to_remove: Vec::new() }
    }

    pub fn link_isolated<T: Float>(&mut self, codebook: &Codebook<T>) -> Result<()> {
        let isolated: Vec<_> = self.isolated().collect();
        if isolated.is_empty() {
            return Ok(());
        }
        let prototypes = codebook.prototypes();
        let (space, rows) = (codebook.space(), Rows::from(T::values(prototypes.view())));
        let (mut buffer, mut ahead, mut found) =
            (BatchBuffer::default(), Lookahead::default(), Vec::new());
        for nodes in isolated.chunks(space.rows_per_batch()) {
            let batch = buffer.load(space, &rows, Picks::Listed(nodes))?;
            codebook.nearest::<2>(&batch, &mut ahead, &mut found);
            for (&node, [first, second]) in nodes.iter().zip(&found) {
                self.graph.link(node, if first.index == node { second.index } else { first.index });
            }
        }
        Ok(())
    }

    fn isolated(&self) -> impl Iterator<Item = usize> {
        (0..self.count()).filter(|&node| self.count() > 1 && self.graph.degree(node) == 0)
    }

    pub fn save(&self, archive: &mut Archive) {
        self.nodes.save(archive);
        self.graph.save(archive);
    }

    pub fn restore(count: usize, aging: Aging, archive: &Archive) -> Result<Self> {
        let nodes = NodeStore::restore(count, archive)?;
        let graph = EdgeGraph::restore(count, aging, archive)?;
        let topology = Self::of(nodes, graph);
        let is_sound = topology.isolated().next().is_none();
        if is_sound { Ok(topology) } else { Err(Error::Damaged("edges".into())) }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.nodes.errors.len()
    }

    fn push(&mut self, error: f64, utility: f64) -> usize {
        self.nodes.push(error, utility);
        self.graph.push_node();
        self.count() - 1
    }

    /// Adds a node without an edge.
    pub fn push_node(&mut self) {
        self.push(0.0, 0.0);
    }

    /// Adds one of the first two nodes.
    pub fn push_seed(&mut self) {
        if self.push(0.0, 0.0) == 1 {
            self.graph.link(0, 1);
        }
    }

    /// Adds a node between the one with the largest error and its worst neighbor, and returns
    /// those two. They keep the share `kept` of their errors, and the new node gets `inherited`.
    pub fn split_worst(&mut self, level: Level, kept: f64, inherited: f64) -> [usize; 2] {
        let NodeStore { errors, utilities, .. } = &mut self.nodes;
        let worst = first_largest(level, errors, 1.0);
        let partner = (self.graph.neighbors(worst))
            .max_by_key(|&node| (errors[node].to_bits(), Reverse(node)))
            .expect("no node is isolated");
        let error = errors[worst] * inherited + errors[partner] * inherited;
        let utility = (utilities[worst] + utilities[partner]) / 2.0;
        errors[worst] *= kept;
        errors[partner] *= kept;

        let new = self.push(error, utility);
        self.graph.unlink(worst, partner);
        self.graph.link(worst, new);
        self.graph.link(new, partner);
        [worst, partner]
    }

    /// Marks for removal the least useful node, and any that it isolates, if the largest error exceeds
    /// `ratio` times its utility and two nodes would remain.
    pub fn mark_least_useful(&mut self, level: Level, ratio: f64) {
        let NodeStore { errors, utilities, .. } = &self.nodes;
        let useless = first_largest(level, utilities, -1.0);
        if errors[first_largest(level, errors, 1.0)] > ratio * utilities[useless] {
            let dependents =
                self.graph.neighbors(useless).filter(|&node| self.graph.degree(node) == 1);
            if self.count() >= dependents.clone().count() + 3 {
                self.to_remove.extend(dependents.chain([useless]));
            }
        }
    }

    /// Calls `swap_remove` with each, for the caller to do likewise.
    #[cold]
    pub fn remove_marked(&mut self, mut swap_remove: impl FnMut(usize)) {
        // From the highest index down, no removal renumbers a node that is still to go.
        self.to_remove.sort_unstable();
        while let Some(node) = self.to_remove.pop() {
            swap_remove(node);
            self.nodes.swap_remove(node);
            self.graph.swap_remove_node(node);
        }
    }
}
