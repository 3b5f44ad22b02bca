//! Prototypes, nodes and edges, kept in step as the net grows and shrinks.

use std::cmp::Reverse;

use ndarray::ArrayView2;

use crate::archive::Archive;
use crate::data::{Picks, Rows, Stage};
use crate::graph::{Aging, EdgeGraph, NodeStore};
use crate::search::{Codebook, Lookahead, Space, first_largest};
use crate::{Error, Float, Result};

/// Once there are two nodes, each has an edge.
#[derive(Clone)]
pub(super) struct Net<T> {
    pub codebook: Codebook<T>,
    pub nodes: NodeStore,
    pub graph: EdgeGraph,
}

impl<T: Float> Net<T> {
    pub fn new(codebook: Codebook<T>, edges: ArrayView2<i64>, aging: Aging) -> Result<Self> {
        let count = codebook.count();
        let graph = EdgeGraph::with_edges(count, aging, edges)?;
        let mut net = Self { codebook, nodes: NodeStore::new(count), graph };
        net.link_isolated()?;
        Ok(net)
    }

    fn link_isolated(&mut self) -> Result<()> {
        let isolated: Vec<_> = self.isolated().collect();
        let prototypes = self.codebook.prototypes().mapv(T::double);
        let (space, rows) = (self.codebook.space(), Rows::from(prototypes.view()));
        let (mut stage, mut ahead, mut found) =
            (Stage::default(), Lookahead::default(), Vec::new());
        for nodes in isolated.chunks(space.rows_per_batch()) {
            let batch = stage.load(space, &rows, Picks::Listed(nodes))?;
            self.codebook.nearest::<2>(&batch, &mut ahead, &mut found);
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
        self.codebook.save(archive);
        self.nodes.save(archive);
        self.graph.save(archive);
    }

    pub fn restore(space: Space, aging: Aging, archive: &Archive) -> Result<Self> {
        let codebook = Codebook::restore(space, archive)?;
        let nodes = NodeStore::restore(codebook.count(), archive)?;
        let graph = EdgeGraph::restore(codebook.count(), aging, archive)?;
        let net = Self { codebook, nodes, graph };
        if net.isolated().next().is_some() { Err(Error::Damaged("edges")) } else { Ok(net) }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.codebook.count()
    }

    fn push(&mut self, prototype: &[T], error: f64, utility: f64) -> usize {
        self.codebook.push(prototype);
        self.nodes.push(error, utility);
        self.graph.push_node();
        self.count() - 1
    }

    /// Adds one of the first two nodes.
    pub fn push_seed(&mut self, prototype: &[T]) {
        let seed = self.push(prototype, 0.0, 0.0);
        self.codebook.place(seed, prototype.to_vec());
        if seed == 1 {
            self.graph.link(0, 1);
        }
    }

    /// Puts a new node halfway between the node with the largest error and its worst neighbor.
    pub fn split_worst(&mut self, split_decay: f64) {
        let NodeStore { errors, utilities, .. } = &mut self.nodes;
        let worst = first_largest(self.codebook.space().level, errors, 1.0);
        let partner = (self.graph.neighbors(worst))
            .max_by_key(|&node| (errors[node].to_bits(), Reverse(node)))
            .expect("no node is isolated");
        errors[worst] *= split_decay;
        errors[partner] *= split_decay;
        let mean = |values: &[f64]| (values[worst] + values[partner]) / 2.0;
        let (error, utility) = (mean(errors), mean(utilities));

        let (from, to) = (self.codebook.prototype(worst), self.codebook.prototype(partner));
        let new = self.push(&from, error, utility);
        self.codebook.place(new, from.iter().zip(to).map(|(&a, b)| (a + b) * T::of(0.5)).collect());
        self.graph.unlink(worst, partner);
        self.graph.link(worst, new);
        self.graph.link(new, partner);
    }

    /// Removes the least useful node, and any that it isolates, if the largest error exceeds
    /// `ratio` times its utility and two nodes would remain.
    pub fn remove_useless(&mut self, ratio: f64) {
        let NodeStore { errors, utilities, .. } = &self.nodes;
        let level = self.codebook.space().level;
        let useless = first_largest(level, utilities, -1.0);
        if errors[first_largest(level, errors, 1.0)] > ratio * utilities[useless] {
            let dependents =
                self.graph.neighbors(useless).filter(|&node| self.graph.degree(node) == 1);
            let mut doomed: Vec<_> = dependents.chain([useless]).collect();
            if self.count() >= doomed.len() + 2 {
                self.remove(&mut doomed);
            }
        }
    }

    /// Removes the nodes and empties the list.
    #[cold]
    pub fn remove(&mut self, doomed: &mut Vec<usize>) {
        // From the highest index down, no removal renumbers a node that is still to go.
        doomed.sort_unstable();
        while let Some(node) = doomed.pop() {
            self.codebook.swap_remove(node);
            self.nodes.swap_remove(node);
            self.graph.swap_remove_node(node);
        }
    }
}
