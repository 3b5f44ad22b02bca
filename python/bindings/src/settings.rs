//! Reads a dict of settings, and builds the learner that it describes.

use neuralgas::archive::{Archive, Field};
use neuralgas::data::Rows;
use neuralgas::graph::Aging;
use neuralgas::growing::{self, ErrorMeasure, GrowingGas};
use neuralgas::neighborhood::{Kernel, Map, Neighborhood, Winner};
use neuralgas::online::{self, OnlineTrainer};
use neuralgas::recursive::{self, ContextRule, RecursiveTrainer, Training, Weighting};
use neuralgas::search::{Codebook, Level, Metric, Space, Strategy, levels};
use neuralgas::{Float, Learner, Schedule};
use numpy::PyReadonlyArray2;
use numpy::ndarray::ArrayView2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Matrix;
use crate::errors::raise;
use crate::lattice::Lattice;

/// Where a learner's state comes from.
pub enum Source<'a> {
    Start { prototypes: Rows<'a>, edges: ArrayView2<'a, i64> },
    Saved(&'a Archive),
}

impl<'a> Source<'a> {
    pub fn start(prototypes: &'a Matrix, edges: &'a PyReadonlyArray2<i64>) -> Self {
        Self::Start { prototypes: prototypes.rows(), edges: edges.as_array() }
    }

    pub fn is_single(&self) -> bool {
        match self {
            Self::Start { prototypes, .. } => prototypes.is_single(),
            Self::Saved(archive) => {
                matches!(archive.fields.get("prototypes"), Some(Field::Single(_)))
            }
        }
    }
}

macro_rules! build {
    ($learner:ident, $settings:expr, $space:expr, $source:expr) => {
        match $source {
            Source::Start { prototypes, edges } => {
                $learner::new($settings, Codebook::new($space, &prototypes).map_err(raise)?, edges)
            }
            Source::Saved(archive) => $learner::restore($settings, $space, archive),
        }
        .map_err(raise)?
    };
}

#[derive(FromPyObject)]
pub struct Settings<'py>(Bound<'py, PyAny>);

impl<'py> Settings<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    pub fn get<V: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<V> {
        self.0.get_item(name)?.extract().map_err(Into::into)
    }

    fn choice<V: Copy>(&self, name: &str, options: &[(&str, V)]) -> PyResult<V> {
        let chosen: String = self.get(name)?;
        let option = options.iter().find(|(option, _)| *option == chosen);
        option
            .map(|&(_, value)| value)
            .ok_or_else(|| PyValueError::new_err(format!("Unknown {name}: {chosen}")))
    }

    fn schedule(&self, name: &str) -> PyResult<Schedule> {
        self.get(name).map(Schedule::new)
    }

    pub fn level(&self) -> PyResult<Level> {
        self.choice("simd", &[&[("auto", Level::new())], &levels()[..]].concat())
    }

    pub fn space(&self) -> PyResult<Space> {
        use {Metric::*, Strategy::*};
        Ok(Space {
            width: self.get("n_features")?,
            metric: self.choice(
                "metric",
                &[("euclidean", Euclidean), ("cosine", Cosine), ("manhattan", Manhattan)],
            )?,
            level: self.level()?,
            strategy: self
                .choice("strategy", &[("auto", Automatic), ("scan", Scan), ("pruned", Pruned)])?,
        })
    }

    fn growing(&self) -> PyResult<growing::Settings> {
        use ErrorMeasure::*;
        Ok(growing::Settings {
            max_nodes: self.get("max_nodes")?,
            insertion_period: self.get("insertion_period")?,
            winner_rate: self.schedule("winner_rate")?,
            neighbor_rate: self.schedule("neighbor_rate")?,
            max_edge_age: self.get("max_edge_age")?,
            edge_aging: self
                .choice("edge_aging", &[("winner", Aging::Winner), ("all", Aging::All)])?,
            error: self.choice("error", &[("distance", Distance), ("squared", Squared)])?,
            split_decay: self.get("split_decay")?,
            error_decay: self.get("error_decay")?,
            utility_ratio: self.get("utility_ratio")?,
        })
    }

    /// A map's if the settings have a lattice, or else a gas's.
    pub fn neighborhood(&self) -> PyResult<Neighborhood> {
        if !self.0.contains("lattice")? {
            return Ok(Neighborhood::Ranks);
        }
        let geometry = self.0.get_item("lattice")?.getattr("_geometry")?;
        Ok(Neighborhood::Map(Map {
            lattice: geometry.cast::<Lattice>()?.get().0.clone(),
            kernel: self
                .choice("kernel", &[("gaussian", Kernel::Gaussian), ("bubble", Kernel::Bubble)])?,
            winner: self
                .choice("winner", &[("kohonen", Winner::Kohonen), ("heskes", Winner::Heskes)])?,
            is_normalized: self.get("normalize_kernel")?,
        }))
    }

    fn online(&self) -> PyResult<online::Settings> {
        let neighborhood = self.neighborhood()?;
        Ok(online::Settings {
            prototypes: self.get("n_prototypes")?,
            learning_rate: self.schedule("learning_rate")?,
            radius: self.schedule("radius")?,
            max_edge_age: match neighborhood {
                Neighborhood::Ranks => self.schedule("max_edge_age")?,
                Neighborhood::Map(_) => Schedule::constant(0.0),
            },
            neighborhood,
        })
    }

    fn training(&self) -> PyResult<Training> {
        Ok(match self.0.contains("max_nodes")? {
            true => Training::Growing(self.growing()?),
            false => Training::Annealed(self.online()?),
        })
    }

    fn recursive(&self) -> PyResult<recursive::Settings> {
        let rule = match self.get::<String>("context")?.as_str() {
            "merge" => ContextRule::Merge {
                weight: self.get("merge_weight")?,
                first_context: self.get("first_context")?,
            },
            "temporal" => ContextRule::Temporal { leak: self.get("leak")? },
            "recurrent" => ContextRule::Recurrent { leak: self.get("leak")? },
            "recursive" => ContextRule::Recursive,
            "feedback" => ContextRule::Feedback { leak: self.get("leak")? },
            "structured" => ContextRule::Structured { diameter: self.get("diameter")? },
            other => return Err(PyValueError::new_err(format!("Unknown context: {other}"))),
        };
        let weighting = match self.0.contains("weights")? {
            true => match self.get("weights")? {
                (Some(input), contexts) => Weighting::Fixed([input, contexts]),
                (None, contexts) => Weighting::Standardized(contexts),
            },
            false if self.0.get_item("input_weight")?.eq("entropy")? => Weighting::Entropy,
            false => Weighting::Annealed(self.schedule("input_weight")?),
        };
        let (training, slots) = (self.training()?, self.get("max_children")?);
        Ok(recursive::Settings { rule, weighting, training, slots })
    }

    pub fn build<T: Float>(&self, source: Source) -> PyResult<Box<dyn Learner<T>>> {
        Ok(match self.training()? {
            Training::Growing(settings) => {
                Box::new(build!(GrowingGas, settings, self.space()?, source))
            }
            Training::Annealed(settings) => {
                Box::new(build!(OnlineTrainer, settings, self.space()?, source))
            }
        })
    }

    pub fn build_recursive<T: Float>(&self, source: Source) -> PyResult<RecursiveTrainer<T>> {
        Ok(build!(RecursiveTrainer, self.recursive()?, self.space()?, source))
    }
}
