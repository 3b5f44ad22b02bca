//! NumPy arrays as the core's matrices and archives.

use std::collections::BTreeMap;

use neuralgas::archive::{Archive, Field};
use neuralgas::{Values, memory};
use numpy::ndarray::{ArrayD, ArrayView2};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::guarded;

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
}

#[derive(FromPyObject)]
pub enum AnyArray<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
    Integer(PyReadonlyArrayDyn<'py, i64>),
}

fn owned<E: Element + Clone>(array: PyReadonlyArrayDyn<E>) -> ArrayD<E> {
    memory::ensure::<E>(array.as_array().len());
    array.as_array().to_owned()
}

pub fn to_archive(arrays: BTreeMap<String, AnyArray>) -> Archive {
    let copy = |array| match array {
        AnyArray::Single(array) => Field::Single(owned(array)),
        AnyArray::Double(array) => Field::Double(owned(array)),
        AnyArray::Integer(array) => Field::Integer(owned(array)),
    };
    Archive {
        fields: arrays.into_iter().map(|(name, array)| (name, copy(array))).collect(),
        only: None,
    }
}

/// A copy for Python.
pub fn exported<'py>(
    py: Python<'py>,
    table: ArrayView2<f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    guarded(|| Ok(memory::copy(table).into_pyarray(py)))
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

/// The values of an array of any shape, in row-major order.
pub fn flat<E: Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<E>> {
    Ok(array.extract::<PyReadonlyArrayDyn<E>>()?.as_array().iter().copied().collect())
}
