"""Relational Neural Gas and maps: each prototype is a mixture of items."""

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

_coefficients = property(
    lambda model: model._fitted().coefficients(),
    doc="Each prototype's weights on the training items, of shape (n_prototypes, n_items).",
)


@estimator
class RelationalNeuralGas(DissimilarityModel):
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
    """A batch self-organizing map from dissimilarities alone.

    Parameters
    ----------
    lattice, radius, kernel, winner, normalize_kernel
        As for ``SelfOrganizingMap``.
    n_epochs, tol, spread, n_landmarks, init, metric, already_squared, patch_size, n_exemplars, \
shuffle, random_state, n_threads, verbose, callback
        As for ``RelationalNeuralGas``.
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
