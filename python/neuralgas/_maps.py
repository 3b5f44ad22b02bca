"""What every model with a lattice has."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuralgas._base import PrototypeModel
from neuralgas._large.chunks import looked_up
from neuralgas._lattices import LATTICE, Lattice, RectangularLattice
from neuralgas._parameters import NONE, Rule
from neuralgas._types import Indices, Settings


class MapMixin(PrototypeModel):
    lattice: Lattice | tuple[int, int] | None
    kernel: str
    winner: str
    normalize_kernel: bool | None

    _own_rules: ClassVar[dict[str, Rule]] = {"lattice": LATTICE | NONE}

    @property
    def lattice_(self) -> Lattice:
        """The lattice in use. Its ``positions`` say where to draw each unit."""
        self._fitted()
        lattice: Lattice = self._settings["lattice"]
        return lattice

    @property
    def edges_(self) -> Indices:
        """The lattice's pairs of neighbors, of shape (n_edges, 2)."""
        return self.lattice_.edges

    def winner_cells(self, X: ArrayLike) -> Any:
        """The (row, col) of each row's winner, of shape (n_rows, 2).

        A hyperbolic lattice has no rows: use ``lattice_.positions[predict(X)]``.
        """
        if len(self.lattice_.shape) != 2:
            raise ValueError("This lattice has no rows. Use lattice_.positions[predict(X)].")
        cells = np.indices(self.lattice_.shape).reshape(2, -1).T
        return looked_up(cells, self.predict(X))

    def u_matrix(self) -> NDArray[np.float64]:
        """Each unit's mean distance to its neighbors, in data units and the lattice's shape."""
        return super().u_matrix().reshape(self.lattice_.shape)

    @classmethod
    def _from_contents(cls, parameters: Settings, **fitted: Any) -> Self:
        if fitted and not isinstance(fitted["settings"]["lattice"], Lattice):
            raise ValueError("The map has no lattice.")
        return super()._from_contents(parameters, **fitted)

    def _adjacent_pairs(self) -> Indices:
        """On a rectangular lattice, diagonal neighbors count too."""
        return self.lattice_._geometry.edges(True)

    def _map_settings(
        self, lattice: Lattice | tuple[int, ...] | None, n_rows: int | None
    ) -> Settings:
        """Without a lattice, a square that suits ``n_rows`` rows, or a stream."""
        if lattice is None:
            side = 10 if n_rows is None else max(2, round(math.sqrt(5 * math.sqrt(n_rows))))
            lattice = (side, side)
        if not isinstance(lattice, Lattice):
            lattice = RectangularLattice(lattice[0], lattice[1])
        normalize = self.normalize_kernel
        return {
            "lattice": lattice,
            "n_prototypes": lattice.n_units,
            "kernel": self.kernel,
            "winner": self.winner,
            "normalize_kernel": self.winner == "heskes" if normalize is None else normalize,
        }

    def _default_radius(
        self, lattice: Lattice, last: float | None = None, ordered_share: float | None = None
    ) -> tuple[float, float]:
        """From half the diameter, or from ``ordered_share`` of it if the start is in order."""
        diameter = lattice.diameter
        last = last or max(min(math.sqrt(lattice.n_units), diameter) / 31, 0.3)
        # A bubble spreads as widely as a Gaussian of half its radius.
        scale = 1 if self.kernel == "gaussian" else 2
        first = diameter / 2 if ordered_share is None else scale * ordered_share * diameter
        return max(first, 2 * scale * last), scale * last
