//! What the core hands back, with a name for each part.

use neuralgas::queries::Answers;
use numpy::{Element, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

/// Over some rows: their weight, and the weighted sums of distances to winners and of squares.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
#[derive(Clone, Copy, Default)]
pub struct Tally {
    weight: f64,
    distance: f64,
    squared: f64,
}

impl From<neuralgas::Tally> for Tally {
    fn from(neuralgas::Tally { weight, distance, squared }: neuralgas::Tally) -> Self {
        Self { weight, distance, squared }
    }
}

#[pymethods]
impl Tally {
    fn __add__(&self, other: &Self) -> Self {
        let (weight, distance) = (self.weight + other.weight, self.distance + other.distance);
        Self { weight, distance, squared: self.squared + other.squared }
    }
}

/// One batch epoch. The stub `_core.pyi` describes the fields.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
#[derive(Default)]
pub struct Epoch {
    pub tally: Tally,
    pub cost: f64,
    pub squared_move: f64,
    pub dual_cost: Option<f64>,
    pub fingerprint: u64,
}

/// Each row's nearest prototypes. A part that was not asked for is `None`.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct Nearest {
    pub indices: Py<PyAny>,
    pub distances: Py<PyAny>,
}

#[pymethods]
impl Nearest {
    #[new]
    fn new(indices: Py<PyAny>, distances: Py<PyAny>) -> Self {
        Self { indices, distances }
    }
}

/// Through `numpy.empty`, which raises `MemoryError` where rust-numpy's would panic.
fn empty<E: Element>(py: Python<'_>, shape: (usize, usize)) -> PyResult<Bound<'_, PyArray2<E>>> {
    static EMPTY: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    Ok(EMPTY.import(py, "numpy", "empty")?.call1((shape, E::get_dtype(py)))?.cast_into()?)
}

/// Arrays of this shape, or `None` where they are not asked for. `fill` must write
/// every value.
pub fn answered<T: Element>(
    py: Python,
    shape: (usize, usize),
    (with_indices, with_distances): (bool, bool),
    fill: impl FnOnce(Answers<T>) -> PyResult<()>,
) -> PyResult<Nearest> {
    let indices = with_indices.then(|| empty::<i64>(py, shape)).transpose()?;
    let distances = with_distances.then(|| empty::<T>(py, shape)).transpose()?;
    let mut guards =
        (indices.as_ref().map(|a| a.readwrite()), distances.as_ref().map(|a| a.readwrite()));
    fill(Answers {
        count: shape.1,
        indices: guards.0.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
        distances: guards.1.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
    })?;
    Ok(Nearest::new(indices.into_pyobject(py)?.unbind(), distances.into_pyobject(py)?.unbind()))
}

/// Calls the generic function with the precision of the matrix.
macro_rules! in_precision {
    ($matrix:expr, $function:ident $arguments:tt) => {
        if $matrix.is_single() { $function::<f32> $arguments } else { $function::<f64> $arguments }
    };
}
pub(crate) use in_precision;

/// A new array of this shape. `fill` must write every value.
pub fn filled<T: Element>(
    py: Python,
    shape: (usize, usize),
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Py<PyAny>> {
    let answers = empty::<T>(py, shape)?;
    fill(answers.readwrite().as_slice_mut()?)?;
    Ok(answers.into_any().unbind())
}
