"""One vector for each time series."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from neuralgas._common.parameters import as_generator, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats, Seed
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.series import read_series, with_series_tags
from neuralgas._storage.estimator import Estimator
from neuralgas._tasks.series.vocabulary import Vocabulary
from neuralgas._training.monitor import Monitor


@estimator
class SequenceFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Turns each time series into one vector, so that whole series can be grouped and drawn.

    It learns a few thousand prototypes of short and long windows. A series gets two features for
    each: how often the prototype wins one of its windows, and how close any window comes to it.
    The features are standardized by those of the training series.
    ``docs/series.md`` has the formulas.

    ``X`` is a list of series of shape (n_frames,) or (n_frames, n_channels), or one array of shape
    (n_series, n_frames, n_channels). The series may differ in length. NaN is a missing value, and
    at either end of a series it is padding.

    Parameters
    ----------
    random_state : int or NumPy generator, optional
    n_threads : int, optional
        By default all cores. The result does not depend on it.
    verbose : bool, default False
        Whether ``fit`` shows a progress bar.

    See Also
    --------
    SequenceClassifier : A classifier on these features.

    Examples
    --------
    >>> import numpy as np
    >>> import neuralgas as ng
    >>> series = [np.sin(np.arange(length) / 5) for length in range(50, 80)]
    >>> len(ng.SequenceFeatures(random_state=0).fit_transform(series))
    30
    """

    _: KW_ONLY
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn the prototypes of windows. A call that fails changes nothing."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: None = None) -> Any:
        """``fit``, and then ``transform`` of the same series."""
        rows, features = self._fit(X)
        return (self._state.features(rows) if features is None else features).astype(
            rows.dtype, copy=False
        )

    def transform(self, X: Any) -> Any:
        """A row of features for each series. It does not depend on the other series."""
        self._check_fitted()
        rows = read_series(Reader.of(self), X)
        return self._state.features(rows).astype(rows.dtype, copy=False)

    def _fit(self, X: Any) -> tuple[Rows, Floats | None]:
        check_parameters(self)
        rows = read_series(Reader.of(self, is_fitting=True), X)
        with Monitor("Windows" if self.verbose else None).step(len(rows)):
            vocabulary, features = Vocabulary.learned(rows, as_generator(self.random_state))
        self._set_fitted(**rows.reader.attributes(), _state=vocabulary)
        return rows, features

    @property
    def _n_features_out(self) -> int:
        return len(self._state.centers)

    def _complete_loading(self) -> None:
        self._state.check(self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        return with_series_tags(super().__sklearn_tags__())
