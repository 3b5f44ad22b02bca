"""Numbers with error bars, from any model's prototypes."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags

from neuralgas._common.parameters import NONE, Rule, as_generator, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Doubles, Seed
from neuralgas._input.arrays import as_targets, as_weights, refuse_all_zero
from neuralgas._input.reader import Reader
from neuralgas._models.access import MODEL, prototypes_of
from neuralgas._tasks.regression.blending import Regression
from neuralgas._tasks.regression.default import default_model
from neuralgas._tasks.wrapper import Wrapper, with_own_options


@estimator
class PrototypeRegressor(RegressorMixin, Wrapper):
    """Predicts numbers, and how far off they may be, from the prototypes that are near an item.

    Each prototype keeps the mean target of the training items that it wins, and a prediction
    blends those of the nearest prototypes. The error bars come from the errors that the training
    items have when each is left out. The manual's page on regression has the formulas.

    Parameters
    ----------
    model : neuralgas model
        The model whose prototypes get targets. A clone of it is fitted, unless it is in
        scikit-learn's ``FrozenEstimator``. None takes a ``VectorQuantizer`` with a prototype
        for each distinct row, up to 16,384. That takes missing values, and weighs the features
        by how much they say of the targets.

    Attributes
    ----------
    model_ : fitted model
        The model that holds the prototypes.
    prototype_targets_ : ndarray of shape (n_prototypes,) or (n_prototypes, n_targets)
        The mean target of each prototype. One that wins no item has the target of the nearest
        that does.
    n_nearest_ : int
        The number of prototypes that a prediction blends.

    See Also
    --------
    Measured : Rows whose values have standard errors.
    PrototypeClassifier : Classes in place of numbers.

    References
    ----------
    - Nadaraya, E. (1964). On estimating regression.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(2000, noise=1, random_state=0)
    >>> regressor = ng.PrototypeRegressor(random_state=0).fit(X[:1500], y[:1500])
    >>> regressor.score(X[1500:], y[1500:]) > 0.8
    True
    >>> regressor.predict_quantiles(X[1500:], [0.16, 0.84]).shape
    (500, 2)
    """

    model: Any = None
    _: KW_ONLY
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _own_rules: ClassVar[dict[str, Rule]] = {"model": MODEL | NONE}

    @property
    def prototype_targets_(self) -> Doubles:
        targets: Doubles = self._shaped(self._state.means)
        return targets

    @property
    def n_nearest_(self) -> int:
        return int(self._state.n_ranks) - 1 or 1

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the targets of the training items.

        Parameters
        ----------
        y : array-like of shape (n_items,) or (n_items, n_targets)
            One or more numbers for each item.
        """
        check_parameters(self)
        targets, random = as_targets(y), as_generator(self.random_state)
        columns, weights = (
            targets.reshape(len(targets), -1),
            as_weights(sample_weight, len(targets)),
        )
        refuse_all_zero(weights)
        model = self.model
        if model is None:
            reader = Reader.of(self, is_fitting=True)._replace(allows_missing=True)
            model = default_model(reader, X, columns, weights, random)
        if not isinstance(model, FrozenEstimator):
            model = with_own_options(self, model, int(random.integers(2**31)))
            model.fit(X, sample_weight=weights)
        if self.model is None:
            model.init = None  # it is as large as the prototypes, and would be saved with them
        prototypes = prototypes_of(model)
        rows = prototypes.read_training(X, weights)
        found = Regression.learned(prototypes, rows, columns, random, is_single=targets.ndim == 1)
        return self._set_fitted(model_=model, _state=found)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Predict the targets of items.

        Parameters
        ----------
        return_std : bool
            Whether to return the spreads too.

        Returns
        -------
        predictions : ndarray of shape (n_items,) or (n_items, n_targets)
            The predicted targets.
        spreads : ndarray of the same shape
            Only with ``return_std``. The interval of one spread each way holds 68% of new
            targets, as that of one standard deviation does for normal errors.
        """
        means, scales = self._estimates(X)
        spreads = scales * self._state.one_sigma
        return (self._shaped(means), self._shaped(spreads)) if return_std else self._shaped(means)

    def predict_quantiles(self, X: Any, quantiles: ArrayLike) -> Any:
        """Predict the values below which given shares of the targets of such items lie.

        Parameters
        ----------
        quantiles : float or array-like of shape (n_quantiles,)
            The shares, each from 0 to 1.

        Returns
        -------
        ndarray of shape (n_items, n_quantiles) or (n_items, n_targets, n_quantiles)
            The quantiles. A single share gives no last axis.
        """
        shares = np.asarray(quantiles, np.float64)
        if shares.ndim > 1 or not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"quantiles must be numbers from 0 to 1, not {quantiles!r}.")
        means, scales = self._estimates(X)
        values = self._shaped(
            means[..., None] + scales[..., None] * self._state.errors_at(shares.ravel())
        )
        return values if shares.ndim else values[..., 0]

    def _estimates(self, X: Any) -> tuple[Any, Any]:
        self._check_fitted()
        prototypes, found = prototypes_of(self.model_), self._state
        rows, count = prototypes.read(X), found.means.shape[1]
        both = rows.by_row(prototypes.job(rows, found.estimates), 2 * count, np.float64)
        return both[:, :count], both[:, count:]

    def _shaped(self, by_target: Any) -> Any:
        return by_target[:, 0] if self._state.is_single else by_target

    def _complete_loading(self) -> None:
        self._state.check(len(prototypes_of(self.model_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan |= self.model is None
        tags.regressor_tags.poor_score = self.model is not None  # a few prototypes are coarse
        return tags
