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

    @property
    def has_unit_length(self) -> bool:
        """Whether rows are scaled to unit length before they are measured."""
        return _METRICS[self.metric].has_unit_length

    @property
    def is_euclidean(self) -> bool:
        return _METRICS[self.metric].is_euclidean

    def prepared(self, rows: Any) -> Any:
        """The rows, dense or sparse, as the metric sees them."""
        if self.has_unit_length and sparse.issparse(rows):
            return normalize(normalize(rows, "max"))
        if self.has_unit_length:
            # Dividing by the largest value first keeps the squares of a tiny row from vanishing.
            rows = rows / np.nanmax(np.abs(rows), axis=1, keepdims=True)
            rows /= lengths(rows)[:, None]
        return rows

    def check_size(self, n_prototypes: int) -> None:
        if n_prototypes * self.n_features > _core.MAX_VALUES:
            raise ValueError(
                f"{n_prototypes:,} prototypes of {self.n_features:,} features are more than the "
                f"limit of {_core.MAX_VALUES:,} values. Take fewer of either."
            )


def lengths(rows: Floats) -> Floats:
    """Each row's Euclidean length, with missing values made up for as in distances."""
    squares, gaps = np.square(rows, dtype=np.float64), np.isnan(rows)
    squares[gaps] = 0
    scaled: Floats = squares.sum(axis=1) / (1 - gaps.mean(axis=1))
    return np.sqrt(scaled)
