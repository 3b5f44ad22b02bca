"""Turns what users pass into arrays that the core can read. The core checks the values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from neuralgas._large.chunks import dense_parts
from neuralgas._types import Floats, Indices, Table

PRECISIONS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST_WEIGHT = 1e15  # weights multiply squared distances, which must not overflow


def as_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> Floats:
    """A float matrix, with its features recorded (``reset``) or compared with the record."""
    # validate_data takes far longer than a stream's row, so clean arrays go past it.
    if (
        type(X) is np.ndarray
        and not reset
        and X.dtype in PRECISIONS
        and X.shape[1:] == (estimator.n_features_in_,)
        and len(X)
        and X.flags.aligned
        and "feature_names_in_" not in estimator.__dict__
    ):
        return X
    if isinstance(X, np.ndarray) and X.dtype.kind == "f":
        X = X.astype(X.dtype.newbyteorder("="), copy=False)
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data)
    if hasattr(X, "columns"):
        X = _with_numbers_only(X)
    rows = validate_data(estimator, X, reset=reset, dtype=PRECISIONS, ensure_all_finite=False)
    return np.require(rows, requirements=["ALIGNED", "ENSUREARRAY"])


def _with_numbers_only(frame: Any) -> Any:
    """Name a column that holds text or dates, and read pandas' NA among objects as NaN."""
    odd_columns = [
        name
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
        if getattr(dtype, "kind", "O") not in "biuf"
    ]
    if odd_columns and hasattr(frame, "mask"):
        frame = frame.copy(deep=False)
        for name in odd_columns:
            frame[name] = frame[name].astype(object).mask(frame[name].isna(), np.nan)
    for name in odd_columns:
        column = np.asarray(frame[name])
        values = () if column.dtype.kind in "biuf" else column.flat
        if (
            example := next((value for value in values if not _is_number(value)), None)
        ) is not None:
            raise ValueError(
                f"Column {name!r} holds {example!r}, which is not a number. "
                "Drop the column or encode it as numbers."
            )
    return frame


def _is_number(value: Any) -> bool:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return False
    try:
        float(np.nan if value is None else value)
    except (TypeError, ValueError):
        return False
    return True


def as_weights(
    sample_weight: ArrayLike | None, n_rows: int, items: str = "rows"
) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (n_rows,)):
        shape = weights.shape
        raise ValueError(f"sample_weight has shape {shape}, but there are {n_rows} {items}.")
    [faults] = np.nonzero(~((weights >= 0) & (weights <= _LARGEST_WEIGHT)).ravel())
    if len(faults):
        raise ValueError(
            f"sample_weight is {weights.flat[faults[0]]} at row {faults[0]}. "
            f"It must be from 0 to {_LARGEST_WEIGHT:g}."
        )
    return np.require(np.broadcast_to(weights, n_rows), requirements=["C", "ALIGNED"])


def weights_or_ones(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64]:
    weights = as_weights(sample_weight, n_rows)
    return np.ones(n_rows) if weights is None else weights


def refuse_all_zero(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero. At least one row must count.")


def as_values(values: ArrayLike, n_rows: int) -> NDArray[np.float64]:
    """One or more outside columns."""
    columns: NDArray[np.float64] = check_array(
        values,
        dtype=np.float64,
        ensure_2d=False,
        ensure_all_finite="allow-nan",
        input_name="values",
    )
    if len(columns) != n_rows:
        raise ValueError(f"values has {len(columns)} entries, but there are {n_rows} rows.")
    return columns


def lengths(rows: Floats) -> Floats:
    """Each row's Euclidean length, with missing values made up for as in distances."""
    scaled: Floats = np.nanmean(np.square(rows, dtype=np.float64), axis=1) * rows.shape[1]
    return np.sqrt(scaled)


def _in_cache(table: Table) -> Iterator[tuple[Floats, Any]]:
    """A few rows at a time, with their weights."""
    step = 1 + 2**16 // table.rows.shape[1]
    for rows, weights, *_ in dense_parts(table):
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            yield part, np.ones(len(part)) if weights is None else weights[start : start + step]


def refuse_empty_columns(table: Table) -> None:
    unseen = np.ones(table.rows.shape[1], dtype=bool)
    for rows, weights in _in_cache(table):
        unseen &= np.all(np.isnan(rows), axis=0, where=weights[:, None] > 0)
        if not unseen.any():
            return
    raise ValueError(f"Every value in column {unseen.argmax()} is missing (NaN). Drop the column.")


def count_rows(table: Table) -> int:
    """Those that have any weight."""
    rows, weights = table[:2]
    return len(rows) if weights is None else int(np.count_nonzero(weights))


def pick_rows(table: Table, size: int, random: np.random.Generator) -> Indices:
    """So many of the rows that have any weight, or all of them, in their order."""
    pool = None if table.weights is None else np.flatnonzero(table.weights)
    count = count_rows(table)
    if size < count:
        picked = np.sort(random.choice(count, size, replace=False, shuffle=False))
    else:
        picked = np.arange(count)
    return picked if pool is None else pool[picked]


def with_relative_weights(table: Table) -> Table:
    """Scale the weights to a mean of 1, so that rates chosen for plain rows suit them too."""
    if (weights := table.weights) is None:
        return table
    return table._replace(weights=weights / weights.sum() * np.count_nonzero(weights))


def moments(table: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the variance of each column's observed values."""

    def means(center: NDArray[np.float64] | float, power: int) -> NDArray[np.float64]:
        sums, masses = np.zeros((2, table.rows.shape[1]))
        for rows, shares in _in_cache(table):
            terms = np.subtract(rows, center, dtype=float, order="C") ** power
            gaps = np.isnan(terms)
            terms[gaps] = 0
            sums += np.einsum("i,ij->j", shares, terms)
            masses += np.einsum("i,ij->j", shares, ~gaps) if gaps.any() else shares.sum()
        return np.asarray(np.divide(sums, masses, out=sums, where=masses > 0))

    center = means(0.0, 1)
    return center, means(center, 2)
