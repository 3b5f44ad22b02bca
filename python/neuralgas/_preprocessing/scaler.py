"""Standardizes sequences, and gives sequences back, so that it can lead a pipeline."""

from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from neuralgas._common import blas
from neuralgas._common.parameters import FLAG, Rule, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats
from neuralgas._input.arrays import refuse_all_zero
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import read_sequences
from neuralgas._input.summaries import few_at_a_time, standardization
from neuralgas._input.vectors import check_values
from neuralgas._settings.space import Space
from neuralgas._storage.estimator import Estimator

_LEAST_VARIANCE = 0.05
_VALUES_PER_CHUNK = 2**17


@estimator
class SequenceScaler(TransformerMixin, Estimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gives each channel a mean of 0 and a variance of 1 over all frames, and decorrelates them.

    It takes sequences and trees in any form, and returns the same form. NaN stays NaN.

    Parameters
    ----------
    whiten : bool
        Whether to take out what the channels have in common, which would otherwise count
        several times in a distance. Each channel stays as near to itself as it can. A direction
        with less than 5% of a channel's variance may be noise, so it is enlarged only as much
        as one with 5%.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of each channel.
    scale_ : ndarray of shape (n_features,)
        The standard deviation of each channel, or 1 for a constant one.
    whitening_ : ndarray of shape (n_features, n_features), or None
        The matrix by which the standardized frames are multiplied.

    See Also
    --------
    SymbolEncoder : Turns strings into sequences.

    References
    ----------
    - Kessy, A., Lewin, A. and Strimmer, K. (2018). Optimal whitening and decorrelation.

    Examples
    --------
    >>> import neuralgas as ng
    >>> [part.tolist() for part in ng.SequenceScaler().fit_transform([[[0.0]], [[4.0]]])]
    [[[-1.0]], [[1.0]]]
    """

    _: KW_ONLY
    whiten: bool = True

    _own_rules: ClassVar[dict[str, Rule]] = {"whiten": FLAG}

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the means and the spreads of the channels."""
        check_parameters(self)
        rows = _finite_frames(Reader.of(self, is_fitting=True, takes_trees=True), X, sample_weight)
        refuse_all_zero(rows.weights)
        mean, scale = standardization(rows)
        with blas.single_threaded():
            whitening = _whitening(_correlations(rows, mean, scale)) if self.whiten else None
        features = rows.reader.attributes()
        return self._set_fitted(mean_=mean, scale_=scale, whitening_=whitening, **features)

    def transform(self, X: Any) -> Any:
        """Standardize the frames of sequences or trees.

        Returns
        -------
        sequences or trees of the same shape as X
            The standardized frames. NaN stays NaN.
        """
        self._check_fitted()
        rows = _finite_frames(Reader.of(self, takes_trees=True), X, None)
        mix = _mixer(self.whitening_, undo=False)
        return _mapped(lambda part: mix(_standardized(part, self.mean_, self.scale_)), rows)

    def inverse_transform(self, X: Any) -> Any:
        """Take standardized frames back to the units of the data. A model's ``prototypes_`` count
        as one sequence.

        Returns
        -------
        sequences or trees of the same shape as X
            The frames in the units of the data.
        """
        self._check_fitted()
        rows = read_sequences(Reader(type(self).__name__, takes_trees=True), X)
        if rows.width != len(self.mean_):
            raise ValueError(f"X has {rows.width} features, not {len(self.mean_)}.")
        unmix = _mixer(self.whitening_, undo=True)
        return _mapped(lambda part: unmix(part) * self.scale_ + self.mean_, rows)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's setting for the form of the output, and ignore it."""
        return self

    def _complete_loading(self) -> None:
        width = self.n_features_in_
        whitening = np.eye(width) if self.whitening_ is None else self.whitening_
        parts = np.vstack([self.mean_, self.scale_, whitening])
        if parts.shape != (width + 2, width) or not (np.isfinite(parts).all() and parts[1].all()):
            raise ValueError("The scaler's statistics are damaged.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _finite_frames(reader: Reader, X: Any, sample_weight: ArrayLike | None) -> Rows:
    rows = read_sequences(reader, X, sample_weight)
    if np.isinf(rows.values).any():
        check_values(
            replace(rows, reader=rows.reader._replace(allows_missing=True)),
            Space(rows.width),
            is_single=False,
        )
    return rows


def _standardized(frames: Floats, mean: Floats, scale: Floats) -> Floats:
    scaled: Floats = np.subtract(frames, mean, order="C")
    scaled /= scale
    return scaled


def _correlations(rows: Rows, mean: Floats, scale: Floats) -> Floats:
    """Each over the frames in which both channels are observed."""
    products, masses = np.zeros((2, *2 * mean.shape))
    for frames, weights in few_at_a_time(rows):
        scaled, observed = _standardized(frames, mean, scale), np.sqrt(weights)[:, None]
        scaled *= observed
        if (gaps := np.isnan(scaled)).any():
            scaled[gaps], observed = 0, observed * ~gaps
        products += scaled.T @ scaled
        masses += observed.T @ observed
    correlations: Floats = products / np.maximum(masses, 1e-300)
    return correlations


def _whitening(correlations: Floats) -> Floats:
    """The inverse root of the correlations, with each result brought to a variance of 1."""
    variances, axes = np.linalg.eigh(correlations)
    whitening = axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE)) @ axes.T
    left = (whitening * (correlations @ whitening)).sum(axis=0)
    return np.asarray(whitening / np.sqrt(np.where(left > 1e-6, left, np.diag(whitening) ** 2)))


def _mixer(whitening: Floats | None, *, undo: bool) -> Callable[[Floats], Floats]:
    """Multiplies frames by the whitening, or its inverse. Gaps count as their likeliest values."""
    if whitening is None:
        return np.asarray
    whole = np.linalg.inv(whitening) if undo else whitening

    @lru_cache(maxsize=256)
    def matrix(pattern: bytes) -> Floats:
        # The likeliest values are those that make the whitened frame shortest.
        missing = np.frombuffer(pattern, bool)
        free, known = np.linalg.qr(whitening[missing].T)[0], whitening[~missing]
        among_known: Floats = (known - known @ free @ free.T)[:, ~missing]
        return np.linalg.inv(among_known) if undo else among_known

    def mix(frames: Floats) -> Floats:
        mixed: Floats = frames @ whole
        if not (gaps := np.isnan(frames)).any():
            return mixed
        incomplete = np.flatnonzero(gaps.any(axis=1))
        patterns, kinds, counts = np.unique(gaps[incomplete], False, True, True, axis=0)
        groups = np.split(incomplete[np.argsort(kinds.ravel())], np.cumsum(counts))
        for missing, rows in zip(patterns, groups, strict=False):
            cells = np.ix_(rows, ~missing)
            mixed[cells] = frames[cells] @ matrix(missing.tobytes())
        return mixed

    return mix


def _mapped(change: Callable[[Floats], Floats], rows: Rows) -> Any:
    """The changed frames, in the precision and the form of the input."""
    given, layout = rows.values, rows.layout
    assert layout is not None
    frames, step = np.empty(given.shape, given.dtype), 1 + _VALUES_PER_CHUNK // given.shape[1]
    for start in range(0, len(given), step):
        frames[start : start + step] = change(given[start : start + step])
    if not layout.trees:
        return layout.nested(frames)
    trees = [copy(tree) for tree in layout.trees]
    for tree, values in zip(trees, np.split(frames, layout.bounds[1:-1]), strict=True):
        tree.values = values
    return trees if layout.form == "list" else trees[0]
