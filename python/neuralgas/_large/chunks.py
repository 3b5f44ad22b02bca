"""Work on rows a chunk at a time. A table that the core can read in place is its own one chunk."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from neuralgas._types import Floats, Indices, Table

VALUES_PER_CHUNK = 2**22
_PIECES_PER_BLOCK = 64

Job: TypeAlias = Callable[[Table, int], Any]
"""Takes a chunk and the number of its first row. For Dask it must survive pickling."""


def aligned(array: Any) -> Any:
    """The core needs it, and what has come over a network or from a file may not be."""
    return None if array is None else np.require(array, requirements=["ALIGNED", "ENSUREARRAY"])


def precision(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in "biuf":
        raise ValueError(f"X has the dtype {dtype}, but it must hold real numbers.")
    return np.dtype(np.float32 if (dtype.kind, dtype.itemsize) == ("f", 4) else np.float64)


class Chunked:
    """Any 2-D array that gives its rows for a slice, read by this process."""

    def __init__(self, array: Any) -> None:
        self.array, self.dtype = array, precision(array.dtype)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.array.shape[1]

    def __len__(self) -> int:
        return int(self.array.shape[0])

    def __getitem__(self, span: slice) -> Floats:
        return np.asarray(aligned(self.array[span]), self.dtype)

    def gather(self, spans: list[slice]) -> Floats:
        return np.concatenate([self[span] for span in spans])

    def results(self, table: Table, job: Job) -> Iterator[Any]:
        first = 0
        for chunk in blocks(table):
            yield run(job, chunk, first)
            first += len(chunk.rows)

    def total(self, table: Table, job: Job, combine: Callable[[Any, Any], Any]) -> Any:
        return reduce(combine, self.results(table, job))

    def by_row(self, table: Table, job: Job, width: int, dtype: Any) -> Any:
        answers, first = np.empty((len(self), width), dtype), 0
        for part in self.results(table, job):
            answers[first : (first := first + len(part))] = part
        return answers


def run(job: Job, chunk: Table, first_row: int) -> Any:
    """An error names its row among all rows, not within the chunk."""
    try:
        return job(chunk, first_row)
    except ValueError as error:
        message = re.sub(r"\brow (\d+)", lambda row: f"row {int(row[1]) + first_row}", str(error))
        raise ValueError(message) from None


def total(table: Table, job: Job, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
    """The chunks' results, combined in a fixed order."""
    return (
        table.rows.total(table, job, combine) if isinstance(table.rows, Chunked) else job(table, 0)
    )


def blocks(table: Table, random: np.random.Generator | None = None) -> Iterator[Table]:
    """All rows once, as dense tables of bounded size: in order, or shuffled by the generator.

    A shuffled block has short pieces from all over, so that sorted data is no trouble.
    """
    rows, weights = table[:2]
    length = max(VALUES_PER_CHUNK // rows.shape[1], 1)
    if random is None:
        # Whole chunks of a compressed array are read once.
        stored = getattr(getattr(rows, "array", None), "chunks", None)
        if stored and isinstance(stored[0], int) and stored[0] <= 8 * length:
            length = max(length - length % stored[0], stored[0])
        groups = np.arange(0, len(rows), length)[:, None]
    else:
        n_blocks, length = -(-len(rows) // length), -(-length // _PIECES_PER_BLOCK)
        starts = length * np.arange(-(-len(rows) // (length * n_blocks)) * n_blocks)
        groups = random.permuted(starts.reshape(-1, n_blocks), axis=1).T
    for group in groups.tolist():
        spans = [
            slice(start, min(start + length, len(rows))) for start in group if start < len(rows)
        ]
        if spans:
            yield table._replace(
                rows=rows[spans[0]] if len(spans) == 1 else rows.gather(spans),
                weights=None if weights is None else np.concatenate([weights[s] for s in spans]),
            )


def dense_parts(table: Table, random: np.random.Generator | None = None) -> Iterator[Table]:
    """What online training takes: the table itself if it can, or else its ``blocks``."""
    return iter([table]) if isinstance(table.rows, np.ndarray) else blocks(table, random)


def take(table: Table, picked: Indices) -> Floats:
    """A dense copy of the rows with these sorted numbers."""
    return np.concatenate(total(table._replace(weights=None), partial(_picked_from, picked)))


def _picked_from(picked: Indices, chunk: Table, first_row: int) -> list[Floats]:
    start, end = np.searchsorted(picked, [first_row, first_row + len(chunk.rows)])
    rows, own = chunk.rows, picked[start:end] - first_row
    is_contiguous = isinstance(rows, np.ndarray) and rows.flags.c_contiguous
    return [rows.take(own, axis=0) if is_contiguous else rows[own]]


def is_lazy(array: Any) -> bool:
    """An xarray has the method too, but no graph unless it wraps a Dask array."""
    return hasattr(array, "__dask_graph__") and array.__dask_graph__() is not None


def looked_up(values: Any, indices: Any) -> Any:
    """``values[indices]``, also for a list of arrays, and lazily for a Dask array."""
    if isinstance(indices, list):
        return [values[part] for part in indices]
    if not is_lazy(indices):
        return values[indices]
    more = values.shape[1:]
    return indices.map_blocks(
        values.__getitem__,
        chunks=(*indices.chunks, *more),
        new_axis=list(range(indices.ndim, indices.ndim + len(more))) or None,
        meta=values[np.zeros((0,) * indices.ndim, np.int64)],
    )
