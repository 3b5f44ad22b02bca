//! Undirected edges that age and expire.
//!
//! Every operation costs at most the degrees of the nodes involved, whichever way edges age, and
//! memory follows the number of edges alone.

mod queue;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use self::queue::Queue;
use crate::archive::Archive;
use crate::error::require;
use crate::{Error, Result, memory};

/// Ages are differences of wrapping 32-bit counters, which is exact up to here and a little beyond.
pub const MAX_AGE: u32 = 4_000_000_000;

/// Which edges grow older in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aging {
    Winner,
    All,
}

#[derive(Clone, Copy)]
struct Link {
    neighbor: u32,
    edge: u32,
}

#[derive(Clone)]
pub struct EdgeGraph {
    aging: Aging,
    links: Vec<Vec<Link>>,
    /// An edge's age is `clock - stamp`. All edges age by a tick, one by lowering its stamp.
    clock: u32,
    stamps: Vec<u32>,
    ends: Vec<[u32; 2]>,
    vacant_edges: Vec<u32>,
    /// The edges from oldest to youngest. Kept only when all edges age.
    by_age: Queue,
}

impl EdgeGraph {
    pub fn new(nodes: usize, aging: Aging) -> Self {
        memory::ensure::<[Link; 16]>(nodes);
        let (stamps, ends, vacant_edges, by_age) = Default::default();
        Self { aging, links: vec![Vec::new(); nodes], clock: 0, stamps, ends, vacant_edges, by_age }
    }

    /// A graph with the given `(m, 2)` edges, all of age 0. Repeats count once.
    pub fn with_edges(nodes: usize, aging: Aging, edges: ArrayView2<i64>) -> Result<Self> {
        let mut graph = Self::new(nodes, aging);
        for edge in edges.outer_iter() {
            let [a, b] = graph.checked_ends(edge)?;
            if !graph.are_linked(a, b) {
                graph.link(a, b);
            }
        }
        Ok(graph)
    }

    fn checked_ends(&self, edge: ArrayView1<i64>) -> Result<[usize; 2]> {
        let nodes = self.links.len() as i64;
        let is_node = |end: &i64| (0..nodes).contains(end);
        require!(
            edge.len() == 2 && edge[0] != edge[1] && is_node(&edge[0]) && is_node(&edge[1]),
            "The edge {edge} must join two different prototypes, numbered from 0 to {}.",
            nodes - 1
        );
        Ok([edge[0] as usize, edge[1] as usize])
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("edges", || {
            let ends = self.edges().into_iter().map(|(ends, _)| ends.map(|end| end as i64));
            Array2::from(ends.collect::<Vec<_>>())
        });
        archive.put("edge_ages", || {
            Array1::from_iter(self.edges().iter().map(|edge| i64::from(edge.1)))
        });
    }

    pub fn restore(nodes: usize, aging: Aging, archive: &Archive) -> Result<Self> {
        let edges = archive.get::<i64, ndarray::Ix2>("edges", |_| true)?;
        let ages = archive
            .values("edge_ages", edges.nrows(), |age| (0..=i64::from(MAX_AGE)).contains(&age))?;
        let blank = Self::new(nodes, aging);
        let aged = edges
            .outer_iter()
            .zip(ages)
            .map(|(edge, age)| Some((blank.checked_ends(edge).ok()?, age as u32)));
        let aged = aged.collect::<Option<_>>().ok_or_else(|| Error::Damaged("edges".into()))?;
        Ok(Self::with_ages(nodes, aging, aged))
    }

    /// An edge that is given several times has the lowest of its ages.
    pub(crate) fn with_ages(nodes: usize, aging: Aging, mut aged: Vec<([usize; 2], u32)>) -> Self {
        aged.sort_by_key(|&(_, age)| std::cmp::Reverse(age));
        let mut graph = Self::new(nodes, aging);
        for ([a, b], age) in aged {
            graph.clock = age.wrapping_neg();
            graph.link(a, b);
        }
        graph.clock = 0;
        graph
    }

    /// Every edge with its age, lower end first, sorted.
    pub fn edges(&self) -> Vec<([usize; 2], u32)> {
        memory::ensure::<[usize; 6]>(self.ends.len());
        let mut edges = Vec::with_capacity(self.ends.len());
        for (node, links) in self.links.iter().enumerate() {
            let start = edges.len();
            let upward = links.iter().filter(|link| link.neighbor as usize > node);
            edges.extend(upward.map(|link| ([node, link.neighbor as usize], self.age(link.edge))));
            edges[start..].sort_unstable();
        }
        edges
    }

    /// In no particular order.
    #[inline(always)]
    pub fn neighbors(&self, node: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.links[node].iter().map(|link| link.neighbor as usize)
    }

    pub fn degree(&self, node: usize) -> usize {
        self.links[node].len()
    }

    #[inline(always)]
    fn age(&self, edge: u32) -> u32 {
        self.clock.wrapping_sub(self.stamps[edge as usize])
    }

