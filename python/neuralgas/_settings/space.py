"""The space of a model of vectors. The core defines each metric; this applies it to arrays."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from neuralgas import _core
from neuralgas._common.registry import record
from neuralgas._common.types import Floats

_METRICS = _core.metrics()


@record
class Space:
    n_features: int
    metric: str = "euclidean"
    stretches: list[float] | None = None
    """What multiplies each feature before it is measured. The core holds stretched prototypes."""

    @property
    def has_unit_length(self) -> bool:
        """Whether rows are scaled to unit length before they are measured."""
        return _METRICS[self.metric].has_unit_length

    @property
    def is_euclidean(self) -> bool:
        return _METRICS[self.metric].is_euclidean

    @property
    def is_centered(self) -> bool:
        return _METRICS[self.metric].is_centered

    def prepared(self, rows: Any, ignored: list[int] | None = None) -> Any:
        """The rows, dense or sparse, as the metric sees them. Ignored columns become 0."""
        if ignored:
            kept = np.delete(np.arange(self.n_features), ignored)
            stretches = self.stretches and [self.stretches[column] for column in kept]
            prepared = np.zeros_like(rows)
            prepared[:, kept] = Space(len(kept), self.metric, stretches).prepared(rows[:, kept])
            return prepared
        rows = self.stretched(rows - self.levels(rows) if self.is_centered else rows)
        if self.has_unit_length and sparse.issparse(rows):
            return normalize(normalize(rows, "max"))
        if self.has_unit_length:
            # Dividing by the largest value first keeps the squares of a tiny row from vanishing.
            rows = rows / np.nanmax(np.abs(rows), axis=1, keepdims=True)
            rows /= lengths(rows)[:, None]
        return rows

    def stretched(self, rows: Any) -> Any:
        if self.stretches is None:
            return rows
        factors = np.array(self.stretches, rows.dtype)
        return rows @ sparse.diags_array(factors) if sparse.issparse(rows) else rows * factors

    def unstretched(self, prototypes: Floats) -> Floats:
        return (
            prototypes / np.array(self.stretches, prototypes.dtype)
            if self.stretches
            else prototypes
        )

    def levels(self, rows: Floats) -> Floats:
        """What the metric takes off each row, as a column: its weighted mean, or 0."""
        if not self.is_centered:
            return np.zeros((len(rows), 1), rows.dtype)
        weights = np.square(self.stretches or 1.0) * ~np.isnan(rows)
        means = np.nansum(rows * weights, axis=1) / weights.sum(axis=1)
        return np.asarray(means[:, None], rows.dtype)

    def check_errors(self) -> None:
        if self.has_unit_length:
            raise ValueError(
                f"metric={self.metric!r} rescales each row, which Measured does not allow. Pass "
                "the values alone, or use the Euclidean metric."
            )

    def check_size(self, n_prototypes: int) -> None:
        if n_prototypes * self.n_features > _core.MAX_VALUES:
            raise ValueError(
                f"{n_prototypes:,} prototypes of {self.n_features:,} features are more than the "
                f"limit of {_core.MAX_VALUES:,} values. Take fewer of either."
            )


def stretches_for(feature_weights: Any, metric: str) -> list[float] | None:
    """A weight multiplies its feature's term of the distance, which is mostly a square.

    A weight of 0 becomes one too small to matter, so that the prototypes still learn the feature.
    """
    if feature_weights is None:
        return None
    is_squared = _METRICS[metric].is_euclidean or _METRICS[metric].has_unit_length
    stretches = np.asarray(feature_weights, np.float64) ** (0.5 if is_squared else 1)
    return [*map(float, stretches.clip(stretches.max() * 2**-40))]


def lengths(rows: Floats) -> Floats:
    """Each row's Euclidean length, with missing values made up for as in distances."""
    squares, gaps = np.square(rows, dtype=np.float64), np.isnan(rows)
    squares[gaps] = 0
    scaled: Floats = squares.sum(axis=1) / (1 - gaps.mean(axis=1))
    return np.sqrt(scaled)
