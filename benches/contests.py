"""What a timed job consists of."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min


@dataclass
class Contest:
    ours: Callable
    yardsticks: dict[str, Callable]
    units: float
    """What a run's seconds are divided by, to give the job's unit."""
    quality: Callable
    """Describes what either side returned."""


@dataclass
class Job:
    title: str
    unit: str
    contest: Callable
    workloads: list
    real_size: object
    generate: Callable | None = None
    """Makes the job's own kind of data, if it has one."""


def quantization_error(X, prototypes):
    """By scikit-learn, on at most 20,000 rows."""
    sample = X[:: 1 + (len(X) - 1) // 20_000].astype(np.float64)
    return pairwise_distances_argmin_min(sample, prototypes.astype(np.float64))[1].mean()


def describe_codebook(X, prototypes):
    return f"{quantization_error(X, prototypes):.4g}"
