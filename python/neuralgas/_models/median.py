"""Median Neural Gas and maps: each prototype is one of the items."""

from __future__ import annotations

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
    doc="The training item that each prototype is. They are all different.",
)


@estimator
class MedianNeuralGas(DissimilarityModel):
    """Batch Neural Gas whose prototypes are items (Cottrell, Hammer, Hasenfuss and Villmann 2006).

    It suits any dissimilarity, and prediction needs only those to the prototypes. At radius 0 this
    is alternating k-medoids.

    Parameters
    ----------
    n_epochs : int, optional
        By default 10.
    polish : bool, optional
        Whether to end by swapping prototypes for other items until no swap lowers the sum of
        squared dissimilarities. By default only when a shrinking radius ends at the winner alone,
        and without supervision.
    init : "sample" or array-like
        Indices of distinct items.
    n_prototypes, tol, radius, metric, already_squared, patch_size, n_exemplars, shuffle, \
random_state, n_threads, verbose, callback
        As for ``RelationalNeuralGas``.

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
    """A batch self-organizing map whose units are items (Kohonen and Somervuo 2002).

    Parameters
    ----------
    lattice, radius, kernel, winner, normalize_kernel
        As for ``SelfOrganizingMap``.
    n_epochs : int, optional
        By default 50.
    tol, init, metric, already_squared, patch_size, n_exemplars, shuffle, random_state, \
n_threads, verbose, callback
        As for ``MedianNeuralGas``.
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
