"""The model file: a zip of ``.npy`` arrays and a JSON header. Loading one runs no code."""

import json
import os
import secrets
import shutil
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from neuralgas._large.chunks import is_lazy
from neuralgas._parameters import GENERATOR, given_parameters
from neuralgas._types import State

FORMAT = "neuralgas"
VERSION = 1
_HEADER = "header.json"


class Savable(BaseEstimator):
    """A subclass has ``_contents``, which says what its file holds, and ``_from_contents``."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to a file for ``neuralgas.load``.

        A ``callback``, and a ``random_state`` that is a generator object, are saved as None.
        """
        self._fitted()
        _write(self, path)

    def _fitted(self) -> Any:
        # check_is_fitted would take longer than a small query.
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")


def _write(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write the file beside its target and then move it there, so that a failure loses nothing."""
    arrays: State = {}
    header = {"format": FORMAT, "version": VERSION, "model": _encode(estimator, "model", arrays)}
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_HEADER, json.dumps(header, indent=1))
                for name, array in arrays.items():
                    with archive.open(name, "w", force_zip64=True) as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str], *, metric: Callable[[Any, Any], float] | None = None) -> Any:
    """Read a model that ``save`` wrote. It predicts and trains on exactly as the original would.

    A file holds no code, so a model whose ``metric`` was a function needs it passed again.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or comes from a newer release.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read(_HEADER))
                if header["format"] != FORMAT:
                    raise ValueError(f"its format is {header['format']!r}")
                if header["version"] != VERSION:
                    raise ValueError(
                        f"it has format version {header['version']}, and this release reads "
                        f"version {VERSION}. Upgrade neuralgas"
                    )
                model = _Reader(archive, metric).decode(header["model"])
                model._fitted()
                return model
        except _SIGNS_OF_DAMAGE as error:
            raise ValueError(f"Cannot load {os.fspath(path)!r} as a model: {error}") from error


_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def parameters(estimator: Any) -> dict[str, Any]:
    """With None for a callback, and for a ``random_state`` that is a generator object."""
    return {
        name: None if name == "callback" or GENERATOR.accepts(value) else value
        for name, value in given_parameters(estimator).items()
    }


def fitted_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Without lazy labels, which stand for data that is elsewhere."""
    return {name: v for name, v in attributes.items() if name[-1] == "_" and not is_lazy(v)}


def _public_classes() -> dict[str, type]:
    """The only classes that a file can name: the estimators, and values that are dataclasses."""
    import neuralgas

    members = {name: getattr(neuralgas, name) for name in neuralgas.__all__}
    return {name: member for name, member in members.items() if isinstance(member, type)}


def _encode(value: Any, name: str, arrays: State) -> Any:
    """A JSON value. Every JSON object has one key, which says what it stands for."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        items = [_encode(item, f"{name}/{place}", arrays) for place, item in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(v, f"{name}/{key}", arrays) for key, v in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _encode(value.tolist(), name, arrays)}
    if hasattr(value, "__array__"):
        arrays[f"{name}.npy"] = np.asarray(value)
        return {"array": f"{name}.npy"}
    if callable(value) and name.endswith("/metric"):
        return {"metric": None}
    if isinstance(value, FrozenEstimator):
        return {"frozen": _encode(value.estimator, name, arrays)}
    for class_name, kind in _public_classes().items():
        if isinstance(value, kind):
            fields = value._contents() if hasattr(value, "_contents") else vars(value)
            return {class_name: _encode(fields, name, arrays)["dict"]}
    raise TypeError(f"Cannot save {name}, which is a {type(value).__name__}.")


@dataclass
class _Reader:
    archive: zipfile.ZipFile
    metric: Callable[[Any, Any], float] | None

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(tag, content)] = value.items()
        match tag:
            case "tuple":
                return tuple(self.decode(content))
            case "objects":
                return np.fromiter(self.decode(content), dtype=object)
            case "frozen":
                return FrozenEstimator(self.decode(content))
            case "array":
                return self.array(content)
            case "metric" if self.metric is None:
                raise ValueError("its metric was a function. Pass that as load(path, metric=...)")
            case "metric":
                return self.metric
        fields = {key: self.decode(item) for key, item in content.items()}
        if tag == "dict":
            return fields
        kind = _public_classes()[tag]
        return getattr(kind, "_from_contents", kind)(**fields)

    def array(self, name: str) -> Any:
        with self.archive.open(name) as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            # The checksum is only compared once the member has been read to its end.
            if member.read(1):
                raise ValueError(f"{name} is longer than it says")
        return array.astype(array.dtype.newbyteorder("="), copy=False)
