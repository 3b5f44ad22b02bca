//! Converts the frozen dataclasses of `neuralgas._settings`. A value's class names its variant.

use neuralgas::graph::Aging;
use neuralgas::growing::{self, ErrorMeasure};
use neuralgas::neighborhood::{Kernel, Map, Neighborhood, Winner};
use neuralgas::recursive::{self, ContextRule, Training, Weighting};
use neuralgas::search::Codebook;
use neuralgas::{Float, Labels, Schedule, Space, memory, online, stream};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::errors::{choice, raise, unknown};
use crate::lattice::Lattice;
use crate::space::to_space;

/// Any of those dataclasses.
#[derive(FromPyObject)]
pub struct Record<'py>(Bound<'py, PyAny>);

impl<'py> Record<'py> {
    pub fn get<V: FromPyObjectOwned<'py>>(&self, field: &str) -> PyResult<V> {
        self.0.getattr(field)?.extract().map_err(Into::into)
    }

    pub fn part(&self, field: &str) -> PyResult<Self> {
        self.get(field)
    }

    fn variant(&self) -> PyResult<String> {
        Ok(self.0.get_type().name()?.to_string())
    }

    fn choice<V, const N: usize>(&self, field: &str, options: [(&str, V); N]) -> PyResult<V> {
        choice(&self.get::<String>(field)?, options)
    }

    pub fn space(&self) -> PyResult<Space> {
        to_space(&self.0)
    }

    fn schedule(&self) -> PyResult<Schedule> {
        Ok(Schedule::new((
            self.get("start")?,
            self.get("end")?,
            self.get("first")?,
            self.get("last")?,
        )))
    }

    pub fn neighborhood(&self) -> PyResult<Neighborhood> {
        use {Kernel::*, Winner::*};
        Ok(match &*self.variant()? {
            "Ranks" => Neighborhood::Ranks,
            "LatticeKernel" => Neighborhood::Map(Map {
                lattice: self.get::<Bound<Lattice>>("geometry")?.get().0.clone(),
                kernel: self.choice("kernel", [("gaussian", Gaussian), ("bubble", Bubble)])?,
                winner: self.choice("winner", [("kohonen", Kohonen), ("heskes", Heskes)])?,
                is_normalized: self.get("is_normalized")?,
            }),
            other => return Err(unknown(other)),
        })
    }

    pub fn training(&self) -> PyResult<Training> {
        use {Aging::*, ErrorMeasure::*};
        Ok(match &*self.variant()? {
            "Annealing" => Training::Annealed(online::Settings {
                prototypes: self.get("n_prototypes")?,
                neighborhood: self.part("neighborhood")?.neighborhood()?,
                learning_rate: self.part("learning_rate")?.schedule()?,
                radius: self.part("radius")?.schedule()?,
                max_edge_age: self.part("max_edge_age")?.schedule()?,
            }),
            "Summarizing" => Training::Stream(stream::Settings {
                size: self.get("size")?,
                is_net: self.get("is_net")?,
                neighborhood: self.part("neighborhood")?.neighborhood()?,
                radius: self.part("radius")?.schedule()?,
                max_edge_age: self.get("max_edge_age")?,
                memory: self.get("memory")?,
                ticks_per_jump: self.get("ticks_per_jump")?,
            }),
            "Growth" => Training::Growing(growing::Settings {
                max_nodes: self.get("max_nodes")?,
                insertion_period: self.get("insertion_period")?,
                winner_rate: self.part("winner_rate")?.schedule()?,
                neighbor_rate: self.part("neighbor_rate")?.schedule()?,
                max_edge_age: self.get("max_edge_age")?,
                edge_aging: self.choice("edge_aging", [("winner", Winner), ("all", All)])?,
                error: self.choice("error", [("distance", Distance), ("squared", Squared)])?,
                split_decay: self.get("split_decay")?,
                error_decay: self.get("error_decay")?,
                utility_ratio: self.get("utility_ratio")?,
            }),
            other => return Err(unknown(other)),
        })
    }

    fn context(&self) -> PyResult<ContextRule> {
        Ok(match &*self.variant()? {
            "MergeContext" => ContextRule::Merge {
                weight: self.get("weight")?,
                first_context: self.get("first_context")?,
            },
            "LeakyDistances" => ContextRule::Temporal { leak: self.get("leak")? },
            "LeakyGaps" => ContextRule::Recurrent { leak: self.get("leak")? },
            "ActivityContext" => ContextRule::Recursive,
            "FeedbackContext" => ContextRule::Feedback { leak: self.get("leak")? },
            "PlaceContext" => ContextRule::Structured { diameter: self.get("diameter")? },
            other => return Err(unknown(other)),
        })
    }

    fn weighting(&self) -> PyResult<Weighting> {
        Ok(match &*self.variant()? {
            "FixedWeights" => Weighting::Fixed([self.get("input")?, self.get("context")?]),
            "StandardizedInput" => Weighting::Standardized(self.get("context")?),
            "InputShare" => Weighting::Annealed(self.part("share")?.schedule()?),
            "EntropyControl" => Weighting::Entropy,
            other => return Err(unknown(other)),
        })
    }

    pub fn recurrence(&self, training: Training) -> PyResult<recursive::Settings> {
        let (rule, weighting) =
            (self.part("context")?.context()?, self.part("weighting")?.weighting()?);
        Ok(recursive::Settings {
            rule,
            weighting,
            training,
            slots: self.get("max_children")?,
            skips_rare_starts: self.get("skips_rare_starts")?,
        })
    }
}

/// Python's `Start`.
#[derive(FromPyObject)]
pub struct Start<'py> {
    pub prototypes: Matrix<'py>,
    pub edges: PyReadonlyArray2<'py, i64>,
    labels: Option<PyReadonlyArray2<'py, f64>>,
    label_height: f64,
}

impl Start<'_> {
    pub fn codebook<T: Float>(&self, space: Space) -> PyResult<Codebook<T>> {
        let vectors = self.labels.as_ref().map(|labels| memory::copy(labels.as_array()));
        let labels =
            vectors.map(|vectors| Labels::new(vectors, self.label_height, space.metric.norm()));
        Codebook::new(space, &self.prototypes.values().into())
            .and_then(|codebook| codebook.with_labels(labels.transpose()?))
            .map_err(raise)
    }
}

/// The value of a schedule at a step.
#[pyfunction]
pub fn scheduled(schedule: Record, step: i64) -> PyResult<f64> {
    Ok(schedule.schedule()?.at(step))
}
