"""Answers as data frames, of the make that the user brought."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray


def maker_of(*inputs: Any) -> Any:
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


def series_as_frame(X: Any) -> Any:
    """A series of pandas or polars that holds numbers, as a frame of one column."""
    if type(X) is np.ndarray or not nw.dependencies.is_into_series(X):
        return X
    series = nw.from_native(X, series_only=True)
    return series.to_frame().to_native() if series.dtype.is_numeric() else X


def like_rows_of(X: Any, answers: Any, name: str | None = None) -> Any:
    """Answers for the rows of X, on its index if it has one. With no name, they get its columns."""
    if type(X) is np.ndarray:
        return answers
    if isinstance(X, list | tuple):
        is_nested = isinstance(answers, list)
        return (
            [like_rows_of(*both, name) for both in zip(X, answers, strict=True)]
            if is_nested
            else answers
        )
    if (maker := maker_of(X)) is None or not isinstance(answers, np.ndarray):
        return answers
    if maker.is_pandas_like():
        library = maker.to_native_namespace()
        if name is None:
            return library.DataFrame(answers, X.index, column_names(X))
        return library.Series(answers, X.index, name=name)
    if name is None:
        return nw.from_numpy(answers, column_names(X), backend=maker).to_native()
    return answers


def table_like(X: Any, events: dict[str, NDArray[Any]]) -> Any:
    """Events in the rows of X, with the names of its columns and the labels of its index."""
    if (maker := maker_of(X)) is None:
        return np.rec.fromarrays([*events.values()], [(n, v.dtype) for n, v in events.items()])
    channels = events["channel"]
    if (channels >= 0).all():
        events = events | {"channel": np.array(column_names(X))[channels]}
    if maker.is_pandas_like():
        ends = {"start": X.index[events["start"]], "stop": X.index[events["stop"] - 1]}
        return maker.to_native_namespace().DataFrame(events | ends)
    return nw.from_dict(events, backend=maker).to_native()
