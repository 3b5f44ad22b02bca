"""The default model of normal rows: a coarse and a fine codebook, in each of two geometries.

The plain geometry only standardizes the features. The other also shortens their tails and whitens
them, so it notices a row that breaks a relation between features. A fine codebook follows the
shape of the data, but gives outliers among the training rows prototypes of their own. A coarse one
does not. ``docs/monitoring.md`` has the formulas.
"""

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.utils.extmath import row_norms

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats
from neuralgas._input.rows import Rows
from neuralgas._tasks.sketch import principal_axes
from neuralgas._training.splitting import cell_means, quick_cells, searched

COARSE, FINE = 4, 256
"""The sizes of the codebooks."""
_ROWS_PER_PROTOTYPE = 4
MOST_ROWS = 4096
_FEW_ROWS = 512

_TRIMMED = 0.05
"""This share of the rows, the farthest out, is left out of the axes and the coarse codebooks."""
_MOST_AXES = 64
"""What a wide row has outside so many principal axes counts as one more coordinate."""
_RIDGE = 0.002
"""This share of the mean variance is added to that of each axis before whitening. The ratio of
features to rows is added to it, since few rows understate the small variances."""


@record
class Units:
    """Brings each feature to standard values."""

    centers: Doubles
    sizes: Doubles
    is_compressed: bool

    @classmethod
    def of(cls, rows: Doubles) -> Self:
        """A feature's unit is its mean deviation from the median, without the largest hundredth."""
        ordered = np.sort(rows.T, axis=1)
        centers = ordered[:, len(rows) // 2].copy()
        deviations = np.abs(ordered - centers[:, None])
        tail = len(rows) // 100
        caps = np.maximum(deviations[:, tail], deviations[:, -1 - tail])
        sizes = np.minimum(deviations, np.where(caps > 0, caps, np.inf)[:, None]).mean(axis=1)
        # A constant feature has no unit of its own, and even a small change of it is odd.
        return cls(centers, np.where(sizes > 0, sizes, 1e-3 * np.maximum(abs(centers), 1)), False)

    def standard(self, rows: Floats) -> Doubles:
        values = ((rows - self.centers) / self.sizes).clip(-1e12, 1e12)
        if self.is_compressed:
            fourth_root = np.sqrt(np.sqrt(1 + values * values))
            values /= fourth_root * np.sqrt(fourth_root)
        return np.asarray(values)


@record
class Geometry:
    """The core's ``Geometry`` describes the fields. All but ``units`` are float32."""

    units: Units
    offsets: Floats
    gains: Floats
    axes: Floats
    stretches: Floats
    codebooks: list[Floats]
    typical: Floats

    def gaps(self, rows: Floats) -> list[Doubles]:
        """For each codebook, the square of each feature's gap to the two nearest prototypes."""
        features = (self.units.standard(rows) - self.offsets) * self.gains
        inside = features @ self.axes.T
        outside = (features - inside @ self.axes) * self.stretches[-1]
        points, squares = inside * self.stretches[:-1], []
        for prototypes in self.codebooks:
            two = searched(prototypes, points, 2, None).indices.T
            # Rotating back keeps each whitened gap as close to its own feature as any rotation can.
            gaps = [(points - prototypes[nearest]) @ self.axes + outside for nearest in two]
            squares.append(np.square(gaps).mean(axis=0))
        return squares


@record
class NormalRows:
    geometries: list[Geometry]

    @classmethod
    def learned(cls, rows: Floats, random: np.random.Generator, n_threads: int | None) -> Self:
        sample = rows[random.permutation(len(rows))[:MOST_ROWS]].astype(np.float64)
        plain = Units.of(sample)
        values = plain.standard(sample)
        lengths = row_norms(values / _deviations(values))
        is_usual = lengths <= np.quantile(lengths, 1 - _TRIMMED, method="higher")
        compressed = Units(plain.centers, plain.sizes, True)
        with blas.single_threaded():
            both = [(plain, values, 0.0), (compressed, compressed.standard(sample), 0.5)]
            return cls([_geometry(*one, is_usual, n_threads) for one in both])

    @cached_property
    def core(self) -> _core.RowScorer:
        return _core.RowScorer(self.geometries)

    def __reduce__(self) -> tuple[Any, ...]:
        """For Dask's workers."""
        return NormalRows, (self.geometries,)

    def oddness(self, chunk: Rows) -> Floats:
        """The oddness of dense rows that have been checked, as one column."""
        return self.core.oddness(chunk.values, chunk.reader.n_threads)

    def squared_gaps(self, chunk: Rows) -> Floats:
        """Each feature's weight in the oddness. Each codebook has an equal say."""
        with blas.single_threaded():
            tables = [gaps for one in self.geometries for gaps in one.gaps(chunk.values)]
        return np.asarray(sum(t / t.sum(axis=1, keepdims=True).clip(1e-300) for t in tables))


def _deviations(values: Doubles) -> Doubles:
    """The deviation of each standardized feature, with a floor for nearly constant ones."""
    offsets = values - np.einsum("ij->j", values) / len(values)
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / len(values)).clip(0.5))


def _geometry(
    units: Units, values: Doubles, whitening: float, is_usual: Any, n_threads: int | None
) -> Geometry:
    usual = values[is_usual]
    offsets, gains = usual.mean(axis=0), 1 / _deviations(usual if whitening else values)
    features = (values - offsets) * gains
    axes, variances = _principal_axes(features[is_usual])
    count, width = values.shape
    mean_variance = max(row_norms(features[is_usual], True).mean() / width, 1e-6)
    stretches = (variances + (_RIDGE + width / count) * mean_variance) ** -whitening
    inside = features @ axes.T
    outside = (row_norms(features[:_FEW_ROWS], True) - row_norms(inside[:_FEW_ROWS], True)).clip(0)
    if len(axes) == width:
        stretches[-1] = 0
    points, codebooks, typical = (inside * stretches[:-1]).astype(np.float32), [], []
    for size, which in [(COARSE, is_usual), (FINE, slice(None))]:
        codebooks.append(prototypes := _k_means(points[which], size, n_threads))
        distances = searched(prototypes, points[:_FEW_ROWS], 2, n_threads).distances
        squares = np.square(distances).mean(axis=1) + stretches[-1] ** 2 * outside
        # Where most rows are repeats, the median is 0.
        typical.append(max(np.median(squares), 1e-6))
    parts: list[Any] = [part.astype(np.float32) for part in (offsets, gains, axes, stretches)]
    parts += [codebooks, np.array(typical, np.float32)]
    return Geometry(units, *parts)


def _principal_axes(features: Doubles) -> tuple[Floats, Floats]:
    """With the variance on each, and then the mean variance of the directions that are left."""
    axes, squares = principal_axes(features, _MOST_AXES)
    left = max(row_norms(features, True).sum() - squares.sum(), 0)
    return axes, np.append(squares, left / max(features.shape[1] - len(axes), 1)) / len(features)


def _k_means(points: Floats, size: int, n_threads: int | None) -> Floats:
    cells = quick_cells(points, max(min(size, len(points) // _ROWS_PER_PROTOTYPE), 1), n_threads)
    prototypes = cell_means(points, cells)
    # A prototype of a single row would vouch for that very row, however odd it is.
    sizes = np.bincount(cells)
    return np.asarray(prototypes[sizes >= min(2, int(sizes.max()))])
