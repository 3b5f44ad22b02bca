"""Where training starts. Each method looks at a random sample of the rows, if there are many."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import assert_all_finite

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import as_matrix
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sparse import SparseRows
from neuralgas._input.summaries import moments
from neuralgas._settings.neighborhoods import Neighborhood
from neuralgas._settings.space import Space
from neuralgas._settings.training import Start

_LARGEST_DENSE_EIGENPROBLEM = 512
_MOST_SEARCHED = 2**24


_MOST_DENSE_VALUES = 2**24
"""A sparse sample that would be larger than this as an array is hashed to fewer columns."""
_LEAST_HASHED_WIDTH = 256


class Sample(NamedTuple):
    """Rows of positive weight as the metric sees them, with gaps filled by column means."""

    rows: Floats
    weights: Doubles
    unhashed: sparse.csr_array | None = None
    """The real rows, if ``rows`` are only a sketch that roughly keeps their distances."""

    def take(self, chosen: Any) -> Floats:
        return np.asarray(
            self.rows[chosen] if self.unhashed is None else self.unhashed[chosen].toarray()
        )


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
        prototypes[:, self.rows.reader.ignored or []] = 0
        return self._labeled(prototypes, labels / (self.label_height or 1))

    def given(self, init: Any) -> Start:
        """None stands for no prototypes. Each gets the label of its nearest row in a sample."""
        rows = self.rows
        if init is None:
            return self._labeled(np.empty((0, rows.width), rows.dtype), np.eye(0, self.n_classes))
        try:
            values, features = as_matrix(init)
            prototypes = np.array(values, rows.dtype)
            if features.width == rows.width:
                prototypes[:, rows.reader.ignored or []] = 0
            assert_all_finite(prototypes, input_name="init")
        except (TypeError, ValueError) as error:
            raise ValueError(f"init is not a matrix of prototypes: {error}") from error
        if features.width != rows.width:
            raise ValueError(f"init has {features.width} features, but X has {rows.width}.")
        names = rows.reader.features and rows.reader.features.names
        if names and features.names and names != features.names:
            raise ValueError("The columns of init differ from those of X. Pass init[X.columns].")
        stretched = self.space.stretched(prototypes)
        if self.space.is_centered:
            if len(flat := np.flatnonzero(np.ptp(prototypes, axis=1) == 0)):
                raise ValueError(
                    f"All of row {flat[0]} of init is equal, so it has no correlation."
                )
            stretched = self.space.prepared(prototypes, rows.reader.ignored)
        if not self.n_classes:
            return Start(stretched)
        sample = rows.take(np.arange(0, len(rows), 1 + len(rows) * self.width // _MOST_SEARCHED))
        sides = map(self.space.prepared, (prototypes, sample.values))
        nearest = pairwise_distances_argmin(*sides, metric="nan_euclidean")
        return self._labeled(stretched, self._one_hot(sample.classes)[nearest].toarray())

    def draw(self, size: int) -> Sample:
        rows, picked = self.rows, self.rows.sampled_rows(size, self.random)
        weights = np.ones(len(picked)) if rows.weights is None else rows.weights[picked]
        is_large = len(picked) * self.width > _MOST_DENSE_VALUES
        if is_large and isinstance(rows, SparseRows):
            values = self.space.prepared(rows.values.matrix[picked])
        else:
            values = self._filled(
                self.space.prepared(rows.take(picked).values, rows.reader.ignored), weights
            )
        if self.n_classes:
            assert rows.classes is not None
            labels = self.label_height * self._one_hot(rows.classes[picked])
            if sparse.issparse(values) or (is_large and self.n_classes > rows.width):
                values = sparse.hstack([sparse.csr_array(values), labels], "csr", rows.dtype)
            else:
                values = np.hstack([values, labels.toarray()], dtype=rows.dtype)
        if sparse.issparse(values):
            return Sample(self._hashed(values), weights, sparse.csr_array(values))
        return Sample(values, weights)

    def _filled(self, values: Floats, weights: Doubles) -> Floats:
        if not self.rows.reader.allows_missing:
            return values
        means = cache(lambda: self.space.stretched(moments(self.rows)[0]))
        for feature in np.flatnonzero(np.isnan(values).any(axis=0)):
            column = values[:, feature]
            gaps = np.isnan(column)
            column[gaps] = (
                means()[feature]
                if gaps.all()
                else np.average(column[~gaps], weights=weights[~gaps])
            )
        return values

    def _hashed(self, values: sparse.csr_array) -> Floats:
        """Each column is added to a random one of fewer, with a random sign (a count sketch)."""
        width = max(_MOST_DENSE_VALUES // 8 // values.shape[0], _LEAST_HASHED_WIDTH)
        signs = self.random.choice(np.array([-1, 1], values.dtype), self.width)
        parts = (signs, self.random.integers(width, size=self.width), np.arange(self.width + 1))
        return np.asarray((values @ sparse.csr_array(parts, shape=(self.width, width))).toarray())

    def _one_hot(self, classes: Any) -> sparse.csr_array:
        parts = (np.ones(len(classes), self.rows.dtype), classes, np.arange(len(classes) + 1))
        return sparse.csr_array(parts, shape=(len(classes), self.n_classes))

    def _labeled(self, prototypes: Floats, labels: Floats) -> Start:
        vectors = labels.astype(np.float64) if self.n_classes else None
        return Start(prototypes, labels=vectors, label_height=self.label_height)


def sampled(starter: Starter, neighborhood: Neighborhood) -> Floats:
    """Distinct rows, as far as there are any. Heavier rows are likelier."""
    count = neighborhood.n_prototypes
    size = 4 * count
    while True:
        rows, weights, _ = sample = starter.draw(size)
        distinct: dict[bytes, int] = {}
        for row in np.argsort(starter.random.exponential(size=len(rows)) / weights):
            distinct.setdefault(rows[row].tobytes(), row)
            if len(distinct) == count:
                break
        if len(distinct) == count or size >= min(len(starter.rows), 1000 * count):
            return sample.take(np.resize(list(distinct.values()), count))
        size *= 16


def k_means_plus_plus(starter: Starter, neighborhood: Neighborhood) -> Floats:
    count = neighborhood.n_prototypes
    sample = starter.draw(max(20 * count, min(2**16, 2**21 // starter.width)))
    width, is_hashed = sample.rows.shape[1], sample.unhashed is not None
    space = Space(width) if is_hashed else Space(width, starter.space.metric)
    rows = Rows(sample.rows, Reader("", n_threads=starter.rows.reader.n_threads), sample.weights)
    return sample.take(
        _core.k_means_plus_plus(space, rows, count, int(starter.random.integers(2**63)))
    )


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
        dtype = sample.rows.dtype
        prototypes = np.empty((len(places), width), dtype)
        for prototype, place in zip(
            np.array_split(prototypes, n_parts := 1 + prototypes.size // 2**22),
            np.array_split(places, n_parts),
            strict=True,
        ):
            prototype[:] = mean + place @ axes
    if starter.space.has_unit_length:
        prototypes[~prototypes.any(axis=1)] = sample.take([0])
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
    if sample.unhashed is None:
        return mean, axes
    # An axis is a weighted sum of the sketched rows, and the same sum of the real rows undoes that.
    lengths = np.square(axes).sum(axis=1).clip(1e-300)
    return shares @ sample.unhashed, (
        axes @ centered.T * np.sqrt(shares) / lengths[:, None]
    ) @ sample.unhashed


_METHODS = {"sample": sampled, "k-means++": k_means_plus_plus, "pca": pca}
