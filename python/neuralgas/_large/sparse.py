"""SciPy's sparse matrices, in the form that the core reads."""

from typing import Any

import numpy as np
from scipy import sparse

from neuralgas._large.chunks import precision
from neuralgas._types import Floats, Indices


class SparseRows:
    """Batch epochs and queries read only the stored values. Indexing gives dense rows."""

    def __init__(self, matrix: Any) -> None:
        if matrix.ndim != 2 or 0 in matrix.shape or matrix.shape[1] >= 2**31:
            raise ValueError(f"X must be a matrix with rows and features, not {matrix.shape}.")
        self.dtype, self.shape = precision(matrix.dtype), matrix.shape
        self.matrix = sparse.csr_array(matrix, dtype=self.dtype)
        self.matrix.check_format()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()
        self.values = self.matrix.data[None]
        self.columns = np.ascontiguousarray(self.matrix.indices, np.int32)
        self.bounds = np.ascontiguousarray(self.matrix.indptr, np.int64)

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, rows: slice | Indices) -> Floats:
        return np.asarray(self.matrix[rows].toarray())

    def gather(self, spans: list[slice]) -> Floats:
        return self[np.r_[*spans]]
