"""Median Neural Gas and maps: each prototype is one of the items."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._dissimilarities.fitting import DissimilarityModel
from neuralgas._dissimilarities.shapes import Gas, Map
from neuralgas._dissimilarities.sources import Metric
from neuralgas._lattices import Lattice
from neuralgas._types import Annealed, Indices, Seed, Settings

_WINNER_ALONE = 1 / np.log(1e4)
"""Below this radius, the weight of the second rank is cut off."""


class _Median(DissimilarityModel):
    _is_median = True

    @property
    def medoid_indices_(self) -> Indices:
        """The training item that each prototype is. They are all different."""
        return self.exemplars_


class MedianNeuralGas(Gas, _Median):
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

    polish: bool | None

    _default_epochs = 10

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        n_epochs: int | None = None,
        tol: float = 1e-6,
        radius: Annealed | None = None,
        polish: bool | None = None,
        init: ArrayLike | str = "sample",
        metric: Metric = "precomputed",
        already_squared: bool = False,
        patch_size: int | None = None,
        n_exemplars: int = 5,
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    def _polishes(self, settings: Settings) -> bool:
        if self.polish is not None:
            return self.polish
        start, end = settings["radius"]
        return bool(start > end < _WINNER_ALONE and settings["label_factor"] == 0)


class MedianSOM(Map, _Median):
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

    _default_epochs = 50

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        n_epochs: int | None = None,
        tol: float = 1e-6,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        winner: str = "kohonen",
        normalize_kernel: bool | None = None,
        init: ArrayLike | str = "sample",
        metric: Metric = "precomputed",
        already_squared: bool = False,
        patch_size: int | None = None,
        n_exemplars: int = 5,
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())
