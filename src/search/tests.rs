//! Every instruction set, pruned or not, must agree with a plain sort of all distances.

use ndarray::Array2;
use proptest::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::Strategy::{Pruned, Scan};
use crate::data::{BatchBuffer, Picks, Rows};
use crate::metric::Metric;
use crate::parallel::Runner;
use crate::simd::{Aligned, decay, first_largest, levels, squared_inverse_sinh, weigh};
use crate::{Float, Space};

#[derive(Clone, Debug)]
struct Case {
    seed: u64,
    width: usize,
    count: usize,
    metric: Metric,
    /// Few distinct values make many exact ties.
    distinct_values: u32,
    offset: f64,
    scale: f64,
    has_outliers: bool,
    has_gaps: bool,
}

prop_compose! {
    fn cases()(
        seed in any::<u64>(),
        width in prop_oneof![1..10_usize, 9..70_usize],
        count in prop_oneof![2..40_usize, 2..700_usize],
        metric in prop::sample::select(&[Metric::Euclidean, Metric::Euclidean, Metric::Cosine, Metric::Manhattan]),
        distinct_values in prop::sample::select(&[2, 5, 1 << 30]),
        offset in prop::sample::select(&[0.5, 1e5]),
        scale in prop::sample::select(&[1e-9, 1.0, 1e4]),
        has_outliers in any::<bool>(),
        has_gaps in prop::bool::weighted(0.25),
    ) -> Case {
        Case { seed, width, count, metric, distinct_values, offset, scale, has_outliers, has_gaps }
    }
}

impl Case {
    fn draw(&self, random: &mut Xoshiro256PlusPlus, rows: usize, with_gaps: bool) -> Array2<f64> {
        let mut drawn = Array2::zeros((rows, self.width));
        for mut row in drawn.outer_iter_mut() {
            let spread = if self.has_outliers && random.random_bool(0.03) { 1e8 } else { 1.0 };
            for (feature, value) in row.iter_mut().enumerate() {
                let level = f64::from(random.random_range(0..self.distinct_values));
                *value =
                    (self.offset + spread * level / f64::from(self.distinct_values)) * self.scale;
                if with_gaps && feature > 0 && random.random_bool(0.1) {
                    *value = f64::NAN;
                }
            }
        }
        drawn
    }
}

fn literal_sum<T: Float>(metric: Metric, row: &[T], prototype: &[T]) -> f64 {
    let gaps =
        row.iter().zip(prototype).map(|(x, w)| x.double() - w.double()).filter(|gap| !gap.is_nan());
    gaps.map(|gap| if metric == Metric::Manhattan { gap.abs() } else { gap * gap }).sum()
}

/// Searches while prototypes move, come and go. Returns every winner, and the final prototypes.
fn train_and_check<T: Float>(case: &Case, space: Space) -> (Vec<[Match<T>; 2]>, Array2<T>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(case.seed);
    let start = case.draw(&mut random, case.count, false);
    let data = case.draw(&mut random, 75, case.has_gaps);
    let rows = Rows::from(data.view()).allowing_missing(true);
    let mut codebook = Codebook::<T>::new(space, &start.view().into()).unwrap();
    let (mut buffer, mut ahead, mut scratch) =
        (BatchBuffer::default(), Lookahead::default(), Aligned::default());
    let batch = buffer.load(&space, &rows, Picks::Range(0..rows.count())).unwrap();
    let mut sorted = |codebook: &Codebook<T>, position: usize| -> Vec<_> {
        let row = batch.row(position);
        let rdists = &codebook.rdists_of(&batch, position, &mut scratch)[..codebook.count()];
        let probe = position % rdists.len();
        let literal = literal_sum(space.metric, row.values, &codebook.prototype(probe));
        let tolerance = 32.0 * T::epsilon().double() * literal + 1e-36;
        assert!((rdists[probe].double() - literal).abs() <= tolerance);
        let mut order: Vec<_> = (0..rdists.len()).collect();
        order.sort_by(|&a, &b| rdists[a].partial_cmp(&rdists[b]).unwrap());
        order.into_iter().map(|index| Match { index, rdist: rdists[index] * row.scale }).collect()
    };

    let mut winners = Vec::new();
    for (position, row) in batch.rows().enumerate() {
        let found = codebook.next_nearest(&batch, position, &mut ahead);
        assert_eq!(found, sorted(&codebook, position)[..2]);
        winners.push(found);
        let others = [(); 3].map(|()| random.random_range(0..codebook.count()));
        let rates = [(); 2].map(|()| T::of(random.random::<f64>().powi(4)));
        codebook.pull(row, (found[0], rates[0]), (others.into_iter(), rates[1]));
        match random.random_range(0..12) {
            0 => codebook.push(&codebook.prototype(others[0])),
            1 if codebook.count() > 2 => codebook.swap_remove(others[0]),
            2 => codebook.place(others[0], codebook.prototype(others[1])),
            _ => continue,
        }
        ahead.clear();
    }

    let (mut best, mut best_two) = (Vec::new(), Vec::new());
    codebook.nearest::<1>(&batch, &mut ahead, &mut best);
    codebook.nearest::<2>(&batch, &mut ahead, &mut best_two);
    for position in 0..batch.count() {
        assert_eq!(best_two[position], sorted(&codebook, position)[..2]);
        assert_eq!(best[position][0], best_two[position][0]);
    }
    let (wanted, mut positions) = (random.random_range(3..12).min(codebook.count()), 0..);
    codebook.for_each_ranking(&batch, wanted, &mut Ranking::default(), |found| {
        assert_eq!(found, &sorted(&codebook, positions.next().unwrap())[..wanted]);
    });
    (winners, codebook.prototypes())
}

