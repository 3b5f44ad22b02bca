use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;

/// Ages in a sorted map, all visited on every step.
struct Model {
    nodes: usize,
    ages: BTreeMap<[usize; 2], u32>,
}

fn key(a: usize, b: usize) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

impl Model {
    fn linked(&self) -> Vec<usize> {
        (0..self.nodes).filter(|node| self.ages.keys().any(|ends| ends.contains(node))).collect()
    }

    fn learn(&mut self, [a, b]: [usize; 2], aging: Aging, max_age: u32) -> Vec<usize> {
        for (ends, age) in &mut self.ages {
            *age += u32::from(aging == Aging::All || ends.contains(&a));
        }
        self.ages.insert(key(a, b), 0);
        let before = self.linked();
        self.ages.retain(|_, age| *age <= max_age);
        before.into_iter().filter(|node| !self.linked().contains(node)).collect()
    }

    fn swap_remove(&mut self, node: usize) {
        self.nodes -= 1;
        let rename = |end| if end == self.nodes { node } else { end };
        let kept = self.ages.iter().filter(|(ends, _)| !ends.contains(&node));
        self.ages = kept.map(|(&[a, b], &age)| (key(rename(a), rename(b)), age)).collect();
    }
}

proptest! {
    #![proptest_config(crate::seeded_tests())]

    #[test]
    fn behaves_like_a_map_of_ages(
        aging in prop::sample::select(&[Aging::Winner, Aging::All]),
        max_age in 0..12_u32,
        ticks_before_wrapping in 0..50_u32,
        operations in prop::collection::vec((0..16, 0..1000_usize, 0..1000_usize), 0..300),
    ) {
        let mut graph = EdgeGraph::new(4, aging);
        graph.clock = u32::MAX - ticks_before_wrapping;
        let mut model = Model { nodes: 4, ages: BTreeMap::new() };
        let mut most_edges = 0;
        for (kind, a, offset) in operations {
            let a = a % model.nodes;
            let b = (a + 1 + offset % (model.nodes - 1)) % model.nodes;
            match kind {
                0 => {
                    graph.push_node();
                    model.nodes += 1;
                }
                1 if model.nodes > 2 => {
                    graph.swap_remove_node(a);
                    model.swap_remove(a);
                }
                2 => {
                    graph.link(a, b);
                    model.ages.insert(key(a, b), 0);
                }
                3 => {
                    graph.unlink(a, b);
                    model.ages.remove(&key(a, b));
                }
                4 if offset < 200 => {
                    let mut archive = Archive::default();
                    graph.save(&mut archive);
                    graph = EdgeGraph::restore(model.nodes, aging, &archive).unwrap();
                }
                _ => {
                    let mut isolated = Vec::new();
                    graph.learn([a, b], max_age, &mut isolated);
                    isolated.sort_unstable();
                    prop_assert_eq!(isolated, model.learn([a, b], aging, max_age));
                }
            }
            prop_assert_eq!(graph.edges(), Vec::from_iter(model.ages.clone()));
            for node in 0..model.nodes {
                prop_assert!(graph.neighbors(node).all(|other| model.ages.contains_key(&key(node, other))));
                prop_assert_eq!(graph.degree(node), model.ages.keys().filter(|ends| ends.contains(&node)).count());
            }
            most_edges = most_edges.max(model.ages.len());
            prop_assert!(graph.ends.len() <= most_edges + 1, "edge slots are reused");
        }
    }
}
