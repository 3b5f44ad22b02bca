//! NumPy arrays as the core's rows and archives.

use std::collections::BTreeMap;

use neuralgas::Float;
use neuralgas::archive::{Archive, Field};
use neuralgas::data::{Rows, SparseRows, Values, survey_rows};
use neuralgas::parallel::Runner;
use neuralgas::queries::Answers;
use neuralgas::search::Space;
use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyReadonlyArrayDyn, PyUntypedArray,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::raise;
use crate::recursive::Layout;

pub enum Matrix<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

// A derived conversion would build an exception on the way to every float64 array.
impl<'py> FromPyObject<'_, 'py> for Matrix<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<PyArray2<f32>>() {
            Ok(array) => Ok(Self::Single(array.try_readonly()?)),
            Err(_) => Ok(Self::Double(object.extract()?)),
        }
    }
}

impl Matrix<'_> {
    pub fn values(&self) -> Values<'_> {
        match self {
            Self::Single(array) => Values::Single(array.as_array()),
            Self::Double(array) => Values::Double(array.as_array()),
        }
    }

    pub fn is_single(&self) -> bool {
        matches!(self, Self::Single(_))
    }

    pub fn rows(&self) -> Rows<'_> {
        match self {
            Self::Single(array) => array.as_array().into(),
            Self::Double(array) => array.as_array().into(),
        }
    }
}

/// The Python side's `SparseRows`.
#[derive(FromPyObject)]
struct Csr<'py> {
    values: Matrix<'py>,
    columns: PyReadonlyArray1<'py, i32>,
    bounds: PyReadonlyArray1<'py, i64>,
}

enum Input<'py> {
    Dense(Matrix<'py>),
    Sparse(Csr<'py>),
}

impl<'py> FromPyObject<'_, 'py> for Input<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.is_instance_of::<PyUntypedArray>() {
            true => object.extract().map(Self::Dense),
            false => object.extract().map(Self::Sparse),
        }
    }
}

/// The rows of a [`Table`], which need no GIL.
#[derive(Clone, Copy)]
pub enum AnyRows<'a> {
    Dense(Rows<'a>),
    Sparse(SparseRows<'a>),
}

impl AnyRows<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.count(),
            Self::Sparse(rows) => rows.count(),
        }
    }

    pub fn survey<T: Float>(&self, space: &Space, runner: Runner) -> neuralgas::Result<f64> {
        match self {
            Self::Dense(rows) => survey_rows::<T>(space, rows, runner),
            Self::Sparse(rows) => rows.survey::<T>(space),
        }
    }
}

/// The Python side's `Table`: values, weights, whether NaN is allowed, a thread count, and how
/// the rows of sequences hang together.
#[derive(FromPyObject)]
pub struct Table<'py>(
    Input<'py>,
    Option<PyReadonlyArray1<'py, f64>>,
    bool,
    Option<usize>,
    pub Option<Layout<'py>>,
);

impl Table<'_> {
    pub fn any_rows(&self) -> PyResult<AnyRows<'_>> {
        let weights = self.1.as_ref().map(|weights| weights.as_slice()).transpose()?;
        Ok(match &self.0 {
            Input::Dense(matrix) => AnyRows::Dense(
                matrix.rows().allowing_missing(self.2).weighted(weights).map_err(raise)?,
            ),
            Input::Sparse(Csr { values, columns, bounds }) => {
                let (columns, bounds) = (columns.as_slice()?, bounds.as_slice()?);
                AnyRows::Sparse(SparseRows { values: values.values(), columns, bounds, weights })
            }
        })
    }

    pub fn rows(&self) -> PyResult<Rows<'_>> {
        match self.any_rows()? {
            AnyRows::Dense(rows) => Ok(rows),
            AnyRows::Sparse(_) => Err(PyValueError::new_err("These rows must be dense.")),
        }
    }

    pub fn is_single(&self) -> bool {
        let (Input::Dense(values) | Input::Sparse(Csr { values, .. })) = &self.0;
        values.is_single()
    }

    pub fn threads(&self) -> Option<usize> {
        self.3
    }
}

#[derive(FromPyObject)]
pub enum AnyArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
    Integer(PyReadonlyArrayDyn<'py, i64>),
}

pub fn to_archive(arrays: BTreeMap<String, AnyArray>) -> Archive {
    let copy = |array| match array {
        AnyArray::Single(array) => Field::Single(array.as_array().to_owned()),
        AnyArray::Double(array) => Field::Double(array.as_array().to_owned()),
        AnyArray::Integer(array) => Field::Integer(array.as_array().to_owned()),
    };
    Archive {
        fields: arrays.into_iter().map(|(name, array)| (name, copy(array))).collect(),
        only: None,
    }
}

pub fn to_dict(py: Python, archive: Archive) -> PyResult<Bound<PyDict>> {
    let dict = PyDict::new(py);
    for (name, field) in archive.fields {
        match field {
            Field::Single(array) => dict.set_item(name, array.into_pyarray(py))?,
            Field::Double(array) => dict.set_item(name, array.into_pyarray(py))?,
            Field::Integer(array) => dict.set_item(name, array.into_pyarray(py))?,
        }
    }
    Ok(dict)
}

/// Through `numpy.empty`, which raises `MemoryError` where rust-numpy's would panic.
fn empty<E: Element>(py: Python<'_>, shape: (usize, usize)) -> PyResult<Bound<'_, PyArray2<E>>> {
    static EMPTY: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    Ok(EMPTY.import(py, "numpy", "empty")?.call1((shape, E::get_dtype(py)))?.cast_into()?)
}

/// Indices and distances.
pub type Arrays<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// Arrays of this shape, or `None` where they are not asked for. `fill` must write
/// every value.
pub fn answered<'py, T: Element>(
    py: Python<'py>,
    shape: (usize, usize),
    (with_indices, with_distances): (bool, bool),
    fill: impl FnOnce(Answers<T>) -> PyResult<()>,
) -> PyResult<Arrays<'py>> {
    let indices = with_indices.then(|| empty::<i64>(py, shape)).transpose()?;
    let distances = with_distances.then(|| empty::<T>(py, shape)).transpose()?;
    let mut guards =
        (indices.as_ref().map(|a| a.readwrite()), distances.as_ref().map(|a| a.readwrite()));
    fill(Answers {
        count: shape.1,
        indices: guards.0.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
        distances: guards.1.as_mut().map_or(Ok(&mut [][..]), |guard| guard.as_slice_mut())?,
    })?;
    Ok((indices.into_pyobject(py)?, distances.into_pyobject(py)?))
}
