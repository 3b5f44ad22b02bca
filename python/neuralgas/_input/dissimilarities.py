"""Where dissimilarities come from: a matrix, or items and a metric."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial import distance

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.metrics import scipy_name
from neuralgas._common.registry import record
from neuralgas._common.types import Arrays, Floats, Indices
from neuralgas._input.arrays import refuse_all_zero, weights_or_ones
from neuralgas._input.rows import Rows

type Metric = str | Callable[[Any, Any], float]

MOST_ITEMS = 50_000
"""For computing every dissimilarity, which then take 10 GB."""


class Block(NamedTuple):
    """Dissimilarities as they were given, and how the core is to read them."""

    values: Floats
    is_plain: bool
    """Whether the values have yet to be squared."""
    n_threads: int | None
    is_condensed: bool = False
    link: Floats | None = None
    """With landmarks, their columns ``C`` are the values, and the matrix is ``C @ link @ C.T``."""

    def checked(self) -> Block:
        _core.check_dissimilarities(self, False)
        return self

    def of_rows(self, rows: Indices) -> Block:
        return self._replace(values=self.values[rows])

    def squares(self) -> Floats:
        """As a full float64 matrix."""
        values = distance.squareform(self.values[0]) if self.is_condensed else self.values
        values = values.astype(np.float64)
        return values**2 if self.is_plain else values

    def at(self, rows: Indices, columns: Indices) -> Floats:
        """The values as they were given, where the rows and columns meet when broadcast."""
        if not self.is_condensed:
            return self.values[rows, columns]
        [pairs], lower, upper = self.values, np.minimum(rows, columns), np.maximum(rows, columns)
        if len(pairs) == 0:
            return np.zeros(lower.shape, pairs.dtype)
        places = lower * (2 * n_items_in(pairs) - lower - 3) // 2 + upper - 1
        return np.asarray(np.where(lower == upper, 0, pairs[places]))

    def times(self, vector: Floats) -> Floats:
        """The squared dissimilarities among the items, times a vector."""
        if self.link is not None:
            squares = self.squares()
            return np.asarray(squares @ (self.link @ (vector @ squares)))
        return _core.mixed_dissimilarities(self, vector[None]).ravel()


def n_items_in(condensed: Floats) -> int:
    return math.isqrt(2 * len(condensed)) + 1


@record
class Measure:
    """How a model gets its dissimilarities."""

    metric: Metric
    is_plain: bool
    """Whether the metric's values have yet to be squared."""
    options: Arrays
    """What SciPy would otherwise estimate anew from the items of each call."""

    @classmethod
    def fitted(cls, metric: Metric, items: Rows, *, already_squared: bool) -> Self:
        options: Arrays = {}
        if metric in ("seuclidean", "mahalanobis"):
            spreads = _weighted_deviations(items)
            variances = np.einsum("ij,ij->j", spreads, spreads)
            variances[variances == 0] = 1
            options = (
                {"V": variances}
                if metric == "seuclidean"
                else {"VI": _precision(spreads, variances)}
            )
        return cls(metric, not already_squared and metric != "sqeuclidean", options)

    @property
    def is_precomputed(self) -> bool:
        return self.metric == "precomputed"

    def source(self, items: Rows) -> Source:
        kind = Precomputed if self.is_precomputed else Computed
        return kind(self, items.reader.n_threads, items.values)


def _weighted_deviations(items: Rows) -> Floats:
    """The table ``S`` for which ``S.T @ S`` is the covariance of the items, repeated by weight."""
    refuse_all_zero(weights := weights_or_ones(items.weights, len(items)))
    shifted = np.subtract(items.values, items.values[weights.argmax()], dtype=np.float64)
    degrees = weights.sum() - min(1, weights[weights > 0].mean())
    centered = shifted - np.average(shifted, axis=0, weights=weights)
    return np.asarray(centered * np.sqrt(weights / (degrees or 1))[:, None])


def _precision(spreads: Floats, variances: Floats) -> Floats:
    """The inverse covariance. A direction in which no item varies counts for nothing."""
    scales = np.sqrt(np.outer(variances, variances))
    with blas.single_threaded():
        return np.asarray(
            np.linalg.pinv(spreads.T @ spreads / scales, 1e-12, hermitian=True) / scales
        )


