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

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self.model)


def with_own_options(task: Estimator, model: Any, seed: int) -> Any:
    """A clone of the model, with the task's seed, threads and bar where it has none."""
    model, own = clone(model), task.get_params(deep=False) | {"random_state": seed}
    given = model.get_params(deep=False)
    unset = [name for name in ("random_state", "n_threads") if given[name] is None]
    passed = {name: own.get(name) for name in unset}
    return model.set_params(**passed, verbose=given["verbose"] or own.get("verbose", False))


def with_input_tags(tags: Tags, model: Any) -> Tags:
    """A task takes the input that its model takes."""
    if MODEL.accepts(model):
        tags.input_tags = get_tags(model).input_tags
        # Cross-validation must not cut the columns, which are a frozen model's own items.
        tags.input_tags.pairwise &= not isinstance(model, FrozenEstimator)
    else:
        tags.input_tags.sparse = True
    return tags
