"""SciPy's sparse matrices, in the form that the core reads."""

from typing import Any

import numpy as np
from scipy import sparse

from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import indices_in, precision
from neuralgas._input.rows import Rows


class Csr:
    """A matrix in compressed sparse row form, without repeated entries."""

    def __init__(self, matrix: Any, stretches: list[float] | None = None) -> None:
        if matrix.ndim != 2 or 0 in matrix.shape or matrix.shape[1] >= 2**31:
            raise ValueError(f"X must be a matrix with rows and features, not {matrix.shape}.")
        self.dtype, self.shape = precision(matrix.dtype), matrix.shape
        self.matrix = sparse.csr_array(matrix, dtype=self.dtype)
        self.matrix.check_format()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()
        self.values = self.matrix.data[None]
        if stretches:  # the core stretches dense rows itself
            self.values = (self.values * np.take(stretches, self.matrix.indices)).astype(self.dtype)
        self.columns = np.ascontiguousarray(self.matrix.indices, np.int32)
        self.bounds = np.ascontiguousarray(self.matrix.indptr, np.int64)


class SparseRows(Rows):
    """Batch epochs and queries read only the stored values."""

    is_dense = False

    def dense(self, which: slice | Indices) -> Floats:
        return np.asarray(self.values.matrix[which].toarray())

    def _gathered(self, spans: list[slice]) -> Floats:
        return self.dense(indices_in(spans))
