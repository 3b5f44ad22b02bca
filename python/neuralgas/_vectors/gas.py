"""Neural Gas, and vector quantization, which is Neural Gas at radius 0."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from neuralgas._core import MAX_EDGE_AGE
from neuralgas._fitting import STREAM_SIZE, size_for
from neuralgas._large import chunks
from neuralgas._parameters import NONE, Rule, annealed, integer
from neuralgas._types import Annealed, Indices, Seed, Settings, Table
from neuralgas._vectors import jobs
from neuralgas._vectors.annealing import AnnealedModel
from neuralgas._vectors.batch import BatchModel


class Gas(AnnealedModel):
    """Prototypes without a lattice. Their edges join the two nearest prototypes of some row."""

    n_prototypes: int | None
    max_edge_age: Annealed | None

    _own_rules: ClassVar[dict[str, Rule]] = {
        "max_edge_age": annealed(integer(0, MAX_EDGE_AGE)) | NONE
    }
    _start_methods = ("k-means++", "sample")

    @property
    def edge_ages_(self) -> Indices:
        """The age of each of ``edges_``."""
        return self._read("edge_ages")

    def _shape(self, default_size: int | None, n_rows: int | None) -> Settings:
        size = self.n_prototypes or default_size
        return {"n_prototypes": size or (STREAM_SIZE if n_rows is None else size_for(n_rows))}

    def _annealed(self, shape: Settings, start: str | None) -> dict[str, Annealed]:
        max_edge_age = (20, 200) if self.max_edge_age is None else self.max_edge_age
        # A wide radius would only undo the spread that k-means++ has found.
        default = (1, 0.05) if start == "k-means++" else (shape["n_prototypes"] / 2, 0.01)
        radius = default if self.radius is None else self.radius
        return {"radius": radius, "max_edge_age": max_edge_age}

    def _finish(self, table: Table) -> Indices:
        """Unless online steps have learned edges, link each row's two nearest prototypes."""
        if (self.mode == "online" and self.n_epochs_ > 0) or len(self._model) < 2:
            return self._winners(table)
        if isinstance(table.rows, chunks.Chunked):
            joined = partial(jobs.joined_edges, len(self._model))
            edges = chunks.total(table, self._job(table, jobs.edges), joined)
            self._start(self._settings, self.prototypes_, chunks.aligned(edges))
            return self._winners(table)
        pairs: Indices = self._model.nearest(table, 2, True, False)[0]
        weights = table.weights
        edges = pairs if weights is None or weights.all() else pairs[weights > 0]
        self._start(self._settings, self.prototypes_, edges)
        # Scaling the prototypes to unit length once more may have changed a last bit.
        return self._winners(table) if self.metric == "cosine" else pairs[:, 0].copy()


class NeuralGas(Gas, BatchModel):
    """Prototypes that all learn from each row, by their rank (Martinetz and Schulten 1991).

    The prototype of rank ``k`` has the weight ``exp(-k / radius)``. The radius shrinks until only
    the winner learns. From a wide radius, the result hardly depends on the start.
    ``edges_`` joins prototypes that are some row's two nearest.

    Parameters
    ----------
    n_prototypes : int, optional
        By default as many as ``GrowingNeuralGas`` would grow.
    mode : {"batch", "online"}
        How ``fit`` trains. Batch epochs run on all cores, and do not depend on the rows' order.
    n_epochs : int, optional
        By default 100 in batch mode, and online enough for 200 rows a prototype.
    tol : float
        Once the radius is final, batch training stops when the prototypes' mean squared move is at
        most this share of the rows' mean squared error. 0 stops only at an exact fixed point.
    radius : float or (start, end), optional
        In ranks. By default 1 falling to 0.05 after a k-means++ start. After any other, half the
        number of prototypes falling to 0.01.
    learning_rate : float or (start, end), optional
        Online only. By default 0.5 falling to 0.005, and in ``fit`` only the ratios of sample
        weights then matter.
    schedule_rows : int, optional
        The rows over which ``partial_fit`` goes from the start values to the end values, which it
        then holds. By default 200 for each prototype. After ``fit`` it holds them at once.
    max_edge_age : int or (start, end), optional
        Online only: older edges are deleted. By default 20 rising to 200.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features), optional
        By default ``fit`` takes "k-means++", and ``partial_fit`` the first distinct rows.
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
    >>> gas = ng.NeuralGas(30, random_state=0).fit(load_digits().data)
    >>> gas.prototypes_.shape
    (30, 64)
    """

    _batch_epochs = 100

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        mode: str = "batch",
        n_epochs: int | None = None,
        tol: float = 1e-4,
        radius: Annealed | None = None,
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        max_edge_age: Annealed | None = None,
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


class VectorQuantizer(Gas, BatchModel):
    """Prototypes of which only the winner learns. In batch mode this is k-means.

    A prototype that wins no row stays where it is. ``edges_`` joins prototypes that are some row's
    two nearest.

    Parameters
    ----------
    n_prototypes : int, optional
        By default as many as ``GrowingNeuralGas`` would grow.
    mode : {"batch", "online"}
        How ``fit`` trains. Batch epochs run on all cores, and do not depend on the rows' order.
    n_epochs : int, optional
        By default at most 300 in batch mode, and online enough for 200 rows a prototype.
    tol : float
        Batch training stops when the prototypes' mean squared move is at most this share of the
        rows' mean squared error. 0 stops only at an exact fixed point.
    learning_rate : float or (start, end), optional
        Online only. By default 0.5 falling to 0.005, and in ``fit`` only the ratios of sample
        weights then matter.
    schedule_rows : int, optional
        The rows over which ``partial_fit`` goes from the start values to the end values, which it
        then holds. By default 200 for each prototype. After ``fit`` it holds them at once.
    max_edge_age : int or (start, end), optional
        Online only: older edges are deleted. By default 20 rising to 200.
    init : {"k-means++", "sample"} or array-like of shape (n_prototypes, n_features), optional
        By default ``fit`` takes "k-means++", and ``partial_fit`` the first distinct rows.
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
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> sorted(ng.VectorQuantizer(2, random_state=0).fit(X).prototypes_.ravel().tolist())
    [0.5, 10.5]
    """

    radius = 0

    _batch_epochs = 300

    def __init__(
        self,
        n_prototypes: int | None = None,
        *,
        mode: str = "batch",
        n_epochs: int | None = None,
        tol: float = 1e-4,
        learning_rate: Annealed | None = None,
        schedule_rows: int | None = None,
        max_edge_age: Annealed | None = None,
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
