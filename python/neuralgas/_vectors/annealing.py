"""What gases and maps share: a fixed size, and online training on a schedule."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from neuralgas._parameters import as_generator, as_pair, one_of
from neuralgas._tables import count_rows, with_relative_weights
from neuralgas._types import Annealed, Floats, Indices, Settings, Table
from neuralgas._vectors import starts
from neuralgas._vectors.training import TrainableModel


class AnnealedModel(TrainableModel):
    """A model whose neighborhood shrinks on a schedule."""

    mode = "online"
    n_epochs: int | None
    radius: Annealed | None
    learning_rate: Annealed | None
    schedule_rows: int | None

    _start_methods: ClassVar[tuple[str, ...]]
    """The names that ``init`` accepts. The first is the default of ``fit``."""

    _noted: ClassVar[tuple[str, ...]] = ("schedule_rows",)
    _steps_per_prototype: ClassVar[int] = 200
    _default_rate: ClassVar[Annealed] = (0.5, 0.005)

    @abstractmethod
    def _shape(self, default_size: int | None, n_rows: int | None) -> Settings:
        """The settings that say what the model is: ``n_prototypes``, and a map's lattice.

        Without a size of its own, it takes ``default_size``, or else one that suits ``n_rows``
        rows, or else one for a stream.
        """

    @abstractmethod
    def _annealed(self, shape: Settings, start: str | None) -> dict[str, Annealed]:
        """The ``radius``, and what else follows a schedule beside the learning rate.

        ``start`` is the method that ``fit`` started with, or "given". A stream has None.
        """

    def _fit(self, table: Table, random: np.random.Generator) -> Indices:
        init = self._start_methods[0] if self.init is None else self.init
        shape, prototypes = self._shape_and_start(init, table, count_rows(table), random)
        start = init if isinstance(init, str) else "given"
        self._train(table, shape, prototypes, start, random)
        return self._finish(table)

    def _train(
        self,
        table: Table,
        shape: Settings,
        prototypes: Floats,
        start: str,
        random: np.random.Generator,
    ) -> None:
        n_rows, n_epochs = count_rows(table), self.n_epochs
        if n_epochs is None:
            n_epochs = math.ceil(self._steps_per_prototype * min(len(prototypes), n_rows) / n_rows)
        self._start(self._scheduled(shape, n_epochs * n_rows, start), prototypes)
        if self.learning_rate is None:
            table = with_relative_weights(table)
        self._run_online(table, n_epochs, random, dict)

    def _finish(self, table: Table) -> Indices:
        """The winners of the rows, once training is over."""
        return self._winners(table)

    def _start_stream(self, table: Table) -> None:
        random = as_generator(self.random_state)
        shape, prototypes = self._shape_and_start(self.init, table, None, random)
        n_steps = self.schedule_rows or self._steps_per_prototype * shape["n_prototypes"]
        self._start(self._scheduled(shape, n_steps, None), prototypes)

    def _stream_settings(self) -> Settings:
        n_steps = self._schedule_rows(self.schedule_rows)
        settings = self._scheduled(self._shape(len(self._model), None), n_steps, None)
        if self.radius is None:
            settings["radius"] = self._settings["radius"][:2] + settings["radius"][2:]
        return settings

    def _shape_and_start(
        self, init: Any, table: Table, n_rows: int | None, random: np.random.Generator
    ) -> tuple[Settings, Floats]:
        if not isinstance(init, str):
            prototypes = self._given_prototypes(self._flattened(init), table)
            return self._checked(self._shape(len(prototypes) or None, n_rows)), prototypes
        one_of(*self._start_methods).check("init, if it is a name,", init)
        shape = self._checked(self._shape(None, n_rows))
        return shape, starts.METHODS[init](table, shape | self._space() | self._search, random)

    def _scheduled(self, shape: Settings, n_steps: int, start: str | None) -> Settings:
        rate = self._default_rate if self.learning_rate is None else self.learning_rate
        schedules = {
            name: (*as_pair(value), 0, max(n_steps - 1, 0))
            for name, value in (self._annealed(shape, start) | {"learning_rate": rate}).items()
        }
        return shape | schedules | {"schedule_rows": n_steps}
