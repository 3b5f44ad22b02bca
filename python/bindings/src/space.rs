//! Metrics by name, and the override by which tests and benchmarks force each kind of search.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use neuralgas::metric::{self, Norm};
use neuralgas::simd::{Level, levels};
use neuralgas::{Space, Strategy};
use pyo3::prelude::*;

use crate::errors::choice;

const STRATEGIES: [(&str, Strategy); 3] =
    [("auto", Strategy::Automatic), ("scan", Strategy::Scan), ("pruned", Strategy::Pruned)];

/// Places in [`levels`] and in [`STRATEGIES`].
static LEVEL: AtomicUsize = AtomicUsize::new(0);
static STRATEGY: AtomicUsize = AtomicUsize::new(0);

/// The instruction sets that this CPU can run, best first.
#[pyfunction]
pub fn simd_levels() -> Vec<&'static str> {
    levels().into_iter().map(|(name, _)| name).collect()
}

/// Models that start or load from now on search in this way. No argument restores the default.
#[pyfunction]
#[pyo3(signature = (simd = None, strategy = "auto"))]
pub fn force_search(simd: Option<&str>, strategy: &str) -> PyResult<()> {
    let level = simd.map_or(Ok(0), |name| choice(name, simd_levels().into_iter().zip(0..)))?;
    let strategy = choice(strategy, STRATEGIES.map(|(name, _)| name).into_iter().zip(0..))?;
    LEVEL.store(level, Ordering::Relaxed);
    STRATEGY.store(strategy, Ordering::Relaxed);
    Ok(())
}

pub fn level() -> Level {
    match LEVEL.load(Ordering::Relaxed) {
        0 => Level::new(),
        forced => levels()[forced].1,
    }
}

/// From Python's `Space`.
pub fn to_space(space: &Bound<PyAny>) -> PyResult<Space> {
    Ok(Space {
        width: space.getattr("n_features")?.extract()?,
        metric: choice(&space.getattr("metric")?.extract::<String>()?, metric::Metric::NAMED)?,
        level: level(),
        strategy: STRATEGIES[STRATEGY.load(Ordering::Relaxed)].1,
        is_always_dense: false,
    })
}

/// What Python needs to know of a metric.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct Metric {
    has_unit_length: bool,
    is_centered: bool,
    is_euclidean: bool,
}

#[pyfunction]
pub fn metrics() -> BTreeMap<&'static str, Metric> {
    let describe = |(name, metric): (_, metric::Metric)| {
        let has_unit_length = metric.has_unit_length();
        (
            name,
            Metric {
                has_unit_length,
                is_centered: metric.is_centered(),
                is_euclidean: metric.norm() == Norm::Squared && !has_unit_length,
            },
        )
    };
    metric::Metric::NAMED.map(describe).into()
}
