//! Ranks an item's squared distances, which on data that is not Euclidean may be negative.

use crate::search::{Ranker, first_lowest, lowest};
use crate::simd::{Level, extent};

#[derive(Default)]
pub(super) struct Ranking {
    ranker: Ranker,
    keys: Vec<f64>,
    order: Vec<usize>,
}

impl Ranking {
    /// The prototypes with the `wanted` lowest squares, lowest first, and by index among equals.
    #[inline]
    pub fn leading(&mut self, level: Level, squares: &[f64], wanted: usize) -> &[usize] {
        let Self { ranker, keys, order } = self;
        keys.resize(squares.len().next_multiple_of(8), f64::INFINITY);
        order.clear();
        if wanted <= 2 {
            // Only finite keys can win, and a damaged model may have none.
            keys.iter_mut().zip(squares).for_each(|(key, square)| *key = square.min(f64::MAX));
            match wanted {
                1 => order.push(first_lowest(level, keys)),
                _ => order.extend(lowest::<_, 2>(level, keys)),
            }
        } else {
            // The ranker takes nothing below zero.
            let [floor, ..] = extent(level, squares, false);
            keys.iter_mut().zip(squares).for_each(|(key, square)| *key = (square - floor).abs());
            order.extend(ranker.leading(level, keys, squares.len(), wanted));
        }
        order
    }
}
