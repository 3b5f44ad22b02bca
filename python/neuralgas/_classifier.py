"""Classes from any model's prototypes."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_consistent_length

from neuralgas import _storage
from neuralgas._classes import READOUT, accuracy, encode
from neuralgas._input import as_weights, refuse_all_zero
from neuralgas._large.chunks import looked_up
from neuralgas._parameters import Rule, check_parameters, given_parameters
from neuralgas._paths import nearest_among
from neuralgas._sequences import voting
from neuralgas._sequences.base import SequenceModel
from neuralgas._types import Floats, Settings, Supervision
from neuralgas._wrapper import MODEL, Wrapper, unfrozen


class PrototypeClassifier(ClassifierMixin, Wrapper):
    """Gives each item the class of its nearest prototype.

    A prototype's class probabilities are the shares of the training items that it wins. One that
    wins none takes those of the nearest that does.

    Parameters
    ----------
    model : a neuralgas model
        A clone of it is fitted. In scikit-learn's ``FrozenEstimator``, it is used as it is.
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

    _own_rules: ClassVar[dict[str, Rule]] = {
        "model": MODEL,
        "readout": READOUT,
    }

    def __init__(
        self, model: Any, *, label_weight: float = 0.0, readout: str | int = "vote"
    ) -> None:
        self.model = model
        self.label_weight = label_weight
        self.readout = readout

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
        odds = self.label_weight / (1 - self.label_weight)
        shares: NDArray[Any]
        if isinstance(inner := unfrozen(model), SequenceModel):
            if odds:
                model._fit_supervised(X, weights, Supervision(classes, odds, self.readout))
            elif not is_frozen:
                model.fit(X, sample_weight=weights)
            shares = voting.class_counts(inner, X, classes, weights, self.readout)
        elif odds:
            shares = model._fit_supervised(X, weights, Supervision(classes, odds))
            # A patch may have held none of the last classes.
            shares = np.pad(shares, [(0, 0), (0, len(names) - shares.shape[1])])
        else:
            winners = model.predict(X) if is_frozen else model.fit_predict(X, sample_weight=weights)
            winners = np.asarray(winners)
            check_consistent_length(winners, classes)
            n_cells = len(model._fitted()) * len(names)
            shares = np.bincount(winners * len(names) + classes, weights, n_cells).reshape(
                -1, len(names)
            )
        self.prototype_probabilities_ = _probabilities(model, shares)
        self.model_, self.classes_ = model, names
        self.class_prior_ = shares.sum(axis=0) / shares.sum()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row, item, sequence or tree."""
        self._fitted()
        if isinstance(unfrozen(self.model_), SequenceModel):
            labels: NDArray[Any] = self.classes_[self.predict_proba(X).argmax(axis=1)]
        else:
            labels = looked_up(self.prototype_labels_, self.model_.predict(X))
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """In the order of ``classes_``: those of each item's nearest prototype, or a vote's."""
        self._fitted()
        by_prototype = self.prototype_probabilities_
        if isinstance(model := unfrozen(self.model_), SequenceModel):
            return voting.probabilities(model, X, by_prototype, self.class_prior_, self.readout)
        probabilities: Floats = looked_up(by_prototype, model.predict(X))
        return probabilities

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of items whose class is predicted."""
        return accuracy(np.asarray(self.predict(X)), y, sample_weight)

    def _contents(self) -> dict[str, Any]:
        attributes = _storage.fitted_attributes(vars(self))
        return {"parameters": given_parameters(self), "attributes": attributes}

    @classmethod
    def _from_contents(cls, parameters: Settings, attributes: Settings) -> Self:
        classifier = cls(**parameters)
        check_parameters(classifier)
        classifier.model_, classifier.classes_ = attributes["model_"], attributes["classes_"]
        table = classifier.prototype_probabilities_ = attributes["prototype_probabilities_"]
        prior = classifier.class_prior_ = attributes["class_prior_"]
        shape = (len(classifier.model_._fitted()), *classifier.classes_.shape)
        if (table.shape, prior.shape) != (shape, shape[1:]) or not np.allclose(
            table.sum(axis=1), 1
        ):
            raise ValueError("The classifier's probabilities do not match its model.")
        return classifier


def _probabilities(model: Any, shares: NDArray[Any]) -> Floats:
    totals = shares.sum(axis=1)
    donors = nearest_among(model, totals > 0)
    probabilities: Floats = shares[donors] / totals[donors, None]
    return probabilities
