"""A regressor's default model: many prototypes, and a weight for each feature."""

from typing import Any

import numpy as np

from neuralgas._common.types import Doubles
from neuralgas._input.distinct import distinct_sample
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sparse import SparseRows
from neuralgas._input.summaries import moments
from neuralgas._models.gas import VectorQuantizer
from neuralgas._prototypes.codebook import Codebook
from neuralgas._tasks.codebook import read_table

_MOST_PROTOTYPES, _MOST_VALUES = 16_384, 2**19
_ROWS_FOR_WEIGHTS = 2000


def default_model(
    reader: Reader, X: Any, targets: Doubles, weights: Doubles | None, random: np.random.Generator
) -> VectorQuantizer:
    """Distinct rows, which one epoch of k-means moves to the middles of their cells."""
    rows = read_table(reader, X, weights)
    if len(rows) != len(targets):
        raise ValueError(f"y has {len(targets)} entries, but there are {len(rows)} items.")
    size = min(_MOST_PROTOTYPES, max(_MOST_VALUES // rows.width, min(1000, 2**25 // rows.width)))
    found = distinct_sample(rows, size, random)
    assert found is not None
    values = found.rows.dense(slice(None))
    centers, variances = moments(Rows(values, reader))
    start = np.where(np.isnan(values), centers, values).astype(rows.dtype)
    # Errors already say how much each feature counts, and sparse rows have too many features.
    is_plain = rows.errors is None and not isinstance(rows, SparseRows)
    emphasis = _feature_weights(rows, targets, centers, variances, random) if is_plain else None
    return VectorQuantizer(
        len(start), init=start, n_epochs=1, missing="ignore", feature_weights=emphasis
    )


def _feature_weights(
    rows: Rows, targets: Doubles, centers: Doubles, variances: Doubles, random: np.random.Generator
) -> Doubles | None:
    """Whichever lets neighbors predict best: none, equal spreads, or those times relevance."""
    picked = rows.sampled_rows(min(_ROWS_FOR_WEIGHTS, 2**22 // rows.width + 1), random)
    if len(picked) < 20 or rows.width == 1:
        return None
    values, targets = np.nan_to_num(rows.take(picked).values - centers), targets[picked]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0).clip(1e-300)
    even = np.divide(
        variances.max(),
        variances,
        out=np.zeros_like(variances),
        where=variances > 1e-24 * variances.max(),
    )
    relevances = np.sqrt(_explained(values, targets))
    if not even.any():
        return None
    choices = [
        np.ones(rows.width),
        even,
        *(even * (relevances / relevances.max()) ** power for power in (1, 2)),
    ]
    reader, misses = Reader("", n_threads=rows.reader.n_threads), []
    for weights in choices:
        points = values * np.sqrt(weights / (variances * weights).sum())
        others = (
            Codebook.of(points, reader)
            .nearest(Rows(points, reader), 11, distances=False)
            .indices[:, 1:]
        )
        misses.append(abs(targets - targets[others].mean(axis=1)).mean())
    best = choices[int(np.argmin(misses))]
    return None if best is choices[0] else np.asarray(best / best.max())


def _explained(values: Doubles, targets: Doubles) -> Doubles:
    """For each feature, the variance of the targets' means over eight bins of it, and a little."""
    edges = np.quantile(values, np.arange(1, 8) / 8, axis=0)
    bins, explained = (values[:, None] > edges).sum(axis=1), np.zeros(values.shape[1])
    for number in range(8):
        is_in = bins == number
        sums = np.einsum("ij,it->jt", is_in, targets)
        explained += np.square(sums).mean(axis=1) / is_in.sum(axis=0).clip(1)
    return (explained + 1) / len(values)
