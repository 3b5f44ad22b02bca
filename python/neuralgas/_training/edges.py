"""Links each row's two nearest prototypes (competitive Hebbian learning, Martinetz 1993)."""

from functools import partial

import numpy as np

from neuralgas import _core
from neuralgas._common.types import Arrays, Indices
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.training import Start


def linked(codebook: Codebook, rows: Rows) -> tuple[Codebook, Indices | None]:
    """The codebook with those edges alone; and the rows' winners, if the search has found them."""
    winners = None
    if rows.is_chunked:
        edges = rows.total(codebook.job(rows, _edges), partial(_joined, len(codebook)))
    else:
        pairs = codebook.nearest(rows, 2, distances=False).indices
        edges = _distinct(len(codebook), pairs, rows)
        winners = pairs[:, 0].copy() if rows.classes is None else None
    return with_edges(codebook, codebook.arrays, edges), winners


def with_edges(codebook: Codebook, arrays: Arrays, edges: Indices) -> Codebook:
    """A codebook of these arrays and new edges. A net also links each lone node to its nearest."""
    if codebook.settings.grows:
        edges = Codebook.new(
            codebook.settings, Start(arrays["prototypes"], edges), codebook.reader
        ).edges
    return codebook.changed(
        **arrays | {"edges": edges, "edge_ages": np.zeros(len(edges), np.int64)}
    )


def _edges(codebook: Codebook, chunk: Rows) -> Indices:
    return _distinct(len(codebook), codebook.nearest(chunk, 2, distances=False).indices, chunk)


def _distinct(count: int, pairs: Indices, rows: Rows) -> Indices:
    return _core.distinct_edges(count, pairs if rows.weights is None else pairs[rows.weights > 0])


def _joined(count: int, first: Indices, second: Indices) -> Indices:
    return _core.distinct_edges(count, np.concatenate([first, second]))
