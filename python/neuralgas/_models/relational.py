"""Relational Neural Gas and maps: each prototype is a mixture of items."""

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

_coefficients = property(
    lambda model: model._fitted().coefficients(),
    doc="ndarray of shape (n_prototypes, n_items): Each prototype's weights on the items.",
)


@estimator
class RelationalNeuralGas(DissimilarityModel):
    """Batch Neural Gas for items of which only the dissimilarities are known.

    Each prototype is a weighted mean of items, although the items need not be vectors. On
    Euclidean distances the result is that of ``NeuralGas``. At the radius 0 this is relational
    k-means.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the matrix, over which the radius shrinks. The default is 100.

    See Also
    --------
    MedianNeuralGas : Prototypes that are items themselves.
    RelationalSOM : The same on a lattice.

    References
    ----------
    - Hammer, B. and Hasenfuss, A. (2010). Topographic mapping of large dissimilarity data sets.

    Examples
    --------
    >>> import neuralgas as ng
    >>> words = ["cat", "cap", "car", "dog", "dot", "doe"]
    >>> def differences(a, b):
    ...     return sum(x != y for x, y in zip(a, b))
    >>> gas = ng.RelationalNeuralGas(2, metric=differences, random_state=0).fit(words)
    >>> gas.predict(["cab", "don"]).tolist() == gas.labels_[[0, 3]].tolist()
    True
    """

    n_prototypes: int | None = None
    _: KW_ONLY
    spread: float | str = 0.0
    n_landmarks: int | None = None

    coefficients_ = _coefficients

    def _method(self) -> Method:
        return Method(
            shape=Gas(self.n_prototypes),
            is_median=False,
            default_epochs=100,
            spread=self.spread,
            n_landmarks=self.n_landmarks,
        )


@estimator
class RelationalSOM(DissimilarityModel):
    """A batch self-organizing map for items of which only the dissimilarities are known.

    Each unit's prototype is a weighted mean of items, although the items need not be vectors.

    Parameters
    ----------
    n_epochs : int
        The number of passes over the matrix, over which the radius shrinks. The default is 100.

    See Also
    --------
    MedianSOM : A map whose prototypes are items themselves.
    RelationalNeuralGas : The same without a lattice.

    References
    ----------
    - Hammer, B. and Hasenfuss, A. (2010). Topographic mapping of large dissimilarity data sets.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from scipy.spatial.distance import pdist
    >>> distances = pdist([[0], [1], [10], [11]])
    >>> som = ng.RelationalSOM((1, 2), random_state=0).fit(distances)
    >>> som.coefficients_.shape
    (2, 4)
    """

    lattice: Lattice | tuple[int, int] | None = None
    _: KW_ONLY
    kernel: str = "gaussian"
    winner: str = "kohonen"
    normalize_kernel: bool | None = None
    spread: float | str = 0.0
    n_landmarks: int | None = None

    _own_rules: ClassVar[dict[str, Rule]] = MAP_RULES | {"metric": METRIC}

    lattice_ = members.lattice_
    winner_cells = members.winner_cells
    coefficients_ = _coefficients

    def _method(self) -> Method:
        return Method(
            shape=Map(self.lattice, self.kernel, self.winner, self.normalize_kernel),
            is_median=False,
            default_epochs=100,
            spread=self.spread,
            n_landmarks=self.n_landmarks,
        )
