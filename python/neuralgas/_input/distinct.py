"""Samples of distinct rows. They do not depend on how often rows repeat, or on their order."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuralgas import _core
from neuralgas._common.types import Doubles, Indices
from neuralgas._input.rows import Rows
from neuralgas._input.sparse import Csr, SparseRows

Keys = NDArray[np.uint64]
Filter = Callable[[Rows], NDArray[np.bool_]]


class Distinct(NamedTuple):
    rows: Rows
    """They are in memory. Each has the total weight of its repeats."""
    share: float
    """The share of all distinct rows that these are, as far as it can be estimated."""


class _Lowest(NamedTuple):
    """The distinct rows with the lowest keys, in the order of their keys."""

    keys: Keys
    numbers: Indices
    weights: Doubles


def distinct_sample(
    rows: Rows, size: int, random: np.random.Generator, among: Filter | None = None
) -> Distinct | None:
    """At most so many distinct rows, each as likely as any other; or None if there are none.

    ``among`` says which rows of a chunk may be drawn. Sparse rows stay sparse.
    """
    # An odd factor permutes the hashes, so each seed has other rows with the lowest keys.
    factor = random.integers(2**64, dtype=np.uint64) | np.uint64(1)
    lowest = rows.total(partial(_lowest_in, size, factor, among), partial(_joined, size))
    if len(lowest.keys) == 0:
        return None
    order = np.argsort(lowest.numbers)
    numbers, weights = lowest.numbers[order], lowest.weights[order]
    share = 1.0 if len(order) < size else float(lowest.keys[-1]) / 2**64
    if isinstance(rows, SparseRows):
        return Distinct(
            SparseRows(
                Csr(rows.values.matrix[numbers], rows.reader.stretches), rows.reader, weights
            ),
            share,
        )
    values = rows.take(numbers).values
    order = np.lexsort((_core.row_hashes(values, rows.reader.n_threads), values[:, 0]))
    return Distinct(Rows(values[order], rows.reader, weights[order]), share)


def _hashes(chunk: Rows) -> Keys:
    values: Any = chunk.values
    if isinstance(chunk, SparseRows):
        values = values.matrix @ np.random.default_rng(0).random((chunk.width, 1))
    return _core.row_hashes(values, chunk.reader.n_threads)


def _lowest_in(size: int, factor: np.uint64, among: Filter | None, chunk: Rows) -> _Lowest:
    keys, weights = _hashes(chunk) * factor, chunk.weights
    counts = np.True_ if weights is None else weights > 0
    if among is not None:
        counts = counts & among(replace(chunk, weights=None))
    # Keys are uniform, so only about this share of them need be sorted, unless many repeat.
    share = 1.1 * size / len(keys) if among is None else 1.0
    while True:
        numbers = np.flatnonzero(counts & (keys <= np.uint64(min(int(share * 2**64), 2**64 - 1))))
        masses = np.ones(len(numbers)) if weights is None else weights[numbers]
        lowest = _pooled(size, _Lowest(keys[numbers], numbers + chunk.first_row, masses))
        if len(lowest.keys) == size or share >= 1:
            return lowest
        share *= 4


def _joined(size: int, first: _Lowest, second: _Lowest) -> _Lowest:
    both: list[Any] = [np.concatenate(parts) for parts in zip(first, second, strict=True)]
    return _pooled(size, _Lowest(*both))


def _pooled(size: int, found: _Lowest) -> _Lowest:
    keys, groups = np.unique(found.keys, return_inverse=True)
    numbers = np.empty(len(keys), np.int64)
    numbers[groups] = found.numbers
    weights = np.bincount(groups, found.weights).astype(np.float64)
    return _Lowest(keys[:size], numbers[:size], weights[:size])
