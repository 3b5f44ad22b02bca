"""Who learns from a row besides its winner, in a model of fixed size."""

from neuralgas import _core
from neuralgas._common.registry import record
from neuralgas._settings.lattices import Lattice


@record
class Ranks:
    """All prototypes, by their rank in distance from the row."""

    n_prototypes: int

    lattice = None


@record
class LatticeKernel:
    """The units near the winner on a lattice."""

    lattice: Lattice
    kernel: str
    winner: str
    is_normalized: bool

    @property
    def n_prototypes(self) -> int:
        return self.lattice.n_units

    @property
    def geometry(self) -> _core.Lattice:
        return self.lattice._geometry


type Neighborhood = Ranks | LatticeKernel
