"""Plans the training of a net that grows from two nodes."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from neuralgas._common.graph import Graph
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.neighborhoods import Ranks
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Growth, Start, Summarizing, Training
from neuralgas._training.plan import Plan
from neuralgas._training.shapes import STREAM_SIZE, size_for
from neuralgas._training.starts import Starter

SHORTEST_MEMORY, LONGEST_MEMORY = 20, 1000
"""The rows for each node that a net which follows drift remembers: if they come in random order,
and if they come in scan order. After ``fit``, the rows of that are the longest memory."""


@dataclass(frozen=True, kw_only=True)
class Growing:
    """The user's parameters. None asks for the default."""

    max_nodes: int | None
    init: Any
    n_epochs: int | None
    insertion_period: int | None
    winner_rate: float | None
    neighbor_rate: float | None
    max_edge_age: int | None
    split_decay: float
    error_decay: float | None
    edge_aging: str = "winner"
    error: str | None = None
    utility_ratio: float | None = None
    schedule_rows: int | None = None

    def plan_fit(self, starter: Starter) -> Plan:
        start, n_rows, n_epochs = self._start(starter), starter.rows.n_weighted, self.n_epochs
        max_nodes = self.max_nodes or max(size_for(n_rows), len(start.prototypes))
        if n_epochs is None:
            n_epochs = math.ceil(self._default_steps(starter, max_nodes) / n_rows)
        elif n_epochs == 0 and self.init is None:
            raise ValueError("n_epochs=0 keeps the start as it is, so it needs an init.")
        growth = self._growth(max_nodes, n_epochs * n_rows)
        return Plan(
            growth,
            start,
            n_epochs * n_rows,
            n_epochs,
            has_default_rates=self.winner_rate is None,
            wastes_none=self.has_default_rule and n_epochs > 0,
        )

    @property
    def has_default_rule(self) -> bool:
        """Whether nothing was given that only the published online rule could honor."""
        rates = (self.winner_rate, self.neighbor_rate, self.insertion_period, self.schedule_rows)
        errors = (self.error, self.error_decay, self.utility_ratio)
        return self.split_decay == 0.5 and all(given is None for given in rates + errors)

    def plan_stream(self, starter: Starter, *, summarizes: bool) -> Plan:
        start = self._start(starter)
        size = self.max_nodes or max(STREAM_SIZE, len(start.prototypes))
        training = self._summarizing(size, 0) if summarizes else self._growth(size, None)
        return Plan(training, start, self.schedule_rows or 200 * size)

    def continuing(self, codebook: Codebook, n_steps: int, *, summarizes: bool) -> Training:
        size = self.max_nodes or codebook.settings.training.neighborhood.n_prototypes
        if not summarizes:
            return self._growth(size, None)
        return self._summarizing(size, codebook.settings.n_fitted_rows)

    def _summarizing(self, size: int, n_fitted_rows: int) -> Summarizing:
        net = partial(Summarizing, Ranks(size), True, Schedule(0, 0))
        if self.edge_aging == "winner":
            return net(200 if self.max_edge_age is None else self.max_edge_age)
        if self.max_edge_age is not None:
            return net(200, max(self.max_edge_age, 1))
        memory = max(n_fitted_rows or LONGEST_MEMORY * size, 4 * size)
        return net(200, memory, max(memory // (SHORTEST_MEMORY * size), 1))

    def _start(self, starter: Starter) -> Start:
        if not isinstance(self.init, Graph):
            return starter.given(self.init)
        edges = np.asarray(self.init.edges)
        if edges.size and (edges.dtype.kind not in "iu" or edges.shape[1:] != (2,)):
            raise ValueError("The edges of init must be integers, of shape (n_edges, 2).")
        start = starter.given(self.init.prototypes)
        return start._replace(edges=edges.astype(np.int64).reshape(-1, 2))

    def _default_steps(self, starter: Starter, max_nodes: int) -> int:
        """About 400 for each node. Small sets get more, as far as that costs next to nothing."""
        n_rows, n_features, is_table = starter.rows.n_weighted, starter.width, starter.rows.is_table
        # Nodes beyond one for each row have nothing to learn, so they earn no more steps.
        n_nodes, period = min(max_nodes, n_rows), self.insertion_period
        n_steps = max(400 * n_nodes, min(100_000, 500 * n_rows, 10**8 // n_features))
        # Beyond a dozen passes over the rows, more lower the error by less than 1%.
        n_steps = min(n_steps, max(12 * n_rows, 40 * n_nodes, 10_000)) if is_table else n_steps
        # A period beyond the whole plan says that the net is not meant to grow.
        return max(n_steps, 2 * period * n_nodes) if period and period < n_steps else n_steps

    def _growth(self, max_nodes: int, n_steps: int | None) -> Growth:
        """For a fit of ``n_steps``, which grows the net in its first half, or for a stream."""
        rate = 0.05 if self.winner_rate is None else self.winner_rate
        winner_rate, neighbor_rate = Schedule(rate, rate), Schedule(0.012 * rate, 0.012 * rate)
        # High rates let a node that was inserted between two clusters reach one of them.
        if self.winner_rate is None and n_steps is not None:
            settling = n_steps // 2, n_steps * 9 // 10
            winner_rate = Schedule(0.4, 0.01, *settling)
            neighbor_rate = Schedule(0.005, 1e-5, *settling)
        if self.neighbor_rate is not None:
            neighbor_rate = Schedule(self.neighbor_rate, self.neighbor_rate)
        period = 50 if n_steps is None else max(1, n_steps // 2 // max_nodes)
        # When all edges age, only about max_edge_age of them can exist at once.
        age = 20 * max_nodes if self.edge_aging == "all" else 200
        # A node is only removed once its past utility has faded, so GNG-U must forget sooner.
        memory = (20 if self.utility_ratio is None else 5) * max_nodes
        return Growth(
            max_nodes=max_nodes,
            insertion_period=self.insertion_period or period,
            winner_rate=winner_rate,
            neighbor_rate=neighbor_rate,
            max_edge_age=age if self.max_edge_age is None else self.max_edge_age,
            edge_aging=self.edge_aging,
            error=self.error or ("distance" if self.utility_ratio is None else "squared"),
            split_decay=self.split_decay,
            error_decay=1 - 1 / memory if self.error_decay is None else self.error_decay,
            utility_ratio=self.utility_ratio,
        )
