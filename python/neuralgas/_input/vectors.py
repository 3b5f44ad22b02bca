"""Tells the kinds of rows apart, and has the core check their values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neuralgas import _core
from neuralgas._input.arrays import as_matrix, as_weights, is_clean, precision, refuse_all_zero
from neuralgas._input.lazy import is_lazy
from neuralgas._input.measured import Measured
from neuralgas._input.reader import Features, Reader
from neuralgas._input.rows import Rows, fits_one_chunk
from neuralgas._input.sparse import Csr, SparseRows
from neuralgas._input.stored import StoredRows
from neuralgas._settings.space import Space


def read_rows(reader: Reader, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
    """Nothing is read yet of rows on disk or on Dask. ``Rows`` pass as they are."""
    if is_clean(X) and reader.features == (X.shape[1], None) and reader.n_threads is None:
        rows = Rows(X, reader)
    elif isinstance(X, Rows):
        rows = X
    elif isinstance(X, Measured):
        typical = reader.typical_errors or X.typical_errors()
        reader = reader.expecting(X.features)._replace(allows_missing=True, typical_errors=typical)
        rows = Rows(X.values, reader, errors=X.errors)
    elif sparse.issparse(X):
        reader = reader._replace(allows_missing=False).expecting(Features(X.shape[-1]))
        rows = SparseRows(Csr(X, reader.stretches), reader)
    elif is_lazy(X):
        from neuralgas._input.dask import DaskRows, as_whole_rows

        values = as_whole_rows(X)
        rows = DaskRows(
            values, reader.expecting(Features.of(values.shape[1], getattr(X, "columns", None)))
        )
    elif _is_stored(X) and not fits_one_chunk(X.shape):
        precision(X.dtype)
        rows = StoredRows(X, reader.expecting(Features(X.shape[1])))
    else:
        matrix, features = as_matrix(X[0 : X.shape[0]] if _is_stored(X) else X)
        rows = Rows(matrix, reader.expecting(features))
    if sample_weight is not None:
        rows = replace(rows, weights=as_weights(sample_weight, len(rows)))
    return rows


def _is_stored(X: Any) -> bool:
    return (
        (isinstance(X, np.memmap) or not isinstance(X, np.ndarray))
        and isinstance(getattr(X, "dtype", None), np.dtype)
        and len(getattr(X, "shape", ())) == 2
        and hasattr(X, "__getitem__")
    )


def check_values(rows: Rows, space: Space, *, is_single: bool) -> float:
    """Refuse any value that a model of this precision cannot take, and return the largest."""
    return float(rows.total(partial(_core.survey, space, is_single=is_single), max))


def check_first_rows(rows: Rows, space: Space) -> None:
    """Refuse rows from which no model can start."""
    refuse_all_zero(rows.weights)
    is_single = rows.dtype == np.float32
    _core.check_scale(space, check_values(rows, space, is_single=is_single), is_single)


def by_dense_blocks(work: Callable[[Rows], Any], chunk: Rows) -> Any:
    """For work that the core does not check. Sparse rows are handed over as dense blocks."""
    check_values(chunk, Space(chunk.width), is_single=chunk.dtype == np.float32)
    return work(chunk) if chunk.is_dense else np.concatenate([*map(work, chunk.dense_blocks())])


def refuse_errors(rows: Rows) -> None:
    if rows.errors is not None:
        raise ValueError("Here the errors of Measured would be lost. Pass Measured to fit too.")
