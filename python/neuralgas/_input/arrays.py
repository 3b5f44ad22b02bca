"""Turns arrays, lists and data frames of any make into float arrays. The core checks the values."""

from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.validation import check_array

from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.reader import Features

PRECISIONS = (np.dtype(np.float64), np.dtype(np.float32))
_LARGEST_WEIGHT = 1e15  # weights multiply squared distances, which must not overflow


def aligned(array: Any) -> Any:
    """The core needs it, and what has come over a network or from a file may not be."""
    return None if array is None else np.require(array, requirements=["ALIGNED", "ENSUREARRAY"])


def precision(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in "biuf":
        raise ValueError(f"X has the dtype {dtype}, but it must hold real numbers.")
    return np.dtype(np.float32 if (dtype.kind, dtype.itemsize) == ("f", 4) else np.float64)


def is_clean(X: Any) -> bool:
    """Whether the core can read it as it is. ``check_array`` takes longer than a small job."""
    return (
        type(X) is np.ndarray
        and X.dtype in PRECISIONS
        and X.ndim == 2
        and X.size > 0
        and X.flags.aligned
    )


def as_matrix(X: Any) -> tuple[Floats, Features]:
    """A float matrix with NaN for every missing value, and its features."""
    values, names = X, None
    if (frame := as_frame(X)) is not None:
        values, names = _numbers_of(frame), frame.columns
    elif names := getattr(getattr(X, "dtype", None), "names", None):
        values = np.column_stack([unmasked(X[name]) for name in names])
        names = names if len(names) == values.shape[1] else None
    if not is_clean(values := unmasked(values)):
        values = aligned(check_array(values, dtype=PRECISIONS, ensure_all_finite=False))
    return values, Features.of(values.shape[1], names)


def as_dense(values: Any) -> Floats:
    """A sparse matrix as an array. An array is returned as it is."""
    return np.asarray(values.toarray() if sparse.issparse(values) else values)


def evenly_spaced(values: Any, count: int) -> Any:
    """Every n-th row of an array or a sparse matrix, so that at most ``count`` are left."""
    return values[:: -(-values.shape[0] // count)]


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """X as a data frame, if it is one of any make."""
    if isinstance(X, np.ndarray | list) or not nw.dependencies.is_into_dataframe(X):
        return None
    frame: nw.DataFrame[Any] = nw.from_native(X, eager_only=True)
    return frame


def unmasked(values: Any) -> Any:
    """Whatever marks a missing value becomes NaN, and floats take this machine's byte order."""
    if isinstance(values, list | tuple):
        if not any(map(np.ma.isMaskedArray, values)):
            return values
        return np.array([unmasked(entry) for entry in values])
    if not isinstance(values, np.ndarray):
        if not hasattr(values, "__array__"):
            return values
        values = np.asanyarray(values)
    gaps = np.ma.getmask(values)
    if values.dtype.kind in "mM":
        values, gaps = values.astype(np.float64), gaps | np.isnat(np.asarray(values))
    elif values.dtype.kind == "f":
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    elif values.dtype == object:
        gaps = gaps | is_missing(values)
    if gaps is not np.ma.nomask and gaps.any():
        return np.where(gaps, np.nan, np.asarray(values))
    return np.asarray(values) if np.ma.isMaskedArray(values) else values


@partial(np.vectorize, otypes=[bool])
def is_missing(value: Any) -> bool:
    """Whether an object is None, or is not plainly equal to itself, as NaN, NaT and NA are."""
    if value is None or value is np.ma.masked:
        return True
    is_itself = np.ndim(value) > 0 or value == value
    return not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _numbers_of(frame: nw.DataFrame[Any]) -> NDArray[Any]:
    dtypes = set(frame.schema.dtypes())
    if len(dtypes) <= 1 and all(dtype.is_float() for dtype in dtypes):
        return frame.to_numpy()
    return np.array([_numbers_in(column) for column in frame.iter_columns()]).T


def _numbers_in(column: nw.Series[Any]) -> NDArray[Any]:
    values = column.to_numpy()
    if values.dtype.kind in "biuf":
        return values
    numbers, observed = np.full(len(values), np.nan), ~column.is_null().to_numpy()
    for row in np.flatnonzero(observed):
        try:
            numbers[row] = float(str(values[row]) if column.dtype.is_temporal() else values[row])
        except TypeError, ValueError:
            raise ValueError(
                f"Column {column.name!r} holds {values[row]!r}, which is not a number. "
                "Drop the column or encode it as numbers."
            ) from None
    return numbers


def as_weights(sample_weight: ArrayLike | None, n_rows: int, items: str = "rows") -> Doubles | None:
    if sample_weight is None:
        return None
    weights = np.asarray(unmasked(sample_weight), dtype=np.float64)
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


def weights_or_ones(sample_weight: ArrayLike | None, n_rows: int) -> Doubles:
    weights = as_weights(sample_weight, n_rows)
    return np.ones(n_rows) if weights is None else weights


def refuse_all_zero(weights: Floats | None) -> None:
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero. At least one row must count.")


def as_values(values: ArrayLike, n_rows: int) -> Doubles:
    """One or more outside columns."""
    columns = unmasked(values) if (frame := as_frame(values)) is None else _numbers_of(frame)
    is_plain = type(columns) is np.ndarray and columns.dtype == float and columns.ndim in (1, 2)
    if not (is_plain and columns.size) or np.isinf(columns).any():
        options = {"ensure_2d": False, "ensure_all_finite": "allow-nan", "input_name": "values"}
        columns = check_array(columns, dtype=np.float64, **options)
    if len(columns) != n_rows:
        raise ValueError(f"values has {len(columns)} entries, but there are {n_rows} rows.")
    return np.asarray(columns)


def as_targets(y: Any) -> Doubles:
    """One finite number for each item, or a column of such for each target."""
    if y is None:
        raise ValueError("A regressor requires y to be passed, but the target y is None.")
    columns = unmasked(y) if (frame := as_frame(y)) is None else _numbers_of(frame)
    return np.asarray(check_array(columns, dtype=np.float64, ensure_2d=False, input_name="y"))


def indices_in(spans: list[slice]) -> Indices:
    return np.concatenate([np.arange(span.start, span.stop) for span in spans])
