"""Relational Neural Gas and maps: each prototype is a mixture of items."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, eigsh

from neuralgas import _core
from neuralgas._dissimilarities.fitting import DissimilarityModel, Problem
from neuralgas._dissimilarities.shapes import Gas, Map
from neuralgas._dissimilarities.sources import Block, Metric, Source
from neuralgas._lattices import Lattice
from neuralgas._types import Annealed, Floats, Seed


class _Relational(DissimilarityModel):
    spread: float | str
    n_landmarks: int | None

    _is_median = False
    _default_epochs = 100

    @property
    def coefficients_(self) -> Floats:
        """Each prototype's weights on the training items, of shape (n_prototypes, n_items)."""
        coefficients: Floats = self._fitted().coefficients(self._settings["n_items"])
        return coefficients

    def _whole_problem(
        self, source: Source, weights: Floats, random: np.random.Generator
    ) -> Problem:
        if self.n_landmarks is None:
            return super()._whole_problem(source, weights, random)
        candidates = np.flatnonzero(weights)
        sample = random.choice(
            candidates, min(3 * self.n_landmarks, len(candidates)), replace=False
        )
        landmarks = np.sort(sample[: self.n_landmarks])
        columns, among = source.between(None, landmarks), source.among(sample)
        mean_square, _ = _core.check_dissimilarities(columns, False)
        _core.check_dissimilarities(among, True)
        block = columns._replace(link=_link_matrix(columns.of_rows(sample), among))
        return Problem(block, np.arange(len(source)), weights, mean_square, landmarks)

    def _spread_for(self, problem: Problem) -> float:
        if isinstance(self.spread, str):
            return _least_euclidean_spread(problem)
        return float(self.spread)

    def _check_combinations(self) -> None:
        if self.n_landmarks is not None and self.patch_size is not None:
            raise ValueError("n_landmarks and patch_size are two ways to save memory. Choose one.")


def _link_matrix(columns: Block, among: Block) -> Floats:
    """The ``U`` for which ``C @ U @ C.T`` is closest to the squares among a sample of items.

    Were the sample just the landmarks, this would be Nystrom's pseudo-inverse. That explodes on
    data that is not Euclidean, where eigenvalues pass through zero. A larger sample keeps it tame,
    and gives the same result wherever the landmarks span the data.
    """
    # Below the cut, singular values are the rounding noise of the dissimilarities.
    cut = 1e-6 if columns.values.dtype == np.float32 else 1e-10
    inverse = np.linalg.pinv(columns.squares(), cut)
    link: Floats = inverse @ among.squares() @ inverse.T
    return (link + link.T) / 2


def _least_euclidean_spread(problem: Problem) -> float:
    """The largest eigenvalue of the doubly centered matrix, which is 0 for Euclidean data."""
    n_items = len(problem.items)
    if n_items < 3 or problem.mean_square == 0:
        return 0.0

    # The shift keeps the eigenvalue away from 0, among the rounding noise of Euclidean data.
    def shifted(vector: Floats) -> Floats:
        product = problem.block.times(vector.ravel() - vector.mean()) / problem.mean_square
        centered: Floats = product - product.mean()
        return centered + vector.ravel()

    start = np.random.default_rng(0).normal(size=n_items)
    operator = LinearOperator((n_items, n_items), shifted, dtype=float)
    [largest] = eigsh(operator, k=1, which="LA", v0=start, tol=1e-3, return_eigenvectors=False)
    return max(float(largest) - 1, 0.0) * problem.mean_square


class RelationalNeuralGas(Gas, _Relational):
    """Batch Neural Gas from dissimilarities alone (Hammer and Hasenfuss 2010).

    A prototype is a weighted mean of items, though the items need not be vectors. On Euclidean
    distances the result is that of ``NeuralGas``. At radius 0 this is relational k-means.

    Parameters
    ----------
    n_prototypes : int, optional
        By default as many as ``GrowingNeuralGas`` would grow.
    n_epochs : int, optional
        By default 100.
    tol : float
        Once the radius is final, training stops when an epoch changes the cost by less than this
        share, or when the assignments run in a cycle. 0 stops only at an exact fixed point.
    radius : float or (start, end), optional
        In ranks. By default half the number of prototypes, falling to 0.01.
    spread : float or "auto"
        Added to every squared dissimilarity between different items. "auto" takes the least that
        makes the data Euclidean. A large spread ties items to the prototypes that they have.
    n_landmarks : int, optional
        Approximate the matrix from the dissimilarities to this many random items (Nystrom).
    init : "sample" or array-like
        Indices of distinct items, or coefficients of shape (n_prototypes, n_items).
    metric : "precomputed", a SciPy metric's name, or a function of two items
        With "precomputed", ``fit`` takes a square or condensed matrix, and the other methods one of
        shape (n_new_items, n_items). Otherwise all take items.
    already_squared : bool
        False for plain distances, which get squared. Reported distances are plain either way.
    patch_size : int, optional
        Read this many items at a time, and carry only exemplars from one patch to the next.
    n_exemplars : int
        The items that stand for each prototype between patches and after the last.
    shuffle : bool
        Whether the patches take the items in a random order.
    random_state, n_threads, verbose, callback
        As for ``GrowingNeuralGas``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,)
    n_epochs_ : int
    history_ : dict of lists
        As for ``NeuralGas``, and the ``"dual_cost"`` after each epoch. With patches, both are of
        the last patch.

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

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        n_epochs: int | None = None,
        tol: float = 1e-6,
        radius: Annealed | None = None,
        spread: float | str = 0.0,
        n_landmarks: int | None = None,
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


class RelationalSOM(Map, _Relational):
    """A batch self-organizing map from dissimilarities alone.

    Parameters
    ----------
    lattice, radius, kernel, winner, normalize_kernel
        As for ``SelfOrganizingMap``.
    n_epochs, tol, spread, n_landmarks, init, metric, already_squared, patch_size, n_exemplars, \
shuffle, random_state, n_threads, verbose, callback
        As for ``RelationalNeuralGas``.
    """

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
        spread: float | str = 0.0,
        n_landmarks: int | None = None,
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
