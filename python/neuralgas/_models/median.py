"""Median Neural Gas and maps: each prototype is one of the items."""

from dataclasses import KW_ONLY
from typing import ClassVar

from neuralgas._common.parameters import Rule
from neuralgas._common.registry import estimator
from neuralgas._models import members
from neuralgas._models.dissimilarities import METRIC, DissimilarityModel
from neuralgas._models.members import MAP_RULES
from neuralgas._settings.lattices import Lattice
from neuralgas._training.dissimilarities import Method
from neuralgas._training.shapes import Gas, Map

_medoid_indices = property(
    lambda model: model.exemplars_,
    doc="ndarray of shape (n_prototypes,): The index of the item that each prototype is.",
)


@estimator
class MedianNeuralGas(DissimilarityModel):
    """Batch Neural Gas whose prototypes are items, which are called medoids.

    It suits any dissimilarity, and prediction needs only the dissimilarities to the prototypes.
    At the radius 0 this is alternating k-medoids.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the matrix, over which the radius shrinks. The default is 10,
        or 5 where the radius starts at 2.
    radius : float or (start, end)
        How far learning spreads over the ranks: the prototype of rank ``k`` has the weight
        ``exp(-k / radius)``. By default it falls from half the number of prototypes to 0.01. It
        starts at 2 if ``n_epochs`` is left at its default too and swaps follow, since those
        undo a bad start.
    polish : bool
        Whether to end by swapping prototypes for other items, until no swap lowers the sum of
        squared dissimilarities. By default this is done if the radius shrinks until only the
        winner learns, and training is not supervised.

    See Also
    --------
    RelationalNeuralGas : Prototypes that are means of items, and fit more closely.
    MedianSOM : The same on a lattice.

    References
    ----------
    - Cottrell, M., Hammer, B., Hasenfuss, A. and Villmann, T. (2006). Batch and median neural
      gas.

    Examples
    --------
    >>> import neuralgas as ng
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> gas = ng.MedianNeuralGas(2, metric="cityblock", random_state=0).fit(X)
    >>> sorted(gas.medoid_indices_.tolist())
    [1, 4]
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    polish: bool | None = None

    medoid_indices_ = _medoid_indices

    def _method(self) -> Method:
        return Method(
            shape=Gas(self.n_prototypes), is_median=True, default_epochs=10, polish=self.polish
        )


@estimator
class MedianSOM(DissimilarityModel):
    """A batch self-organizing map whose prototypes are items, which are called medoids.

    It suits any dissimilarity, and each unit has a real item to show.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the matrix, over which the radius shrinks. The default is 50.

    See Also
    --------
    RelationalSOM : A map whose prototypes are means of items.
    MedianNeuralGas : The same without a lattice.

    References
    ----------
    - Kohonen, T. and Somervuo, P. (2002). How to make large self-organizing maps for
      nonvectorial data.

    Examples
    --------
    >>> import neuralgas as ng
    >>> def gap(a, b):
    ...     return abs(len(a) - len(b))
    >>> words = ["a", "an", "prototype", "prototypes"]
    >>> som = ng.MedianSOM((1, 2), metric=gap, random_state=0).fit(words)
    >>> som.medoid_indices_.shape
    (2,)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    kernel: str = "gaussian"
    winner: str = "kohonen"
    normalize_kernel: bool | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES | {"metric": METRIC}

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    medoid_indices_ = _medoid_indices

    def _method(self) -> Method:
        return Method(
            shape=Map(self.lattice, self.kernel, self.winner, self.normalize_kernel),
            is_median=True,
            default_epochs=50,
        )
