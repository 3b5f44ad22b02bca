"""Names for the types that recur in signatures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Doubles = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Arrays = dict[str, NDArray[Any]]
type Seed = int | np.random.Generator | np.random.RandomState | None
type Callback = Callable[[Any], object] | None

type Annealed = float | tuple[float, float]
"""A constant, or a start and an end."""