@dataclass
class Source(ABC):
    measure: Measure
    n_threads: int | None

    def block(self, values: Floats) -> Block:
        return Block(values, self.measure.is_plain, self.n_threads)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def whole(self) -> Block:
        """Among all items."""

    @abstractmethod
    def among(self, items: Indices) -> Block: ...

    @abstractmethod
    def between(self, rows: Indices | None, columns: Indices) -> Block:
        """None stands for all items."""


@dataclass
class Precomputed(Source):
    matrix: Floats
    """Square, or condensed."""

    def __post_init__(self) -> None:
        if self.matrix.ndim == 2 and self.matrix.shape[0] != self.matrix.shape[1]:
            _core.check_dissimilarities(self.whole(), True)
        if self.matrix.ndim == 1 and math.comb(len(self), 2) != len(self.matrix):
            raise ValueError(
                f"A vector of {len(self.matrix)} values is no condensed matrix, which has "
                "n * (n - 1) / 2. Pass a square matrix, or the result of SciPy's pdist."
            )

    def __len__(self) -> int:
        return len(self.matrix) if self.matrix.ndim == 2 else n_items_in(self.matrix)

    def whole(self) -> Block:
        return self.block(np.atleast_2d(self.matrix))._replace(is_condensed=self.matrix.ndim == 1)

    def among(self, items: Indices) -> Block:
        return self.between(items, items)

    def between(self, rows: Indices | None, columns: Indices) -> Block:
        if self.matrix.ndim == 2:
            if rows is None:
                return self.block(self.matrix[:, columns])
            # Indexing both axes at once is several times slower.
            return self.block(np.array([self.matrix[row][columns] for row in rows.tolist()]))
        rows = np.arange(len(self)) if rows is None else rows
        values, whole = np.empty((len(columns), len(rows)), self.matrix.dtype), self.whole()
        for line, column in zip(values, columns, strict=True):
            line[:] = whole.at(rows, column)
        return self.block(values.T)


@dataclass
class Computed(Source):
    items: Any
    """A matrix of features or, for a function, any list."""

    def __len__(self) -> int:
        return len(self.items)

    def take(self, indices: Indices | None) -> Any:
        if indices is None or isinstance(self.items, np.ndarray):
            return self.items if indices is None else self.items[indices]
        return [self.items[index] for index in indices]

    def whole(self) -> Block:
        if len(self) > MOST_ITEMS:
            raise ValueError(
                f"All dissimilarities among {len(self):,} items would take too much memory; the "
                f"limit is {MOST_ITEMS:,}. Pass n_landmarks or patch_size."
            )
        return self.among(np.arange(len(self)))

    def among(self, items: Indices) -> Block:
        chosen = self.take(items)
        n_pairs = math.comb(len(chosen), 2)
        if callable(self.measure.metric):
            values = self._called(combinations(chosen, 2), n_pairs)
        else:
            values, filled = np.empty(n_pairs, chosen.dtype), 0
            for rows in self._slices(len(chosen), len(chosen)):
                lines = self._by_scipy(chosen[rows], chosen[rows.start :])
                for skipped, line in enumerate(lines, 1):
                    values[filled:][: len(line) - skipped] = line[skipped:]
                    filled += len(line) - skipped
        return self.block(values[None])._replace(is_condensed=True)

    def between(self, rows: Indices | None, columns: Indices) -> Block:
        return self.to(rows, self.take(columns))

    def to(self, rows: Indices | None, others: Any) -> Block:
        chosen = self.take(rows)
        if callable(self.measure.metric):
            values = self._called(product(chosen, others), len(chosen) * len(others))
            return self.block(values.reshape(len(chosen), len(others)))
        values = np.empty((len(chosen), len(others)), chosen.dtype)
        for part in self._slices(*values.shape):
            values[part] = self._by_scipy(chosen[part], others)
        return self.block(values)

    def _slices(self, n_rows: int, n_columns: int) -> list[slice]:
        """SciPy cannot be interrupted, so it gets a few rows at a time."""
        step = 1 + 2**23 // (n_columns * self.items.shape[1])
        return [slice(start, start + step) for start in range(0, n_rows, step)]

    def _called(self, pairs: Any, count: int) -> Floats:
        metric: Any = self.measure.metric
        return np.fromiter((metric(a, b) for a, b in pairs), np.float64, count)

    def _by_scipy(self, rows: Floats, others: Floats) -> Floats:
        try:
            values: Floats = distance.cdist(
                rows, others, scipy_name(self.measure.metric), **self.measure.options
            )
        except ValueError as error:
            raise ValueError(
                f"SciPy cannot compute metric={self.measure.metric!r}: {error}"
            ) from error
        return values
