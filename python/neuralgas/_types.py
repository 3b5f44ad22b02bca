"""Names for the types that recur in signatures."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.int64]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Settings: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, NDArray[Any]]

Sums: TypeAlias = tuple[float, float, float]
"""Over some rows: their weight, and the weighted sums of distances to winners and of squares."""

Annealed: TypeAlias = float | tuple[float, float]
"""A constant, or a start and an end."""


class Table(NamedTuple):
    """What the core reads."""

    rows: Any
    """An array of floats, ``SparseRows``, or ``Chunked`` rows that it gets a chunk at a time."""

    weights: NDArray[np.float64] | None = None
    allows_missing: bool = False
    n_threads: int | None = None
    layout: Any = None
    """How the rows hang together, if they are the frames of sequences."""


class Supervision(NamedTuple):
    classes: Indices
    """Each item's class, from 0 up. Every class has an item."""

    odds: float
    """``label_weight / (1 - label_weight)``: the labels' part beside dissimilarities of mean 1."""

    readout: int | str = "vote"
    """Which frames of a sequence have its class."""

    def check_length(self, n_items: int) -> None:
        if len(self.classes) != n_items:
            raise ValueError(f"y has {len(self.classes)} labels, but there are {n_items} items.")
