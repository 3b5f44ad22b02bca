"""Gives the prototypes of any model their classes, and finds how far to trust those."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.classes import Supervision
from neuralgas._input.rows import Rows
from neuralgas._models.access import fit_supervised, prototypes_of
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks import calibration
from neuralgas._tasks.classification import voting

_N_RECOUNTS = 10
"""The number of folds. With fewer, the held-out accuracy of a small set is too low."""


class Labeling(NamedTuple):
    prototypes: Prototypes
    rows: Rows
    """The training items, as the prototypes read them."""
    table: Doubles
    """Each prototype's share of each class."""
    prior: Doubles
    winners: Any
    """The winners of the training items, unless those are sequences."""

    @classmethod
    def of(cls, model: Any, X: Any, weights: Doubles | None, supervision: Supervision) -> Labeling:
        """It fits the model, unless that is frozen."""
        is_frozen, n_classes = isinstance(model, FrozenEstimator), supervision.n_classes
        labels = fit_supervised(model, X, weights, supervision) if supervision.odds else None
        if labels is None and not is_frozen:
            model.fit(X, sample_weight=weights)
        prototypes = prototypes_of(model)
        rows = prototypes.read_training(X, weights)
        if rows.layout is not None:
            return cls.counted(prototypes, rows, voting.class_counts(prototypes, rows, supervision))
        winners = np.asarray(prototypes.winners(rows) if is_frozen else model.labels_)
        counts: Any
        if labels is None:
            cells, size = (
                winners * n_classes + supervision.by_row(rows),
                len(prototypes) * n_classes,
            )
            counts = np.bincount(cells, weights_or_ones(weights, len(cells)), size)
        else:
            # A patch may have held none of the last classes.
            counts = np.pad(labels, [(0, 0), (0, n_classes - labels.shape[1])])
            counts /= counts.sum(axis=1, keepdims=True).clip(1e-300)
        return cls.counted(prototypes, rows, counts.reshape(-1, n_classes), winners)

    @classmethod
    def counted(
        cls, prototypes: Prototypes, rows: Rows, counts: Any, winners: Any = None
    ) -> Labeling:
        """A prototype that has counted nothing takes the shares of the nearest that has."""
        totals = counts.sum(axis=1)
        donors = nearest_among(prototypes, totals > 0)
        prior, idle = counts.sum(axis=0) / totals.sum(), np.flatnonzero(totals == 0)
        table = counts.astype(np.float64, copy=False)
        table[idle] = table[donors[idle]]
        table /= totals[donors, None]
        return cls(prototypes, rows, table, prior, winners)

    def hits(self) -> Doubles:
        return np.asarray(np.bincount(self.winners, self.rows.weights, len(self.table)), np.float64)

    def evidence(self, readout: int | str, items: Indices) -> Floats:
        return voting.evidence(self.prototypes, self.rows, self.table, self.prior, readout, items)


def doubts(found: Labeling, model: Any, X: Any, supervision: Supervision) -> Doubles:
    """For each prototype, the share of its probabilities that is spread evenly over the classes."""
    classes, hits = supervision.classes, found.hits()
    weights = weights_or_ones(found.rows.weights, len(classes))
    if supervision.odds and (is_out := _last_quarter(classes, weights)).any():
        other = _without(is_out, model, X, weights, supervision)
        totals = other.hits()[other.winners]
        own, weights = totals * other.table[other.winners, classes], weights * is_out
    else:
        # The prototypes have not seen the labels, so an item is held out by not counting it. A
        # weight above 1 stands for repeats, of which one is held out.
        single = np.minimum(weights, 1)
        totals = (hits[found.winners] - single).clip(0)
        own = (hits[found.winners] * found.table[found.winners, classes] - single).clip(0)
    imagined = calibration.imagined_items(own, totals, weights, supervision.n_classes)
    # An idle prototype has borrowed its shares, which count as those of the least busy one.
    return np.asarray(imagined / (imagined + np.maximum(hits, hits[hits > 0].min())))


def sharpness(found: Labeling, model: Any, X: Any, supervision: Supervision) -> float:
    """What multiplies the evidence of a sequence, from sequences whose labels were not counted."""
    rows, classes = found.rows, supervision.classes
    assert rows.layout is not None
    weights = weights_or_ones(rows.weights, len(rows))[rows.layout.bounds[:-1]]
    trials: Iterable[tuple[Indices, Labeling]]
    if not supervision.odds:
        trials = _recounted(found, supervision, _folds(classes, weights, _N_RECOUNTS))
    elif (is_out := _last_quarter(classes, weights)).any():
        trials = [(np.flatnonzero(is_out), _without(is_out, model, X, weights, supervision))]
    else:
        trials = []
    scores, is_tested = (
        np.zeros((len(classes), supervision.n_classes)),
        np.zeros(len(classes), bool),
    )
    for items, other in trials:
        scores[items], is_tested[items] = other.evidence(supervision.readout, items), True
    return calibration.sharpness(scores[is_tested], classes[is_tested], weights[is_tested])


def _recounted(
    found: Labeling, supervision: Supervision, folds: Indices
) -> Iterator[tuple[Indices, Labeling]]:
    """The sequences of each fold, and the labeling that the other sequences give."""
    count = partial(voting.class_counts, found.prototypes, found.rows, supervision)
    total = count()
    for fold in np.unique(folds[folds >= 0]):
        items = np.flatnonzero(folds == fold)
        others = total - count(items)
        # What rounding leaves of the fold's own counts would give its classes away.
        others[others < 1e-9 * total] = 0
        yield items, Labeling.counted(found.prototypes, found.rows, others)


def _folds(classes: Indices, weights: Doubles, n_folds: int) -> Indices:
    """The items of each class take turns. Those of weight 0, and of a class of one, get -1."""
    folds, counted = np.full(len(classes), -1), np.flatnonzero(weights)
    counted = counted[np.bincount(classes[counted])[classes[counted]] > 1]
    order = counted[np.argsort(classes[counted], kind="stable")]
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def _last_quarter(classes: Indices, weights: Doubles) -> NDArray[np.bool_]:
    """The items to hold out from a model that sees the labels, and so must be trained again."""
    return np.asarray(_folds(classes, weights, 4) == 3)


def _without(
    is_out: Any, model: Any, X: Any, weights: Doubles, supervision: Supervision
) -> Labeling:
    quiet = clone(model).set_params(callback=None, verbose=False)
    return Labeling.of(quiet, X, weights * ~is_out, supervision)
