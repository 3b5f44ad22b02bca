"""Neural Gas, and vector quantization, which is Neural Gas at radius 0."""

from dataclasses import KW_ONLY
from typing import ClassVar

from numpy.typing import ArrayLike

from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._common.types import Annealed
from neuralgas._models import members
from neuralgas._models.members import GAS_RULES
from neuralgas._models.vectors import VectorModel
from neuralgas._training.codebooks import Recipe
from neuralgas._training.fixed_size import FixedSize
from neuralgas._training.shapes import Gas


@estimator
class NeuralGas(VectorModel):
    """Prototypes that all learn from each row, each by its rank in distance.

    A prototype is a point that stands for the rows nearest to it. For each row, the nearest
    prototype has the rank 0, the next has the rank 1, and so on. The prototype of rank ``k``
    learns with the weight ``exp(-k / radius)``. The radius shrinks until only the nearest
    prototype learns. From a wide radius, the result hardly depends on the start.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the data, over all of which the radius shrinks. By default
        batch mode has 100, and online mode has enough for 200 rows for each prototype. If
        ``init`` and ``radius`` are left at their defaults too, a batch fit shrinks the radius
        within 6 epochs, and then stops as soon as ``tol`` allows.
    radius : float or (start, end)
        How far learning spreads, in ranks. By default it falls from 1 to 0.05 after a k-means++
        start, and from half the number of prototypes to 0.01 after any other.

    See Also
    --------
    VectorQuantizer : The same at the radius 0, which is k-means.
    SelfOrganizingMap : Prototypes that learn with their neighbors on a lattice.

    References
    ----------
    - Martinetz, T. and Schulten, K. (1991). A "neural-gas" network learns topologies.
    - Cottrell, M., Hammer, B., Hasenfuss, A. and Villmann, T. (2006). Batch and median neural
      gas.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import load_digits
    >>> gas = ng.NeuralGas(30, random_state=0).fit(load_digits().data)
    >>> gas.prototypes_.shape
    (30, 64)
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    mode: str = "batch"
    n_epochs: int | None = None
    tol: float = 0.0001
    radius: Annealed | None = None
    learning_rate: Annealed | None = None
    schedule_rows: int | None = None
    max_edge_age: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = GAS_RULES

    edge_ages_ = members.edge_ages_
    cost = members.cost

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Gas(self.n_prototypes),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=self.radius,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            max_edge_age=self.max_edge_age,
            batch_epochs=100 if self.mode == "batch" else None,
            tol=self.tol,
        )
        return self._recipe_of(method)


@estimator
class VectorQuantizer(VectorModel):
    """Prototypes that each learn only from the rows nearest to them. In batch mode this is k-means.

    It gives the quickest codebook, which is a set of prototypes that stands for a table.
    ``edges_`` joins the prototypes that are some row's two nearest.

    Parameters
    ----------
    n_epochs : int
        The most passes over the data. By default batch mode has 300, and online mode has enough
        for 200 rows for each prototype.

    See Also
    --------
    NeuralGas : A codebook that depends less on its start.
    sklearn.cluster.KMeans : The same batch algorithm.

    References
    ----------
    - MacQueen, J. (1967). Some methods for classification and analysis of multivariate
      observations.
    - Arthur, D. and Vassilvitskii, S. (2007). k-means++: the advantages of careful seeding.

    Examples
    --------
    >>> import neuralgas as ng
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> sorted(ng.VectorQuantizer(2, random_state=0).fit(X).prototypes_.ravel().tolist())
    [0.5, 10.5]
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    mode: str = "batch"
    n_epochs: int | None = None
    tol: float = 0.0001
    learning_rate: Annealed | None = None
    schedule_rows: int | None = None
    max_edge_age: Annealed | None = None
    init: ArrayLike | str | None = None

    _own_rules: ClassVar[dict[str, Rule]] = GAS_RULES

    edge_ages_ = members.edge_ages_
    cost = members.cost

    def _recipe(self) -> Recipe:
        method = FixedSize(
            shape=Gas(self.n_prototypes),
            init=self.init,
            n_epochs=self.n_epochs,
            radius=0,
            learning_rate=self.learning_rate,
            schedule_rows=self.schedule_rows,
            max_edge_age=self.max_edge_age,
            batch_epochs=300 if self.mode == "batch" else None,
            tol=self.tol,
        )
        return self._recipe_of(method)
