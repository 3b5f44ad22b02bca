"""Classes from any model's prototypes."""

from __future__ import annotations

import warnings
from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator

from neuralgas._common.parameters import Rule, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats
from neuralgas._input.arrays import as_weights, refuse_all_zero, weights_or_ones
from neuralgas._input.classes import Supervision, accuracy, encode
from neuralgas._input.lazy import looked_up
from neuralgas._input.rows import Rows
from neuralgas._models.access import MODEL, fit_supervised, prototypes_of, with_room_for
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks import voting
from neuralgas._tasks.wrapper import Wrapper


@estimator
class PrototypeClassifier(ClassifierMixin, Wrapper):
    """Gives each item the class of its nearest prototype.

    A prototype's class probabilities are the shares of the training items that it wins. One that
    wins none takes those of the nearest that does.

    Parameters
    ----------
    model : a neuralgas model
        A clone of it is fitted, whose default size grows with the number of classes. In
        scikit-learn's ``FrozenEstimator``, it is used as it is.
    label_weight : float
        From 0 to below 1. Training ranks by ``(1 - label_weight) * squared distance + label_weight
        * squared distance between labels``, which draws prototypes into single classes. Squared
        distances are scaled to a mean of 1 first, so 0.5 means the same on any data. Prediction
        uses the distance alone.
    readout : "vote", "root" or int
        For models of sequences, which give one class to a whole sequence or tree: all frames vote,
        or only the root of a tree (the last frame of a sequence), or only the frame at a position.

    Attributes
    ----------
    model_ : the fitted model
    classes_ : ndarray of shape (n_classes,)
    prototype_probabilities_ : ndarray of shape (n_prototypes, n_classes)
    class_prior_ : ndarray of shape (n_classes,)
        Each class's share of what the prototypes have counted.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> classifier = ng.PrototypeClassifier(ng.NeuralGas(9, random_state=0), label_weight=0.5)
    >>> classifier.fit(X, y).score(X, y) > 0.9
    True
    """

    model: Any
    _: KW_ONLY
    label_weight: float = 0.0
    readout: str | int = "vote"

    _own_rules: ClassVar[dict[str, Rule]] = {"model": MODEL}

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        """Each prototype's likeliest class."""
        labels: NDArray[Any] = self.classes_[self.prototype_probabilities_.argmax(axis=1)]
        return labels

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model and label its prototypes. The labels may be of any hashable type."""
        check_parameters(self)
        names, classes = encode(y)
        weights = as_weights(sample_weight, len(classes))
        refuse_all_zero(weights)
        is_frozen, model = isinstance(self.model, FrozenEstimator), clone(self.model)
        if is_frozen and self.label_weight > 0:
            raise ValueError("label_weight changes training, so it must be 0 for a frozen model.")
        if not is_frozen:
            model = with_room_for(
                model,
                _least_prototypes(len(names)),
                int(np.count_nonzero(weights_or_ones(weights, len(classes)))),
            )
        supervision = Supervision(
            classes, self.label_weight / (1 - self.label_weight), self.readout
        )
        labels = fit_supervised(model, X, weights, supervision) if supervision.odds else None
        if labels is None and not is_frozen:
            model.fit(X, sample_weight=weights)
        prototypes = prototypes_of(model)
        rows = prototypes.read_training(X, weights)
        counts: NDArray[Any]
        if rows.layout is not None:
            counts = voting.class_counts(prototypes, rows, supervision)
        elif labels is not None:
            # A patch may have held none of the last classes.
            counts = np.pad(labels, [(0, 0), (0, len(names) - labels.shape[1])])
            counts /= counts.sum(axis=1, keepdims=True).clip(1e-300)
        else:
            winners = np.asarray(prototypes.winners(rows) if is_frozen else model.labels_)
            cells = winners * len(names) + supervision.by_row(rows)
            counts = np.bincount(
                cells, weights_or_ones(weights, len(cells)), len(prototypes) * len(names)
            ).reshape(-1, len(names))
        totals = counts.sum(axis=1)
        donors = nearest_among(prototypes, totals > 0)
        prior, idle = counts.sum(axis=0) / totals.sum(), np.flatnonzero(totals == 0)
        table = counts.astype(np.float64, copy=False)
        table[idle] = table[donors[idle]]
        table /= totals[donors, None]
        if rows.layout is None:
            _warn_of_silent_classes(
                names[np.unique(classes if weights is None else classes[weights > 0])],
                names[table.argmax(axis=1)],
            )
        return self._set_fitted(
            model_=model, classes_=names, prototype_probabilities_=table, class_prior_=prior
        )

    def predict(self, X: Any) -> Any:
        """The class of each row, item, sequence or tree."""
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        if (rows := prototypes.read(X)).layout is None:
            return looked_up(self.prototype_labels_, prototypes.winners(rows))
        return self.classes_[self._votes(prototypes, rows).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Any:
        """In the order of ``classes_``: those of each item's nearest prototype, or a vote's."""
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        if (rows := prototypes.read(X)).layout is None:
            return looked_up(self.prototype_probabilities_, prototypes.winners(rows))
        return self._votes(prototypes, rows)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of items whose class is predicted."""
        return accuracy(np.asarray(self.predict(X)), y, sample_weight)

    def _votes(self, prototypes: Prototypes, rows: Rows) -> Floats:
        table, prior = self.prototype_probabilities_, self.class_prior_
        return voting.probabilities(prototypes, rows, table, prior, self.readout)

    def _complete_loading(self) -> None:
        table, shape = (
            self.prototype_probabilities_,
            (len(prototypes_of(self.model_)), *self.classes_.shape),
        )
        shapes = (table.shape, self.class_prior_.shape)
        if shapes != (shape, shape[1:]) or not np.allclose(table.sum(axis=1), 1):
            raise ValueError("The classifier's probabilities do not match its model.")


def _least_prototypes(n_classes: int) -> int:
    """Three for each class, or fewer where their table of probabilities would pass 512 MB."""
    return min(3 * n_classes, max(2**26 // max(n_classes, 1), 2))


def _warn_of_silent_classes(classes: NDArray[Any], prototype_labels: NDArray[Any]) -> None:
    predicted = set(prototype_labels.tolist())
    if silent := [name for name in classes.tolist() if name not in predicted]:
        warnings.warn(
            f"{len(silent)} of the {len(classes)} classes, such as {silent[0]!r}, lead at no "
            "prototype and will never be predicted. Take more prototypes, or raise label_weight.",
            ConvergenceWarning,
            stacklevel=3,
        )
