"""Growing Neural Gas."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _graph
from neuralgas._fitting import STREAM_SIZE, size_for
from neuralgas._tables import count_rows, with_relative_weights
from neuralgas._types import Floats, Indices, Seed, Settings, Table
from neuralgas._vectors import growing_defaults as defaults
from neuralgas._vectors.training import TrainableModel

_SETTINGS = (
    "max_nodes",
    "insertion_period",
    "winner_rate",
    "neighbor_rate",
    "max_edge_age",
    "edge_aging",
    "error",
    "split_decay",
    "error_decay",
    "utility_ratio",
)


class GrowingModel(TrainableModel):
    """A net that grows from two nodes, and whose edges expire."""

    max_nodes: int | None
    n_epochs: int | None
    insertion_period: int | None
    winner_rate: float | None
    init: ArrayLike | _graph.Graph | None

    @property
    def node_ids_(self) -> Indices:
        """Each node's serial number. Unlike its index, that never changes and is never reused."""
        return self._read("node_ids")

    @property
    def last_wins_(self) -> Indices:
        """The step at which each node last won, or 0 if it never has."""
        return self._read("last_wins")

    @property
    def edge_ages_(self) -> Indices:
        """The age of each of ``edges_``."""
        return self._read("edge_ages")

    @property
    def n_steps_(self) -> int:
        """The rows learned so far, not counting those it took to find the first two nodes."""
        return int(self._read("steps"))

    def _decayed(self, name: str) -> Floats:
        values: Floats = self._read(name) * self._read("error_scale")
        return values

    def _fit(self, table: Table, random: np.random.Generator) -> Indices:
        n_rows = count_rows(table)
        prototypes, edges = self._given_graph(table)
        max_nodes = self.max_nodes or max(size_for(n_rows), len(prototypes))
        n_epochs = self.n_epochs
        if n_epochs is None:
            n_epochs = defaults.epochs_for(
                n_rows, self.n_features_in_, max_nodes, self.insertion_period
            )
        elif n_epochs == 0 and self.init is None:
            raise ValueError("n_epochs=0 keeps the start as it is, so it needs an init.")
        settings = defaults.settings(self._given_settings(), max_nodes, n_epochs * n_rows)
        self._start(settings | {"schedule_rows": n_epochs * n_rows}, prototypes, edges)
        if self.winner_rate is None:
            table = with_relative_weights(table)
        self._run_online(table, n_epochs, random, lambda: {"n_nodes": len(self._model)})
        return self._winners(table)

    def _start_stream(self, table: Table) -> None:
        prototypes, edges = self._given_graph(table)
        max_nodes = self.max_nodes or max(STREAM_SIZE, len(prototypes))
        self._start(defaults.settings(self._given_settings(), max_nodes), prototypes, edges)

    def _stream_settings(self) -> Settings:
        max_nodes = self.max_nodes or self._settings["max_nodes"]
        return defaults.settings(self._given_settings(), max_nodes)

    def _given_settings(self) -> Settings:
        return {name: getattr(self, name) for name in _SETTINGS}

    def _given_graph(self, table: Table) -> tuple[Floats, Indices]:
        if not isinstance(self.init, _graph.Graph):
            return self._given_prototypes(self.init, table), _graph.NO_EDGES
        edges = np.asarray(self.init.edges)
        if edges.size and (edges.dtype.kind not in "iu" or edges.shape[1:] != (2,)):
            raise ValueError("The edges of init must be integers, of shape (n_edges, 2).")
        prototypes = self._given_prototypes(self.init.prototypes, table)
        return prototypes, edges.astype(np.int64) if edges.size else _graph.NO_EDGES


