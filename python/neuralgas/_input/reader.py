"""What an estimator expects of its input."""

import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from neuralgas._common.parameters import RULES


class Features(NamedTuple):
    width: int
    names: tuple[str, ...] | None = None

    @classmethod
    def of(cls, width: int, columns: Iterable[Any] | None) -> Self:
        """As in scikit-learn, columns have names only if all of them are strings."""
        names = () if columns is None else tuple(columns)
        are_strings = {isinstance(name, str) for name in names}
        if len(are_strings) > 1:
            raise TypeError("Only some column names are strings. Make all of them strings.")
        return cls(width, names if are_strings == {True} else None)

    @classmethod
    def recorded(cls, estimator: Any) -> Self | None:
        attributes = vars(estimator)
        if "n_features_in_" not in attributes:
            return None
        return cls.of(attributes["n_features_in_"], attributes.get("feature_names_in_"))


class Reader(NamedTuple):
    owner: str
    """The estimator's name, for messages."""
    features: Features | None = None
    """The features of the training rows. None accepts any."""
    allows_missing: bool = False
    n_threads: int | None = None
    takes_trees: bool = False
    ignored: list[int] | None = None
    """The columns that count for nothing, whatever they hold."""
    stretches: list[float] | None = None
    """What multiplies each feature before it is measured, as the model's ``Space`` has them."""
    typical_errors: list[float] | None = None
    """A measured value with this error moves a prototype as far as a plain value does."""

    @classmethod
    def of(cls, estimator: Any, *, is_fitting: bool = False, takes_trees: bool = False) -> Self:
        """From the estimator's parameters, and from the features that it has recorded."""
        given = vars(estimator)
        features = None if is_fitting else Features.recorded(estimator)
        allows_missing = isinstance(given.get("missing"), str) and given["missing"] == "ignore"
        name = type(estimator).__name__
        return cls(name, features, allows_missing, given.get("n_threads"), takes_trees)

    def explained(self, message: str) -> str:
        """The message of a refusal, with the name of each column that it mentions."""
        if not (names := self.features and self.features.names):
            return message
        return re.sub(r"\bcolumn (\d+)", lambda at: f"{at[0]} ({names[int(at[1])]!r})", message)

    def attributes(self) -> dict[str, Any]:
        """The attributes by which scikit-learn records the features."""
        if self.features is None:
            return {}
        width, names = self.features
        named = {"feature_names_in_": np.array(names, object)} if names else {}
        return {"n_features_in_": width, **named}

    def expecting(self, found: Features) -> Self:
        """The reader of rows with these features, if it has seen no others."""
        RULES["n_threads"].check("n_threads", self.n_threads)
        if self.features is None and self.stretches and len(self.stretches) != found.width:
            count = len(self.stretches)
            raise ValueError(
                f"feature_weights has {count} entries, but X has {found.width} features."
            )
        if self.features is None:
            return self._replace(features=found)
        names, width = self.features.names, self.features.width
        if names and found.names and names != found.names:
            odd = sorted({*names} ^ {*found.names})[:5]
            raise ValueError(
                "The feature names should match those that were passed during fit, in the same "
                "order. " + (f"Only one side has {odd}." if odd else "Reorder the columns.")
            )
        if found.width != width:
            raise ValueError(
                f"X has {found.width} features, but {self.owner} is expecting {width} features "
                "as input."
            )
        if names != found.names:
            has, was = ("does not have valid", "with") if names else ("has", "without")
            message = f"X {has} feature names, but {self.owner} was fitted {was} feature names"
            warnings.warn(message, UserWarning, stacklevel=5)
        return self
