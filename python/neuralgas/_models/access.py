"""How tasks and plots get from an estimator to its ``Prototypes``."""

import math
from typing import Any

from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from neuralgas._common.parameters import Rule
from neuralgas._common.types import Doubles
from neuralgas._input.classes import Supervision
from neuralgas._models.base import PrototypeModel
from neuralgas._models.sequences import SequenceModel
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._training.monitor import Monitor
from neuralgas._training.shapes import Map, size_for


def unfrozen(model: Any) -> Any:
    return model.estimator if isinstance(model, FrozenEstimator) else model


MODEL = Rule("a neuralgas model", lambda model: isinstance(unfrozen(model), PrototypeModel))


def prototypes_of(model: Any) -> Prototypes:
    """The prototypes of a fitted model, which may be frozen. Later training leaves them alone."""
    if not isinstance(model := unfrozen(model), PrototypeModel):
        raise ValueError(f"model must be a neuralgas model, not {model!r}.")
    prototypes: Prototypes = model._snapshot()
    return prototypes


def holding[M: PrototypeModel[Any]](model: M, prototypes: Prototypes) -> M:
    """The model, fitted with prototypes that a task has made."""
    model._adopt(prototypes, Monitor())
    return model


def fit_supervised(
    model: PrototypeModel[Any], X: Any, sample_weight: ArrayLike | None, supervision: Supervision
) -> Doubles:
    """Fit with the labels as a term of the distance, and return each prototype's label vector."""
    labels = model._fit(X, sample_weight, supervision).labels
    assert labels is not None
    return labels


def with_room_for(model: PrototypeModel[Any], count: int, n_items: int) -> PrototypeModel[Any]:
    """The model, set to at least so many prototypes if it was to choose its size from the items."""
    given, count = model.get_params(deep=False), min(count, n_items)
    if isinstance(model, SequenceModel) or not isinstance(given["init"], str | None):
        return model
    side = math.ceil(math.sqrt(count))
    map_size = Map(None, "gaussian").neighborhood(n_items).n_prototypes
    for name, size, default in [
        ("n_prototypes", count, size_for(n_items)),
        ("max_nodes", count, size_for(n_items)),
        ("lattice", (side, side), map_size),
    ]:
        if given.get(name, 0) is None and default < count:
            model.set_params(**{name: size})
    return model
