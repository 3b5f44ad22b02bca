//! Reads a dict of settings, and builds the learner that it describes.

use neuralgas::archive::Archive;
use neuralgas::data::Rows;
use neuralgas::graph::Aging;
use neuralgas::growing::{self, ErrorMeasure, GrowingGas};
use neuralgas::neighborhood::{Kernel, Map, Neighborhood, Winner};
use neuralgas::online::{self, OnlineTrainer};
use neuralgas::search::{Codebook, Level, Metric, Space, Strategy, levels};
use neuralgas::{Float, Learner, Schedule};
use numpy::ndarray::ArrayView2;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::raise;
use crate::lattice::Lattice;

/// Where a learner's state comes from.
pub enum Source<'a> {
    Start { prototypes: Rows<'a>, edges: ArrayView2<'a, i64> },
    Saved(&'a Archive),
}

#[derive(FromPyObject)]
pub struct Settings<'py>(Bound<'py, PyAny>);

impl<'py> Settings<'py> {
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
        let (start, end, first, last) = self.get(name)?;
        Ok(Schedule { start, end, first, last })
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

    pub fn build<T: Float>(&self, source: Source) -> PyResult<Box<dyn Learner<T>>> {
        let space = self.space()?;
        macro_rules! build {
            ($learner:ident, $settings:expr) => {{
                let learner = match source {
                    Source::Start { prototypes, edges } => $learner::new(
                        $settings,
                        Codebook::new(space, &prototypes).map_err(raise)?,
                        edges,
                    ),
                    Source::Saved(archive) => $learner::restore($settings, space, archive),
                };
                Ok(Box::new(learner.map_err(raise)?))
            }};
        }
        match self.0.contains("max_nodes")? {
            true => build!(GrowingGas, self.growing()?),
            false => build!(OnlineTrainer, self.online()?),
        }
    }
}
