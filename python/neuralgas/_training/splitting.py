"""A quick k-means for many prototypes: the costliest cells are split, many at a time.

Like k-means++, it draws new prototypes in proportion to the squared distance to the nearest so
far. Drawing one from each of many cells takes a few searches in all, and not one for each.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from neuralgas import _core
from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import as_dense
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook

_FIRST_COUNT = 32
_GROWTH = (0.1, 0.5)
"""The least and the largest share of the cells that a round splits. It is less than the largest
if a few cells hold most of the cost, since those must be split several times."""


def split_into_cells(rows: Rows, count: int, random: np.random.Generator) -> Indices:
    """Divides rows in memory into at most ``count`` cells, none empty. Returns each row's cell."""
    drawn = random.choice(len(rows), min(_FIRST_COUNT, count, len(rows)), replace=False)
    cells, squares = np.zeros(len(rows), np.int64), np.full(len(rows), np.inf, rows.dtype)
    luck, n_cells = 1 / random.exponential(size=len(rows)).clip(1e-12), 0
    while len(drawn):
        nearest = Codebook.of(rows.dense(drawn), rows.reader).nearest(rows, 1)
        offered = np.square(nearest.distances[:, 0])
        cells = np.where(offered < squares, n_cells + nearest.indices[:, 0], cells)
        squares, n_cells = np.minimum(squares, offered), n_cells + len(drawn)
        costs = np.bincount(cells, squares, n_cells)
        growth = np.clip(np.mean(costs > costs.mean() / 2), *_GROWTH)
        n_splits = min(math.ceil(growth * n_cells), count - n_cells, np.count_nonzero(costs))
        # The row with the largest square times luck is a draw in proportion to the squares.
        bids, highest = squares * luck, np.zeros(n_cells)
        np.maximum.at(highest, cells, bids)
        winners, is_highest = np.zeros(n_cells, np.int64), bids == highest[cells]
        winners[cells[is_highest]] = np.flatnonzero(is_highest)
        drawn = winners[np.argsort(-costs, kind="stable")[:n_splits]]
    # One step of Lloyd's algorithm is enough: more do not improve the tasks' answers.
    means = Codebook.of(cell_means(rows.values, compact(cells)), rows.reader)
    return compact(means.winners(rows))


def quick_cells(points: Floats, count: int, n_threads: int | None) -> Indices:
    """Three steps of k-means on shuffled points. It starts from the first, so it shuns outliers."""
    cells, means = np.zeros(len(points), np.int64), points[:count]
    for _ in range(3 if count > 1 else 0):
        cells = compact(searched(means, points, 1, n_threads).indices[:, 0])
        means = cell_means(points, cells)
    return cells


def searched(
    prototypes: Floats, points: Floats, count: int, n_threads: int | None
) -> _core.Nearest:
    """The nearest prototypes of points in standard units."""
    reader = Reader("", n_threads=n_threads)
    # The core refuses values so small that their squares vanish, but those are as good as 0 here.
    codebook = Codebook.of(np.where(abs(prototypes) < 1e-9, 0, prototypes), reader)
    return codebook.nearest(Rows(points, reader), min(count, len(prototypes)))


def cell_means(values: Any, cells: Indices) -> Floats:
    """The mean of each cell's rows, which are an array or a sparse matrix."""
    parts = (1 / np.bincount(cells)[cells]).astype(values.dtype)
    return as_dense(sparse.csc_array((parts, cells, np.arange(len(cells) + 1))) @ values)


def compact(cells: Indices) -> Indices:
    """The cells numbered anew, without those that are empty."""
    return np.asarray(np.cumsum(np.bincount(cells) > 0) - 1)[cells]