    #[inline]
    fn find(&self, a: usize, b: usize) -> Option<u32> {
        self.links[a].iter().find(|link| link.neighbor as usize == b).map(|link| link.edge)
    }

    /// For each of the `(n, 2)` pairs of nodes, whether an edge joins them.
    pub fn contains(&self, pairs: ArrayView2<i64>) -> Vec<bool> {
        memory::ensure::<bool>(pairs.nrows());
        pairs.outer_iter().map(|pair| self.are_linked(pair[0] as usize, pair[1] as usize)).collect()
    }

    /// Looks at every link, which is faster than a branch that cannot be predicted.
    #[inline]
    fn are_linked(&self, a: usize, b: usize) -> bool {
        self.links[a].iter().fold(false, |any, link| any | (link.neighbor == b as u32))
    }

    pub fn push_node(&mut self) {
        self.links.push(Vec::new());
    }

    /// Removes a node and its edges. The last node takes over its index.
    pub fn swap_remove_node(&mut self, node: usize) {
        while let Some(link) = self.links[node].last() {
            self.remove(link.edge);
        }
        self.links.swap_remove(node);
        for link in self.links.get(node).cloned().unwrap_or_default() {
            self.ends[link.edge as usize] = [node as u32, link.neighbor];
            let back =
                self.links[link.neighbor as usize].iter_mut().find(|back| back.edge == link.edge);
            back.expect("links come in pairs").neighbor = node as u32;
        }
    }

    /// Sets the edge's age to 0, creating it if needed.
    #[inline]
    pub fn link(&mut self, a: usize, b: usize) {
        let edge = self.find(a, b).unwrap_or_else(|| self.create(a, b));
        self.stamps[edge as usize] = self.clock;
        if self.aging == Aging::All {
            self.by_age.send_to_back(edge);
        }
    }

    fn create(&mut self, a: usize, b: usize) -> u32 {
        let edge = self.vacant_edges.pop().unwrap_or_else(|| {
            if self.ends.len() == self.ends.capacity() {
                memory::ensure::<[Link; 8]>(self.ends.len());
            }
            self.stamps.push(0);
            self.ends.push([0, 0]);
            self.ends.len() as u32 - 1
        });
        self.ends[edge as usize] = [a as u32, b as u32];
        self.links[a].push(Link { neighbor: b as u32, edge });
        self.links[b].push(Link { neighbor: a as u32, edge });
        edge
    }

    pub fn unlink(&mut self, a: usize, b: usize) {
        if let Some(edge) = self.find(a, b) {
            self.remove(edge);
        }
    }

    fn remove(&mut self, edge: u32) {
        for end in self.ends[edge as usize] {
            self.links[end as usize].retain(|link| link.edge != edge);
        }
        self.vacant_edges.push(edge);
        if self.aging == Aging::All {
            self.by_age.remove(edge);
        }
    }

    fn expire(&mut self, edge: u32, isolated: &mut Vec<usize>) {
        self.remove(edge);
        let ends = self.ends[edge as usize].map(|end| end as usize);
        isolated.extend(ends.into_iter().filter(|&end| self.degree(end) == 0));
    }

    /// One step of competitive Hebbian learning: ages edges, renews the one between the two
    /// nearest nodes, and deletes those older than `max_age`. Appends the nodes left with no edge.
    #[inline]
    pub fn learn(
        &mut self,
        [winner, runner_up]: [usize; 2],
        max_age: u32,
        isolated: &mut Vec<usize>,
    ) {
        if self.aging == Aging::All {
            self.clock = self.clock.wrapping_add(1);
            self.link(winner, runner_up);
            while let Some(oldest) = self.by_age.front().filter(|&edge| self.age(edge) > max_age) {
                self.expire(oldest, isolated);
            }
            return;
        }
        self.age_around(winner, Some(runner_up), max_age, isolated);
    }

    /// Ages the winner's edges, but renews the one to `spared`, and deletes those that are too old.
    #[inline(always)]
    pub fn age_around(
        &mut self,
        winner: usize,
        spared: Option<usize>,
        max_age: u32,
        isolated: &mut Vec<usize>,
    ) {
        // One pass without branches does it all, unless an edge is new or has expired.
        let (mut is_linked, mut oldest) = (false, 0);
        let (clock, stamps) = (self.clock, &mut self.stamps[..]);
        for link in &self.links[winner] {
            let stamp = &mut stamps[link.edge as usize];
            let is_renewed = Some(link.neighbor as usize) == spared;
            *stamp = std::hint::select_unpredictable(is_renewed, clock, stamp.wrapping_sub(1));
            is_linked |= is_renewed;
            oldest = oldest.max(clock.wrapping_sub(*stamp));
        }
        if let Some(spared) = spared.filter(|_| !is_linked) {
            self.link(winner, spared);
        }
        if oldest > max_age {
            while let Some(link) =
                self.links[winner].iter().find(|link| self.age(link.edge) > max_age)
            {
                self.expire(link.edge, isolated);
            }
        }
    }
}
