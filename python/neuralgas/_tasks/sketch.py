"""Coordinates in which wide rows are quick to compare, and their noise counts for less."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd, row_norms

from neuralgas._common import blas
from neuralgas._common.types import Floats
from neuralgas._input.arrays import as_dense, evenly_spaced
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook

N_COMPONENTS = 48
"""Further principal components of images, text and cells hold more noise than structure."""

_MOST_PLAIN_FEATURES = 8
"""Up to so many features are taken as they are: there, the shape of a neighborhood is structure."""
_WHITENING = 0.25
"""The power of the local variance that divides a direction. With 0.5, neighborhoods become round,
and the many directions that hold only a little noise drown the rest."""

_ROWS_FOR_COMPONENTS = 3000
_ROWS_FOR_NOISE = 400
_NEIGHBORS = 5


def sketched(values: Any, reader: Reader) -> Floats:
    """The sketch of distinct rows, which are an array or a sparse matrix."""
    n_rows, width = values.shape
    if width <= _MOST_PLAIN_FEATURES or n_rows <= N_COMPONENTS:
        return as_dense(values)
    if not sparse.issparse(values):
        values = values - np.median(evenly_spaced(values, 33), axis=0)
    with blas.single_threaded():
        points = as_dense(values @ _leading_axes(values).T if width > N_COMPONENTS else values)
        return np.ascontiguousarray(points @ _whitening(points, reader))


def principal_axes(centered: Floats, most: int) -> tuple[Floats, Floats]:
    """At most so many axes as rows, and the sum of the rows' squares on each."""
    if centered.shape[1] <= 512:
        squares, columns = np.linalg.eigh((centered.T @ centered).astype(np.float64))
        return columns.T[-most:].astype(centered.dtype), squares[-most:].clip(0)
    _, roots, axes = randomized_svd(centered, min(most, len(centered)), n_iter=2, random_state=0)
    return axes, np.square(roots)


def _shortened(rows: Any) -> Any:
    """Scaled so that the longest tenth have length 1. A few outliers then decide no direction."""
    norms = row_norms(rows)
    factors = 1 / np.maximum(norms, np.quantile(norms, 0.9) or 1)
    return sparse.diags_array(factors.astype(rows.dtype)) @ rows


def _leading_axes(values: Any) -> Floats:
    some = _shortened(evenly_spaced(values, _ROWS_FOR_COMPONENTS))
    return np.asarray(randomized_svd(some, N_COMPONENTS, n_iter=2, random_state=0)[2])


def _whitening(points: Floats, reader: Reader) -> Floats:
    """Shrinks the directions in which neighbors differ most, since those seldom part groups."""
    others = np.ascontiguousarray(evenly_spaced(points, 5 * _ROWS_FOR_NOISE))
    queries = Rows(evenly_spaced(others, _ROWS_FOR_NOISE), reader)
    nearest = Codebook.of(others, reader).nearest(queries, 1 + _NEIGHBORS, distances=False).indices
    steps = (queries.values[:, None] - others[nearest[:, 1:]]).reshape(-1, points.shape[1])
    steps = _shortened(steps.astype(np.float64))
    variances, axes = np.linalg.eigh(steps.T @ steps)
    # The floor keeps a direction without any noise from growing without bound.
    shares = variances / (variances.mean() or 1) + 0.05
    scales = shares**-_WHITENING
    return np.asarray(axes * scales / scales.max(), points.dtype)
