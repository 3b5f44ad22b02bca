"""The self-organizing map."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas._lattices import Lattice
from neuralgas._maps import MapMixin
from neuralgas._types import Annealed, Seed, Settings
from neuralgas._vectors.annealing import AnnealedModel
from neuralgas._vectors.batch import BatchModel


class Map(MapMixin, AnnealedModel):
    """Prototypes on a lattice."""

    _start_methods = ("pca", "sample")

    def _shape(self, default_size: int | None, n_rows: int | None) -> Settings:
        lattice: Any = self.lattice
        if lattice is None and np.ndim(self.init) == 3:
            lattice = np.shape(self.init)[:2]
        elif lattice is None and "_model" in vars(self):
            lattice = self.lattice_
        elif lattice is None and default_size is not None:
            raise ValueError("Pass the lattice that the prototypes in init belong to.")
        return self._map_settings(lattice, n_rows)

    def _flattened(self, init: Any) -> Any:
        if np.ndim(init) != 3:
            return init
        shape, wanted = np.shape(init), self._shape(None, None)["lattice"].shape
        if shape[:2] != wanted:
            raise ValueError(f"init is laid out as {shape[:2]}, but the lattice as {wanted}.")
        return np.reshape(init, (-1, shape[2]))

    def _annealed(self, shape: Settings, start: str | None) -> dict[str, Annealed]:
        if self.radius is not None:
            return {"radius": self.radius}
        lattice, is_online = shape["lattice"], self.mode == "online"
        # A flat map on the principal plane is in order already. Any other has yet to unfold.
        is_ordered = start == "pca" and len(lattice.shape) == 2 and not lattice.toroidal
        share = (1 / 10 if is_online else 1 / 6.5) if is_ordered else None
        last = 0.5 if start is None else 0.25 if is_online else None
        return {"radius": self._default_radius(lattice, last, share)}


class SelfOrganizingMap(Map, BatchModel):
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
        The rows over which ``partial_fit`` goes from the start values to the end values, which it
        then holds. By default 200 for each prototype. After ``fit`` it holds them at once.
    init : {"pca", "sample"} or array-like, optional
        An array has the shape (n_units, n_features) or (rows, cols, n_features). By default
        ``fit`` takes "pca", and ``partial_fit`` the first distinct rows.
    metric, missing, shuffle, random_state, n_threads, verbose, callback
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

    _batch_epochs = 20

    def __init__(
        self,
        lattice: Lattice | tuple[int, int] | None = None,
        *,
        mode: str = "batch",
        n_epochs: int | None = None,
        tol: float = 1e-4,
        radius: Annealed | None = None,
        kernel: str = "gaussian",
        winner: str = "kohonen",
        normalize_kernel: bool | None = None,
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        init: ArrayLike | str | None = None,
        metric: str = "euclidean",
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())
