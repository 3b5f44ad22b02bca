"""One vector for each time series."""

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

    It learns a few thousand prototypes of short and long windows. A series gets two features
    for each prototype: how often that prototype is the nearest to one of its windows, and how
    close any window comes to it. The features are standardized by those of the training series.
    The manual's page on classes of series has the formulas.

    See Also
    --------
    SequenceClassifier : A classifier on these features.

    References
    ----------
    - Baydogan, M., Runger, G. and Tuv, E. (2013). A bag-of-features framework to classify time
      series.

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
        """Learn the prototypes of windows, and compute the features of the same series.

        Returns
        -------
        ndarray of shape (n_series, n_window_features)
            A row for each series.
        """
        rows, features = self._fit(X)
        return (self._state.features(rows) if features is None else features).astype(
            rows.dtype, copy=False
        )

    def transform(self, X: Any) -> Any:
        """Compute the features of each series. They do not depend on the other series.

        Returns
        -------
        ndarray of shape (n_series, n_window_features)
            A row for each series.
        """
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
