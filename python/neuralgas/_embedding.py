"""Distances along a graph of prototypes, and the plane that they fit best."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from neuralgas import _graph
from neuralgas._types import Floats, Indices

_MOST_EXACT = 1000
_LANDMARKS = 250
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
            closer = np.flatnonzero(is_open & (distances.min(axis=0) < gaps))
            gaps[closer] = distances[:, closer].min(axis=0)
            partners[closer] = chunk[distances[:, closer].argmin(axis=0)]
        node = np.where(is_open, gaps, np.inf).argmin()
        links.append((partners[node], node))


def path_lengths(model: Any, edges: Indices) -> Callable[[Indices], Floats]:
    """A function from some prototypes to the lengths of their shortest paths to all."""
    count, ends = len(model._fitted()), tuple(edges.astype(np.int32).T)
    # SciPy would take an edge of length 0 for none.
    lengths = np.maximum(model._edge_lengths(edges), 1e-300, dtype=np.float64)
    graph = sparse.csr_array((lengths, ends), shape=(count, count))
    return lambda sources: csgraph.dijkstra(graph, directed=False, indices=sources)


def scaled(squares: Floats, landmarks: Indices, n_axes: int) -> Floats:
    """Classical MDS of the landmarks, from which the rest are placed by triangulation.

    ``squares`` holds the squared distances from each landmark to every point.
    """
    among, unit = squares[:, landmarks], squares.max() or 1.0
    means, count = among.mean(axis=1), len(landmarks)
    products = (means[:, None] + means - among - means.mean()) / (2 * unit)
    values, axes = linalg.eigh(products, subset_by_index=(max(count - n_axes, 0), count - 1))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(values))])
    # An eigenvalue that is negative, or only rounding, gives no axis.
    stretch = np.where(values > 1e-10 * count, (np.abs(values) * unit).clip(1e-300) ** -0.5, 0)
    points = (means[:, None] - squares).T / 2 @ (axes * stretch)[:, ::-1]
    return np.pad(points, [(0, 0), (0, n_axes - len(values))])


def embedding(model: Any) -> Floats:
    count, edges = len(model._fitted()), model.edges_
    landmarks = np.arange(count)
    if count > _MOST_EXACT:
        landmarks = np.random.default_rng(0).choice(count, _LANDMARKS, replace=False)
    paths = path_lengths(model, np.concatenate([edges, bridges(model, edges)]))
    return scaled(paths(landmarks) ** 2, landmarks, 2)


def projection(model: Any, X: Any, points: Floats) -> Floats:
    """Each row lies among its winner and those of the next nearest that are adjacent to that."""
    count = min(4, len(points))
    nearest, distances = map(np.asarray, model._nearest(X, count, True, True))
    shares = np.ones(distances.shape)
    np.divide(distances[:, :1], distances, out=shares, where=distances > 0)
    adjacency = _graph.adjacency_matrix(len(points), model._adjacent_pairs())
    for place in range(1, count):
        shares[:, place] *= shares[:, place] * adjacency[nearest[:, 0], nearest[:, place]]
    shares /= shares.sum(axis=1, keepdims=True)
    places: Floats = np.einsum("ij,ijk->ik", shares, points[nearest])
    return places
