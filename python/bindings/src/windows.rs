//! Python's tables of scales and of channels.

use neuralgas::Error;
use neuralgas::windows::{Channel, Scale};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::errors::raise;

/// Each row holds the points, the span and the hop.
pub fn to_scales(table: PyReadonlyArray2<i64>) -> PyResult<Vec<Scale>> {
    by_row(table, "table of scales", |row: [i64; 3]| {
        let [points, span, hop] = row.map(|value| value.clamp(0, 1 << 31) as usize);
        Scale { points, span, hop }
    })
}

/// Each row holds the center, the unit, the step and the resolution.
pub fn to_channels(table: PyReadonlyArray2<f64>) -> PyResult<Vec<Channel>> {
    by_row(table, "table of channels", |[center, unit, step, resolution]| Channel {
        center,
        unit,
        step: step as f32,
        resolution: resolution as f32,
    })
}

fn by_row<E: numpy::Element + Copy, const N: usize, V>(
    table: PyReadonlyArray2<E>,
    name: &str,
    read: impl Fn([E; N]) -> V,
) -> PyResult<Vec<V>> {
    let table = table.as_array();
    if table.ncols() != N {
        return Err(raise(Error::Damaged(name.into())));
    }
    Ok(table.rows().into_iter().map(|row| read(std::array::from_fn(|at| row[at]))).collect())
}
