"""Links between prototypes where the model has none, and distances along links."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neuralgas import _graph
from neuralgas._types import Floats, Indices

_VALUES_PER_CHUNK = 2**22


def distances_by_chunk(model: Any, sources: Indices) -> Iterator[tuple[Indices, Floats]]:
    """Some of the sources at a time, with their distances to all prototypes."""
    step = 1 + _VALUES_PER_CHUNK // len(model._fitted())
    for start in range(0, len(sources), step):
        yield sources[start : start + step], model._distances_from(sources[start : start + step])


def nearest_among(model: Any, is_candidate: Any) -> Indices:
    """For each prototype the nearest candidate, which for a candidate is itself."""
    nearest, candidates = np.arange(len(is_candidate)), np.flatnonzero(is_candidate)
    for chunk, distances in distances_by_chunk(model, np.flatnonzero(~is_candidate)):
        nearest[chunk] = candidates[distances[:, candidates].argmin(axis=1)]
    return nearest


def bridges(model: Any, edges: Indices, is_included: Any = True) -> Indices:
    """The shortest links that make one component of the included prototypes, by Prim's method."""
    count = len(model._fitted())
    components, is_open = _graph.connected_components(count, edges), np.ones(count, bool)
    is_open &= is_included
    gaps, partners = np.full(count, np.inf), np.zeros(count, np.int64)
    links: list[tuple[Any, Any]] = []
    node = is_open.argmax()
    while True:
        members = np.flatnonzero(components == components[node])
        is_open[members] = False
        if not is_open.any():
            return np.array(links, dtype=np.int64).reshape(-1, 2)
        for chunk, distances in distances_by_chunk(model, members):
            shortest = distances.min(axis=0)
            closer = np.flatnonzero(is_open & (shortest < gaps))
            gaps[closer] = shortest[closer]
            partners[closer] = chunk[distances[:, closer].argmin(axis=0)]
        node = np.where(is_open, gaps, np.inf).argmin()
        links.append((partners[node], node))


def path_lengths(model: Any, edges: Indices) -> Callable[[Indices], Floats]:
    """A function from some prototypes to the lengths of their shortest paths to all."""
    count, ends = len(model._fitted()), tuple(edges.astype(np.int32).T)
    # SciPy would take an edge of length 0 for none.
    lengths = np.maximum(model._edge_lengths(edges), 1e-300, dtype=np.float64)
    graph = sparse.csr_array((lengths, ends), shape=(count, count))

    def from_sources(sources: Indices) -> Floats:
        # SciPy cannot be interrupted, so it gets a few sources at a time.
        parts = np.array_split(sources, min(1 + len(sources) * count // 2**18, len(sources)))
        return np.vstack([csgraph.dijkstra(graph, directed=False, indices=part) for part in parts])

    return from_sources
