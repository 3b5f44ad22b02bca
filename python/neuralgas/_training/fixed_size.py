"""Plans the training of a gas or a map: a fixed number of prototypes, and a shrinking radius."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuralgas._common.parameters import one_of
from neuralgas._common.types import Annealed
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Annealing, Growth, Start
from neuralgas._training.plan import Plan
from neuralgas._training.shapes import Gas, Map
from neuralgas._training.starts import Starter

STEPS_PER_PROTOTYPE = 200


@dataclass(frozen=True, kw_only=True)
class FixedSize:
    """The user's parameters. None asks for the default."""

    shape: Gas | Map
    init: Any
    n_epochs: int | None
    radius: Annealed | None
    learning_rate: Annealed | None
    schedule_rows: int | None
    max_edge_age: Annealed | None = None
    batch_epochs: int | None = None
    """The default number of batch epochs, or None if ``fit`` trains online."""
    tol: float = 0.0

    def plan_fit(self, starter: Starter) -> Plan:
        init = self.shape.starts[0] if self.init is None else self.init
        n_rows, n_epochs = starter.rows.n_weighted, self.n_epochs
        shape, start = self._start(init, starter, n_rows)
        name = init if isinstance(init, str) else ""
        if self.batch_epochs is not None:
            n_epochs = self.batch_epochs if n_epochs is None else n_epochs
            return Plan(self._annealing(shape, 0, n_rows, name), start, 0, n_epochs, self.tol)
        if n_epochs is None:
            n_epochs = math.ceil(STEPS_PER_PROTOTYPE * min(len(start.prototypes), n_rows) / n_rows)
        annealing = self._annealing(shape, n_epochs * n_rows, n_rows, name)
        has_default_rates = self.learning_rate is None
        return Plan(annealing, start, n_epochs * n_rows, n_epochs, None, has_default_rates)

    def plan_stream(self, starter: Starter) -> Plan:
        shape, start = self._start(self.init, starter, None)
        n_steps = self.schedule_rows or STEPS_PER_PROTOTYPE * shape.neighborhood(None).n_prototypes
        return Plan(self._annealing(shape, n_steps), start, n_steps)

    def continuing(self, present: Annealing | Growth, n_steps: int) -> Annealing:
        """How a fitted model trains on. A default radius stays what it was."""
        assert isinstance(present, Annealing)
        radius = (present.radius.start, present.radius.end) if self.radius is None else self.radius
        shape = self.shape.continuing(present.neighborhood)
        return replace(self, radius=radius)._annealing(shape, n_steps)

    def _start(self, init: Any, starter: Starter, n_rows: int | None) -> tuple[Gas | Map, Start]:
        if isinstance(init, str):
            one_of(*self.shape.starts).check("init, if it is a name,", init)
            neighborhood = self.shape.neighborhood(n_rows)
            starter.space.check_size(neighborhood.n_prototypes)
            return self.shape, starter.named(init, neighborhood)
        is_laid_out = isinstance(self.shape, Map) and np.ndim(init) == 3
        start = starter.given(np.concatenate(np.asarray(init)) if is_laid_out else init)
        shape = self.shape if init is None else self.shape.holding(np.shape(init)[:-1])
        starter.space.check_size(shape.neighborhood(n_rows).n_prototypes)
        return shape, start

    def _annealing(
        self, shape: Gas | Map, n_steps: int, n_rows: int | None = None, start: str = ""
    ) -> Annealing:
        radius, rate, age = self.radius, self.learning_rate, self.max_edge_age
        if radius is None:
            radius = shape.radius(n_rows, start, is_online=self.batch_epochs is None)
        return Annealing(
            neighborhood=shape.neighborhood(n_rows),
            radius=Schedule.over(n_steps, radius),
            learning_rate=Schedule.over(n_steps, (0.5, 0.005) if rate is None else rate),
            max_edge_age=Schedule.over(n_steps, (20, 200) if age is None else age),
        )
