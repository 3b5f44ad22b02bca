"""Statistics of all rows, gathered a few rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.rows import Rows
from neuralgas._input.sparse import SparseRows


def few_at_a_time(rows: Rows) -> Iterator[tuple[Floats, Doubles]]:
    """A few rows at a time, with their weights."""
    step = 1 + 2**16 // rows.width
    for block in rows.dense_blocks():
        values, weights = block.values, block.weights
        for start in range(0, len(values), step):
            part = values[start : start + step]
            yield part, np.ones(len(part)) if weights is None else weights[start : start + step]


def empty_columns(rows: Rows) -> list[int] | None:
    """The columns in which no row of any weight has a value, if there are such."""
    unseen = np.ones(rows.width, dtype=bool)
    for values, weights in few_at_a_time(rows):
        unseen &= np.all(np.isnan(values), axis=0, where=weights[:, None] > 0)
        if not unseen.any():
            return None
    return [*map(int, np.flatnonzero(unseen))]


def with_relative_weights(rows: Rows) -> Rows:
    """Scale the weights to a mean of 1, so that rates chosen for plain rows suit them too."""
    if (weights := rows.weights) is None:
        return rows
    return replace(rows, weights=weights / weights.sum() * np.count_nonzero(weights))


def moments(
    rows: Rows, prepare: Callable[[Any], Any] = lambda values: values
) -> tuple[Doubles, Doubles]:
    """The mean and the variance of each column's observed values."""
    if isinstance(rows, SparseRows):
        matrix, weights = prepare(rows.values.matrix), weights_or_ones(rows.weights, len(rows))
        return mean_variance_axis(sparse.csr_matrix(matrix, dtype=float), 0, weights)  # type: ignore[no-any-return]

    def means(center: Doubles | float, *, is_squared: bool) -> Doubles:
        sums, masses = np.zeros((2, rows.width))
        for values, shares in few_at_a_time(rows):
            terms = np.subtract(prepare(values), center, dtype=float, order="C")
            if is_squared:
                terms *= terms
            part, mass = np.einsum("i,ij->j", shares, terms), shares.sum()
            if np.isnan(part).any():
                terms[gaps := np.isnan(terms)] = 0
                part, mass = (np.einsum("i,ij->j", shares, each) for each in (terms, ~gaps))
            sums += part
            masses += mass
        return np.asarray(np.divide(sums, masses, out=sums, where=masses > 0))

    center = means(0.0, is_squared=False)
    return center, means(center, is_squared=True)


def standardization(rows: Rows) -> tuple[Doubles, Doubles]:
    """Each channel's mean and scale. What varies only by rounding counts as constant."""
    mean, variance = moments(rows)
    scale = np.sqrt(variance)
    return mean, np.where(scale > 1e-12 * np.abs(mean), scale, 1.0)
