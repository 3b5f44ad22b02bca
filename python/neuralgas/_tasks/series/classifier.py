"""Classes of whole time series."""

from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from sklearn.base import ClassifierMixin
from sklearn.linear_model import RidgeCV
from sklearn.utils import Tags

from neuralgas._common import blas
from neuralgas._common.parameters import as_generator, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Doubles, Floats, Indices, Seed
from neuralgas._input.arrays import refuse_all_zero, weights_or_ones
from neuralgas._input.classes import accuracy, encode
from neuralgas._input.frames import like_rows_of
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.series import read_series, with_series_tags
from neuralgas._storage.estimator import Estimator
from neuralgas._tasks import calibration
from neuralgas._tasks.series.vocabulary import Vocabulary, spans_of
from neuralgas._training.monitor import Monitor

_PENALTIES = np.logspace(-4, 0, 5)
"""The penalties that the ridge regression tries, each divided by the number of features."""
_AT_ONCE = 1024
"""So many series choose the penalty, and no more have their features in memory at a time."""


@estimator
class SequenceClassifier(ClassifierMixin, Estimator):
    """Gives each whole time series a class.

    It is a ridge regression on the features of ``SequenceFeatures``, and takes the same input.
    The series need no scaling, and may differ in length. The penalty of the ridge and the
    probabilities are set by leaving out one training series at a time.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_window_features)
        The slopes of the regression on the features of windows.
    intercept_ : ndarray of shape (n_classes,)
        With ``coef_``, it gives the logarithms of the probabilities, up to a constant.

    See Also
    --------
    SequenceFeatures : The features, for clustering or drawing whole series.
    neuralgas.plot.evidence : Draws which stretch of a series spoke for its class.

    References
    ----------
    - Hoerl, A. and Kennard, R. (1970). Ridge regression: biased estimation for nonorthogonal
      problems.

    Examples
    --------
    >>> import numpy as np
    >>> import neuralgas as ng
    >>> series = [np.sin(np.arange(60 + k) / (3 + k % 2)) for k in range(20)]
    >>> classifier = ng.SequenceClassifier(random_state=0).fit(series, ["fast", "slow"] * 10)
    >>> classifier.predict([np.sin(np.arange(99) / 4)]).tolist()
    ['slow']
    """

    _: KW_ONLY
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes of the training series."""
        check_parameters(self)
        (names, classes), random = encode(y), as_generator(self.random_state)
        rows = read_series(Reader.of(self, is_fitting=True), X)
        if len(classes) != (count := len(spans_of(rows))):
            raise ValueError(
                f"y has {len(classes)} labels, but there are {count} series. A 2-D array is one "
                "series; if each of its rows is one, pass X[:, :, None]."
            )
        refuse_all_zero(weights := weights_or_ones(sample_weight, count))
        with Monitor("Windows" if self.verbose else None).step(len(rows)), blas.single_threaded():
            vocabulary, features = Vocabulary.learned(rows, random)
            order = random.permutation(np.flatnonzero(weights))
            weights = weights / weights[order].mean()
            first = order[:_AT_ONCE]
            features = vocabulary.features(rows, first) if features is None else features[first]
            slopes, levels, penalty, sharpness = _ridge(
                features, classes[first], len(names), weights[first]
            )
            if len(order) > _AT_ONCE:
                slopes, levels = _large_ridge(vocabulary, rows, order, classes, weights, penalty)
        fitted = {"classes_": names, "coef_": sharpness * slopes, "intercept_": sharpness * levels}
        return self._set_fitted(**rows.reader.attributes(), **fitted, _state=vocabulary)

    def predict(self, X: Any) -> Any:
        """Predict the class of each series.

        Returns
        -------
        ndarray of shape (n_series,)
            The label of each series' likeliest class.
        """
        best = self._scores(self._read(X)).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Doubles:
        """Predict the probability of each class. The probabilities are calibrated, and none is 0.

        Returns
        -------
        ndarray of shape (n_items, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        return calibration.probabilities(self._scores(self._read(X)), 1.0)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy on items whose classes are known.

        Returns
        -------
        float
            The share of the items whose class is predicted.
        """
        return accuracy(self.predict(X), y, sample_weight)

    def explain(self, X: Any) -> Any:
        """Find how much each frame speaks for the predicted class of its series, and against the
        others.

        Each feature's part in the logarithm of the odds is spread over the windows that gave
        the feature. A prototype that wins no window has no place in the series, and is left
        out.

        Returns
        -------
        ndarray of shape (n_frames,), or one for each series
            The evidence of each frame.
        """
        rows = self._read(X)
        evidence, slopes = np.zeros(len(rows)), self.coef_ - self.coef_.mean(axis=0)
        for number, (best, (start, stop)) in enumerate(
            zip(self._scores(rows).argmax(axis=1), spans_of(rows), strict=True)
        ):
            amounts = np.asarray(slopes[best] * self._state.features(rows, [number])[0], np.float32)
            evidence[start:stop] = self._state.core.attribute(rows.values[start:stop], amounts)
        return like_rows_of(X, rows.nested(evidence), "evidence")

    def _read(self, X: Any) -> Rows:
        self._check_fitted()
        return read_series(Reader.of(self), X)

    def _scores(self, rows: Rows) -> Doubles:
        """``einsum`` sums each series alone, so its bits do not depend on the others."""
        blocks = (slice(at, at + _AT_ONCE) for at in range(0, len(rows.layout or ()), _AT_ONCE))
        parts = [
            np.einsum("sf,cf->sc", self._state.features(rows, block), self.coef_)
            for block in blocks
        ]
        return np.asarray(np.vstack(parts) + self.intercept_, np.float64)

    def _complete_loading(self) -> None:
        self._state.check(self.n_features_in_)
        shapes = [(len(self.classes_), len(self._state.centers)), self.classes_.shape]
        tables = (self.coef_, self.intercept_)
        if [table.shape for table in tables] != shapes or not all(
            abs(table).max() < 1e15 for table in tables
        ):
            raise ValueError("The classifier's coefficients do not match its features.")

    def __sklearn_tags__(self) -> Tags:
        return with_series_tags(super().__sklearn_tags__())


def _ridge(
    features: Floats, classes: Indices, n_classes: int, weights: Doubles
) -> tuple[Floats, Floats, float, float]:
    """The slopes, the intercepts, the penalty, and the factor that calibrates the scores."""
    width, targets = features.shape[1], np.eye(n_classes)[classes]
    if len(classes) < 2 or n_classes < 2:
        return np.zeros((n_classes, width), np.float32), targets[0], 1.0, 1.0
    # The scorer's only effect is that the results are the left-out predictions, not their errors.
    ridge = RidgeCV(_PENALTIES * width, scoring=_minus_squared_error, store_cv_results=True)
    blas.interruptible(partial(ridge.fit, features, targets, weights if np.ptp(weights) else None))
    left_out = ridge.cv_results_[..., abs(_PENALTIES * width - ridge.alpha_).argmin()]
    sharpness = calibration.sharpness(left_out, classes, weights)
    return (
        np.ascontiguousarray(ridge.coef_, np.float32),
        ridge.intercept_,
        float(ridge.alpha_),
        sharpness,
    )


def _minus_squared_error(estimator: Any, predictions: Any, targets: Any) -> float:
    return -float(np.square(predictions - targets).mean())


def _large_ridge(
    vocabulary: Vocabulary,
    rows: Rows,
    order: Indices,
    classes: Indices,
    weights: Doubles,
    penalty: float,
) -> tuple[Floats, Floats]:
    """The ridge regression by its normal equations, summed a block of series at a time."""
    width, one_hot = len(vocabulary.centers) + 1, np.eye(classes.max() + 1, dtype=np.float32)
    products, sums = np.zeros((width, width)), np.zeros((width, len(one_hot)))
    for block in np.array_split(np.sort(order), -(-len(order) // _AT_ONCE)):
        roots = np.sqrt(weights[block, None]).astype(np.float32)
        design = (
            np.pad(vocabulary.features(rows, block), [(0, 0), (0, 1)], constant_values=1) * roots
        )
        products += blas.interruptible(partial(np.matmul, design.T, design))
        sums += design.T @ (one_hot[classes[block]] * roots)
    # The second term outweighs the rounding of the float32 products.
    products[np.diag_indices(width - 1)] += max(penalty, 1e-3 * len(order))
    solution = blas.interruptible(
        lambda: cho_solve((np.linalg.cholesky(products).T, False), sums, check_finite=False)
    )
    return np.ascontiguousarray(solution[:-1].T, np.float32), solution[-1]
