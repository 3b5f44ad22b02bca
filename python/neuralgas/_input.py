"""Turns what users pass into arrays that the core can read. The core checks the values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from neuralgas._types import Floats

_PRECISIONS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST_WEIGHT = 1e15  # weights multiply squared distances, which must not overflow


def as_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> Floats:
    """A float matrix, with its features recorded (``reset``) or compared with the record."""
    # validate_data takes far longer than a stream's row, so clean arrays go past it.
    if (
        type(X) is np.ndarray
        and not reset
        and X.dtype in _PRECISIONS
        and X.shape[1:] == (estimator.n_features_in_,)
        and len(X)
        and X.flags.aligned
        and "feature_names_in_" not in estimator.__dict__
    ):
        return X
    if isinstance(X, np.ndarray) and X.dtype.kind == "f":
        X = X.astype(X.dtype.newbyteorder("="), copy=False)
    if isinstance(X, np.ma.MaskedArray):
        X = (X if X.dtype.kind == "f" else X.astype(np.float64)).filled(np.nan)
    _refuse_other_than_numbers(X)
    rows = validate_data(estimator, X, reset=reset, dtype=_PRECISIONS, ensure_all_finite=False)
    return np.require(rows, requirements=["ALIGNED", "ENSUREARRAY"])


def _refuse_other_than_numbers(X: Any) -> None:
    """Name the column of a data frame that holds text or dates."""
    if not hasattr(X, "columns"):
        return
    for name, dtype in zip(X.columns, X.dtypes, strict=True):
        if getattr(dtype, "kind", "O") in "biuf":
            continue
        column = np.asarray(X[name])
        if column.dtype.kind not in "biuf":
            example = next((value for value in column.flat if not _is_number(value)), None)
            if example is not None:
                raise ValueError(
                    f"Column {name!r} holds {example!r}, which is not a number. "
                    "Drop the column or encode it as numbers."
                )


def _is_number(value: Any) -> bool:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return False
    try:
        float(np.nan if value is None else value)
    except (TypeError, ValueError):
        return False
    return True


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    [faults] = np.nonzero(~((weights >= 0) & (weights <= _LARGEST_WEIGHT)).ravel())
    if len(faults):
        raise ValueError(
            f"sample_weight is {weights.flat[faults[0]]} at row {faults[0]}. "
            f"It must be from 0 to {_LARGEST_WEIGHT:g}."
        )
    return np.require(np.broadcast_to(weights, n_rows), requirements=["C", "ALIGNED"])
