"""What the estimators on top of a model share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from neuralgas._models.access import MODEL
from neuralgas._storage.estimator import Estimator


class Wrapper(MetaEstimatorMixin, Estimator):
    model: Any
    model_: Any

    @property
    def n_features_in_(self) -> int:
        return int(self.model_.n_features_in_)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return np.asarray(self.model_.feature_names_in_)

    def _with_own_options(self, model: Any, seed: int) -> Any:
        """A clone of the model, with the wrapper's seed, threads and bar where it has none."""
        model, own = clone(model), self.get_params(deep=False) | {"random_state": seed}
        given = model.get_params(deep=False)
        unset = [name for name in ("random_state", "n_threads") if given[name] is None]
        passed = {name: own.get(name) for name in unset}
        return model.set_params(**passed, verbose=given["verbose"] or own.get("verbose", False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if MODEL.accepts(self.model):
            tags.input_tags = get_tags(self.model).input_tags
            # Cross-validation must not cut the columns, which are a frozen model's own items.
            tags.input_tags.pairwise &= not isinstance(self.model, FrozenEstimator)
        else:
            tags.input_tags.sparse = True
        return tags
