"""What a regressor learns at the prototypes, and how it blends that for an item."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from neuralgas._common.registry import record
from neuralgas._common.types import Doubles
from neuralgas._core import Nearest
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.rows import Rows
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes, Shares

_RANKS = (2, 3, 4, 6, 9, 13, 19, 28, 42, 64)
"""The numbers of ranks that are tried. The last rank has no share."""
_SPREAD_RANKS = 33
"""The size of errors varies slowly and is noisy, so it is blended over at least so many ranks."""
_IMAGINED = 1e-3
"""Each prototype has this share of a typical item more, so that no blend is without weight."""
_MOST_HELD_OUT = 20_000
_LEVELS = np.linspace(0, 1, 401)


@record
class Regression:
    masses: Doubles
    """The weight of the items that each prototype wins."""
    means: Doubles
    """Each prototype's mean target, of shape (n_prototypes, n_targets), as is ``misses``."""
    misses: Doubles
    """The mean size of the errors of those items, when each is left out."""
    n_ranks: int
    errors: Doubles
    """For each target, the quantiles of held-out errors over their expected sizes."""
    one_sigma: Doubles
    """For each target, the size within which 68% of those ratios lie."""
    is_single: bool

    @classmethod
    def learned(
        cls,
        prototypes: Prototypes,
        rows: Rows,
        targets: Doubles,
        random: np.random.Generator,
        *,
        is_single: bool,
    ) -> Self:
        won = _winning(prototypes, rows)
        if won.shape[0] != len(targets):
            raise ValueError(f"y has {len(targets)} entries, but there are {won.shape[0]} items.")
        weights = weights_or_ones(rows.weights, len(rows))
        weights = weights if rows.layout is None else weights[rows.layout.bounds[:-1]]
        picked = (
            rows.sampled_rows(_MOST_HELD_OUT, random) if rows.is_table else np.flatnonzero(weights)
        )
        tested = (
            rows.take(picked)
            if (rows.is_table and len(picked) < len(rows)) or rows.is_chunked
            else rows
        )
        nearest = prototypes.nearest(tested, min(_RANKS[-1], len(prototypes)))

        def shares(n_ranks: int) -> sparse.csr_array:
            table = _sharing(nearest, n_ranks, len(prototypes), tested)
            return table if table.shape[0] == len(picked) else table[picked]

        cells = _Cells.of(prototypes, won, weights, targets)
        own = _Items(won[picked], weights[picked], targets[picked])
        counts = sorted({min(count, len(prototypes)) for count in _RANKS})
        errors = [own.values - cells.left_out(shares(count), own) for count in counts]
        sizes = np.array([np.average(abs(one), axis=0, weights=own.weights) for one in errors])
        best = int((sizes / sizes.min(axis=0).clip(1e-300)).sum(axis=1).argmin())
        # A little of the usual miss everywhere keeps a few lucky items from promising too much.
        misses = own._replace(values=0.95 * abs(errors[best]) + 0.05 * sizes[best])
        spreads = _Cells.of(prototypes, *misses)
        expected = spreads.left_out(shares(max(counts[best], _SPREAD_RANKS)), misses)
        ratios = np.divide(errors[best], expected, out=np.zeros_like(expected), where=expected > 0)
        quantiles = np.array([_quantiles(one, own.weights, _LEVELS) for one in ratios.T])
        one_sigma = np.array([_quantiles(abs(one), own.weights, 0.6827) for one in ratios.T])
        return cls(
            cells.masses, cells.means, spreads.means, counts[best], quantiles, one_sigma, is_single
        )

    def estimates(self, prototypes: Prototypes, chunk: Rows) -> Doubles:
        """For each item, its predictions and then the expected sizes of their errors."""
        return np.asarray(chunk.by_blocks(partial(self._estimates, prototypes)))

    def _estimates(self, prototypes: Prototypes, rows: Rows) -> Doubles:
        wide = max(self.n_ranks, _SPREAD_RANKS)
        nearest, parts = prototypes.nearest(rows, min(wide, len(prototypes))), []
        for n_ranks, values in [(self.n_ranks, self.means), (wide, self.misses)]:
            table = _sharing(nearest, n_ranks, len(prototypes), rows)
            parts.append(table @ (values * self.masses[:, None]) / (table @ self.masses)[:, None])
        return np.hstack(parts)

    def errors_at(self, shares: Doubles) -> Doubles:
        return np.array([np.interp(shares, _LEVELS, quantiles) for quantiles in self.errors])

    def check(self, n_prototypes: int) -> None:
        count, tables = (
            len(self.one_sigma),
            (self.masses, self.means, self.misses, self.errors, self.one_sigma),
        )
        shapes = [(n_prototypes,), *[(n_prototypes, count)] * 2, (count, len(_LEVELS)), (count,)]
        is_finite = all(np.isfinite(table).all() for table in tables)
        if not (
            [t.shape for t in tables] == shapes
            and is_finite
            and self.masses.min() > 0
            and self.n_ranks > 0
        ):
            raise ValueError("The regressor's targets do not match its model.")


class _Items(NamedTuple):
    won: sparse.csr_array
    """Each item's share in each prototype that wins it or one of its frames."""
    weights: Doubles
    values: Doubles


class _Cells(NamedTuple):
    masses: Doubles
    means: Doubles
    overall: Doubles
    imagined: float

    @classmethod
    def of(
        cls, prototypes: Prototypes, won: sparse.csr_array, weights: Doubles, values: Doubles
    ) -> Self:
        masses, sums = won.T @ weights, won.T @ (values * weights[:, None])
        donors, imagined = (
            nearest_among(prototypes, masses > 0),
            _IMAGINED * min(weights[weights > 0].mean(), 1),
        )
        means, overall = sums[donors] / masses[donors, None], sums.sum(axis=0) / masses.sum()
        return cls(np.where(masses > 0, masses, imagined), means, overall, imagined)

    def left_out(self, shares: sparse.csr_array, items: _Items) -> Doubles:
        """Each item's blend without its own part, or the mean of all if nothing else is left."""
        own = np.asarray(shares.multiply(items.won).sum(axis=1)).ravel() * items.weights
        sums = shares @ ((self.means - self.overall) * self.masses[:, None])
        sums -= own[:, None] * (items.values - self.overall)
        return np.asarray(
            self.overall + sums / ((shares @ self.masses - own).clip(0) + self.imagined)[:, None]
        )


def _winning(prototypes: Prototypes, rows: Rows) -> sparse.csr_array:
    winners = np.asarray(prototypes.winners(rows))[:, None]
    return _by_item(Shares(winners, np.ones(winners.shape), len(prototypes)).table(), rows)


def _sharing(nearest: Nearest, n_ranks: int, n_prototypes: int, rows: Rows) -> sparse.csr_array:
    return _by_item(
        Shares.tapering(nearest, min(n_ranks, n_prototypes), n_prototypes).table(), rows
    )


def _by_item(by_row: sparse.csr_array, rows: Rows) -> sparse.csr_array:
    """A sequence has the mean of its frames' shares."""
    if (layout := rows.layout) is None:
        return by_row
    parts = ((1 / layout.lengths).repeat(layout.lengths), np.arange(len(rows)), layout.bounds)
    return sparse.csr_array(parts) @ by_row


def _quantiles(values: Doubles, weights: Doubles, shares: Any) -> Any:
    order = np.argsort(values)
    places = (weights[order].cumsum() - weights[order] / 2) / weights.sum()
    return np.interp(shares, places, values[order])
