"""Weighted statistics of values that are grouped into cells."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuralgas._types import Floats, Indices

Doubles: TypeAlias = NDArray[np.float64]


class _Cells:
    """Values of positive weight. Each statistic has one entry for each cell that has any."""

    def __init__(self, cells: Indices, values: Floats, weights: Doubles) -> None:
        is_occupied = np.bincount(cells) > 0
        self.occupied = np.flatnonzero(is_occupied)
        self.cells = (np.cumsum(is_occupied) - 1)[cells]
        self.values, self.weights = values, weights

    def total(self, amounts: Floats | float) -> Floats:
        return np.bincount(self.cells, self.weights * amounts).astype(np.float64)

    def sum(self) -> Floats:
        return self.total(self.values)

    def mean(self) -> Floats:
        return self.sum() / self.total(1)

    def var(self) -> Floats:
        return self.total((self.values - self.mean()[self.cells]) ** 2) / self.total(1)

    def extreme(self, pick: np.ufunc) -> Floats:
        extremes = np.empty(len(self.occupied))
        extremes[self.cells] = self.values
        pick.at(extremes, self.cells, self.values)
        return extremes

    def median(self) -> Floats:
        order = np.argsort(self.cells)
        groups = np.split(order, np.cumsum(np.bincount(self.cells))[:-1])
        return np.array([_median(self.values[rows], self.weights[rows]) for rows in groups])


def _median(values: Floats, weights: Doubles) -> float:
    """Where half of the weight is reached exactly, the mean of the values on either side."""
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    lower, upper = np.searchsorted(reached, reached[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[lower]] + values[order[upper]]) / 2


STATISTICS: dict[str, Callable[[_Cells], Floats]] = {
    "mean": _Cells.mean,
    "median": _Cells.median,
    "sum": _Cells.sum,
    "std": lambda cells: np.sqrt(cells.var()),
    "var": _Cells.var,
    "min": lambda cells: cells.extreme(np.minimum),
    "max": lambda cells: cells.extreme(np.maximum),
}


def summarize(
    cells: Indices, n_cells: int, values: Floats, weights: Doubles | None, statistic: str
) -> Doubles:
    """The statistic of each column of values in each cell, or NaN where a cell has none."""
    if values.ndim == 2:
        columns = [summarize(cells, n_cells, column, weights, statistic) for column in values.T]
        return np.column_stack(columns)
    weights = np.ones(len(cells)) if weights is None else weights
    counts = (weights > 0) & ~np.isnan(values)
    summary = np.full(n_cells, np.nan)
    if counts.any():
        grouped = _Cells(cells[counts], values[counts], weights[counts])
        summary[grouped.occupied] = STATISTICS[statistic](grouped)
    return summary
