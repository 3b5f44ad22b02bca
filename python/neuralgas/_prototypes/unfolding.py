"""The plane that fits the distances along a graph of prototypes best, and rows within it."""

import numpy as np
from scipy import linalg

from neuralgas import _core
from neuralgas._common import blas
from neuralgas._common.types import Floats, Indices
from neuralgas._input.rows import Rows
from neuralgas._prototypes.paths import bridges, path_lengths
from neuralgas._prototypes.protocol import Prototypes

_MOST_EXACT = 1000
_LANDMARKS = 250


def scaled(squares: Floats, landmarks: Indices, n_axes: int) -> Floats:
    """Classical MDS of the landmarks, from which the rest are placed by triangulation.

    ``squares`` holds the squared distances from each landmark to every point.
    """
    among, unit = squares[:, landmarks], squares.max() or 1.0
    means, count = among.mean(axis=1), len(landmarks)
    products = (means[:, None] + means - among - means.mean()) / (2 * unit)
    with blas.single_threaded():
        values, axes = linalg.eigh(products, subset_by_index=(max(count - n_axes, 0), count - 1))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(values))])
    # An eigenvalue that is negative, or only rounding, gives no axis.
    stretch = np.where(values > 1e-10 * count, (np.abs(values) * unit).clip(1e-300) ** -0.5, 0)
    with blas.single_threaded():
        points = (means[:, None] - squares).T / 2 @ (axes * stretch)[:, ::-1]
    return np.pad(points, [(0, 0), (0, n_axes - len(values))])


def embedding(prototypes: Prototypes) -> tuple[Floats, Indices]:
    """A point for each prototype, and the links that it took to join all."""
    count, edges = len(prototypes), prototypes.edges
    landmarks = np.arange(count)
    if count > _MOST_EXACT:
        landmarks = np.random.default_rng(0).choice(count, _LANDMARKS, replace=False)
    links = bridges(prototypes, edges)
    paths = path_lengths(prototypes, np.concatenate([edges, links]))
    return scaled(paths(landmarks) ** 2, landmarks, 2), links


def projection(prototypes: Prototypes, rows: Rows, points: Floats) -> Floats:
    """Each row lies among its winner and those of the next nearest that are adjacent to that."""
    (nearest, shares, count), edges = prototypes.shares(rows, 4, 2), prototypes.adjacent_pairs
    for place in range(1, nearest.shape[1]):
        shares[:, place] *= _core.are_linked(count, edges, nearest[:, [0, place]])
    shares /= shares.sum(axis=1, keepdims=True)
    places: Floats = np.einsum("ij,ijk->ik", shares, points[nearest])
    return places
