"""Classes from prototypes that are trained for them, or from those of any model."""

import warnings
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator

from neuralgas._common.parameters import NONE, Rule, as_generator, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Doubles, Floats, Seed
from neuralgas._input.arrays import as_weights, refuse_all_zero, weights_or_ones
from neuralgas._input.classes import Supervision, accuracy, encode
from neuralgas._input.lazy import looked_up
from neuralgas._input.measured import Measured
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.vectors import by_dense_blocks, refuse_errors
from neuralgas._models.access import MODEL, holding, prototypes_of, with_room_for
from neuralgas._models.gas import VectorQuantizer
from neuralgas._prototypes.codebook import Codebook
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks import calibration
from neuralgas._tasks.classification import labeling, lvq, voting
from neuralgas._tasks.codebook import read_table, refuse_too_wide
from neuralgas._tasks.wrapper import Wrapper, with_own_options
from neuralgas._training.monitor import Monitor


@estimator
class PrototypeClassifier(ClassifierMixin, Wrapper):
    """Gives each item the class of the prototypes that are near it.

    With no model, it trains prototypes of each class to tell the classes apart, which is called
    learning vector quantization. With a model, an item gets the class of its nearest prototype,
    and a prototype has the class of the training items that it wins. In both cases the
    probabilities are calibrated on items that were held out. The manual's page on classification
    has the formulas.

    Parameters
    ----------
    model : neuralgas model
        The model whose prototypes get classes. A clone of it is fitted, unless it is in
        scikit-learn's ``FrozenEstimator``, and its default size grows with the number of
        classes. None trains one prototype for ten rows, up to 600, and at least one for each
        class. Those learn from a sample of 50,000 rows, on at most 96 principal components.
    label_weight : float
        How much the labels shape the training of a given model, from 0 to below 1. Training
        ranks by ``(1 - label_weight) * squared distance + label_weight * squared distance
        between labels``, which draws prototypes into single classes. Squared distances are
        first scaled to a mean of 1, so 0.5 means the same on any data. Prediction uses the
        distance alone.
    readout : "vote", "root" or int
        With a model of sequences, which frames decide the class: all of them, the root of a
        tree or the last frame of a sequence, or the frame at this position.

    Attributes
    ----------
    model_ : fitted model
        The model that holds the prototypes. By default it is a ``VectorQuantizer``, in the
        units of the features.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        The likeliest class of each prototype.
    prototype_probabilities_ : ndarray of shape (n_prototypes, n_classes)
        Each prototype's share of each class, before calibration.
    prototype_doubts_ : ndarray of shape (n_prototypes,)
        With a given model, the part of each prototype's shares that calibration spreads evenly
        over the classes.
    sharpness_ : float
        With a model of sequences, the factor by which calibration multiplies the mean vote of
        the frames.
    class_prior_ : ndarray of shape (n_classes,)
        Each class's share of all that the prototypes have counted.
    feature_relevances_ : ndarray of shape (n_features,)
        Without a given model, each feature's part in telling the classes apart. The parts sum
        to 1.

    See Also
    --------
    SequenceClassifier : Classes of whole time series.
    PrototypeRegressor : Numbers in place of classes.

    References
    ----------
    - Seo, S. and Obermayer, K. (2003). Soft learning vector quantization.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ng.PrototypeClassifier(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    model: Any = None
    _: KW_ONLY
    label_weight: float = 0.0
    readout: str | int = "vote"
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _own_rules: ClassVar[dict[str, Rule]] = {"model": MODEL | NONE}

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        """Each prototype's likeliest class."""
        labels: NDArray[Any] = self.classes_[self.prototype_probabilities_.argmax(axis=1)]
        return labels

    @property
    def prototype_probabilities_(self) -> Doubles:
        if found := self._discriminant:
            return np.asarray(found.labels[:, None] == np.arange(found.n_classes), np.float64)
        if "prototype_probabilities_" not in vars(self):
            raise AttributeError("This PrototypeClassifier is not fitted yet. Call fit first.")
        table: Doubles = vars(self)["prototype_probabilities_"]
        return table

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes of the training items."""
        check_parameters(self)
        names, classes = encode(y)
        weights = as_weights(sample_weight, len(classes))
        refuse_all_zero(weights)
        odds = self.label_weight / (1 - self.label_weight)
        supervision, random = (
            Supervision(classes, odds, self.readout),
            as_generator(self.random_state),
        )
        if self.model is None and not isinstance(X, Measured):
            return self._set_fitted(
                classes_=names, **self._trained(X, weights, supervision, random)
            )
        model = self._model_for(X, len(names), weights_or_ones(weights, len(classes)), random)
        untrained, found = clone(model), labeling.Labeling.of(model, X, weights, supervision)
        fitted = {"prototype_probabilities_": found.table, "class_prior_": found.prior}
        if found.rows.layout is not None:
            sharpness = labeling.sharpness(found, untrained, X, supervision)
            return self._set_fitted(model_=model, classes_=names, sharpness_=sharpness, **fitted)
        present = np.unique(classes if weights is None else classes[weights > 0])
        _warn_of_silent_classes(names[present], names[found.table.argmax(axis=1)])
        doubts = labeling.doubts(found, untrained, X, supervision)
        return self._set_fitted(model_=model, classes_=names, prototype_doubts_=doubts, **fitted)

    def predict(self, X: Any) -> Any:
        """Predict the class of each row, item, sequence or tree.

        Returns
        -------
        ndarray of shape (n_items,)
            The label of each item's likeliest class.
        """
        prototypes, rows = self._read(X)
        if found := self._discriminant:
            classes = rows.by_row(partial(by_dense_blocks, found.classes), 1, np.int64)
            return looked_up(self.classes_, classes[:, 0])
        if rows.layout is None:
            return looked_up(self.prototype_labels_, prototypes.winners(rows))
        return self.classes_[self._evidence(prototypes, rows).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Any:
        """Predict the probability of each class. The probabilities are calibrated, and none is 0.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        prototypes, rows = self._read(X)
        if found := self._discriminant:
            job = partial(by_dense_blocks, found.probabilities)
            return rows.by_row(job, found.n_classes, np.float64)
        # A classifier that 0.1 saved has no calibration, and answers as it did.
        if rows.layout is None:
            table, doubts = (
                self.prototype_probabilities_,
                getattr(self, "prototype_doubts_", np.zeros(1))[:, None],
            )
            return looked_up(
                (1 - doubts) * table + doubts / table.shape[1], prototypes.winners(rows)
            )
        n_votes = rows.layout.lengths[:, None] if self.readout == "vote" else 1
        return calibration.probabilities(
            self._evidence(prototypes, rows), vars(self).get("sharpness_", n_votes)
        )

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy on items whose classes are known.

        Returns
        -------
        float
            The share of the items whose class is predicted.
        """
        return accuracy(np.asarray(self.predict(X)), y, sample_weight)

    @property
    def _discriminant(self) -> lvq.Discriminant | None:
        """The prototypes of the default model."""
        return vars(self).get("_state")

    def _trained(
        self, X: Any, weights: Doubles | None, supervision: Supervision, random: np.random.Generator
    ) -> dict[str, Any]:
        rows = read_table(Reader.of(self, is_fitting=True), X, weights)
        refuse_too_wide(rows)
        rows = replace(rows, classes=supervision.by_row(rows))
        with Monitor("Classes" if self.verbose else None).step(len(rows)):
            found, relevances = lvq.learned(rows, supervision.n_classes, random)
        model = VectorQuantizer(len(found.labels), n_threads=self.n_threads)
        totals = np.bincount(supervision.classes, weights)
        return {
            "model_": holding(model, Codebook.of(found.vectors().astype(rows.dtype), rows.reader)),
            "class_prior_": totals / totals.sum(),
            "feature_relevances_": relevances,
            "_state": found,
        }

    def _model_for(
        self, X: Any, n_classes: int, weights: Doubles, random: np.random.Generator
    ) -> Any:
        if isinstance(self.model, FrozenEstimator):
            if self.label_weight > 0:
                raise ValueError(
                    "label_weight changes training, so it must be 0 for a frozen model."
                )
            return self.model
        given = self.model
        if given is None:  # the rows have errors, which the default's coordinates would mix up
            size = min(max(lvq.MOST_PROTOTYPES, 3 * n_classes), len(X) // 5)
            given = VectorQuantizer(max(size, 1), n_epochs=10)
        model = with_own_options(self, given, int(random.integers(2**31)))
        return with_room_for(model, _least_prototypes(n_classes), int(np.count_nonzero(weights)))

    def _read(self, X: Any) -> tuple[Prototypes, Rows]:
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        rows = prototypes.read(X)
        if self._discriminant:
            refuse_errors(rows)
        return prototypes, rows

    def _evidence(self, prototypes: Prototypes, rows: Rows) -> Floats:
        table, prior = self.prototype_probabilities_, self.class_prior_
        return voting.evidence(prototypes, rows, table, prior, self.readout)

    def _complete_loading(self) -> None:
        shape = (len(prototypes_of(self.model_)), *self.classes_.shape)
        if found := self._discriminant:
            is_whole = bool(found.core) and (len(found.labels), found.n_classes) == shape
            is_whole &= 0 < found.sharpness < 1e30
        else:
            table, doubts = (
                self.prototype_probabilities_,
                vars(self).get("prototype_doubts_", np.zeros(shape[0])),
            )
            is_whole = table.shape == shape and np.allclose(table.sum(axis=1), 1)
            is_whole &= doubts.shape == shape[:1] and 0 <= doubts.min() <= doubts.max() <= 1
            is_whole &= 0 < vars(self).get("sharpness_", 1) < 1e30
        if not (is_whole and self.class_prior_.shape == shape[1:]):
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
