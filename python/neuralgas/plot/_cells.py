"""The cell around each unit: a square, a hexagon, or a polygon of the Poincare disc."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from neuralgas._common.types import Floats, Indices
from neuralgas._settings.lattices import HexagonalLattice, HyperbolicLattice, Lattice


class Cells(NamedTuple):
    corners: Floats
    """The cells, of shape (n_units, n_sides, 2). Side ``i`` joins corners ``i - 1`` and ``i``."""

    beyond: Floats
    """Where the unit on the other side of each side is, or would be."""

    def neighbors(self, positions: Floats) -> Indices:
        """The unit across each side, or -1 at the border."""
        gaps, units = KDTree(positions).query(self.beyond)
        steps = np.linalg.norm(self.beyond - positions[:, None], axis=2)
        return np.asarray(np.where(gaps < 1e-4 * steps, units, -1))


def cells(lattice: Lattice) -> Cells:
    centers = (lattice.positions @ [1, 1j])[:, None]
    if not isinstance(lattice, HyperbolicLattice):
        n_sides = 6 if isinstance(lattice, HexagonalLattice) else 4
        spokes, half_turn = _spokes(n_sides)
        corners = centers + spokes * half_turn / (2 * half_turn.real)
        return Cells(_as_points(corners), _as_points(centers + spokes))

    def seen_from(origins: Any, points: Any) -> Any:
        return (points - origins) / (1 - origins.conj() * points)

    # Seen from its own unit, every cell is the same regular polygon, turned towards a neighbor.
    edges, partners = lattice.edges, np.empty(len(centers), np.int64)
    partners[edges.ravel()] = edges[:, ::-1].ravel()
    spokes, half_turn = _spokes(lattice.degree)
    spokes = spokes * seen_from(centers, centers[partners])
    step = np.abs(centers[1, 0])
    reach = np.tanh(np.arcsinh(np.sinh(np.arctanh(step)) / np.sin(np.pi / 3)) / 2)
    corners = seen_from(-centers, spokes * half_turn * reach / step)
    return Cells(_as_points(corners), _as_points(seen_from(-centers, spokes)))


def _spokes(count: int) -> tuple[NDArray[np.complex128], complex]:
    return np.exp(2j * np.pi * np.arange(count) / count), np.exp(1j * np.pi / count)


def _as_points(numbers: NDArray[np.complex128]) -> Floats:
    return np.stack([numbers.real, numbers.imag], axis=-1)
