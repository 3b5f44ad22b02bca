"""Weighted statistics of values that are grouped into cells."""

from collections.abc import Callable

import numpy as np

from neuralgas._common.types import Doubles, Floats, Indices


class _Cells:
    """Values of positive weight. Each statistic has one entry for each cell that has any."""

    def __init__(self, cells: Indices, values: Floats, weights: Doubles) -> None:
        is_occupied = np.bincount(cells) > 0
        self.occupied = np.flatnonzero(is_occupied)
        self.cells = (np.cumsum(is_occupied) - 1)[cells]
        self.values, self.weights = values, weights

    def total(self, amounts: Floats | float) -> Floats:
        return np.asarray(np.bincount(self.cells, self.weights * amounts), np.float64)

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

    def quantile(self, share: float = 0.5) -> Floats:
        """Where the share of the weight is reached exactly, the mean of the values around."""
        order = np.argsort(self.values)
        # NumPy sorts small integers in linear time.
        small = self.cells.astype(np.min_scalar_type(len(self.occupied)))
        order = order[np.argsort(small[order], kind="stable")]
        cells, values, counts = self.cells[order], self.values[order], np.bincount(self.cells)
        starts = np.cumsum(counts) - counts
        # One running sum serves all cells. Each is scaled by a power of two and then taken off
        # again, so that a heavy one does not drown the next in rounding.
        totals, exponents = np.frexp(self.total(1))
        steps = np.ldexp(self.weights[order], -exponents[cells])
        firsts = steps[starts]
        steps[starts[1:]] -= totals[:-1]
        reached = np.cumsum(steps)
        targets = (reached[starts] - firsts + totals * share)[cells]
        lower, upper = (
            starts + np.minimum(np.add.reduceat(reached < targets + margin, starts), counts - 1)
            for margin in (-4e-13, 4e-13)
        )
        quantiles: Floats = (values[lower] + values[upper]) / 2
        return quantiles


STATISTICS: dict[str, Callable[[_Cells], Floats]] = {
    "mean": _Cells.mean,
    "median": _Cells.quantile,
    "sum": _Cells.sum,
    "std": lambda cells: np.sqrt(cells.var()),
    "var": _Cells.var,
    "min": lambda cells: cells.extreme(np.minimum),
    "max": lambda cells: cells.extreme(np.maximum),
}


def summarize(
    cells: Indices, n_cells: int, values: Floats, weights: Doubles | None, statistic: str | float
) -> Doubles:
    """The statistic of each column of values in each cell, or NaN where a cell has none."""
    if values.ndim == 2:
        columns = [summarize(cells, n_cells, column, weights, statistic) for column in values.T]
        return np.column_stack(columns)
    weights = np.ones(len(cells)) if weights is None else weights
    counts = (weights > 0) & ~np.isnan(values)
    summary = np.full(n_cells, np.nan)
    if not counts.all():
        cells, values, weights = cells[counts], values[counts], weights[counts]
    if len(cells):
        grouped = _Cells(cells, values, weights)
        summary[grouped.occupied] = (
            STATISTICS[statistic](grouped)
            if isinstance(statistic, str)
            else grouped.quantile(statistic)
        )
    return summary
