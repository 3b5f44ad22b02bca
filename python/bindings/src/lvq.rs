//! Prototypes that tell classes apart.

use neuralgas::lvq;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, flat};
use crate::errors::{interruptible, raise};
use crate::results::filled;
use crate::space::level;

#[pyfunction]
pub fn separated<'py>(
    rows: PyReadonlyArray2<'py, f32>,
    classes: Bound<PyAny>,
    start: PyReadonlyArray2<f32>,
    labels: Bound<PyAny>,
    batches: PyReadonlyArray2<i64>,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, classes, labels) = (rows.py(), flat(&classes)?, flat(&labels)?);
    let (rows, start, batches) = (rows.as_array(), start.as_array(), batches.as_array());
    let moved = interruptible(py, threads, |runner| {
        lvq::separated((rows, &classes), (start, &labels), batches, level(), runner)
    })?;
    Ok(moved.into_pyarray(py))
}

/// From Python's `Discriminant`.
#[pyclass(frozen, module = "neuralgas._core")]
pub struct Discriminant(lvq::Discriminant);

#[pymethods]
impl Discriminant {
    #[new]
    fn new(given: Bound<PyAny>) -> PyResult<Self> {
        let labels: Vec<i64> = flat(&given.getattr("labels")?)?;
        let discriminant = lvq::Discriminant {
            centers: flat(&given.getattr("centers")?)?,
            units: flat(&given.getattr("units")?)?,
            axes: flat(&given.getattr("axes")?)?,
            prototypes: flat(&given.getattr("prototypes")?)?,
            labels: labels.into_iter().map(|label| label as usize).collect(),
            n_classes: given.getattr("n_classes")?.extract()?,
        };
        discriminant.check().map_err(raise).map(|()| Self(discriminant))
    }

    /// Each row's weight of each class.
    fn weights(&self, py: Python, rows: Matrix, threads: Option<usize>) -> PyResult<Py<PyAny>> {
        let (values, count) = (rows.values(), self.0.n_classes);
        let copy = |weights: &mut dyn Iterator<Item = f32>, answers: &mut [f64]| {
            answers.iter_mut().zip(weights).for_each(|(answer, weight)| *answer = weight.into());
        };
        filled(py, (values.dim().0, count), |answers| {
            interruptible(py, threads, |runner| {
                self.0.answer(values, (answers, count), copy, level(), runner)
            })
        })
    }

    /// Each row's first class of the largest weight, as one column.
    fn classes(&self, py: Python, rows: Matrix, threads: Option<usize>) -> PyResult<Py<PyAny>> {
        let values = rows.values();
        let pick = |weights: &mut dyn Iterator<Item = f32>, answer: &mut [i64]| {
            answer[0] = (0..)
                .zip(weights)
                .fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
                .0;
        };
        filled(py, (values.dim().0, 1), |answers| {
            interruptible(py, threads, |runner| {
                self.0.answer(values, (answers, 1), pick, level(), runner)
            })
        })
    }
}
