"""Prepares the rows from which a hierarchy is measured, so that their form does not mislead it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuralgas import _core
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.arrays import evenly_spaced, weights_or_ones
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook
from neuralgas._tasks.codebook import (
    N_PROTOTYPES,
    NEAREST,
    ROWS_PER_PROTOTYPE,
    Digest,
)
from neuralgas._tasks.sketch import N_COMPONENTS

_REMOTE = 4
"""A cell's reach is the distance from its rows to their last nearest prototype. A row is remote if
its second nearest is this many times further than the reach of any of its nearest."""
_STRAY_MASS = 1e-3
"""A stray is about equally far from many clusters. At full mass it would tie them together."""

_EVEN = 0.6
"""Levels are evenly spaced if a gap is typically this share of its wider neighbor. The values of a
continuous feature give a third."""
_ROWS_TO_LOOK_AT = 1000


class Sample(NamedTuple):
    """The arguments of ``_core.Landscape``."""

    nearest: Indices
    squares: Doubles
    weights: Doubles
    support: Doubles
    fineness: float
    """The root of the number of prototypes over that of the default codebook, and at most 1."""


def sample_of(digest: Digest, random: np.random.Generator) -> Sample:
    prototypes, rows, found, stands_for = _unrounded(digest, random)
    nearest = found.indices
    squares = np.power(found.distances, prototypes.distance_power, dtype=np.float64)
    weights = weights_or_ones(rows.weights, len(rows))
    if not rows.is_table:
        # Items that are equally far from the same prototypes are repeats, for all that we can see.
        hashes = _core.row_hashes(np.hstack([squares, nearest]), 1)
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        totals = np.bincount(groups, weights).astype(np.float64)
        firsts, weights = firsts[totals > 0], totals[totals > 0]
        nearest, squares, stands_for = nearest[firsts], squares[firsts], stands_for[firsts]
    support, is_stray = _support(weights, nearest, squares, len(prototypes))
    masses = _tempered(weights, nearest, len(prototypes)) * stands_for
    masses *= len(masses) / masses.sum()
    masses[is_stray] *= _STRAY_MASS
    fineness = min(len(prototypes) / min(len(masses), N_PROTOTYPES), 1) ** 0.5
    return Sample(nearest, squares, masses, support, fineness)


def _support(
    weights: Doubles, nearest: Indices, squares: Doubles, n_cells: int
) -> tuple[Doubles, NDArray[np.bool_]]:
    """How many independent rows each prototype wins, and which rows are strays.

    A row counts once, however often it repeats. Its repeats count only if it is remote, or if the
    table has just a handful of distinct rows. A stray is a remote row with no other row near it.
    """
    winners, second = nearest[:, 0], min(1, nearest.shape[1] - 1)
    reaches = np.zeros(n_cells)
    np.maximum.at(reaches, winners, squares[:, -1])
    limits = _REMOTE**2 * np.where(reaches > 0, reaches, np.inf)[nearest].min(axis=1)
    is_remote = squares[:, second] > limits
    counts = np.where(is_remote, np.maximum(weights / np.median(weights), 1), 1)
    support = np.bincount(winners, weights if len(weights) <= NEAREST else counts, n_cells)
    has_company = (support[winners] > 1) & (squares[:, 0] <= limits)
    return support.astype(np.float64), is_remote & ~has_company


def _tempered(weights: Doubles, nearest: Indices, n_cells: int) -> Doubles:
    """The weights to the power of their correlation with those in the next cell, on a log scale.

    The counts of a histogram are kept. Weights that jump from row to row, which would otherwise
    make a peak of each heavy row, are evened out.
    """
    logs = np.log(weights / weights.max())
    if nearest.shape[1] < 2 or np.ptp(logs) < 1e-9:
        return np.ones(len(weights))
    logs -= logs.mean()
    cells = nearest[:, 0]
    means = np.bincount(cells, logs, n_cells) / np.bincount(cells, minlength=n_cells).clip(1)
    beside = means[nearest[:, 1]]
    correlation = logs @ beside / (np.sqrt((logs @ logs) * (beside @ beside)) or 1)
    return np.asarray(np.exp(max(correlation, 0) * (logs - logs.max())).clip(1e-12))


def _unrounded(digest: Digest, random: np.random.Generator) -> Digest:
    """Spreads each rounded value over the interval from which it was rounded.

    Where all features are rounded, a row's repeats were different rows, and become so again.
    """
    prototypes, rows, _, stands_for = digest
    is_plain = rows.is_table and rows.is_dense and not rows.reader.allows_missing
    if not is_plain or rows.width > N_COMPONENTS or (widths := _coarse_steps(rows)) is None:
        return digest
    values, weights = rows.values, rows.weights
    assert weights is not None
    if (widths.any(axis=0) | (np.ptp(values, axis=0) == 0)).all():
        n_rows = min(weights.sum() / weights.min(), ROWS_PER_PROTOTYPE * N_PROTOTYPES)
        copies = np.ceil(weights / weights.sum() * n_rows - 1e-6).astype(np.int64).clip(1)
        values, widths = values.repeat(copies, axis=0), widths.repeat(copies, axis=0)
        stands_for, weights = stands_for.repeat(copies), (weights / copies).repeat(copies)
    if len(values) <= 2 * NEAREST:
        return digest
    values = values + widths * (random.random(values.shape, values.dtype) - 0.5)
    return Digest.of(prototypes, replace(rows, values=values, weights=weights), stands_for)


def _coarse_steps(rows: Rows) -> Floats | None:
    """For each value, the step to which it was rounded, or 0. None stands for all zeros.

    A feature counts as rounded only if its step is at least the distance between neighboring rows.
    """
    some = evenly_spaced(rows.values, _ROWS_TO_LOOK_AT)
    # Distinct rows of one feature have no ties, however they were rounded.
    has_ties = (np.diff(np.sort(some, axis=0), axis=0) == 0).any(axis=0) | (rows.width == 1)
    rounded = [
        feature for feature in np.flatnonzero(has_ties) if _has_even_levels(some[:, feature])
    ]
    if not rounded:
        return None
    queries = Rows(evenly_spaced(some, 64), rows.reader)
    closeness = np.median(Codebook.of(rows.values, rows.reader).nearest(queries, 2).distances[:, 1])
    widths = np.zeros_like(rows.values)
    for feature in rounded:
        levels, places = np.unique(rows.values[:, feature], return_inverse=True)
        gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
        steps = np.minimum(gaps[:-1], gaps[1:])[places]
        widths[:, feature] = steps if np.median(steps) > 0.99 * closeness else 0
    return widths if widths.any() else None


def _has_even_levels(column: Floats) -> bool:
    levels, counts = np.unique(column, return_counts=True)
    gaps = np.diff(levels)
    evenness = np.minimum(gaps[:-1], gaps[1:]) / np.maximum(gaps[:-1], gaps[1:])
    return len(levels) > 2 and bool(np.median(evenness.repeat(counts[1:-1])) > _EVEN)
