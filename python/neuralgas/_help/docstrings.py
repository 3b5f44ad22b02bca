"""Makes each public docstring stand alone, although shared text is written only once.

A docstring in the source describes what is its own. ``complete`` adds the other parameters and
attributes from ``terms.txt``, puts them in order, and takes each default from the signature.
"""

import inspect
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

_HEADING = re.compile(r"^(\w[\w ]*)\n-{4,}\n", re.MULTILINE)
_ORDER = ["Parameters", "Attributes", "Returns", "Raises", "See Also", "References", "Examples"]


def complete(objects: Iterable[Any], scope: str = "") -> None:
    """For classes with their methods, and for functions, which may have a scope of terms."""
    done: set[Any] = set()
    for one in objects:
        if inspect.isfunction(one):
            _rewrite(one, [scope])
            _drop_annotations(one)
        elif inspect.isclass(one):
            _rewrite(one, _scopes(one))
            _drop_annotations(one.__init__)
            for base in one.__mro__:
                for method in _own_methods(base) - done:
                    _rewrite(method, _scopes(base))
                    _drop_annotations(method)
                    done.add(method)


def _drop_annotations(function: Any) -> None:
    """``help()`` would spell out each type alias at great length. The docstring has the types."""
    if inspect.isfunction(function):
        parameters = inspect.signature(function).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        vars(function)["__signature__"] = inspect.Signature(bare)


def _scopes(kind: type) -> list[str]:
    """The scopes of ``terms.txt`` that apply to a class, narrowest first."""
    names = [base.__name__ for base in kind.__mro__]
    is_map = hasattr(kind, "lattice_")
    return [scope for name in names for scope in [f"{name} map"] * is_map + [name]]


def _own_methods(kind: type) -> set[Any]:
    members = (
        getattr(member, "__func__", member) for name, member in vars(kind).items() if name[0] != "_"
    )
    return {
        one for one in members if inspect.isfunction(one) and one.__module__.startswith("neuralgas")
    }


def _rewrite(one: Any, scopes: list[str]) -> None:
    if not one.__doc__:  # Python was started with -OO
        return
    summary, *parts = _HEADING.split(inspect.cleandoc(one.__doc__))
    sections = {
        heading: text.strip("\n") for heading, text in zip(parts[::2], parts[1::2], strict=True)
    }
    shared: dict[str, str] = {}
    for scope in ["", *reversed(scopes)]:
        shared |= _terms().get(scope, {})
    signature = inspect.signature(one)
    sections["Parameters"] = _parameters(
        signature, shared | _entries(sections.get("Parameters", ""))
    )
    if inspect.isclass(one):
        sections["Attributes"] = _attributes(one, shared, _entries(sections.get("Attributes", "")))
    elif str(one.__annotations__.get("return")).endswith("Self"):
        sections.setdefault("Returns", "self\n    The estimator itself.")
    texts = (
        f"{name}\n{'-' * len(name)}\n{sections[name]}" for name in _ORDER if sections.get(name)
    )
    one.__doc__ = "\n\n".join([summary.strip("\n"), *texts])


def _parameters(signature: inspect.Signature, entries: dict[str, str]) -> str:
    lines = []
    for name, parameter in signature.parameters.items():
        if name in entries:
            kind, text = entries[name].split("\n", 1)
            stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(
                parameter.kind, ""
            )  # type: ignore[call-overload]
            default = (
                "" if parameter.default is parameter.empty else f", default={parameter.default!r}"
            )
            lines.append(f"{stars}{name} : {kind}{default}\n{text}")
    return "\n".join(lines)


def _attributes(kind: type, shared: dict[str, str], own: dict[str, str]) -> str:
    """A shared attribute ends in ``_``. A property's docstring has the form "type: text"."""
    entries = {name: entry for name, entry in shared.items() if name.endswith("_")}
    for name, member in inspect.getmembers_static(kind, lambda one: isinstance(one, property)):
        if name in (known := entries | own):
            member.__doc__ = member.__doc__ or inspect.cleandoc(
                known[name].replace("\n   ", ":", 1)
            )
        elif name.endswith("_") and name[0] != "_" and member.__doc__:
            described, text = inspect.cleandoc(member.__doc__).split(": ", 1)
            entries[name] = f"{described}\n    " + text.replace("\n", "\n    ")
    return "\n".join(
        f"{name} : {entry}" for name, entry in (own | dict(sorted(entries.items())) | own).items()
    )


def _entries(section: str) -> dict[str, str]:
    """For each name, its type and then its indented text."""
    return dict(re.findall(r"^\**(\w+) : (.*(?:\n    .*)*)", section, re.MULTILINE))


@cache
def _terms() -> dict[str, dict[str, str]]:
    text = files(__package__).joinpath("terms.txt").read_text("utf-8")
    _, *parts = re.split(r"^\[(.*)\]$", text, flags=re.MULTILINE)
    terms: dict[str, dict[str, str]] = {}
    for heading, section in zip(parts[::2], parts[1::2], strict=True):
        for scope in heading.split(", "):
            terms.setdefault(scope, {}).update(_entries(section))
    return terms
