"""Names for the types that recur in signatures."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Callback: TypeAlias = Callable[[Any], object] | None

Annealed: TypeAlias = float | tuple[float, float]
"""A constant, or a start and an end."""
