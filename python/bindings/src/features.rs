//! The features of sequences.

use neuralgas::features::{self, Lens};
use neuralgas::windows::View;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Matrix, flat};
use crate::errors::{interruptible, raise};
use crate::results::filled;
use crate::space::level;
use crate::windows::to_channels;

/// Python's `Lens`.
#[derive(FromPyObject)]
struct GivenLens<'py> {
    span: usize,
    is_differenced: bool,
    is_shape: bool,
    columns: Vec<usize>,
    sizes: Vec<f32>,
    codebooks: Vec<Bound<'py, PyAny>>,
}

#[pyclass(frozen, module = "neuralgas._core")]
pub struct Vocabulary(features::Vocabulary);

fn to_vocabulary(
    channels: PyReadonlyArray2<f64>,
    lenses: Vec<GivenLens>,
) -> PyResult<features::Vocabulary> {
    let read = |GivenLens { span, is_differenced, is_shape, columns, sizes, codebooks }| {
        let view = if is_shape { View::Shape } else { View::Values };
        let codebooks = codebooks.iter().map(flat).collect::<PyResult<_>>()?;
        Ok(Lens { span, is_differenced, view, columns, sizes, codebooks })
    };
    let lenses = lenses.into_iter().map(read).collect::<PyResult<_>>()?;
    Ok(features::Vocabulary { channels: to_channels(channels)?, lenses })
}

fn ranges(sequences: Vec<[usize; 2]>) -> Vec<std::ops::Range<usize>> {
    sequences.into_iter().map(|[start, end]| start..end).collect()
}

type Learned<'py> = (Vec<f32>, Vec<Bound<'py, PyArray1<f32>>>);

#[pymethods]
impl Vocabulary {
    #[new]
    fn new(channels: PyReadonlyArray2<f64>, lenses: Vec<GivenLens>) -> PyResult<Self> {
        let vocabulary = to_vocabulary(channels, lenses)?;
        vocabulary.check().map_err(raise).map(|()| Self(vocabulary))
    }

    /// Each lens's sizes and codebooks, from lenses whose codebooks hold draws.
    #[staticmethod]
    fn learn<'py>(
        channels: PyReadonlyArray2<'py, f64>,
        lenses: Vec<GivenLens>,
        frames: Matrix,
        sequences: Vec<[usize; 2]>,
        threads: Option<usize>,
    ) -> PyResult<Vec<Learned<'py>>> {
        let (py, values) = (channels.py(), frames.values());
        let mut vocabulary = to_vocabulary(channels, lenses)?;
        interruptible(py, threads, |runner| {
            vocabulary.learn(values, &ranges(sequences), level(), runner)
        })?;
        let export = |lens: Lens| {
            (lens.sizes, lens.codebooks.iter().map(|one| one.to_pyarray(py)).collect())
        };
        Ok(vocabulary.lenses.into_iter().map(export).collect())
    }

    #[getter]
    fn n_features(&self) -> usize {
        2 * self.0.n_prototypes()
    }

    fn describe(
        &self,
        py: Python,
        frames: Matrix,
        sequences: Vec<[usize; 2]>,
        threads: Option<usize>,
    ) -> PyResult<Py<PyAny>> {
        let values = frames.values();
        filled(py, (sequences.len(), self.n_features()), |features| {
            interruptible(py, threads, |runner| {
                self.0.describe(values, &ranges(sequences), features, level(), runner)
            })
        })
    }

    fn attribute<'py>(
        &self,
        frames: Matrix,
        amounts: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, values, amounts) = (amounts.py(), frames.values(), flat(&amounts)?);
        Ok(interruptible(py, None, |runner| self.0.attribute(values, &amounts, level(), runner))?
            .into_pyarray(py))
    }
}
