"""A recurrent network with fixed weights, to compare the recursive maps with."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import eigs
from scipy.special import softmax
from sklearn.base import ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags

from neuralgas._common import blas
from neuralgas._common.parameters import POSITIVE, Rule, as_generator, check_parameters, integer
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats, Seed
from neuralgas._input.arrays import as_weights, weights_or_ones
from neuralgas._input.classes import Supervision, accuracy, encode
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import read_sequences
from neuralgas._input.summaries import standardization
from neuralgas._input.vectors import check_first_rows, check_values
from neuralgas._settings.space import Space
from neuralgas._storage.estimator import Estimator

_SIGMOID_SLOPE = 1 / 4
_LARGEST_DENSE_EIGENPROBLEM = 200
_STATES_PER_CHUNK = 2**16


@estimator
class ReservoirClassifier(ClassifierMixin, Estimator):
    """Classifies sequences by a random recurrent network and a logistic regression on its state.

    The state starts at 0. After each standardized frame it is ``sigmoid(frame @ input_weights_
    + state @ context_weights_ + biases_)``. The network stays random, and only the regression
    is trained.

    Parameters
    ----------
    n_units : int
        The size of the state, which is at most 5,000.
    input_scale : float
        The standard deviation of what a frame adds to a unit's activation.
    spectral_radius : float
        The largest eigenvalue of the context weights in size, times the sigmoid's steepest
        slope. The memory is longest near 1.
    readout : "vote" or int
        What the regression sees: the mean state over all frames, or the state at this position.
    alpha : float
        The strength of the regression's penalty.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of each channel in training.
    scale_ : ndarray of shape (n_features,)
        The standard deviation of each channel in training.
    input_weights_ : ndarray of shape (n_features, n_units)
        The random weights from a frame to the state.
    context_weights_ : ndarray of shape (n_units, n_units)
        The random weights from one state to the next.
    biases_ : ndarray of shape (n_units,)
        The offset of each unit's activation.
    coef_ : ndarray of shape (n_classes, n_units)
        The slopes of the regression.
    intercept_ : ndarray of shape (n_classes,)
        The intercepts of the regression.

    See Also
    --------
    SequenceClassifier : A classifier of series that is far more accurate on signals.

    References
    ----------
    - Jaeger, H. (2001). The "echo state" approach to analysing and training recurrent neural
      networks.

    Examples
    --------
    >>> import neuralgas as ng
    >>> X = ng.SymbolEncoder().fit_transform(["abc", "cba"] * 5)
    >>> ng.ReservoirClassifier(random_state=0).fit(X, [0, 1] * 5).predict(X[:2]).tolist()
    [0, 1]
    """

    n_units: int = 100
    _: KW_ONLY
    input_scale: float = 2.0
    spectral_radius: float = 0.9
    readout: str | int = "vote"
    alpha: float = 1.0
    random_state: Seed = None

    _own_rules: ClassVar[dict[str, Rule]] = {
        "n_units": integer(1, 5000),
        "input_scale": POSITIVE,
        "spectral_radius": POSITIVE,
        "alpha": POSITIVE,
    }

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes of the training series."""
        check_parameters(self)
        rows, draft = (
            read_sequences(Reader.of(self, is_fitting=True), X, sample_weight),
            clone(self),
        )
        check_first_rows(rows, Space(rows.width))
        draft.classes_, classes = encode(y)
        Supervision(classes).by_row(rows)
        weights = as_weights(sample_weight, len(classes))
        draft.mean_, draft.scale_ = standardization(rows)
        draft._draw_weights(rows.width, as_generator(self.random_state))
        states = draft._states(rows)
        mean, scale = standardization(Rows(states, rows.reader, weights))
        # scikit-learn is renaming its penalty's parameter. Lighter sequences have the same effect.
        lightened = weights_or_ones(weights, len(classes)) / self.alpha
        regression = LogisticRegression(max_iter=10_000)
        with blas.single_threaded():
            regression.fit((states - mean) / scale, classes, sample_weight=lightened)
        # With two classes, scikit-learn leaves out the first one's score of 0.
        missing = len(draft.classes_) - len(regression.coef_)
        draft.coef_ = np.pad(regression.coef_ / scale, [(missing, 0), (0, 0)])
        draft.intercept_ = np.pad(regression.intercept_, (missing, 0)) - draft.coef_ @ mean
        return self._set_fitted(**draft._contents()["attributes"], **rows.reader.attributes())

    def states(self, X: Any) -> Floats:
        """Compute the states that the regression sees. Any other classifier can take them too.

        Returns
        -------
        ndarray of shape (n_sequences, n_units)
            The state of each sequence, as ``readout`` chooses it.
        """
        self._check_fitted()
        rows = read_sequences(Reader.of(self), X)
        check_values(rows, Space(rows.width), is_single=rows.dtype == np.float32)
        return self._states(rows)

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each class.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of ``classes_``.
        """
        probabilities: Floats = softmax(self.states(X) @ self.coef_.T + self.intercept_, axis=1)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class of each series.

        Returns
        -------
        ndarray of shape (n_series,)
            The label of each series' likeliest class.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy on items whose classes are known.

        Returns
        -------
        float
            The share of the items whose class is predicted.
        """
        return accuracy(self.predict(X), y, sample_weight)

    def _draw_weights(self, width: int, random: np.random.Generator) -> None:
        size = self.n_units
        self.input_weights_ = random.normal(0, self.input_scale / np.sqrt(width), (width, size))
        weights = np.empty((size, size))
        for row in weights:  # one large draw could not be interrupted
            random.standard_normal(out=row)
        radius = _spectral_radius(weights) * _SIGMOID_SLOPE
        self.context_weights_ = weights * (self.spectral_radius / radius)
        # States hover around a half, which would otherwise push units into saturation.
        self.biases_ = random.normal(size=size) - self.context_weights_.sum(axis=0) / 2

    def _states(self, rows: Rows) -> Floats:
        """Sequences of like length step together, as many as keep their states in cache."""
        frames, layout = rows.values, rows.layout
        assert layout is not None
        lengths, is_vote = layout.lengths, self.readout == "vote"
        if not is_vote:
            lengths = layout.frames_at(self.readout) - layout.bounds[:-1] + 1
        # sigmoid(a) = (1 + tanh(a / 2)) / 2, and NumPy's tanh is the faster.
        context, dtype = self.context_weights_, frames.dtype
        weights: Floats = np.vstack([context / 2, self.input_weights_ / self.scale_[:, None]]) / 2
        offsets: Floats = (self.biases_ + context.sum(axis=0) / 2) / 2
        weights, offsets, mean = (part.astype(dtype) for part in (weights, offsets, self.mean_))
        order, size = np.argsort(-lengths, kind="stable"), len(context)
        read, step = np.empty((len(order), size)), max(_STATES_PER_CHUNK // size, 64)
        for chosen in np.split(order, range(step, len(order), step)):
            # The longest come first, so those that are still running are a slice.
            starts, running = layout.bounds[chosen], np.cumsum(np.bincount(lengths[chosen]))
            inputs: Floats = np.full((len(chosen), len(weights)), -1, dtype)
            totals: Floats = np.zeros((len(chosen), size))
            for time, count in enumerate(len(chosen) - running[:-1]):
                inputs[:count, size:] = frames[starts[:count] + time] - mean
                states = inputs[:count] @ weights
                states += offsets
                inputs[:count, :size] = np.tanh(states, out=states)
                totals[:count] += states
            read[chosen] = totals / lengths[chosen, None] if is_vote else inputs[:, :size]
        return (1 + read) / 2

    def _complete_loading(self) -> None:
        width, size = self.input_weights_.shape
        [n_classes] = self.classes_.shape
        shapes = {"mean_": (width,), "scale_": (width,), "context_weights_": (size, size)}
        shapes |= {"biases_": (size,), "coef_": (n_classes, size), "intercept_": (n_classes,)}
        if not (
            (self.n_features_in_, n_classes > 1) == (width, True)
            and all(vars(self)[name].shape == shape for name, shape in shapes.items())
            and all(np.isfinite(vars(self)[name]).all() for name in (*shapes, "input_weights_"))
            and (self.scale_ > 0).all()
        ):
            raise ValueError("The classifier's weights are damaged.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _spectral_radius(matrix: Floats) -> float:
    """Finding all eigenvalues of a large matrix takes long, and cannot be interrupted."""
    with blas.single_threaded():
        if len(matrix) <= _LARGEST_DENSE_EIGENPROBLEM:
            values = np.linalg.eigvals(matrix)
        else:
            # Many are nearly as large as the largest, so asking for one alone can miss it.
            options = {"ncv": 60, "v0": np.ones(len(matrix)), "tol": 1e-8}
            values = eigs(matrix, k=8, return_eigenvectors=False, **options)
    return float(np.abs(values).max())
