"""Names for the types that recur in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.int64]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Settings: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, NDArray[Any]]

Table: TypeAlias = tuple[Floats, NDArray[np.float64] | None, bool, int | None]
"""What the core reads: rows, their weights, whether NaN is allowed, and a thread count."""

Sums: TypeAlias = tuple[float, float, float]
"""Over some rows: their weight, and the weighted sums of distances to winners and of squares."""

Annealed: TypeAlias = float | tuple[float, float]
"""A constant, or a start and an end."""
