"""Counts, samples and statistics of the rows of a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuralgas._large.chunks import dense_parts
from neuralgas._types import Floats, Indices, Table


def lengths(rows: Floats) -> Floats:
    """Each row's Euclidean length, with missing values made up for as in distances."""
    squares, gaps = np.square(rows, dtype=np.float64), np.isnan(rows)
    squares[gaps] = 0
    scaled: Floats = squares.sum(axis=1) / (1 - gaps.mean(axis=1))
    return np.sqrt(scaled)


def few_at_a_time(table: Table) -> Iterator[tuple[Floats, Any]]:
    """A few rows at a time, with their weights."""
    step = 1 + 2**16 // table.rows.shape[1]
    for rows, weights, *_ in dense_parts(table):
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            yield part, np.ones(len(part)) if weights is None else weights[start : start + step]


def refuse_empty_columns(table: Table) -> None:
    unseen = np.ones(table.rows.shape[1], dtype=bool)
    for rows, weights in few_at_a_time(table):
        unseen &= np.all(np.isnan(rows), axis=0, where=weights[:, None] > 0)
        if not unseen.any():
            return
    raise ValueError(f"Every value in column {unseen.argmax()} is missing (NaN). Drop the column.")


def count_rows(table: Table) -> int:
    """Those that have any weight."""
    rows, weights = table[:2]
    return len(rows) if weights is None else int(np.count_nonzero(weights))


def pick_rows(table: Table, size: int, random: np.random.Generator) -> Indices:
    """So many of the rows that have any weight, or all of them, in their order."""
    pool = None if table.weights is None else np.flatnonzero(table.weights)
    count = count_rows(table)
    if size < count:
        picked = np.sort(random.choice(count, size, replace=False, shuffle=False))
    else:
        picked = np.arange(count)
    return picked if pool is None else pool[picked]


def with_relative_weights(table: Table) -> Table:
    """Scale the weights to a mean of 1, so that rates chosen for plain rows suit them too."""
    if (weights := table.weights) is None:
        return table
    return table._replace(weights=weights / weights.sum() * np.count_nonzero(weights))


def moments(table: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the variance of each column's observed values."""

    def means(center: NDArray[np.float64] | float, *, is_squared: bool) -> NDArray[np.float64]:
        sums, masses = np.zeros((2, table.rows.shape[1]))
        for rows, shares in few_at_a_time(table):
            terms = np.subtract(rows, center, dtype=float, order="C")
            if is_squared:
                terms *= terms
            part, mass = np.einsum("i,ij->j", shares, terms), shares.sum()
            if np.isnan(part).any():
                terms[gaps := np.isnan(terms)] = 0
                part, mass = (np.einsum("i,ij->j", shares, values) for values in (terms, ~gaps))
            sums += part
            masses += mass
        return np.asarray(np.divide(sums, masses, out=sums, where=masses > 0))

    center = means(0.0, is_squared=False)
    return center, means(center, is_squared=True)
