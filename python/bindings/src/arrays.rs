//! NumPy arrays as the core's matrices and archives.

use std::collections::BTreeMap;

use neuralgas::Values;
use neuralgas::archive::{Archive, Field};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyDict;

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
