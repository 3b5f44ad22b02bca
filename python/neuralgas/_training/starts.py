"""Where training starts. Each method looks at a random sample of the rows, if there are many."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_array

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import aligned
from neuralgas._input.rows import Rows
from neuralgas._input.summaries import moments
from neuralgas._settings.neighborhoods import Neighborhood
from neuralgas._settings.space import Space
from neuralgas._settings.training import Start

_LARGEST_DENSE_EIGENPROBLEM = 512
_MOST_SEARCHED = 2**24


class Sample(NamedTuple):
    """Rows of positive weight as the metric sees them, with gaps filled by column means."""

    rows: Floats
    weights: Doubles


@dataclass(frozen=True)
class Starter:
    """Under supervision a sample has its labels as coordinates, so a start spreads over classes."""

    rows: Rows
    space: Space
    random: np.random.Generator
    n_classes: int = 0
    label_height: float = 0.0

    @property
    def width(self) -> int:
        return self.space.n_features + self.n_classes

    def named(self, name: str, neighborhood: Neighborhood) -> Start:
        points = _METHODS[name](self, neighborhood)
        prototypes, labels = np.hsplit(points, [self.space.n_features])
        return self._labeled(prototypes, labels / (self.label_height or 1))

    def given(self, init: Any) -> Start:
        """None stands for no prototypes. Each gets the label of its nearest row in a sample."""
        rows = self.rows
        if init is None:
            return self._labeled(np.empty((0, rows.width), rows.dtype), np.eye(0, self.n_classes))
        try:
            prototypes = aligned(check_array(init, dtype=rows.dtype, input_name="init"))
        except (TypeError, ValueError) as error:
            raise ValueError(f"init is not a matrix of prototypes: {error}") from error
        if prototypes.shape[1] != rows.width:
            raise ValueError(f"init has {prototypes.shape[1]} features, but X has {rows.width}.")
        if not self.n_classes:
            return Start(prototypes)
        sample = rows.take(np.arange(0, len(rows), 1 + len(rows) * self.width // _MOST_SEARCHED))
        sides = map(self.space.prepared, (prototypes, sample.values))
        nearest = pairwise_distances_argmin(*sides, metric="nan_euclidean")
        return self._labeled(prototypes, self._one_hot(sample)[nearest])

    def draw(self, size: int) -> Sample:
        sample = self.rows.sample(size, self.random)
        values = self.space.prepared(sample.values)
        weights = np.ones(len(values)) if sample.weights is None else sample.weights
        if sample.reader.allows_missing:
            for feature in np.flatnonzero(np.isnan(values).any(axis=0)):
                column = values[:, feature]
                gaps = np.isnan(column)
                if gaps.all():
                    column[:] = moments(self.rows)[0][feature]
                else:
                    column[gaps] = np.average(column[~gaps], weights=weights[~gaps])
        if self.n_classes:
            labels = self.label_height * self._one_hot(sample)
            values = np.hstack([values, labels], dtype=values.dtype)
        return Sample(values, weights)

    def _one_hot(self, rows: Rows) -> Floats:
        return np.asarray(np.equal.outer(rows.classes, np.arange(self.n_classes)), rows.dtype)  # type: ignore[arg-type]

    def _labeled(self, prototypes: Floats, labels: Floats) -> Start:
        vectors = labels.astype(np.float64) if self.n_classes else None
        return Start(prototypes, labels=vectors, label_height=self.label_height)


def sampled(starter: Starter, neighborhood: Neighborhood) -> Floats:
    """Distinct rows, as far as there are any. Heavier rows are likelier."""
    count = neighborhood.n_prototypes
    size = 4 * count
    while True:
        rows, weights = starter.draw(size)
        distinct: dict[bytes, int] = {}
        for row in np.argsort(starter.random.exponential(size=len(rows)) / weights):
            distinct.setdefault(rows[row].tobytes(), row)
            if len(distinct) == count:
                break
        if len(distinct) == count or size >= min(len(starter.rows), 1000 * count):
            return rows.take(np.resize(list(distinct.values()), count), axis=0)
        size *= 16


def k_means_plus_plus(starter: Starter, neighborhood: Neighborhood) -> Floats:
    count, space = neighborhood.n_prototypes, Space(starter.width, starter.space.metric)
    values, weights = starter.draw(max(20 * count, min(2**16, 2**21 // starter.width)))
    sample, seed = Rows(values, starter.rows.reader, weights), starter.random.integers(2**63)
    return values[_core.k_means_plus_plus(space, sample, count, int(seed))]


def pca(starter: Starter, neighborhood: Neighborhood) -> Floats:
    """The lattice, laid over the two leading components one standard deviation each way."""
    assert neighborhood.lattice is not None
    width, positions = starter.width, neighborhood.lattice.positions
    sample = starter.draw(max(min(2**17, 2**26 // width**2), 2**20 // width, 512))
    extents = np.ptp(positions, axis=0)
    centered = positions - positions.min(axis=0) - extents / 2
    longest_first = np.argsort(-extents, kind="stable")
    places = (centered / np.where(extents > 0, extents / 2, 1))[:, longest_first]
    with blas.single_threaded():
        mean, axes = _principal_axes(sample)
        prototypes: Floats = (mean + places @ axes).astype(sample.rows.dtype)
    if starter.space.has_unit_length:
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


_METHODS = {"sample": sampled, "k-means++": k_means_plus_plus, "pca": pca}