fn pruning_changes_nothing<T: Float>(case: &Case) {
    for (name, level) in levels() {
        let space =
            |strategy| Space { metric: case.metric, level, strategy, ..Space::new(case.width) };
        let scanned = train_and_check::<T>(case, space(Scan));
        assert_eq!(train_and_check::<T>(case, space(Pruned)), scanned, "on {name}");
    }
}

proptest! {
    #![proptest_config(crate::seeded_tests())]

    #[test]
    fn searches_are_exact_in_single_precision(case in cases()) {
        pruning_changes_nothing::<f32>(&case);
    }

    #[test]
    fn searches_are_exact_in_double_precision(case in cases()) {
        pruning_changes_nothing::<f64>(&case);
    }

    #[test]
    fn the_first_of_the_largest_is_found(values in prop::collection::vec(0..200, 1..400), is_negated: bool) {
        let sign = if is_negated { -1 } else { 1 };
        let largest = values.iter().map(|value| sign * value).max();
        let expected = values.iter().position(|value| Some(sign * value) == largest);
        let values: Vec<f64> = values.into_iter().map(Into::into).collect();
        for (_, level) in levels() {
            prop_assert_eq!(Some(first_largest(level, &values, sign.into())), expected);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded_tests())]

    #[test]
    fn ranks_are_those_of_a_stable_sort(
        distinct in prop::sample::select(&[1, 3, 50, 1 << 20]),
        draws in prop::collection::vec(0..1_i32 << 20, 1..1200),
        wanted in prop_oneof![1..20_usize, 1..1200_usize],
    ) {
        fn check<T: Float>(values: &[i32], expected: &[usize]) {
            let mut rdists: Vec<_> = values.iter().map(|&value| T::of(value.into())).collect();
            rdists.resize(values.len().next_multiple_of(T::LANES), T::infinity());
            for (name, level) in levels() {
                let mut ranker = Ranker::default();
                assert_eq!(Vec::from_iter(ranker.leading(level, &rdists, values.len(), expected.len())), expected, "on {name}");
            }
        }
        let values: Vec<_> = draws.iter().map(|draw| draw % distinct * 16 + 15 * (draw % 2)).collect();
        let mut order: Vec<_> = (0..values.len()).collect();
        order.sort_by_key(|&index| values[index]);
        order.truncate(wanted);
        check::<f32>(&values, &order);
        check::<f64>(&values, &order);
    }

    #[test]
    fn a_shortlist_finds_the_winner_or_declines(case in cases(), spread in prop::sample::select(&[1e-3, 0.1, 1.0])) {
        let space = Space { metric: case.metric, ..Space::new(case.width) };
        let mut random = Xoshiro256PlusPlus::seed_from_u64(case.seed);
        let start = case.draw(&mut random, case.count, false);
        let data = &start * (1.0 - spread) + case.draw(&mut random, case.count, case.has_gaps) * spread;
        let codebook = Codebook::<f32>::new(space, &start.view().into()).unwrap();
        let (mut buffer, mut found) = (BatchBuffer::default(), Vec::new());
        let batch = buffer.load(&space, &Rows::from(data.view()).allowing_missing(true), Picks::Range(0..case.count)).unwrap();
        codebook.nearest::<1>(&batch, &mut Lookahead::default(), &mut found);
        if let Some(shortlists) = Shortlists::new(&codebook, usize::MAX, Runner::new(Some(1))).unwrap() {
            let guesses: Vec<_> = (0..case.count as u32).collect();
            let mut shortlisted = vec![found[0]; case.count];
            let mut declined = Vec::new();
            shortlists.search(&batch, &guesses, &mut shortlisted, &mut declined);
            for position in (0..case.count).filter(|position| !declined.contains(position)) {
                prop_assert_eq!(shortlisted[position], found[position]);
            }
        }
    }

    #[test]
    fn curves_match_the_standard_library(x in 0.0..80.0, rate in 0.0..=1.0_f64, weight in 1e-6..50.0) {
        fn check<T: Float>(x: f64, rate: f64, weight: f64) {
            let [x, rate] = [x, rate].map(|value| T::of(value).double());
            let tolerance = 8.0 * T::epsilon().double();
            for (_, level) in levels() {
                let mut values = vec![T::of(x); T::LANES];
                decay(level, &mut values, 1.0, 0.0, 1.0);
                assert!((values[0].double() / (-x).exp() - 1.0).abs() < tolerance * (1.0 + x));
                for rate in [rate, T::of(rate * 1e-7).double(), 1.0] {
                    values.fill(T::of(rate));
                    weigh(level, &mut values, weight);
                    assert!((values[0].double() / -(weight * (-rate).ln_1p()).exp_m1() - 1.0).abs() < tolerance);
                }
            }
        }
        for ((_, level), x) in levels().into_iter().flat_map(|level| [(level, x), (level, x * 1e-12), (level, x * 1e12)]) {
            let mut values = [x; 8];
            squared_inverse_sinh(level, &mut values, weight);
            prop_assert!((values[0] - weight * f64::sqrt(x).asinh().powi(2)).abs() <= 1e-14 * values[0]);
        }
        check::<f32>(x, rate, weight);
        check::<f64>(x, rate, weight);
    }
}
