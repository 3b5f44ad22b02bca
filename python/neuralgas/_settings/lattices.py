"""The lattices of self-organizing maps. One geometry serves training, errors and pictures."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from neuralgas import _core
from neuralgas._common.parameters import FLAG, Rule, integer
from neuralgas._common.registry import public
from neuralgas._common.types import Floats, Indices

# Lattices are plain values, so what is built from them is kept here.
_grid = lru_cache(maxsize=8)(_core.Lattice.grid)
_hyperbolic = lru_cache(maxsize=8)(_core.Lattice.hyperbolic)


class Lattice(ABC):
    """Units with positions and edges. Neighbors are 1 apart."""

    @property
    @abstractmethod
    def _geometry(self) -> _core.Lattice: ...

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape in which one value for each unit is laid out like the lattice."""

    @property
    def _is_flat(self) -> bool:
        """Whether it lies in a plane, with borders."""
        return isinstance(self, _Grid) and not self.toroidal

    @property
    def n_units(self) -> int:
        return len(self._geometry)

    @property
    def positions(self) -> Floats:
        """Each unit's (x, y) in the plane or in the Poincare disc, of shape (n_units, 2)."""
        return self._geometry.positions()

    @property
    def edges(self) -> Indices:
        """The sorted pairs of neighbors, of shape (n_edges, 2)."""
        return self._geometry.edges(False)

    @property
    def diameter(self) -> float:
        """The largest distance between two units."""
        # The units furthest from an outermost one are as far apart as any.
        outermost = (0, int(self.positions[:, 0].argmax()), self.n_units - 1)
        return float(np.sqrt(max(self._geometry.squared_distances(u).max() for u in outermost)))

    def distances(self) -> Floats:
        """The distances that the kernel sees, of shape (n_units, n_units)."""
        distances = np.empty((self.n_units, self.n_units))
        for unit, row in enumerate(distances):
            np.sqrt(self._geometry.squared_distances(unit), out=row)
        return distances


@dataclass(frozen=True)
class _Grid(Lattice):
    rows: int
    cols: int
    toroidal: bool = False

    _hexagonal: ClassVar[bool]

    def __post_init__(self) -> None:
        for name in ("rows", "cols"):
            integer(1, _core.MAX_PROTOTYPES).check(name, getattr(self, name))
        FLAG.check("toroidal", self.toroidal)
        _ = self._geometry

    @property
    def _geometry(self) -> _core.Lattice:
        return _grid(self.rows, self.cols, self._hexagonal, self.toroidal)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows, self.cols


@public
class RectangularLattice(_Grid):
    """Unit ``row * cols + col`` is at ``(col, row)``, and has up to four neighbors.

    Parameters
    ----------
    rows, cols : int
    toroidal : bool
        Whether opposite borders are joined.
    """

    _hexagonal = False


@public
class HexagonalLattice(_Grid):
    """Unit ``row * cols + col`` has up to six neighbors. Odd rows are shifted half a unit right.

    Parameters
    ----------
    rows, cols : int
    toroidal : bool
        Whether opposite borders are joined, which needs an even number of rows.
    """

    _hexagonal = True


@public
@dataclass(frozen=True)
class HyperbolicLattice(Lattice):
    """Rings of triangles around unit 0 in the hyperbolic plane, which has room for hierarchies.

    Parameters
    ----------
    rings : int
        With degree 7, one to five rings make 8, 29, 85, 232 and 617 units.
    degree : int
        The neighbors of each inner unit: at least 7.
    """

    rings: int
    degree: int = 7

    def __post_init__(self) -> None:
        integer(1).check("rings", self.rings)
        integer(7, 64).check("degree", self.degree)
        _ = self._geometry

    @property
    def _geometry(self) -> _core.Lattice:
        return _hyperbolic(self.rings, self.degree)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.n_units,)


def _is_lattice(value: Any) -> bool:
    is_pair = isinstance(value, tuple | list) and len(value) == 2
    return isinstance(value, Lattice) or (is_pair and all(map(integer(1).accepts, value)))


LATTICE = Rule("a lattice or (rows, cols)", _is_lattice)
