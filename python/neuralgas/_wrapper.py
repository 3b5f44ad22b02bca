"""What the estimators on top of a model share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from neuralgas import _storage
from neuralgas._base import PrototypeModel
from neuralgas._parameters import Rule


def unfrozen(model: Any) -> Any:
    return model.estimator if isinstance(model, FrozenEstimator) else model


MODEL = Rule("a neuralgas model", lambda model: isinstance(unfrozen(model), PrototypeModel))


class Wrapper(MetaEstimatorMixin, _storage.Savable):
    model: Any
    model_: Any

    _own_rules: ClassVar[dict[str, Rule]]

    @property
    def n_features_in_(self) -> int:
        return int(self.model_.n_features_in_)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return np.asarray(self.model_.feature_names_in_)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if MODEL.accepts(self.model):
            tags.input_tags = get_tags(self.model).input_tags
        else:
            tags.input_tags.sparse = True
        return tags
