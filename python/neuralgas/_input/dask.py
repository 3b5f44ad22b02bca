"""A Dask array, whose chunks are worked on wherever the active scheduler has them."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np

from neuralgas._common.types import Floats
from neuralgas._input.arrays import aligned, precision, unmasked
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Job, NotingJob, Rows, run

_BRANCHES = 4


def as_whole_rows(X: Any) -> Any:
    """A Dask array of floats in which each chunk holds whole rows."""
    if hasattr(X, "map_partitions") and hasattr(X, "columns"):
        dtype = np.float32 if all(kind == np.float32 for kind in X.dtypes) else np.float64
        X = X.astype(dtype).to_dask_array()
    array = da.asarray(X)
    if array.ndim != 2:
        raise ValueError(f"X must have 2 dimensions, not {array.ndim}. Reshape it.")
    array = _with_known_sizes(array) if np.isnan(array.shape[1]) else array
    return array.rechunk({1: -1}).astype(precision(array.dtype))


class DaskRows(Rows):
    is_dense, is_chunked, is_lazy = False, True, True

    def __len__(self) -> int:
        """Unknown chunk sizes take a pass to find, so that waits until they are needed."""
        self.values = _with_known_sizes(self.values)
        return super().__len__()

    def total(self, job: Job, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
        """The results meet in a tree that depends on the chunks alone, and so do the bits."""
        shared = dask.delayed([job, self._task_reader], traverse=False)
        results = [dask.delayed(_run)(shared, *chunk) for chunk in self._chunks]
        return _combined(results, combine).compute(optimize_graph=False)

    def total_with_notes(self, job: NotingJob, notes: list[Any] | None) -> tuple[Any, list[Any]]:
        shared = dask.delayed([job, self._task_reader], traverse=False)
        pairs = [
            dask.delayed(_run_with_note, nout=2)(shared, note, *chunk)
            for note, chunk in zip(notes or [None] * len(self._chunks), self._chunks, strict=True)
        ]
        results, left = zip(*pairs, strict=True)
        total, *kept = dask.persist(_combined(results, operator.add), *left, optimize_graph=False)
        return total.compute(optimize_graph=False), kept

    def by_row(self, job: Job, width: int, dtype: Any) -> Any:
        sizes, shared = self.values.chunks[0], [job, self._task_reader]
        firsts = np.cumsum([0, *sizes])

        def answer(rows: Floats, block_id: tuple[int, int]) -> Any:
            if len(rows) == 0:
                return np.empty((0, width), dtype)
            # Where the sizes are unknown, an error counts the rows of its own chunk.
            return _run(shared, rows, None, None, int(np.nan_to_num(firsts[block_id[0]])))

        meta = np.empty((0, 0), dtype)
        return self.values.map_blocks(answer, chunks=(sizes, (width,)), meta=meta)

    def _gathered(self, spans: list[slice]) -> Floats:
        return np.concatenate(
            [*map(unmasked, dask.compute(*(self.values[span] for span in spans)))]
        )

    @property
    def _task_reader(self) -> Reader:
        """Dask runs a task on each of a worker's threads, so by default a task starts no more."""
        return self.reader._replace(n_threads=self.reader.n_threads or 1)

    @cached_property
    def _chunks(self) -> list[tuple[Any, Any, Any, int]]:
        """The values, weights, classes and first row of each chunk that has rows."""
        if len(self) == 0:
            raise ValueError("X has no rows.")
        sizes = self.values.chunks[0]
        # These go to the workers once, which keep them for as long as the arrays live.
        self._sent = [
            None if column is None else da.from_array(column, chunks=(sizes,)).persist()
            for column in (self.weights, self.classes)
        ]
        # Optimizing would part persisted chunks from their futures.
        values, weights, classes = (
            [None] * len(sizes) if part is None else part.to_delayed(optimize_graph=False).ravel()
            for part in (self.values, *self._sent)
        )
        firsts = np.cumsum([0, *sizes]).tolist()
        return [(values[i], weights[i], classes[i], firsts[i]) for i in np.flatnonzero(sizes)]


def _combined(results: Sequence[Any], combine: Callable[[Any, Any], Any]) -> Any:
    while len(results) > 1:
        groups = (results[at : at + _BRANCHES] for at in range(0, len(results), _BRANCHES))
        results = [dask.delayed(reduce)(combine, list(group)) for group in groups]
    return results[0]


def _run_with_note(shared: list[Any], note: Any, *chunk: Any) -> Any:
    return _run([partial(shared[0], note), shared[1]], *chunk)


def _with_known_sizes(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _run(shared: list[Any], values: Any, weights: Any, classes: Any, first_row: int) -> Any:
    job, reader = shared
    chunk = Rows(
        aligned(unmasked(values)), reader, aligned(weights), aligned(classes), None, first_row
    )
    return run(job, chunk)
