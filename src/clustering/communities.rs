//! Communities of a weighted graph, by the Louvain method (Blondel et al. 2008).

use std::collections::VecDeque;

use super::Contact;

struct Graph {
    /// For each node, its neighbors and the weights of the edges to them.
    links: Vec<Vec<(usize, f64)>>,
    /// For each node, the weight of all edges at it, those within it included.
    volumes: Vec<f64>,
}

impl Graph {
    /// Moves each node in turn to the neighboring community that raises the modularity most.
    ///
    /// When a node moves, its neighbors outside its new community get another turn.
    /// `price` is the resolution over the total volume. The communities are numbered from 0.
    fn move_nodes(&self, price: f64) -> Vec<usize> {
        let mut communities: Vec<_> = (0..self.links.len()).collect();
        let (mut volumes, mut weights) = (self.volumes.clone(), Tally::new(self.links.len()));
        let mut queue: VecDeque<_> = (0..self.links.len()).collect();
        let mut is_queued = vec![true; self.links.len()];
        while let Some(node) = queue.pop_front() {
            let (links, home, volume) = (&self.links[node], communities[node], self.volumes[node]);
            is_queued[node] = false;
            volumes[home] -= volume;
            links.iter().for_each(|&(other, weight)| weights.add(communities[other], weight));
            let gain = |to: usize, weight: f64| weight - price * volume * volumes[to];
            let mut best = (home, gain(home, weights.sums[home]));
            for (to, weight) in weights.drain() {
                // The margin keeps rounding from moving a node back and forth.
                if gain(to, weight) > best.1 + 1e-9 * volume {
                    best = (to, gain(to, weight));
                }
            }
            communities[node] = best.0;
            volumes[best.0] += volume;
            for &(other, _) in links.iter().filter(|_| best.0 != home) {
                if communities[other] != best.0 && !std::mem::replace(&mut is_queued[other], true) {
                    queue.push_back(other);
                }
            }
        }
        renumbered(&communities)
    }

    /// The graph that has a node for each community.
    fn contracted(&self, communities: &[usize]) -> Self {
        let count = communities.iter().max().map_or(0, |last| last + 1);
        let (mut members, mut weights) = (vec![Vec::new(); count], Tally::new(count));
        communities.iter().enumerate().for_each(|(node, &home)| members[home].push(node));
        let links = members.iter().enumerate().map(|(home, nodes)| {
            let links = nodes.iter().flat_map(|&node| &self.links[node]);
            links.for_each(|&(other, weight)| weights.add(communities[other], weight));
            weights.drain().filter(|&(other, _)| other != home).collect()
        });
        let volume = |nodes: &Vec<usize>| nodes.iter().map(|&node| self.volumes[node]).sum();
        Self { links: links.collect(), volumes: members.iter().map(volume).collect() }
    }
}

/// Sums of positive weights for a few of many keys.
struct Tally {
    sums: Vec<f64>,
    keys: Vec<usize>,
}

impl Tally {
    fn new(count: usize) -> Self {
        Self { sums: vec![0.0; count], keys: Vec::new() }
    }

    fn add(&mut self, key: usize, weight: f64) {
        self.keys.extend((self.sums[key] == 0.0).then_some(key));
        self.sums[key] += weight;
    }

    fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.keys.drain(..).map(|key| (key, std::mem::take(&mut self.sums[key])))
    }
}

/// The labels as 0, 1, 2 and so on, in the order in which they first appear.
fn renumbered(labels: &[usize]) -> Vec<usize> {
    let (mut numbers, mut fresh) = (vec![None; labels.len()], 0..);
    let number = |&label: &usize| *numbers[label].get_or_insert_with(|| fresh.next().unwrap_or(0));
    labels.iter().map(number).collect()
}

/// Each node's community. A higher resolution gives smaller ones, and 0 gives a single one.
pub fn communities(volumes: &[f64], edges: &[Contact], resolution: f64) -> Vec<usize> {
    if resolution == 0.0 || edges.is_empty() {
        return vec![0; volumes.len()];
    }
    let mut graph = Graph { links: vec![Vec::new(); volumes.len()], volumes: volumes.to_vec() };
    for &([a, b], border) in edges {
        graph.links[a].push((b, border.rows));
        graph.links[b].push((a, border.rows));
    }
    let price = resolution / volumes.iter().sum::<f64>();
    let mut labels: Vec<_> = (0..volumes.len()).collect();
    loop {
        let communities = graph.move_nodes(price);
        graph = graph.contracted(&communities);
        labels.iter_mut().for_each(|label| *label = communities[*label]);
        if graph.links.len() == communities.len() {
            return labels;
        }
    }
}
