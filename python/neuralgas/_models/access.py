"""How tasks and plots get from an estimator to its ``Prototypes``."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from neuralgas._common.parameters import Rule
from neuralgas._common.types import Doubles
from neuralgas._input.classes import Supervision
from neuralgas._models.base import PrototypeModel
from neuralgas._prototypes.protocol import Prototypes


def unfrozen(model: Any) -> Any:
    return model.estimator if isinstance(model, FrozenEstimator) else model


MODEL = Rule("a neuralgas model", lambda model: isinstance(unfrozen(model), PrototypeModel))


def prototypes_of(model: Any) -> Prototypes:
    """Those of a fitted model, which may be frozen."""
    if not isinstance(model := unfrozen(model), PrototypeModel):
        raise ValueError(f"model must be a neuralgas model, not {model!r}.")
    prototypes: Prototypes = model._fitted()
    return prototypes


def fit_supervised(
    model: PrototypeModel[Any], X: Any, sample_weight: ArrayLike | None, supervision: Supervision
) -> Doubles:
    """Fit with the labels as a term of the distance, and return each prototype's label vector."""
    labels = model._fit(X, sample_weight, supervision).labels
    assert labels is not None
    return labels
