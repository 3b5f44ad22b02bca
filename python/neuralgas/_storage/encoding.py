"""Turns values into JSON and arrays, and back. Each JSON object has one key: what it stands for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from neuralgas._common.registry import CLASSES, restored
from neuralgas._common.types import Arrays
from neuralgas._input.lazy import is_lazy
from neuralgas._storage import version_1
from neuralgas._storage.names import ARRAYS, FIELDS, FORMAT, VERSION

_COLLECTIONS: dict[str, Any] = {"set": set, "frozenset": frozenset, "bytes": bytes}


def header(model: Any) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "model": model}


def version_of(header: dict[str, Any]) -> int:
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] not in range(1, VERSION + 1):
        raise ValueError(
            f"it has format version {header['version']}, and this release reads up to version "
            f"{VERSION}. Upgrade neuralgas"
        )
    return int(header["version"])


@dataclass
class Encoder:
    is_pickle: bool
    """A pickle keeps as they are the arrays and whatever else is not one of our values."""
    arrays: Arrays = field(default_factory=dict)

    def encode(self, value: Any, name: str) -> Any:
        kind = type(value)
        if is_lazy(value):
            return None  # it stands for data that is elsewhere
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is list and _is_ragged(value):
            return {"ragged": self.encode([np.concatenate(value), [*map(len, value)]], name)}
        if kind in (list, tuple):
            items = [self.encode(item, f"{name}/{place}") for place, item in enumerate(value)]
            return items if kind is list else {"tuple": items}
        if kind is dict and all(type(key) is str for key in value):
            return {"dict": self._fields(value, name)}
        if kind.__name__ in FIELDS and kind is CLASSES[kind.__name__]:
            fields = {part: getattr(value, part) for part in FIELDS[kind.__name__]}
            assert {array.rstrip("_0123456789") for array in fields.get("arrays", ())} <= ARRAYS
            return {kind.__name__: self._fields(fields, name)}
        return {"object": value} if self.is_pickle else self._for_file(value, name)

    def _fields(self, fields: dict[str, Any], name: str) -> dict[str, Any]:
        return {key: self.encode(value, f"{name}/{key}") for key, value in fields.items()}

    def _for_file(self, value: Any, name: str) -> Any:
        if "/state/items" in name and type(value) is not np.ndarray:
            return self._item(value, name)
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"objects": self.encode(value.tolist(), name)}
        if hasattr(value, "__array__"):
            self.arrays[f"{name}.npy"] = np.asarray(value)
            return {"array": f"{name}.npy"}
        if callable(value) and name.endswith("/metric"):
            return {"metric": None}
        if isinstance(value, FrozenEstimator):
            return {"frozen": self.encode(value.estimator, name)}
        for kind in type(value).__mro__:
            if CLASSES.get(kind.__name__) is kind and hasattr(kind, "_file_contents"):
                return {kind.__name__: self._fields(value._file_contents(), name)}
        raise TypeError(f"Cannot save {name}, which is a {type(value).__name__}.")

    def _item(self, value: Any, name: str) -> Any:
        """A part of a user's item. Their metric must get it back as the very same type."""
        if isinstance(value, np.generic):
            return {"scalar": self.encode(np.array(value), name)}
        if (kind := type(value).__name__) in _COLLECTIONS and type(value) is _COLLECTIONS[kind]:
            return {kind: self.encode(list(value), name)}
        raise TypeError(
            f"Cannot save the model, since an item of its support is or holds a {kind}, which a "
            "file would not give back as such. Use pickle, or items made of strings, numbers, "
            "lists, tuples, sets, dicts with string keys and NumPy arrays."
        )


def _is_ragged(items: list[Any]) -> bool:
    """Many short arrays, such as the labels of sequences, are saved end to end."""
    is_vector = (type(item) is np.ndarray and item.ndim == 1 for item in items)
    return all(is_vector) and {item.dtype for item in items} == {np.dtype(np.int64)}


@dataclass
class Decoder:
    version: int
    read_array: Callable[[str], Any] = str
    metric: Callable[[Any, Any], float] | None = None

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(tag, content)] = value.items()
        match tag:
            case "object":
                return content
            case "tuple":
                return tuple(self.decode(content))
            case "set" | "frozenset" | "bytes":
                return _COLLECTIONS[tag](iter(self.decode(content)))
            case "scalar":
                return self.decode(content)[()]
            case "ragged":
                values, lengths = self.decode(content)
                return np.split(values, np.cumsum(lengths)[:-1])
            case "objects":
                return np.fromiter(self.decode(content), dtype=object)
            case "frozen":
                return FrozenEstimator(self.decode(content))
            case "array":
                return self.read_array(content)
            case "metric" if self.metric is None:
                raise ValueError("its metric was a function. Pass that as load(path, metric=...)")
            case "metric":
                return self.metric
        fields = {key: self.decode(item) for key, item in content.items()}
        if tag == "dict":
            return fields
        if tag in FIELDS and fields.keys() != {*FIELDS[tag]}:
            raise ValueError(f"its {tag} has the wrong parts")
        if tag not in FIELDS and self.version == 1:
            fields = version_1.upgraded_file(fields)
        return restored(tag, **fields)
