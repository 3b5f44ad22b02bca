//! The median update.

use ndarray::ArrayView2;

/// In order, each prototype takes the best item that no other holds, if it is strictly better.
pub(super) fn choose_medoids(
    costs: ArrayView2<f64>,
    weights: &[f64],
    moved: &[usize],
    medoids: &mut [usize],
) {
    let mut best: Vec<_> = medoids
        .iter()
        .enumerate()
        .map(|(prototype, &item)| (costs[(item, prototype)], item))
        .collect();
    for (item, costs) in costs.outer_iter().enumerate().filter(|&(item, _)| weights[item] > 0.0) {
        for (best, &cost) in best.iter_mut().zip(costs).filter(|(best, cost)| **cost < best.0) {
            *best = (cost, item);
        }
    }
    let mut is_free: Vec<_> = weights.iter().map(|&weight| weight > 0.0).collect();
    medoids.iter().for_each(|&item| is_free[item] = false);
    for &prototype in moved {
        let (held, costs) = (medoids[prototype], costs.column(prototype));
        let chosen = match best[prototype].1 {
            item if item == held || is_free[item] => item,
            _ => (0..costs.len()).fold(held, |best, item| {
                if is_free[item] && costs[item] < costs[best] { item } else { best }
            }),
        };
        is_free[held] = weights[held] > 0.0;
        (is_free[chosen], medoids[prototype]) = (false, chosen);
    }
}
