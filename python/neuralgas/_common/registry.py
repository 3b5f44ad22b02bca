"""Decorators for the classes that files and pickles may name."""

import inspect
from dataclasses import dataclass
from types import UnionType
from typing import Any, TypeAliasType, dataclass_transform, get_args, get_origin

CLASSES: dict[str, type] = {}


def public[T](kind: type[T]) -> type[T]:
    """Pickles name the class as ``neuralgas.Name``, so its module is free to move."""
    kind.__module__, CLASSES[kind.__name__] = "neuralgas", kind
    return kind


@dataclass_transform(eq_default=False)
def estimator[T](kind: type[T]) -> type[T]:
    """A public class whose fields are its parameters, which the constructor only stores."""
    constructor: Any = dataclass(eq=False, repr=False)(kind).__init__
    # The signature shows a class's own parameters before those that it shares.
    order = ["self", *(name for base in kind.__mro__ for name in inspect.get_annotations(base))]
    signature = inspect.signature(constructor)
    parameters = sorted(signature.parameters.values(), key=lambda one: order.index(one.name))
    constructor.__signature__ = signature.replace(parameters=parameters)
    return public(kind)


@dataclass_transform(frozen_default=True)
def record[T](kind: type[T]) -> type[T]:
    """A frozen value that is saved by the fields which ``_storage.names`` lists for it."""
    CLASSES[kind.__name__] = dataclass(frozen=True)(kind)
    return kind


def restored(name: str, /, **fields: Any) -> Any:
    """A value from its saved fields. A class that must check or rebuild more has ``_restore``."""
    kind = CLASSES[name]
    for field, hint in getattr(kind, "__annotations__", {}).items():
        if field in fields and not _suits(fields[field], hint):
            raise ValueError(f"the {field} of its {name} is damaged")
    return getattr(kind, "_restore", kind)(**fields)


def _suits(value: Any, hint: Any) -> bool:
    """Whether the value is of the annotated class. What it contains is not looked at."""
    kind = get_origin(hint) or hint
    if isinstance(kind, TypeAliasType):
        return _suits(value, kind.__value__)
    if kind is UnionType:
        return any(_suits(value, option) for option in get_args(hint))
    is_checkable = isinstance(kind, type) and kind is not Any
    return not is_checkable or isinstance(value, (int, float) if kind is float else kind)
