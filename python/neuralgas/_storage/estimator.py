"""The base of every estimator: it can be saved and pickled."""

import os
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from neuralgas import _core
from neuralgas._common.parameters import GENERATOR, Rule, check_parameters, given_parameters
from neuralgas._input.lazy import is_lazy
from neuralgas._storage import version_1
from neuralgas._storage.encoding import Decoder, Encoder, header, version_of
from neuralgas._storage.files import File, write

_in_training: dict[int, object] = {}
"""The ids of the estimators that are training. A lock on each would get in the way of pickle."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_core.wait_for_turns, after_in_child=_in_training.clear)


class Estimator(BaseEstimator):
    """Once fitted it has public attributes that end in ``_``, and may have one ``_state``."""

    _own_rules: ClassVar[dict[str, Rule]] = {}

    def save(self, path: File) -> None:
        """Write the fitted estimator to a file that ``neuralgas.load`` reads.

        A ``callback``, and a ``random_state`` that is a generator object, are saved as None.
        """
        self._check_fitted()
        write(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return any(map(_is_fitted_name, vars(self)))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _claim(self) -> None:
        if _in_training.setdefault(id(self), claim := object()) is not claim:
            raise RuntimeError(
                "This model is already training. Let one fit or partial_fit end before the next."
            )

    def _release(self) -> None:
        del _in_training[id(self)]

    def _set_fitted(self, **attributes: Any) -> Self:
        """Replace all that was fitted in one step."""
        kept = {name: value for name, value in vars(self).items() if not _is_fitted_name(name)}
        self.__dict__ = kept | attributes
        return self

    def _complete_loading(self) -> None:
        """Rebuild what is not saved, and refuse parts that do not fit together."""

    def _contents(self) -> dict[str, Any]:
        fitted = {n: v for n, v in vars(self).items() if _is_fitted_name(n) and not is_lazy(v)}
        state = fitted.pop("_state", None)
        return {"parameters": given_parameters(self), "attributes": fitted, "state": state}

    def _file_contents(self) -> dict[str, Any]:
        """What a file holds, which leaves out the parameters that only a pickle can keep."""
        contents = self._contents()
        for name, value in contents["parameters"].items():
            if name == "callback" or GENERATOR.accepts(value):
                contents["parameters"][name] = None
        return contents

    def _take_contents(self, attributes: dict[str, Any], state: Any) -> None:
        if not all(map(_is_fitted_name, attributes)):
            raise ValueError("The fitted attributes are damaged.")
        self._set_fitted(**attributes, **({} if state is None else {"_state": state}))
        if attributes or state is not None:
            self._complete_loading()

    @classmethod
    def _restore(cls, parameters: dict[str, Any], attributes: dict[str, Any], state: Any) -> Self:
        estimator = cls(**parameters)
        check_parameters(estimator)
        estimator._take_contents(attributes, state)
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        """The contents of a file, and what others have set, such as scikit-learn's output form."""
        contents = self._contents()
        own = {*contents["parameters"], *filter(_is_fitted_name, vars(self))}
        others = {name: value for name, value in vars(self).items() if name not in own}
        return header(Encoder(is_pickle=True).encode(contents, "model")) | {"others": others}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        if "format" in pickled:
            contents = Decoder(version_of(pickled)).decode(pickled["model"])
            others = pickled["others"]
        else:
            contents, others = version_1.upgraded_pickle(type(self), pickled)
        self.__dict__.update(contents["parameters"] | others)
        self._take_contents(contents["attributes"], contents["state"])


def _is_fitted_name(name: str) -> bool:
    return name == "_state" or (name[-1:] == "_" and name[0] != "_")
