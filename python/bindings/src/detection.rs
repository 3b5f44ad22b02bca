//! The oddness of rows and of frames.

use neuralgas::Error;
use neuralgas::detection::{self, Detector, Gauge, Geometry, N_VIEWS, Normal, Stretch};
use neuralgas::windows::Floors;
use numpy::ndarray::{Array3, Ix2, Ix3};
use numpy::{IntoPyArray, PyArray1, PyArray3, PyReadonlyArray};
use pyo3::prelude::*;

use crate::arrays::{Matrix, flat};
use crate::errors::{interruptible, raise};
use crate::results::{filled, in_precision};
use crate::space::level;
use crate::windows::{to_channels, to_scales};

/// The `Geometry` values of a detector of rows.
#[pyclass(frozen, module = "neuralgas._core")]
pub struct RowScorer(Vec<Geometry>);

#[pymethods]
impl RowScorer {
    #[new]
    fn new(geometries: Vec<Bound<PyAny>>) -> PyResult<Self> {
        let read = |given: &Bound<PyAny>| {
            let (units, codebooks) = (given.getattr("units")?, given.getattr("codebooks")?);
            let prototypes: PyResult<Vec<_>> =
                codebooks.try_iter()?.map(|one| flat(&one?)).collect();
            let geometry = Geometry {
                centers: flat(&units.getattr("centers")?)?,
                units: flat(&units.getattr("sizes")?)?,
                is_compressed: units.getattr("is_compressed")?.extract()?,
                offsets: flat(&given.getattr("offsets")?)?,
                gains: flat(&given.getattr("gains")?)?,
                axes: flat(&given.getattr("axes")?)?,
                stretches: flat(&given.getattr("stretches")?)?,
                codebooks: prototypes?.into_iter().zip(flat(&given.getattr("typical")?)?).collect(),
            };
            geometry.check().map_err(raise).map(|()| geometry)
        };
        geometries.iter().map(read).collect::<PyResult<_>>().map(Self)
    }

    fn oddness(&self, py: Python, rows: Matrix, threads: Option<usize>) -> PyResult<Py<PyAny>> {
        let (values, (count, found)) = (rows.values(), rows.values().dim());
        if let Some(other) = self.0.iter().find(|geometry| geometry.centers.len() != found) {
            return Err(raise(Error::Width { found, expected: other.centers.len() }));
        }
        in_precision!(
            rows,
            filled(py, (count, 1), |oddness| {
                interruptible(py, threads, |runner| {
                    detection::row_oddness(&self.0, values, oddness, level(), runner)
                })
            })
        )
    }
}

/// The columns of the table of normals: two floors, and a count, a mean and a deviation for each view.
const N_FIGURES: usize = 2 + 3 * N_VIEWS;

#[pyclass(frozen, module = "neuralgas._core")]
pub struct FrameScorer(Detector);

#[pymethods]
impl FrameScorer {
    #[new]
    fn new(
        scales: PyReadonlyArray<i64, Ix2>,
        channels: PyReadonlyArray<f64, Ix2>,
        normals: PyReadonlyArray<f32, Ix3>,
        prototypes: Bound<PyAny>,
    ) -> PyResult<Self> {
        let prototypes: Vec<f32> = flat(&prototypes)?;
        let (mut rest, table) = (&prototypes[..], normals.as_array());
        let read = |figures: numpy::ndarray::ArrayView1<f32>| {
            let floors = Floors { spread: *figures.get(0)?, roughness: *figures.get(1)? };
            let mut normal = Normal { floors, ..Normal::default() };
            for (gauge, at) in normal.gauges.iter_mut().zip((2..).step_by(3)) {
                let (deviation, usual) = (*figures.get(at + 2)?, figures[at + 1]);
                let prototypes = rest.split_off(..figures[at] as usize)?.to_vec();
                *gauge = Gauge { prototypes, usual, deviation };
            }
            Some(normal)
        };
        let normals: Option<_> = table.rows().into_iter().map(read).collect();
        let normals = normals.ok_or(raise(Error::Damaged("table of normal windows".into())))?;
        let detector =
            Detector { scales: to_scales(scales)?, channels: to_channels(channels)?, normals };
        detector.check().map_err(raise).map(|()| Self(detector))
    }

    #[getter]
    fn history(&self) -> usize {
        self.0.history()
    }

    /// Each stretch is its first row, its age, the first and the end of its scored rows, and its end.
    fn oddness(
        &self,
        py: Python,
        frames: Matrix,
        stretches: Vec<[usize; 5]>,
        is_causal: bool,
        is_by_channel: bool,
        threads: Option<usize>,
    ) -> PyResult<Py<PyAny>> {
        let stretches = stretches.into_iter().map(|[start, age, first, last, end]| Stretch {
            rows: start..end,
            age,
            scored: first..last,
        });
        let (stretches, values): (Vec<_>, _) = (stretches.collect(), frames.values());
        let count = stretches.iter().map(|stretch| stretch.scored.len()).sum();
        let shape = (count, if is_by_channel { values.dim().1 } else { 1 });
        in_precision!(
            frames,
            filled(py, shape, |oddness| {
                interruptible(py, threads, |runner| {
                    self.0.oddness(
                        values,
                        &stretches,
                        (is_causal, is_by_channel),
                        oddness,
                        level(),
                        runner,
                    )
                })
            })
        )
    }
}

/// What a `FrameScorer` needs beside its scales and channels, and the held-out oddness of each frame.
#[pyclass(frozen, get_all, module = "neuralgas._core")]
pub struct NormalWindows {
    normals: Py<PyArray3<f32>>,
    prototypes: Py<PyArray1<f32>>,
    oddness: Py<PyArray1<f32>>,
}

#[pyfunction]
pub fn learn_normal_windows(
    frames: Matrix,
    recordings: Vec<[usize; 2]>,
    scales: PyReadonlyArray<i64, Ix2>,
    channels: PyReadonlyArray<f64, Ix2>,
    draws: Vec<f32>,
    is_causal: bool,
    threads: Option<usize>,
) -> PyResult<NormalWindows> {
    let (py, values) = (scales.py(), frames.values());
    let recordings: Vec<_> = recordings.iter().map(|&[start, end]| start..end.max(start)).collect();
    let seen = (to_scales(scales)?, to_channels(channels)?);
    let (detector, oddness) = interruptible(py, threads, |runner| {
        detection::learn(values, &recordings, seen, (&draws, is_causal), level(), runner)
    })?;
    let (mut figures, mut prototypes) = (Vec::new(), Vec::new());
    for Normal { floors, gauges } in &detector.normals {
        figures.extend([floors.spread, floors.roughness]);
        for gauge in gauges {
            figures.extend([gauge.prototypes.len() as f32, gauge.usual, gauge.deviation]);
            prototypes.extend_from_slice(&gauge.prototypes);
        }
    }
    let shape = (detector.scales.len(), detector.channels.len(), N_FIGURES);
    let normals = Array3::from_shape_vec(shape, figures).expect("a row for each normal");
    Ok(NormalWindows {
        normals: normals.into_pyarray(py).unbind(),
        prototypes: prototypes.into_pyarray(py).unbind(),
        oddness: oddness.into_pyarray(py).unbind(),
    })
}
