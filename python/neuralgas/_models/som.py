"""The self-organizing map."""

from dataclasses import KW_ONLY
from typing import ClassVar

from numpy.typing import ArrayLike

from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._common.types import Annealed
from neuralgas._models import members
from neuralgas._models.members import MAP_RULES
from neuralgas._models.vectors import VectorModel
from neuralgas._settings.lattices import Lattice
from neuralgas._training.codebooks import Recipe
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.shapes import Map


@estimator
class SelfOrganizingMap(VectorModel):
    """Prototypes on a lattice, on which neighbors come to stand for similar rows.

    A prototype is a point that stands for the rows nearest to it. Each belongs to a *unit*,
    which is a place on the lattice. A row pulls its nearest prototype, and less strongly those
    of the units nearby. The lattice thus becomes a two-dimensional overview of the table.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the data. By default batch mode has 20, and online mode has
        enough for 200 rows for each unit.

    See Also
    --------
    PrototypeEmbedding : A picture of the rows themselves.
    neuralgas.plot.u_matrix : Draws the borders between groups of units.

    References
    ----------
    - Kohonen, T. (1982). Self-organized formation of topologically correct feature maps.
    - Heskes, T. (1999). Energy functions for self-organizing maps.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> som = ng.SelfOrganizingMap(ng.HexagonalLattice(8, 12)).fit(X)
    >>> som.u_matrix().shape, som.winner_cells(X).shape
    ((8, 12), (1797, 2))
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    mode: str = "batch"
    n_epochs: int | None = None
    tol: float = 0.0001
    radius: Annealed | None = None
    kernel: str = "gaussian"
    winner: str = "kohonen"
    normalize_kernel: bool | None = None
    learning_rate: Annealed | None = None
    schedule_rows: int | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    cost = members.cost

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Map(self.lattice, self.kernel, self.winner, self.normalize_kernel),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=self.radius,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            batch_epochs=20 if self.mode == "batch" else None,
            tol=self.tol,
        )
        return self._recipe_of(method)
