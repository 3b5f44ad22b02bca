"""Tells the kinds of rows apart, and checks them."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from neuralgas import _core
from neuralgas._input import as_rows
from neuralgas._large import chunks
from neuralgas._large.sparse import SparseRows
from neuralgas._types import Settings, Table


def as_any_rows(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """``SparseRows``, ``Chunked`` rows of which nothing is read yet, or else a float array."""
    rows: Any
    if sparse.issparse(X):
        rows = SparseRows(X)
    elif chunks.is_lazy(X):
        from neuralgas._large.distributed import Distributed

        rows = Distributed(X)
        X = np.empty((1, rows.array.shape[1]))
    elif not _is_stored(X):
        return as_rows(estimator, X, reset=reset)
    elif X.shape[0] * X.shape[1] <= chunks.VALUES_PER_CHUNK:
        return as_rows(estimator, X[0 : X.shape[0]], reset=reset)
    else:
        rows = chunks.Chunked(X)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return rows


def with_known_rows(X: Any) -> Any:
    if not chunks.is_lazy(X):
        return X
    from neuralgas._large import distributed

    return distributed.with_known_rows(X)


def _is_stored(X: Any) -> bool:
    return (
        (isinstance(X, np.memmap) or not isinstance(X, np.ndarray))
        and isinstance(getattr(X, "dtype", None), np.dtype)
        and len(getattr(X, "shape", ())) == 2
        and hasattr(X, "__getitem__")
    )


def largest_value(settings: Settings, table: Table, dtype: Any) -> float:
    """Refuses any value that a model of this precision cannot take."""
    job = partial(_largest_value, settings, dtype == np.float32)
    return float(chunks.total(table._replace(weights=None), job, max))


def _largest_value(settings: Settings, is_single: bool, chunk: Table, _: int) -> float:
    return _core.survey(settings, chunk, is_single)


def check_first_rows(settings: Settings, table: Table) -> None:
    largest = largest_value(settings, table, table.rows.dtype)
    _core.check_scale(settings, largest, table.rows.dtype == np.float32)
