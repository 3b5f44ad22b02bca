"""Rows on disk: any 2-D array that gives its rows for a slice."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import aligned, precision, unmasked
from neuralgas._input.rows import Job, Rows, run


class StoredRows(Rows):
    """This process reads them, a chunk at a time."""

    is_dense, is_chunked = False, True

    @property
    def dtype(self) -> np.dtype[Any]:
        return precision(self.values.dtype)

    def total(self, job: Job, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
        return reduce(combine, (run(job, chunk) for chunk in self.dense_blocks()))

    def by_row(self, job: Job, width: int, dtype: Any) -> Any:
        answers = np.empty((len(self), width), dtype)
        for chunk in self.dense_blocks():
            answers[chunk.first_row :][: len(chunk)] = run(job, chunk)
        return answers

    def dense(self, which: slice | Indices) -> Floats:
        return np.asarray(aligned(unmasked(self.values[which])), self.dtype)

    def _rows_per_chunk(self, *, is_in_order: bool) -> int:
        """In order, each chunk of a compressed array is read once."""
        length = super()._rows_per_chunk(is_in_order=is_in_order)
        stored = getattr(self.values, "chunks", None)
        if is_in_order and stored and isinstance(stored[0], int) and stored[0] <= 8 * length:
            return max(length - length % stored[0], stored[0])
        return length
