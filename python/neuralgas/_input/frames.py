"""Answers as data frames, of the make that the user brought."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
from numpy.typing import NDArray


def maker_of(*inputs: Any) -> nw.Implementation | None:
    """The library of the first input that is a data frame or a series, if any is."""
    for given in inputs:
        found = nw.from_native(given, eager_only=True, allow_series=True, pass_through=True)
        if isinstance(found, nw.DataFrame | nw.Series):
            return found.implementation
    return None


def column_names(values: Any) -> list[Any] | None:
    found = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(found, nw.Series):
        return [found.name]
    return found.columns if isinstance(found, nw.DataFrame) else None


def labeled_table(
    table: NDArray[Any],
    maker: Any,
    columns: Sequence[Any],
    index: tuple[str, Sequence[Any]],
) -> Any:
    """``index`` is a title and a name for each row. Only pandas has one, so in other libraries it
    is the first column, and all columns are named by strings."""
    title, names = index
    if maker.is_pandas_like():
        library = maker.to_native_namespace()
        return library.DataFrame(table, library.Index(names, name=title), columns)
    by_name = {title: list(names)} | dict(zip(map(str, columns), table.T, strict=True))
    return nw.from_dict(by_name, backend=maker).to_native()
