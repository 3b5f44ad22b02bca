"""From what a user passes to a picture, to the prototypes and the names of their features."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from neuralgas._models.access import prototypes_of, unfrozen
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks.wrapper import Wrapper


def last_step(model: Any) -> Any:
    """The estimator at the end of any pipeline."""
    model = unfrozen(model)
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def prepared(model: Any, X: Any) -> Any:
    """X as the last step of any pipeline gets it."""
    if X is None or not isinstance(model := unfrozen(model), Pipeline):
        return X
    return prepared(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def labeler(model: Any) -> Any:
    """The clustering or the classifier that labels the prototypes, if there is one."""
    model = getattr(model := last_step(model), "clustering_", model)
    return model if hasattr(model, "prototype_labels_") else None


def inner(model: Any) -> Any:
    """The model of prototypes, out of any pipeline and wrapper."""
    if isinstance(model := last_step(model), Wrapper):
        check_is_fitted(model)
        return unfrozen(model.model_)
    return model


def drawn(model: Any) -> Prototypes:
    return prototypes_of(inner(model))


def feature_names(prototypes: Prototypes) -> list[str]:
    width, names = prototypes.reader.features or (0, None)
    return list(names or (f"Feature {feature}" for feature in range(width)))


def feature_index(prototypes: Prototypes, feature: int | str) -> int:
    names = feature_names(prototypes)
    if feature not in (*names, *range(-len(names), len(names))):
        raise ValueError(f"There is no feature {feature!r} among the model's {len(names)}.")
    return names.index(feature) if isinstance(feature, str) else int(feature)
