"""Growing Neural Gas."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _graph
from neuralgas._training import TrainableModel
from neuralgas._types import Floats, Indices, Seed, Settings, Table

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


class GrowingNeuralGas(TrainableModel):
    _stream_parameters = attrgetter(*_SETTINGS, "metric")

    def __init__(
        self,
        max_nodes: int | None = None,
        *,
        n_epochs: int | None = None,
        insertion_period: int | None = None,
        winner_rate: float = 0.05,
        neighbor_rate: float = 0.0006,
        max_edge_age: int | None = None,
        edge_aging: str = "winner",
        error: str = "squared",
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
        self.max_nodes = max_nodes
        self.n_epochs = n_epochs
        self.insertion_period = insertion_period
        self.winner_rate = winner_rate
        self.neighbor_rate = neighbor_rate
        self.max_edge_age = max_edge_age
        self.edge_aging = edge_aging
        self.error = error
        self.split_decay = split_decay
        self.error_decay = error_decay
        self.utility_ratio = utility_ratio
        self.init = init
        self.metric = metric
        self.missing = missing
        self.shuffle = shuffle
        self.random_state = random_state
        self.n_threads = n_threads
        self.verbose = verbose
        self.callback = callback

    @property
    def node_ids_(self) -> Indices:
        """Each node's serial number. Unlike its index, that never changes and is never reused."""
        return self._read("node_ids")

    @property
    def errors_(self) -> Floats:
        """Each node's accumulated error. The next node goes beside the largest."""
        return self._decayed("errors")

    @property
    def utilities_(self) -> Floats:
        """How much more error there would be without each node. Zero without ``utility_ratio``."""
        return self._decayed("utilities")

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

    def to_networkx(self) -> Any:
        """A ``networkx.Graph`` on the nodes' indices.

        Nodes have a ``prototype``, an ``id``, an ``error`` and a ``last_win``; edges an ``age``.
        """
        nodes = {"id": self.node_ids_, "error": self.errors_, "last_win": self.last_wins_}
        return _graph.to_networkx(self.graph(), nodes, {"age": self.edge_ages_})

    def _decayed(self, name: str) -> Floats:
        values: Floats = self._read(name) * self._read("error_scale")
        return values

    def _fit(self, table: Table, random: np.random.Generator) -> None:
        rows, weights = table[:2]
        n_rows = len(rows) if weights is None else np.count_nonzero(weights)
        prototypes, edges = self._given_graph(table)
        max_nodes = self.max_nodes or max(size_for(n_rows), len(prototypes))
        n_epochs, period = plan(n_rows, max_nodes, self.n_epochs, self.insertion_period)
        self._start(table, self._settings_for(max_nodes, period), prototypes, edges)
        self._run_epochs(
            table,
            n_epochs,
            lambda _, progress: self._model.learn(table, self._seed(random), progress),
        )

    def _start_stream(self, table: Table) -> None:
        prototypes, edges = self._given_graph(table)
        settings = self._settings_for(max(STREAM_NODES, len(prototypes)), STREAM_PERIOD)
        self._start(table, settings, prototypes, edges)

    def _changed_settings(self) -> Settings:
        return self._settings_for(self._settings["max_nodes"], self._settings["insertion_period"])

    def _settings_for(self, default_nodes: int, default_period: int) -> Settings:
        max_nodes = self.max_nodes or default_nodes
        defaults = {
            "max_nodes": max_nodes,
            "insertion_period": default_period,
            "max_edge_age": 20 * max_nodes if self.edge_aging == "all" else 100,
            "error_decay": 1 - 1 / (20 * max_nodes),
        }
        given = {name: getattr(self, name) for name in _SETTINGS}
        return given | {name: value for name, value in defaults.items() if given[name] is None}

    def _given_graph(self, table: Table) -> tuple[Floats, Indices]:
        no_edges = np.zeros((0, 2), np.int64)
        if not isinstance(self.init, _graph.Graph):
            return self._given_prototypes(self.init, table), no_edges
        edges = np.asarray(self.init.edges)
        if edges.size and (edges.dtype.kind not in "iu" or edges.shape[1:] != (2,)):
            raise ValueError("The edges of init must be integers, of shape (n_edges, 2).")
        prototypes = self._given_prototypes(self.init.prototypes, table)
        return prototypes, edges.astype(np.int64) if edges.size else no_edges


def size_for(n_rows):
    return max(2, min(round(math.sqrt(2 * n_rows)), 2000))

def plan(n_rows, max_nodes, n_epochs, period):
    n_epochs = n_epochs or math.ceil(400*max_nodes/n_rows)
    return n_epochs, period or max(1, n_epochs*n_rows//(2*max_nodes))
STREAM_NODES=100
STREAM_PERIOD=50
