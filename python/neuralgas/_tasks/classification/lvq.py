"""The default classifier: prototypes of each class, moved to tell the classes apart.

It measures in coordinates in which the rows scatter evenly around their prototypes, so a direction
in which a class varies anyway counts for little. ``docs/classification.md`` has the formulas.
"""

import math
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.arrays import evenly_spaced, weights_or_ones
from neuralgas._input.rows import Rows
from neuralgas._tasks import calibration
from neuralgas._tasks.sketch import principal_axes
from neuralgas._training.splitting import cell_means, quick_cells

ROWS_PER_PROTOTYPE = 10
MOST_PROTOTYPES = 600
"""More did not help on the real sets, and each one slows prediction."""
_BALANCE = 0.7
"""A class's share of the prototypes grows with this power of its size."""

_MOST_AXES = 96
_RIDGE = 0.1
"""This share of the mean scatter, and the ratio of axes to rows, is added to that on each axis."""
_SCATTER = 2.0
"""The mean squared distance from a row to its first prototype, in the coordinates."""

_N_STEPS, _BATCH = 200, 256
_MOST_ROWS, _MOST_VALUES = 50_000, 2**25
_UNEVEN = 3
"""If the features' spreads differ by this factor, standardizing them is tried as well."""


@record
class Discriminant:
    """The core's ``Discriminant`` describes the fields."""

    centers: Doubles
    units: Doubles
    axes: Floats
    prototypes: Floats
    labels: Indices
    n_classes: int
    sharpness: float = 1.0
    """The power of the classes' weights that makes their shares honest."""

    @cached_property
    def core(self) -> _core.Discriminant:
        return _core.Discriminant(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """For Dask's workers."""
        return Discriminant, tuple(getattr(self, field.name) for field in fields(self))

    def classes(self, chunk: Rows) -> Indices:
        return self.core.classes(chunk.values, chunk.reader.n_threads)

    def scores(self, chunk: Rows) -> Doubles:
        return np.log(self.core.weights(chunk.values, chunk.reader.n_threads) + 1e-12)

    def probabilities(self, chunk: Rows) -> Doubles:
        return calibration.probabilities(self.scores(chunk), self.sharpness)

    def vectors(self) -> Doubles:
        """The prototypes in the features of the rows."""
        with blas.single_threaded():
            standard = self.prototypes @ np.linalg.pinv(self.axes.T.astype(np.float64))
        return np.asarray(self.centers + self.units * standard)

    def relevances(self, spreads: Doubles) -> Doubles:
        """How far a usual change of each feature moves a row between rival prototypes."""
        places, labels = (
            evenly_spaced(part, MOST_PROTOTYPES) for part in (self.prototypes, self.labels)
        )
        with blas.single_threaded():
            squares = np.square(places).sum(axis=1) - 2 * places @ places.T
            rivals = np.where(labels[:, None] == labels, np.inf, squares).argmin(axis=1)
            slopes = (places - places[rivals]).astype(np.float64) @ self.axes
        effects = np.square(slopes * (spreads / self.units)).mean(axis=0) + 1e-300
        return np.asarray(effects / effects.sum())


class _Sample(NamedTuple):
    rows: Rows
    """They are in memory, shuffled, and all have a class and a weight."""
    n_classes: int
    n_prototypes: int

    @property
    def classes(self) -> Indices:
        assert self.rows.classes is not None
        return self.rows.classes

    def part(self, which: Any) -> _Sample:
        count = self.n_prototypes * int(which.sum()) // len(which)
        return _Sample(self.rows.picked(np.flatnonzero(which)), self.n_classes, count)


def learned(
    rows: Rows, n_classes: int, random: np.random.Generator
) -> tuple[Discriminant, Doubles]:
    """The prototypes for rows that have classes, and the relevance of each feature."""
    sample = _sample_of(rows, n_classes, random)
    values = sample.rows.values
    centers, spreads = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    spreads = np.where(np.ptp(values, axis=0) > 0, spreads, 0)
    varying = spreads[spreads > 0] if spreads.any() else np.ones(1)
    choices = [np.full(rows.width, varying.max())]
    if varying.max() > _UNEVEN * np.quantile(varying, 0.25):
        choices.append(np.where(spreads > 0, spreads, varying.max()))
    # Every fourth row of each class is held out, to choose the units and to calibrate.
    is_out = _places_in_class(sample.classes) % 4 == 3
    known, new = sample.part(~is_out), sample.part(is_out & (is_out.cumsum() <= 2**22 // n_classes))
    with blas.single_threaded():
        trials = [_trained(known, centers, units, random) for units in choices[: 2 * is_out.any()]]
        verdicts = [_verdict(trial, new) for trial in trials] or [(0.0, 0.3)]
        # The given units stay unless the others are better by a standard error.
        margin = math.sqrt(verdicts[0][0] / max(len(new.rows), 1))
        best = int(verdicts[-1][0] < verdicts[0][0] - margin)
        found = replace(
            _trained(sample, centers, choices[best], random), sharpness=verdicts[best][1]
        )
    return found, found.relevances(spreads)


def _sample_of(rows: Rows, n_classes: int, random: np.random.Generator) -> _Sample:
    """Large classes are thinned before small ones, and their rows weigh more to make up for it."""
    assert rows.classes is not None
    order = random.permutation(len(rows))
    order = order if rows.weights is None else order[rows.weights[order] > 0]
    size = max(min(_MOST_ROWS, _MOST_VALUES // rows.width), 4 * n_classes)
    picked = np.sort(order[np.argsort(_places_in_class(rows.classes[order]), kind="stable")[:size]])
    sample = rows.take(picked).picked(random.permutation(len(picked)))
    assert sample.classes is not None
    weights = weights_or_ones(sample.weights, len(sample))
    totals = np.bincount(rows.classes, rows.weights, n_classes)[sample.classes]
    weights = (
        weights / np.bincount(sample.classes, weights)[sample.classes] * (totals / totals.max())
    )
    count = min(len(picked) // ROWS_PER_PROTOTYPE, max(MOST_PROTOTYPES, 3 * n_classes))
    return _Sample(replace(sample, weights=weights), n_classes, count)


def _places_in_class(classes: Indices) -> Indices:
    """How many earlier rows have the class of each."""
    order, counts = (
        np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable"),
        np.bincount(classes),
    )
    places = np.empty(len(classes), np.int64)
    places[order] = np.arange(len(classes)) - (counts.cumsum() - counts).repeat(counts)
    return places


def _verdict(trial: Discriminant, new: _Sample) -> tuple[float, float]:
    """The share of held-out rows that are wrong, and the sharpness that suits them."""
    scores, weights = trial.scores(new.rows), new.rows.weights
    wrong = float(np.average(scores.argmax(axis=1) != new.classes, weights=weights))
    return wrong, calibration.sharpness(scores, new.classes, weights)


def _trained(
    sample: _Sample, centers: Doubles, units: Doubles, random: np.random.Generator
) -> Discriminant:
    rows, classes = sample.rows, sample.classes
    standard = (rows.values - centers.astype(rows.dtype)) / units.astype(rows.dtype)
    axes = principal_axes(evenly_spaced(standard, 4000), _MOST_AXES)[0]
    points = np.asarray(standard @ axes.T, np.float32)
    cells = _cells(points, sample)
    scatter = (points - cell_means(points, cells)[cells]).astype(np.float64)
    variances, turn = np.linalg.eigh(scatter.T @ scatter / len(points))
    # Where each row has a prototype of its own, there is no scatter to go by.
    mean = max(float(variances.mean()), 1e-8)
    variances = np.asarray(variances.clip(0))
    padded = variances + (_RIDGE + len(axes) / len(points)) * mean
    whitening = turn * np.sqrt(_SCATTER / padded / max(float((variances / padded).sum()), 0.1))
    points = points @ whitening.astype(np.float32)
    cells = _cells(points, sample)
    labels = np.zeros(cells.max() + 1, np.int64)
    labels[cells] = classes
    weights = weights_or_ones(rows.weights, len(rows))
    batches = random.choice(
        len(rows), (_N_STEPS, min(_BATCH, 2 * len(rows))), p=weights / weights.sum()
    )
    start = np.ascontiguousarray(cell_means(points, cells))
    prototypes = _core.separated(points, classes, start, labels, batches, rows.reader.n_threads)
    axes = np.asarray(whitening.T @ axes, np.float32)
    return Discriminant(centers, units, axes, prototypes, labels, sample.n_classes)


def _cells(points: Floats, sample: _Sample) -> Indices:
    """Divides each class by k-means. The cells are numbered through all classes."""
    sizes = np.bincount(sample.classes)
    spare, claims = max(sample.n_prototypes - int(np.count_nonzero(sizes)), 0), sizes**_BALANCE
    counts = 1 + (spare * claims / claims.sum()).astype(np.int64)
    by_class = np.split(np.argsort(sample.classes, kind="stable"), sizes.cumsum()[:-1])
    cells, first = np.zeros(len(points), np.int64), 0
    for members, count in zip(by_class, counts.tolist(), strict=True):
        if len(members):
            cells[members] = first + quick_cells(
                points[members], count, sample.rows.reader.n_threads
            )
            first = int(cells[members].max()) + 1
    return cells
