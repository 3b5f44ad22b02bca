"""Links between prototypes where the model has none, and distances along links."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from neuralgas._common.graph import connected_components
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._prototypes.protocol import Prototypes

_VALUES_PER_CHUNK = 2**22


def distances_by_chunk(
    prototypes: Prototypes, sources: Indices
) -> Iterator[tuple[Indices, Floats]]:
    """Some of the sources at a time, with their distances to all prototypes."""
    step = 1 + _VALUES_PER_CHUNK // len(prototypes)
    for start in range(0, len(sources), step):
        yield (
            sources[start : start + step],
            prototypes.distances_from(sources[start : start + step]),
        )


def nearest_among(prototypes: Prototypes, is_candidate: Any) -> Indices:
    """For each prototype the nearest candidate, which for a candidate is itself."""
    nearest, candidates = np.arange(len(is_candidate)), np.flatnonzero(is_candidate)
    for chunk, distances in distances_by_chunk(prototypes, np.flatnonzero(~is_candidate)):
        nearest[chunk] = candidates[distances[:, candidates].argmin(axis=1)]
    return nearest


def bridges(prototypes: Prototypes, edges: Indices, is_included: Any = True) -> Indices:
    """The shortest links that make one component of the included prototypes, by Prim's method."""
    count = len(prototypes)
    components, is_open = connected_components(count, edges), np.ones(count, bool)
    is_open &= is_included
    gaps, partners = np.full(count, np.inf), np.zeros(count, np.int64)
    links: list[tuple[Any, Any]] = []
    node = is_open.argmax()
    while True:
        members = np.flatnonzero(components == components[node])
        is_open[members] = False
        if not is_open.any():
            return np.array(links, dtype=np.int64).reshape(-1, 2)
        for chunk, distances in distances_by_chunk(prototypes, members):
            shortest = distances.min(axis=0)
            closer = np.flatnonzero(is_open & (shortest < gaps))
            gaps[closer] = shortest[closer]
            partners[closer] = chunk[distances[:, closer].argmin(axis=0)]
        node = np.where(is_open, gaps, np.inf).argmin()
        links.append((partners[node], node))


def path_lengths(prototypes: Prototypes, edges: Indices) -> Callable[[Indices], Floats]:
    """A function from some prototypes to the lengths of their shortest paths to all."""
    count, ends = len(prototypes), tuple(edges.astype(np.int32).T)
    # SciPy would take an edge of length 0 for none.
    lengths = np.maximum(prototypes.edge_lengths(edges), 1e-300, dtype=np.float64)
    graph = sparse.csr_array((lengths, ends), shape=(count, count))

    def from_sources(sources: Indices) -> Floats:
        # SciPy cannot be interrupted, so it gets a few sources at a time.
        parts = np.array_split(sources, min(1 + len(sources) * count // 2**18, len(sources)))
        return np.vstack([csgraph.dijkstra(graph, directed=False, indices=part) for part in parts])

    return from_sources


def u_matrix(prototypes: Prototypes) -> Doubles:
    """Each prototype's mean distance along its edges, in the lattice's shape if there is one."""
    edges, lattice = prototypes.edges, prototypes.lattice
    at_both_ends = prototypes.edge_lengths(edges).repeat(2)
    means = summarize(edges.ravel(), len(prototypes), at_both_ends, None, "mean")
    return means if lattice is None else means.reshape(lattice.shape)
