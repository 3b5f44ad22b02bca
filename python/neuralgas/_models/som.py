"""The self-organizing map."""

from __future__ import annotations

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
    """Prototypes on a lattice, where neighbors come to stand for similar rows (Kohonen 1982).

    Parameters
    ----------
    lattice : Lattice or (rows, cols), optional
        A ``RectangularLattice``, ``HexagonalLattice`` or ``HyperbolicLattice``; a pair stands for
        a rectangle. By default ``fit`` takes a square of about ``5 * sqrt(n_rows)`` units, and
        ``partial_fit`` one of 10 x 10.
    mode : {"batch", "online"}
        How ``fit`` trains. Batch epochs run on all cores, and do not depend on the rows' order.
    n_epochs : int, optional
        By default 20 in batch mode, and online enough for 200 rows a prototype.
    tol : float
        Once the radius is final, batch training stops when the prototypes' mean squared move is at
        most this share of the rows' mean squared error. 0 stops only at an exact fixed point.
    radius : float or (start, end), optional
        The Gaussian's sigma or the bubble's reach, where neighbors are 1 apart. A smaller end fits
        the rows more closely, and a larger one gives a smoother map. The default follows the
        lattice and the start; ``history_`` shows it.
    kernel : {"gaussian", "bubble"}
    winner : {"kohonen", "heskes"}
        Who leads in training: the nearest prototype, or the unit whose neighborhood is nearest.
        With Heskes' rule, which is slower, no batch epoch raises ``cost`` at a fixed radius.
        ``predict`` gives the nearest prototype under both.
    normalize_kernel : bool, optional
        Whether the weights around each unit are scaled to a sum of 1. By default only for Heskes'
        rule, which would otherwise give most rows to the border, where the weights sum to less.
    learning_rate : float or (start, end), optional
        Online only. By default 0.5 falling to 0.005, and in ``fit`` only the ratios of sample
        weights then matter.
    schedule_rows : int, optional
        If this, ``radius`` or ``learning_rate`` is given, ``partial_fit`` follows the published
        online rule, and goes from the start values to the end values over so many rows (by default
        200 for each prototype). Otherwise the stream stands for all rows that it has seen.
    init : {"pca", "sample"} or array-like, optional
        An array has the shape (n_units, n_features) or (rows, cols, n_features). By default
        "pca". Unless it is an array, ``partial_fit`` takes the first distinct rows.
    metric, feature_weights, missing, shuffle, random_state, n_threads, verbose, callback
        As for ``GrowingNeuralGas``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The winners of the rows given to ``fit``. ``partial_fit`` drops it.
    n_epochs_ : int
        The epochs that ``fit`` ran.
    history_ : dict of lists
        For each epoch, the mean ``"quantization_error"`` and ``"squared_error"`` that its rows met.
        Batch epochs also have their ``"radius"`` and ``"cost"``.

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
