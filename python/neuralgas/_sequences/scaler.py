"""Standardizes sequences, and gives sequences back, so that it can lead a pipeline."""

from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted

from neuralgas._input import refuse_all_zero
from neuralgas._parameters import FLAG, Rule, check_parameters
from neuralgas._sequences.input import Layout, as_frames
from neuralgas._tables import few_at_a_time, moments
from neuralgas._types import Floats, Table

_LEAST_VARIANCE = 0.05
_VALUES_PER_CHUNK = 2**17


class SequenceScaler(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Gives each channel a mean of 0 and a variance of 1 over all frames, and decorrelates them.

    It takes sequences and trees in any form, and returns the same form. NaN stays NaN.

    Parameters
    ----------
    whiten : bool
        Whether to take out what channels have in common, which would otherwise count several times
        in a distance. Each stays as near to itself as it can. A direction with less than 5% of a
        channel's variance is enlarged only as much as one with 5%, since it may be noise.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        The scale of a constant channel is 1.
    whitening_ : ndarray of shape (n_features, n_features), or None
        Multiplies the standardized frames.

    Examples
    --------
    >>> import neuralgas as ng
    >>> [part.tolist() for part in ng.SequenceScaler().fit_transform([[[0.0]], [[4.0]]])]
    [[[-1.0]], [[1.0]]]
    """

    _own_rules: ClassVar[dict[str, Rule]] = {"whiten": FLAG}

    def __init__(self, *, whiten: bool = True) -> None:
        self.whiten = whiten

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """``sample_weight`` has one entry for each sequence."""
        check_parameters(self)
        draft = copy(self)
        frames, layout = draft._frames(X, reset=True)
        weights = layout.frame_weights(sample_weight)
        refuse_all_zero(weights)
        draft.mean_, draft.scale_ = standardization(table := Table(frames, weights))
        draft.whitening_ = _whitening(draft._correlations(table)) if self.whiten else None
        self.__dict__ = draft.__dict__
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frames, layout = self._frames(X, reset=False)
        mix = _mixer(self.whitening_, undo=False)
        return _mapped(lambda part: mix(self._standardized(part)), frames, layout)

    def inverse_transform(self, X: Any) -> Any:
        """Back to the data's units. A model's ``prototypes_`` count as one sequence."""
        check_is_fitted(self)
        scaled, layout = as_frames(BaseEstimator(), X, reset=True)
        if scaled.shape[1] != len(self.mean_):
            raise ValueError(f"X has {scaled.shape[1]} features, not {len(self.mean_)}.")
        unmix = _mixer(self.whitening_, undo=True)
        return _mapped(lambda part: unmix(part) * self.scale_ + self.mean_, scaled, layout)

    def _standardized(self, frames: Floats) -> Floats:
        scaled: Floats = np.subtract(frames, self.mean_, order="C")
        scaled /= self.scale_
        return scaled

    def _correlations(self, table: Table) -> Floats:
        """Each over the frames in which both channels are observed."""
        products, masses = np.zeros((2, *2 * self.mean_.shape))
        for frames, weights in few_at_a_time(table):
            scaled, observed = self._standardized(frames), np.sqrt(weights)[:, None]
            scaled *= observed
            if (gaps := np.isnan(scaled)).any():
                scaled[gaps], observed = 0, observed * ~gaps
            products += scaled.T @ scaled
            masses += observed.T @ observed
        correlations: Floats = products / np.maximum(masses, 1e-300)
        return correlations

    def _frames(self, X: Any, *, reset: bool) -> tuple[Floats, Layout]:
        frames, layout = as_frames(self, X, reset=reset)
        assert_all_finite(frames, allow_nan=True, input_name="X")
        return frames, layout

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def standardization(table: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each channel's mean and scale. What varies only by rounding counts as constant."""
    mean, variance = moments(table)
    scale = np.sqrt(variance)
    return mean, np.where(scale > 1e-12 * np.abs(mean), scale, 1.0)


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


def _mapped(change: Callable[[Floats], Floats], given: Floats, layout: Layout) -> Any:
    """The changed frames, in the precision and the form of the input."""
    frames, step = np.empty(given.shape, given.dtype), 1 + _VALUES_PER_CHUNK // given.shape[1]
    for start in range(0, len(given), step):
        frames[start : start + step] = change(given[start : start + step])
    if not layout.trees:
        return layout.nested(frames)
    trees = [copy(tree) for tree in layout.trees]
    for tree, values in zip(trees, np.split(frames, layout.bounds[1:-1]), strict=True):
        tree.values = values
    return trees if layout.form == "list" else trees[0]
