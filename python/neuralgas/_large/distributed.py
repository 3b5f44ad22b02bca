"""A Dask array, whose chunks are worked on wherever the active scheduler has them."""

from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any

import dask
import dask.array as da
import numpy as np

from neuralgas._large.chunks import Chunked, Job, aligned, precision, run
from neuralgas._types import Floats, Table

_BRANCHES = 4


def with_known_rows(array: Any) -> Any:
    array = da.asarray(array)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


class Distributed(Chunked):
    def __init__(self, array: Any) -> None:
        array = da.asarray(array)
        if array.ndim != 2:
            raise ValueError(f"X must have 2 dimensions, not {array.ndim}. Reshape it.")
        array = with_known_rows(array) if np.isnan(array.shape[1]) else array
        super().__init__(array.rechunk({1: -1}).astype(precision(array.dtype)))
        self._sent_weights: tuple[Any, Any] = (None, None)

    def __len__(self) -> int:
        """Unknown chunk sizes take a pass to find, so that waits until they are needed."""
        self.array = with_known_rows(self.array)
        return super().__len__()

    def __getitem__(self, span: slice) -> Floats:
        return self.gather([span])

    def gather(self, spans: list[slice]) -> Floats:
        return np.asarray(aligned(da.concatenate([self._known[span] for span in spans]).compute()))

    @cached_property
    def _known(self) -> Any:
        if len(self) == 0:
            raise ValueError("X has no rows.")
        return self.array

    @cached_property
    def _chunks(self) -> list[Any]:
        return _delayed_chunks(self._known)

    def total(self, table: Table, job: Job, combine: Callable[[Any, Any], Any]) -> Any:
        """The results meet in a tree that depends on the chunks alone, and so do the bits."""
        sizes, shared = self._known.chunks[0], dask.delayed([job, _blank(table)], traverse=False)
        places = zip(
            self._chunks, self._weights(table), np.cumsum([0, *sizes]), sizes, strict=False
        )
        results = [
            dask.delayed(_run)(shared, rows, weights, int(first))
            for rows, weights, first, size in places
            if size
        ]
        while len(results) > 1:
            groups = (results[at : at + _BRANCHES] for at in range(0, len(results), _BRANCHES))
            results = [dask.delayed(reduce)(combine, group) for group in groups]
        return results[0].compute(optimize_graph=False)

    def by_row(self, table: Table, job: Job, width: int, dtype: Any) -> Any:
        sizes, blank = self.array.chunks[0], _blank(table)
        firsts = np.cumsum([0, *sizes])

        def answer(rows: Floats, block_id: tuple[int, int]) -> Any:
            if len(rows) == 0:
                return np.empty((0, width), dtype)
            # Where the sizes are unknown, an error counts the rows of its own chunk.
            return _run([job, blank], rows, None, int(np.nan_to_num(firsts[block_id[0]])))

        return self.array.map_blocks(answer, chunks=(sizes, (width,)), meta=np.empty((0, 0), dtype))

    def _weights(self, table: Table) -> Any:
        """They go to the workers once, not in each epoch."""
        if table.weights is None:
            return [None] * len(self._chunks)
        if self._sent_weights[0] is not table.weights:
            sent = da.from_array(table.weights, chunks=self._known.chunks[:1])
            # The workers keep the chunks for as long as this array lives.
            self._sent_weights = (table.weights, sent.persist())
        return _delayed_chunks(self._sent_weights[1])


def _delayed_chunks(array: Any) -> list[Any]:
    # Optimizing would part persisted chunks from their futures.
    return list(array.to_delayed(optimize_graph=False).ravel())


def _blank(table: Table) -> Table:
    """Dask runs a task on each of a worker's threads, so by default a task starts no more."""
    return Table(None, None, table.allows_missing, table.n_threads or 1)


def _run(shared: list[Any], rows: Any, weights: Any, first_row: int) -> Any:
    job, blank = shared
    return run(job, blank._replace(rows=aligned(rows), weights=aligned(weights)), first_row)
