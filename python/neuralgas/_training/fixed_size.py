"""Plans the training of a gas or a map: a fixed number of prototypes, and a shrinking radius."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuralgas._common.parameters import one_of
from neuralgas._common.types import Annealed
from neuralgas._input.arrays import unmasked
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Annealing, Growth, Start, Summarizing, Training
from neuralgas._training.plan import Plan
from neuralgas._training.shapes import WINNER_ALONE, Gas, Map
from neuralgas._training.starts import Starter

STEPS_PER_PROTOTYPE = 200
BRIEF_ANNEALING = 6
"""After k-means++ a gas is spread out already, so its radius shrinks in so many epochs."""
EPOCHS_PER_REFIT = 10
"""A streamed map is ordered anew in so many batch epochs on its summary."""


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
        elif n_epochs is None:
            n_epochs = math.ceil(STEPS_PER_PROTOTYPE * min(len(start.prototypes), n_rows) / n_rows)
        is_online = self.batch_epochs is None
        n_steps = n_epochs * n_rows if is_online else 0
        annealing = self._annealing(shape, n_steps, n_rows, name)
        is_brief = name == "k-means++" and self.n_epochs is None and self.radius is None
        is_literal = n_epochs == 0 or (not name and self.n_epochs is not None)
        return Plan(
            annealing,
            start,
            n_steps,
            n_epochs,
            batch_tol=None if is_online else self.tol,
            n_annealed=BRIEF_ANNEALING if is_brief else None,
            has_default_rates=is_online and self.learning_rate is None,
            wastes_none=isinstance(shape, Gas)
            and annealing.radius.end < WINNER_ALONE
            and not is_literal,
        )

    @property
    def has_default_rule(self) -> bool:
        """Whether nothing was given that only the published online rule could honor."""
        has_radius = self.radius is not None and np.any(self.radius)
        return self.learning_rate is None and self.schedule_rows is None and not has_radius

    def plan_stream(self, starter: Starter, *, summarizes: bool) -> Plan:
        """A named start would look at the first call's rows, so that the cut mattered."""
        if isinstance(self.init, str):
            one_of(*self.shape.starts).check("init, if it is a name,", self.init)
        shape, start = self._start(None if isinstance(self.init, str) else self.init, starter, None)
        n_steps = self.schedule_rows or STEPS_PER_PROTOTYPE * shape.neighborhood(None).n_prototypes
        if not summarizes:
            return Plan(self._annealing(shape, n_steps), start, n_steps)
        last = shape.radius(None, "", is_online=False)[1] if self.radius is None else 0
        return Plan(self._summarizing(shape, last), start, n_steps)

    def continuing(self, codebook: Codebook, n_steps: int, *, summarizes: bool) -> Training:
        """How a fitted model trains on. A default radius stays what it was."""
        present = codebook.settings.training
        assert not isinstance(present, Growth)
        radius = (present.radius.start, present.radius.end) if self.radius is None else self.radius
        shape = self.shape.continuing(present.neighborhood)
        if summarizes:
            return self._summarizing(shape, Schedule.over(0, radius).end)
        return replace(self, radius=radius)._annealing(shape, n_steps)

    def _summarizing(self, shape: Gas | Map, last_radius: float) -> Summarizing:
        first = shape.radius(None, "", is_online=False)[0] if last_radius else 0
        radius = Schedule.over(EPOCHS_PER_REFIT, (max(first, last_radius), last_radius))
        age = Schedule.over(0, 200 if self.max_edge_age is None else self.max_edge_age).end
        return Summarizing(shape.neighborhood(None), False, radius, int(age))

    def _start(self, init: Any, starter: Starter, n_rows: int | None) -> tuple[Gas | Map, Start]:
        if isinstance(init, str):
            one_of(*self.shape.starts).check("init, if it is a name,", init)
            neighborhood = self.shape.neighborhood(n_rows)
            starter.space.check_size(neighborhood.n_prototypes)
            return self.shape, starter.named(init, neighborhood)
        is_laid_out = isinstance(self.shape, Map) and np.ndim(init) == 3
        start = starter.given(np.concatenate(unmasked(init)) if is_laid_out else init)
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
