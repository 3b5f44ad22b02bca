//! The core's kernels and training steps, on one thread.

use std::sync::Arc;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array2, Axis, aview1};
use neuralgas::batch::{BatchTrainer, k_means_plus_plus};
use neuralgas::data::Rows;
use neuralgas::dissimilarity::{Geometry, Items, Matrix, Trainer};
use neuralgas::graph::Aging;
use neuralgas::growing::{self, ErrorMeasure, GrowingGas};
use neuralgas::neighborhood::{
    CUTOFF, Grid, Hyperbolic, Kernel, Lattice, Map, Neighborhood, Winner,
};
use neuralgas::online::{self, OnlineTrainer};
use neuralgas::parallel::Runner;
use neuralgas::queries::{self, Answers};
use neuralgas::recursive::{
    self, ContextRule, Ends, Forest, RecursiveTrainer, Training, Weighting,
};
use neuralgas::search::{Codebook, Ranker};
use neuralgas::simd::{Level, levels};
use neuralgas::{Float, Learner, Pass, RowPass, Schedule, Space, Strategy, Values};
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

fn time_steps(criterion: &mut Criterion, name: &str, learner: impl Learner<f32> + 'static) {
    let mut learner: Box<dyn Learner<f32>> = Box::new(learner);
    let (width, size) = (learner.codebook().space().width, learner.codebook().count());
    let data = noise(ROWS + 10 * size, width, 0);
    let (timed, warm_up) = data.view().split_at(Axis(0), ROWS);
    let train = |learner: &mut Box<dyn Learner<f32>>, rows: Rows| {
        let mut pass = RowPass::new(rows, None);
        while !pass.is_done() {
            pass.advance(learner).unwrap();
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

fn neighborhoods(size: usize) -> [(&'static str, Neighborhood, f64); 4] {
    let lattice = Arc::new(Lattice::Grid(Grid::new(size / 10, 10, true, false).unwrap()));
    let map = |winner| Map {
        lattice: lattice.clone(),
        kernel: Kernel::Gaussian,
        winner,
        is_normalized: false,
    };
    [
        ("winner alone", Neighborhood::Ranks, 0.0),
        ("ranks", Neighborhood::Ranks, 5.0),
        ("map", Neighborhood::Map(map(Winner::Kohonen)), 2.0),
        ("map, Heskes", Neighborhood::Map(map(Winner::Heskes)), 2.0),
    ]
}

fn online_steps(criterion: &mut Criterion) {
    for (width, size) in [(3, 200), (32, 200)] {
        for (name, neighborhood, radius) in neighborhoods(size) {
            let [learning_rate, radius, max_edge_age] =
                [0.1, radius, 100.0].map(Schedule::constant);
            let settings = online::Settings {
                prototypes: size,
                neighborhood,
                learning_rate,
                radius,
                max_edge_age,
            };
            let (start, no_edges) = (codebook(Space::new(width), size), Array2::zeros((0, 2)));
            time_steps(
                criterion,
                name,
                OnlineTrainer::new(settings, start, no_edges.view()).unwrap(),
            );
        }
    }
}

fn recursive_steps(criterion: &mut Criterion) {
    for (width, size) in [(3, 200), (32, 200)] {
        let rules = [
            ("merge", ContextRule::Merge { weight: 0.5, first_context: vec![0.5; width] }),
            ("temporal", ContextRule::Temporal { leak: 0.5 }),
            ("recurrent", ContextRule::Recurrent { leak: 0.5 }),
            ("recursive", ContextRule::Recursive),
            ("feedback", ContextRule::Feedback { leak: 0.5 }),
            ("structured", ContextRule::Structured { diameter: 20.0 }),
        ];
        let (data, no_edges) = (noise(ROWS, width, 0), Array2::zeros((0, 2)));
        let stream = Forest::sequences(aview1(&[0, ROWS as i64]), Ends::default()).unwrap();
        for (name, rule) in rules {
            let [.., (_, neighborhood, radius), _] = neighborhoods(size);
            let [learning_rate, radius, max_edge_age] = [0.1, radius, 0.0].map(Schedule::constant);
            let training = Training::Annealed(online::Settings {
                prototypes: size,
                neighborhood,
                learning_rate,
                radius,
                max_edge_age,
            });
            let settings = recursive::Settings {
                rule,
                weighting: Weighting::Fixed([1.0, 0.01]),
                training,
                slots: 1,
                skips_rare_starts: false,
            };
            let start = codebook::<f32>(Space::new(width), size);
            let mut trainer = RecursiveTrainer::new(settings, start, no_edges.view()).unwrap();
            let mut group = criterion.benchmark_group(format!("step/context {name}"));
            group.throughput(Throughput::Elements(ROWS as u64));
            group.bench_function(format!("{width} x {size}"), |bencher| {
                bencher.iter(|| {
                    let mut pass = trainer.pass(&stream, data.view().into(), None).unwrap();
                    while !pass.is_done() {
                        pass.advance(&mut trainer).unwrap();
                    }
                });
            });
        }
    }
}

fn batch_epochs(criterion: &mut Criterion) {
    let runner = Runner::new(Some(1));
    for (width, size) in [(3, 400), (32, 400)] {
        let (space, data) = (Space::new(width), noise(ROWS, width, 0));
        let rows = Rows::from(data.view());
        for (name, neighborhood, radius) in neighborhoods(size) {
            let mut trainer =
                BatchTrainer::<f32>::new(codebook(space, size), neighborhood).unwrap();
            criterion.bench_function(&format!("epoch/{name}/{width} x {size}"), |bencher| {
                bencher.iter(|| {
                    let statistics = trainer.accumulate(&rows, 0, radius, runner).unwrap();
                    trainer.update(statistics, radius, runner).unwrap()
                });
            });
        }
        criterion.bench_function(&format!("k-means++/{width} x {size}"), |bencher| {
            bencher.iter(|| k_means_plus_plus::<f32>(space, &rows, size, 0, runner).unwrap());
        });
    }
}

fn ranks(criterion: &mut Criterion) {
    let (level, mut ranker) = (Level::new(), Ranker::default());
    for (len, wanted) in [(112, 8), (112, 112), (896, 8), (896, 100), (896, 896)] {
        let sums = noise(64, len, 0);
        let mut rows = sums.as_slice().unwrap().chunks_exact(len).cycle();
        criterion.bench_function(&format!("ranks/{wanted} of {len}"), |bencher| {
            bencher.iter(|| ranker.leading(level, rows.next().unwrap(), len, wanted).next());
        });
    }
}

fn lattice_kernels(criterion: &mut Criterion) {
    let (level, runner) = (Level::new(), Runner::new(Some(1)));
    let lattices = [
        ("hexagonal 30 x 30", Lattice::Grid(Grid::new(30, 30, true, true).unwrap())),
        ("hyperbolic 617", Lattice::Hyperbolic(Hyperbolic::new(5, 7).unwrap())),
    ];
    for (name, lattice) in lattices {
        let (table, mut weights) = (Array2::ones((lattice.count(), 40)), vec![0.0_f32; 912]);
        let map = Map {
            lattice: lattice.into(),
            kernel: Kernel::Gaussian,
            winner: Winner::Kohonen,
            is_normalized: false,
        };
        criterion.bench_function(&format!("kernel weights/{name}"), |bencher| {
            bencher.iter(|| map.weights(level, 100, (3.0, CUTOFF), 0.1, &mut weights));
        });
        criterion.bench_function(&format!("smoothing/{name}"), |bencher| {
            bencher.iter(|| map.smoother(level, 3.0, runner)?.spread(table.view(), runner));
        });
    }
}

fn dissimilarity_epochs(criterion: &mut Criterion) {
    const ITEMS: usize = 2000;
    let (places, runner) = (noise(ITEMS, 2, 0), Runner::new(Some(1)));
    let apart = |a: usize, b: usize, axis: usize| (places[(a, axis)] - places[(b, axis)]).abs();
    let values = Array2::from_shape_fn((ITEMS, ITEMS), |(a, b)| apart(a, b, 0) + apart(a, b, 1));
    let matrix = Matrix::new(Values::Single(values.view()), true, Level::new());
    let (geometry, start) =
        (Geometry::Full(matrix), Array2::from_shape_fn((50, ITEMS), |(a, b)| f64::from(a == b)));
    let trainer = |is_median| {
        let items = Items {
            weights: vec![1.0; ITEMS],
            classes: Vec::new(),
            label_height: 0.0,
            spread: 0.0,
        };
        Trainer::new(&geometry, Neighborhood::Ranks, items, (start.view(), is_median), runner)
            .unwrap()
    };
    for (name, is_median, radius) in [
        ("relational, dense", false, 10.0),
        ("relational, sparse", false, 0.3),
        ("median", true, 0.3),
    ] {
        let mut trainer = trainer(is_median);
        criterion.bench_function(&format!("epoch/{name}"), |bencher| {
            bencher.iter(|| trainer.epoch(&geometry, radius, runner).is_ok())
        });
    }
    criterion.bench_function("swaps", |bencher| {
        bencher.iter(|| trainer(true).polish(&geometry, runner))
    });
    criterion
        .bench_function("matrix check", |bencher| bencher.iter(|| matrix.check_square(runner)));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(200))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = searches, ranks, lattice_kernels, growing_steps, online_steps, recursive_steps, batch_epochs, dissimilarity_epochs
}
criterion_main!(benches);
