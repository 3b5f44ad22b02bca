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
        """The number of units."""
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
        """Measure the distances between all units, as the kernel sees them.

        Returns
        -------
        ndarray of shape (n_units, n_units)
            The distances, in which neighbors are 1 apart.
        """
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
        """The numbers of rows and of columns."""
        return self.rows, self.cols


@public
class RectangularLattice(_Grid):
    """A grid of squares for a map. Each unit has up to four neighbors.

    The unit with the index ``row * cols + col`` lies at ``(col, row)``.

    Parameters
    ----------
    toroidal : bool
        Whether opposite borders are joined.

    See Also
    --------
    HexagonalLattice : A grid on which each unit has six neighbors.

    Examples
    --------
    >>> import neuralgas as ng
    >>> ng.RectangularLattice(3, 4).n_units
    12
    """

    _hexagonal = False


@public
class HexagonalLattice(_Grid):
    """A grid of hexagons for a map. Each unit has up to six neighbors.

    Units have the indices ``row * cols + col``, and odd rows are shifted half a unit to the
    right.

    Parameters
    ----------
    toroidal : bool
        Whether opposite borders are joined, which needs an even number of rows.

    See Also
    --------
    RectangularLattice : A grid on which each unit has four neighbors.

    Examples
    --------
    >>> import neuralgas as ng
    >>> len(ng.HexagonalLattice(2, 2).edges)
    5
    """

    _hexagonal = True


@public
@dataclass(frozen=True)
class HyperbolicLattice(Lattice):
    """Rings of triangles around unit 0 in the hyperbolic plane, which has room for hierarchies.

    Parameters
    ----------
    rings : int
        The number of rings. With the degree 7, one to five rings make 8, 29, 85, 232 and 617
        units.
    degree : int
        The number of neighbors of each inner unit, which is at least 7.

    See Also
    --------
    HexagonalLattice : A flat grid.

    Examples
    --------
    >>> import neuralgas as ng
    >>> ng.HyperbolicLattice(2).n_units
    29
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
        """The number of units, as a shape of one axis."""
        return (self.n_units,)


def _is_lattice(value: Any) -> bool:
    is_pair = isinstance(value, tuple | list) and len(value) == 2
    return isinstance(value, Lattice) or (is_pair and all(map(integer(1).accepts, value)))


LATTICE = Rule("a lattice or (rows, cols)", _is_lattice)
