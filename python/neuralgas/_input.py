"""Turns what users pass into arrays that the core can read. The core checks the values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from neuralgas._large.chunks import aligned
from neuralgas._types import Floats

PRECISIONS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST_WEIGHT = 1e15  # weights multiply squared distances, which must not overflow


def as_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> Floats:
    """A float matrix, with its features recorded (``reset``) or compared with the record."""
    # validate_data takes far longer than a small job, so clean input goes past it.
    names = estimator.__dict__.get("feature_names_in_")
    if type(X) is np.ndarray and names is None and _is_clean(X):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == estimator.n_features_in_:
            return X
    if isinstance(X, np.ndarray) and X.dtype.kind == "f":
        X = X.astype(X.dtype.newbyteorder("="), copy=False)
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data)
    if hasattr(X, "columns"):
        X = _with_numbers_only(X)
        has_known_names = not reset and names is not None and list(X.columns) == names.tolist()
        if has_known_names and _is_clean(rows := np.asarray(X)):
            return rows
    rows = validate_data(estimator, X, reset=reset, dtype=PRECISIONS, ensure_all_finite=False)
    return np.asarray(aligned(rows))


def _is_clean(X: NDArray[Any]) -> bool:
    return X.dtype in PRECISIONS and X.ndim == 2 and X.size > 0 and X.flags.aligned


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
    columns: Any = values
    is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.ndim in (1, 2)
    if not (is_plain and columns.size) or np.isinf(columns).any():
        options = {"ensure_2d": False, "ensure_all_finite": "allow-nan", "input_name": "values"}
        columns = check_array(values, dtype=np.float64, **options)
    if len(columns) != n_rows:
        raise ValueError(f"values has {len(columns)} entries, but there are {n_rows} rows.")
    return np.asarray(columns)
