"""The one interface to rows: in memory here, and sparse, on disk or on Dask in subclasses."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.arrays import indices_in
from neuralgas._input.layout import Layout
from neuralgas._input.reader import Reader

VALUES_PER_CHUNK = 2**22
_PIECES_PER_BLOCK = 64
_ROWS_PER_BLOCK = 2**14

type Job = Callable[[Rows], Any]
"""Works on one chunk that the core can read. For Dask it must survive pickling."""
type NotingJob = Callable[[Any, Rows], tuple[Any, Any]]
"""A job that also takes the note that it last left on the chunk, or None, and leaves a new one."""


@dataclass(slots=True, eq=False)
class Rows:
    """The user's items as rows, with all that goes with each row.

    A sequence is a run of rows, which ``layout`` describes. Rows in memory are their own one chunk.
    """

    values: Any
    reader: Reader
    weights: Doubles | None = None
    classes: Indices | None = None
    """For supervised training, each row's class, or -1 for none."""
    layout: Layout | None = None
    first_row: int = 0
    """Where a chunk starts among all rows."""
    errors: Floats | None = None
    """The standard error of each value. Only dense rows in memory have them."""

    is_dense: ClassVar[bool] = True
    """Whether ``values`` is one array in memory."""
    is_chunked: ClassVar[bool] = False
    is_lazy: ClassVar[bool] = False
    """Whether jobs may run later and elsewhere."""

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision in which the core gets the values."""
        dtype: np.dtype[Any] = self.values.dtype
        return dtype

    @property
    def is_table(self) -> bool:
        """Whether each row is a vector that means the same without the others."""
        return self.layout is None

    @property
    def n_weighted(self) -> int:
        """How many rows have any weight."""
        return len(self) if self.weights is None else int(np.count_nonzero(self.weights))

    def nested(self, by_row: NDArray[Any]) -> Any:
        """An answer for each row, in the form of the input."""
        return by_row if self.layout is None else self.layout.nested(by_row)

    def total(self, job: Job, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
        """The job's results on all chunks, combined in a fixed order."""
        return job(self)

    def total_with_notes(self, job: NotingJob, notes: list[Any] | None) -> tuple[Any, list[Any]]:
        """For lazy rows: the sum of the job's results, and notes that stay where the chunks are."""
        raise NotImplementedError

    def by_row(self, job: Job, width: int, dtype: Any) -> Any:
        """The job's answers of this width and dtype for each row. Lazy rows give a lazy array."""
        return job(self)

    def dense(self, which: slice | Indices) -> Floats:
        """Some rows as an array. Only rows that are not chunked take indices."""
        if not isinstance(which, slice) and self.values.flags.c_contiguous:
            return np.asarray(self.values.take(which, axis=0))
        return np.asarray(self.values[which])

    def dense_blocks(self, random: np.random.Generator | None = None) -> Iterator[Rows]:
        """All rows once, as dense rows of bounded size: in order, or shuffled by the generator.

        A shuffled block has short pieces from all over, so that sorted data is no trouble.
        """
        if self.is_dense:
            yield self
            return
        count, length = len(self), self._rows_per_chunk(is_in_order=random is None)
        groups = np.arange(0, count, length)[:, None]
        if random is not None:
            n_blocks, length = -(-count // length), -(-length // _PIECES_PER_BLOCK)
            starts = length * np.arange(-(-count // (length * n_blocks)) * n_blocks)
            groups = random.permuted(starts.reshape(-1, n_blocks), axis=1).T
        for group in groups.tolist():
            if spans := [slice(at, min(at + length, count)) for at in group if at < count]:
                which = spans[0] if len(spans) == 1 else indices_in(spans)
                yield self._part(self._gathered(spans), which, spans[0].start)

    def take(self, picked: Indices) -> Rows:
        """A dense copy of the rows with these sorted numbers."""
        parts = replace(self, weights=None, classes=None).total(partial(_picked_from, picked))
        return self._part(np.concatenate(parts), picked)

    def picked(self, which: slice | Indices) -> Rows:
        """Those of the dense rows in memory that have these numbers, in the order given."""
        return self._part(self.values[which], which)

    def by_blocks(self, job: Job) -> Any:
        """The job's answers for a chunk. A table goes in blocks, which keeps the scratch small."""
        if not (self.is_table and self.is_dense) or len(self) <= _ROWS_PER_BLOCK:
            return job(self)
        answers = None
        for start in range(0, len(self), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            part = run(job, self._part(self.values[block], block, start))
            answers = (
                np.empty((len(self), *part.shape[1:]), part.dtype) if answers is None else answers
            )
            answers[block] = part
        return answers

    def sample(self, size: int, random: np.random.Generator) -> Rows:
        """A dense copy of so many of the rows that have any weight, or of all, in their order."""
        return self.take(self.sampled_rows(size, random))

    def sampled_rows(self, size: int, random: np.random.Generator) -> Indices:
        """The numbers of the rows of such a sample."""
        if size < (count := self.n_weighted):
            picked = np.sort(random.choice(count, size, replace=False, shuffle=False))
        else:
            picked = np.arange(count)
        return picked if self.weights is None else np.flatnonzero(self.weights)[picked]

    def query_sample(self, size: int, random: np.random.Generator) -> Rows:
        """A sample for queries. Only a table can be sampled; other rows are returned whole."""
        return self.sample(size, random) if self.is_table else self

    def _rows_per_chunk(self, *, is_in_order: bool) -> int:
        return max(VALUES_PER_CHUNK // self.width, 1)

    def _gathered(self, spans: list[slice]) -> Floats:
        parts = [self.dense(span) for span in spans]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _part(self, values: Floats, which: slice | Indices, first_row: int = 0) -> Rows:
        weights = None if self.weights is None else self.weights[which]
        classes = None if self.classes is None else self.classes[which]
        errors = None if self.errors is None else self.errors[which]
        return Rows(values, self.reader, weights, classes, None, first_row, errors)


def fits_one_chunk(shape: tuple[int, int]) -> bool:
    return shape[0] * shape[1] <= VALUES_PER_CHUNK


def run(job: Job, chunk: Rows) -> Any:
    """An error names its row among all rows, not within the chunk."""
    try:
        return job(chunk)
    except ValueError as error:
        message = re.sub(r"\brow (\d+)", lambda r: f"row {int(r[1]) + chunk.first_row}", str(error))
        raise ValueError(message) from None


def _picked_from(picked: Indices, chunk: Rows) -> list[Floats]:
    start, end = np.searchsorted(picked, [chunk.first_row, chunk.first_row + len(chunk)])
    return [chunk.dense(picked[start:end] - chunk.first_row)]
