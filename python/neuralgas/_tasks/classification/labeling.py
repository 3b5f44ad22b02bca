"""Gives the prototypes of any model their classes, and finds how far to trust those."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import weights_or_ones
from neuralgas._input.classes import Supervision
from neuralgas._input.rows import Rows
from neuralgas._models.access import fit_supervised, prototypes_of
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks import calibration
from neuralgas._tasks.classification import voting

_N_FOLDS = 4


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

    def evidence(self, readout: int | str) -> Floats:
        return voting.evidence(self.prototypes, self.rows, self.table, self.prior, readout)


def doubts(found: Labeling, model: Any, X: Any, supervision: Supervision) -> Doubles:
    """For each prototype, the share of its probabilities that is spread evenly over the classes."""
    classes, hits = supervision.classes, found.hits()
    weights = weights_or_ones(found.rows.weights, len(classes))
    if supervision.odds and (is_out := _folds(classes, weights) == _N_FOLDS - 1).any():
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
    folds, scores = _folds(classes, weights), np.zeros((len(classes), supervision.n_classes))
    # A supervised model must be trained again for each fold, so it gets only one.
    tested = {*folds[folds >= (_N_FOLDS - 1 if supervision.odds else 0)].tolist()}
    for fold in tested:
        if supervision.odds:
            other = _without(folds == fold, model, X, weights, supervision)
        else:
            kept = replace(rows, weights=(weights * (folds != fold)).repeat(rows.layout.lengths))
            other = Labeling.counted(
                found.prototypes, kept, voting.class_counts(found.prototypes, kept, supervision)
            )
        scores[folds == fold] = other.evidence(supervision.readout)[folds == fold]
    is_tested = np.isin(folds, [*tested])
    return calibration.sharpness(scores[is_tested], classes[is_tested], weights[is_tested])


def _folds(classes: Any, weights: Doubles) -> Any:
    """The items of each class take turns. Those of weight 0, and of a class of one, get -1."""
    folds, counted = np.full(len(classes), -1), np.flatnonzero(weights)
    counted = counted[np.bincount(classes[counted])[classes[counted]] > 1]
    order = counted[np.argsort(classes[counted], kind="stable")]
    folds[order] = np.arange(len(order)) % _N_FOLDS
    return folds


def _without(
    is_out: Any, model: Any, X: Any, weights: Doubles, supervision: Supervision
) -> Labeling:
    quiet = clone(model).set_params(callback=None, verbose=False)
    return Labeling.of(quiet, X, weights * ~is_out, supervision)