class GrowingNeuralGas(GrowingModel):
    """A graph of prototypes that grows until it has the shape of the data (Fritzke 1995).

    Each row is one step. It pulls the nearest node and that node's neighbors towards itself, and
    renews the edge between its two nearest nodes. Edges that are not renewed expire. Every so
    often a new node goes where the error is largest.

    The defaults need no tuning. ``fit`` grows the net in the first half of its steps and lets it
    settle in the second. ``partial_fit`` uses constant rates, and so never stops adapting.

    Parameters
    ----------
    max_nodes : int, optional
        The size to which the net grows. By default ``fit`` takes ``sqrt(2 * n_rows)``, but at most
        a tenth of the rows and at most 2,000; ``partial_fit`` takes 100.
    n_epochs : int, optional
        Passes over the data in ``fit``. By default enough to fill the net and settle it.
    insertion_period : int, optional
        Rows between two insertions. By default ``fit`` spreads them over half of its steps, and
        ``partial_fit`` takes 50.
    winner_rate : float, optional
        The share of the way to a row that the nearest node moves. By default 0.4 falling to 0.01
        in ``fit``, where only the ratios of sample weights then matter, and 0.05 in
        ``partial_fit``.
    neighbor_rate : float, optional
        The same for the winner's neighbors. By default 1.2% of ``winner_rate``, and less as the
        net settles.
    max_edge_age : int, optional
        Older edges are deleted, and so are the nodes that this leaves alone. By default 200, or
        ``20 * max_nodes`` if all edges age.
    edge_aging : {"winner", "all"}
        Which edges age in a step. With "all", nodes that the data has left die out.
    error : {"distance", "squared"}, optional
        What a win adds to a node's error. Squares draw more nodes to outliers. By default
        "distance", or "squared" with a ``utility_ratio``.
    split_decay : float
        Multiplies the errors of the two nodes between which a new one goes.
    error_decay : float, optional
        Multiplies all errors after each row. By default they fade over ``20 * max_nodes`` rows,
        or ``5 * max_nodes`` with a ``utility_ratio``.
    utility_ratio : float, optional
        Turns on GNG-U, for data that drifts; 10 is a good value. Before each insertion, the least
        useful node is removed if the largest error is more than this many times its utility.
    init : array-like of shape (n_nodes, n_features) or Graph, optional
        Where to start. A node that has no edge is linked to its nearest. By default the first two
        distinct rows.
    metric : {"euclidean", "cosine", "manhattan"}
    missing : {"raise", "ignore"}
        With "ignore", NaN marks a missing value.
    shuffle : bool
        Whether each epoch of ``fit`` takes the rows in a new random order.
    random_state : int or NumPy generator, optional
    n_threads : int, optional
        For checking rows and answering queries; the steps follow one another. By default all
        cores, or ``OMP_NUM_THREADS``.
    verbose : bool
        Whether to draw a progress bar.
    callback : callable, optional
        Called with the model after each epoch and each ``partial_fit``. True stops ``fit``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The winners of the rows given to ``fit``. ``partial_fit`` drops it.
    n_epochs_ : int
        The epochs that ``fit`` ran.
    history_ : dict of lists
        For each epoch: ``"n_nodes"`` at its end, and the mean ``"quantization_error"`` and
        ``"squared_error"`` that its rows met.

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(5000, noise=0.03, random_state=0)
    >>> gas = ng.GrowingNeuralGas(random_state=0).fit(X)
    >>> gas.prototypes_.shape
    (100, 2)
    >>> len(set(gas.connected_components()))
    2
    """

    def __init__(
        self,
        max_nodes: int | None = None,
        *,
        n_epochs: int | None = None,
        insertion_period: int | None = None,
        winner_rate: float | None = None,
        neighbor_rate: float | None = None,
        max_edge_age: int | None = None,
        edge_aging: str = "winner",
        error: str | None = None,
        split_decay: float = 0.5,
        error_decay: float | None = None,
        utility_ratio: float | None = None,
        init: ArrayLike | _graph.Graph | None = None,
        metric: str = "euclidean",
        missing: str = "raise",
        shuffle: bool = True,
        random_state: Seed = None,
        n_threads: int | None = None,
        verbose: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def errors_(self) -> Floats:
        """Each node's accumulated error. The next node goes beside the largest."""
        return self._decayed("errors")

    @property
    def utilities_(self) -> Floats:
        """How much more error there would be without each node. Zero without ``utility_ratio``."""
        return self._decayed("utilities")

    def to_networkx(self) -> Any:
        """A ``networkx.Graph`` on the nodes' indices.

        Nodes have a ``prototype``, an ``id``, an ``error`` and a ``last_win``; edges an ``age``.
        """
        nodes = {"id": self.node_ids_, "error": self.errors_, "last_win": self.last_wins_}
        nodes |= self._node_attributes()
        return _graph.to_networkx(len(self._model), self.edges_, nodes, {"age": self.edge_ages_})
