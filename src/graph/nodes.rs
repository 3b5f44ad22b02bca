//! A dense slot map: ids that last and are never reused, over rows without gaps.
//!
//! Inserting and removing take constant time, and so does decaying every error and utility: they
//! are stored divided by one common scale, and only that scale decays. Ids are serial numbers.
//! They need no generation, because nothing refers to a node by id while it trains.

use ndarray::{Array1, arr0};

use crate::archive::Archive;
use crate::{Error, Result};

/// At this scale it is folded into the stored values, long before they could overflow.
const SMALLEST_SCALE: f64 = 1e-100;

#[derive(Clone, Debug)]
pub struct NodeStore {
    ids: Vec<i64>,
    next_id: i64,
    /// In units of `scale`, like the utilities. Ratios and means of them need no conversion.
    pub errors: Vec<f64>,
    pub utilities: Vec<f64>,
    last_wins: Vec<i64>,
    scale: f64,
}

impl NodeStore {
    pub fn new(count: usize) -> Self {
        Self {
            ids: (0..count as i64).collect(),
            next_id: count as i64,
            errors: vec![0.0; count],
            utilities: vec![0.0; count],
            last_wins: vec![0; count],
            scale: 1.0,
        }
    }

    /// Adds a node at the end, with an error and a utility in units of the scale.
    pub fn push(&mut self, error: f64, utility: f64) {
        self.ids.push(self.next_id);
        self.next_id = self.next_id.saturating_add(1);
        self.errors.push(error);
        self.utilities.push(utility);
        self.last_wins.push(0);
    }

    pub fn swap_remove(&mut self, node: usize) {
        self.ids.swap_remove(node);
        self.errors.swap_remove(node);
        self.utilities.swap_remove(node);
        self.last_wins.swap_remove(node);
    }

    #[inline]
    pub fn record_win(&mut self, node: usize, step: i64, error: f64, utility: f64) {
        let magnification = self.scale.recip();
        self.errors[node] += error * magnification;
        self.utilities[node] += utility * magnification;
        self.last_wins[node] = step;
    }

    pub fn clear_errors(&mut self) {
        self.errors.iter_mut().chain(&mut self.utilities).for_each(|value| *value = 0.0);
        self.scale = 1.0;
    }

    /// Multiplies every error and utility by `factor`.
    #[inline]
    pub fn decay(&mut self, factor: f64) {
        self.scale *= factor;
        if self.scale < SMALLEST_SCALE {
            let scale = std::mem::replace(&mut self.scale, 1.0);
            self.errors.iter_mut().chain(&mut self.utilities).for_each(|value| *value *= scale);
        }
    }

    pub fn save(&self, archive: &mut Archive) {
        archive.put("node_ids", || Array1::from(self.ids.clone()));
        archive.put("next_id", || arr0(self.next_id));
        archive.put("errors", || Array1::from(self.errors.clone()));
        archive.put("utilities", || Array1::from(self.utilities.clone()));
        archive.put("error_scale", || arr0(self.scale));
        archive.put("last_wins", || Array1::from(self.last_wins.clone()));
    }

    pub fn restore(count: usize, archive: &Archive) -> Result<Self> {
        let is_amount = |value: f64| value.is_finite() && value >= 0.0;
        let next_id = archive.scalar("next_id", |id: i64| id >= 0)?;
        let ids = archive.values("node_ids", count, |id| (0..next_id).contains(&id))?;
        if ids.iter().collect::<std::collections::HashSet<_>>().len() != count {
            return Err(Error::Damaged("node_ids".into()));
        }
        Ok(Self {
            ids,
            next_id,
            errors: archive.values("errors", count, is_amount)?,
            utilities: archive.values("utilities", count, is_amount)?,
            last_wins: archive.values("last_wins", count, |step: i64| step >= 0)?,
            scale: archive
                .scalar("error_scale", |scale| (SMALLEST_SCALE..=1.0).contains(&scale))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_tests())]

        #[test]
        fn behaves_like_a_list_that_decays_eagerly(
            operations in prop::collection::vec((0..5, any::<usize>(), 1e-30..1.0), 0..400),
        ) {
            let mut store = NodeStore::new(2);
            let mut model = vec![(0, 0.0, 0), (1, 0.0, 0)];
            let mut next_id = 2;
            for (step, (kind, pick, amount)) in (1..).zip(operations) {
                let node = pick % model.len();
                match kind {
                    0 => {
                        store.push(store.errors[node], store.utilities[node]);
                        model.push((next_id, model[node].1, 0));
                        next_id += 1;
                    }
                    1 if model.len() > 1 => {
                        store.swap_remove(node);
                        model.swap_remove(node);
                    }
                    2 => {
                        store.decay(amount * 1e-9);
                        model.iter_mut().for_each(|node| node.1 *= amount * 1e-9);
                    }
                    3 => {
                        let mut archive = Archive::default();
                        store.save(&mut archive);
                        store = NodeStore::restore(model.len(), &archive).unwrap();
                    }
                    _ => {
                        store.record_win(node, step, amount, 2.0 * amount);
                        model[node] = (model[node].0, model[node].1 + amount, step);
                    }
                }
                prop_assert_eq!(store.ids.len(), model.len());
                for (node, &(id, error, last_win)) in model.iter().enumerate() {
                    prop_assert_eq!((store.ids[node], store.last_wins[node]), (id, last_win));
                    let tolerance = 1e-12 * error + 1e-300;
                    prop_assert!((store.errors[node] * store.scale - error).abs() <= tolerance);
                    prop_assert!((store.utilities[node] * store.scale / 2.0 - error).abs() <= tolerance);
                }
            }
        }
    }
}
