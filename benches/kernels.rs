//! The core's kernels and training steps, on one thread.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array2, Axis};
use neuralgas::data::{Feed, Rows};
use neuralgas::graph::Aging;
use neuralgas::growing::{self, ErrorMeasure, GrowingGas};
use neuralgas::parallel::Runner;
use neuralgas::queries::{self, Answers};
use neuralgas::search::{Codebook, Space, Strategy, levels};
use neuralgas::{Float, Learner, Schedule};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 4096;
/// Features and prototypes.
const SIZES: [(usize, usize); 5] = [(2, 100), (3, 10_000), (8, 1000), (32, 500), (784, 400)];

fn noise(rows: usize, width: usize, seed: u64) -> Array2<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, width), || random.random())
}

fn codebook<T: Float>(space: Space, count: usize) -> Codebook<T> {
    Codebook::new(space, &noise(count, space.width, 1).view().into()).unwrap()
}

fn time_search<T: Float>(
    criterion: &mut Criterion,
    name: &str,
    space: Space,
    size: usize,
    count: usize,
) {
    let (codebook, data) = (codebook::<T>(space, size), noise(ROWS, space.width, 0));
    let (rows, mut indices) = (Rows::from(data.view()), vec![0; ROWS * count]);
    let mut group = criterion.benchmark_group(format!("nearest {count}/{name}"));
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function(format!("{} x {size}", space.width), |bencher| {
        bencher.iter(|| {
            let answers = Answers { count, indices: &mut indices, distances: &mut [] };
            queries::nearest(&codebook, &rows, answers, Runner::new(Some(1))).unwrap();
        });
    });
}

fn searches(criterion: &mut Criterion) {
    for (width, size) in SIZES {
        for strategy in [Strategy::Scan, Strategy::Pruned] {
            let space = Space { strategy, ..Space::new(width) };
            time_search::<f32>(criterion, &format!("{strategy:?}"), space, size, 1);
            time_search::<f32>(criterion, &format!("{strategy:?}"), space, size, 2);
        }
        time_search::<f64>(criterion, "float64", Space::new(width), size, 1);
        for (name, level) in levels() {
            time_search::<f32>(criterion, name, Space { level, ..Space::new(width) }, size, 1);
        }
    }
}

fn time_steps(criterion: &mut Criterion, name: &str, mut learner: impl Learner<f32> + Clone) {
    let (width, size) = (learner.codebook().space().width, learner.codebook().count());
    let data = noise(ROWS + 10 * size, width, 0);
    let (timed, warm_up) = data.view().split_at(Axis(0), ROWS);
    let train = |learner: &mut dyn Learner<f32>, rows: Rows| {
        let mut feed = Feed::new(rows, None);
        while !feed.is_done() {
            feed.advance(learner).unwrap();
        }
    };
    train(&mut learner, warm_up.into());
    let mut group = criterion.benchmark_group(format!("step/{name}"));
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function(format!("{width} x {size}"), |bencher| {
        bencher.iter_batched_ref(
            || learner.clone(),
            |learner| train(learner, timed.into()),
            BatchSize::LargeInput,
        );
    });
}

fn growing_steps(criterion: &mut Criterion) {
    for (width, size) in SIZES {
        for (edge_aging, max_edge_age) in [(Aging::Winner, 100), (Aging::All, 20 * size as u32)] {
            let settings = growing::Settings {
                max_nodes: size,
                insertion_period: 50,
                winner_rate: Schedule::constant(0.05),
                neighbor_rate: Schedule::constant(0.0006),
                max_edge_age,
                edge_aging,
                error: ErrorMeasure::Squared,
                split_decay: 0.5,
                error_decay: 0.9995,
                utility_ratio: None,
            };
            let (start, no_edges) = (codebook(Space::new(width), size), Array2::zeros((0, 2)));
            let gas = GrowingGas::new(settings, start, no_edges.view()).unwrap();
            time_steps(criterion, &format!("growing, aging {edge_aging:?}"), gas);
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(200))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = searches, growing_steps
}
criterion_main!(benches);
