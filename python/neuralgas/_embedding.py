"""The plane that fits the distances along a graph of prototypes best, and rows within it."""

from typing import Any

import numpy as np
from scipy import linalg

from neuralgas import _core, _paths
from neuralgas._types import Floats, Indices

_MOST_EXACT = 1000
_LANDMARKS = 250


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


def embedding(model: Any) -> tuple[Floats, Indices]:
    """A point for each prototype, and the links that it took to join all."""
    count, edges = len(model._fitted()), model.edges_
    landmarks = np.arange(count)
    if count > _MOST_EXACT:
        landmarks = np.random.default_rng(0).choice(count, _LANDMARKS, replace=False)
    links = _paths.bridges(model, edges)
    paths = _paths.path_lengths(model, np.concatenate([edges, links]))
    return scaled(paths(landmarks) ** 2, landmarks, 2), links


def closeness(distances: Floats) -> Floats:
    """Each row's first distance over each of its distances: 1 for the winner, and less beyond."""
    ratios = np.ones(distances.shape)
    np.divide(distances[:, :1], distances, out=ratios, where=distances > 0)
    return ratios


def projection(model: Any, X: Any, points: Floats) -> Floats:
    """Each row lies among its winner and those of the next nearest that are adjacent to that."""
    count = min(4, len(points))
    nearest, distances = map(np.asarray, model._nearest(X, count, True, True))
    shares, edges = closeness(distances) ** 2, model._adjacent_pairs()
    for place in range(1, count):
        shares[:, place] *= _core.are_linked(len(points), edges, nearest[:, [0, place]])
    shares /= shares.sum(axis=1, keepdims=True)
    places: Floats = np.einsum("ij,ijk->ik", shares, points[nearest])
    return places
