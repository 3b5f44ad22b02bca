"""Where training starts. Each method looks at a random sample of the rows, if there are many."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from neuralgas import _blas, _core
from neuralgas._large.chunks import take
from neuralgas._tables import lengths, moments, pick_rows
from neuralgas._types import Floats, Settings, Table

_LARGEST_DENSE_EIGENPROBLEM = 512


class Sample(NamedTuple):
    """Rows of positive weight, with gaps filled by column means, and of unit length for cosine."""

    rows: Floats
    weights: NDArray[np.float64]


def _draw(table: Table, size: int, settings: Settings, random: np.random.Generator) -> Sample:
    picked = pick_rows(table, size, random)
    rows = take(table, picked)
    weights = np.ones(len(picked)) if table.weights is None else table.weights[picked]
    if settings["metric"] == "cosine":
        # Dividing by the largest value first keeps the squares of a tiny row from vanishing.
        rows /= np.nanmax(np.abs(rows), axis=1, keepdims=True)
        rows /= lengths(rows)[:, None]
    if table.allows_missing:
        for feature in np.flatnonzero(np.isnan(rows).any(axis=0)):
            column = rows[:, feature]
            gaps = np.isnan(column)
            if gaps.all():
                column[:] = moments(table)[0][feature]
            else:
                column[gaps] = np.average(column[~gaps], weights=weights[~gaps])
    return Sample(rows, weights)


def sampled(table: Table, settings: Settings, random: np.random.Generator) -> Floats:
    """Distinct rows, as far as there are any. Heavier rows are likelier."""
    count = settings["n_prototypes"]
    size = 4 * count
    while True:
        rows, weights = _draw(table, size, settings, random)
        distinct: dict[bytes, int] = {}
        for row in np.argsort(random.exponential(size=len(rows)) / weights):
            distinct.setdefault(rows[row].tobytes(), row)
            if len(distinct) == count:
                break
        if len(distinct) == count or size >= min(len(table.rows), 1000 * count):
            return rows.take(np.resize(list(distinct.values()), count), axis=0)
        size *= 16


def k_means_plus_plus(table: Table, settings: Settings, random: np.random.Generator) -> Floats:
    count, n_features = settings["n_prototypes"], settings["n_features"]
    rows, weights = _draw(table, max(20 * count, min(2**16, 2**21 // n_features)), settings, random)
    sample = Table(rows, weights, n_threads=table.n_threads)
    return rows[_core.k_means_plus_plus(settings, sample, count, int(random.integers(2**63)))]


def pca(table: Table, settings: Settings, random: np.random.Generator) -> Floats:
    """The lattice, laid over the two leading components one standard deviation each way."""
    n_features = settings["n_features"]
    size = max(min(2**17, 2**26 // n_features**2), 2**20 // n_features, 512)
    sample = _draw(table, size, settings, random)
    positions = settings["lattice"].positions
    extents = np.ptp(positions, axis=0)
    centered = positions - positions.min(axis=0) - extents / 2
    longest_first = np.argsort(-extents, kind="stable")
    places = (centered / np.where(extents > 0, extents / 2, 1))[:, longest_first]
    with _blas.single_threaded():
        mean, axes = _principal_axes(sample)
        prototypes: Floats = (mean + places @ axes).astype(sample.rows.dtype)
    if settings["metric"] == "cosine":
        prototypes[~prototypes.any(axis=1)] = sample.rows[0]
    return prototypes


def _principal_axes(sample: Sample) -> tuple[Floats, Floats]:
    """The mean, and the two leading components, each as long as its standard deviation."""
    shares = sample.weights / sample.weights.sum()
    centered = sample.rows.astype(np.float64)
    mean = shares @ centered
    centered -= mean
    centered *= np.sqrt(shares)[:, None]
    # Of X'X and XX', which have the same eigenvalues, take the smaller.
    is_tall = len(centered) >= centered.shape[1]
    tall = centered if is_tall else centered.T
    size = tall.shape[1]
    if size <= _LARGEST_DENSE_EIGENPROBLEM:
        variances, vectors = np.linalg.eigh(tall.T @ tall)
    elif (scale := np.linalg.norm(tall)) > 0:
        product = LinearOperator(
            (size, size), lambda v: tall.T @ (tall @ (v / scale)) / scale, dtype=float
        )
        start = np.random.default_rng(0).normal(size=size)
        variances, vectors = eigsh(product, k=2, v0=start, tol=1e-10)
        variances = variances * scale**2
    else:
        variances, vectors = np.zeros(1), np.zeros((size, 1))

    axes = np.zeros((2, len(mean)))
    for axis, variance, vector in zip(axes, variances[::-1], vectors.T[::-1], strict=False):
        axis[:] = vector * np.sqrt(max(variance, 0)) if is_tall else tall @ vector
        axis *= np.sign(axis[np.abs(axis).argmax()])
    return mean, axes


METHODS = {"sample": sampled, "k-means++": k_means_plus_plus, "pca": pca}
