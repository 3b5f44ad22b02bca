"""What Neural Gas, vector quantization and maps share: a fixed size, and two ways to train."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _core
from neuralgas._fitting import Progress, Record
from neuralgas._input import count_rows, with_relative_weights
from neuralgas._parameters import as_generator, as_pair, one_of
from neuralgas._types import Annealed, Floats, Indices, Settings, Sums, Table
from neuralgas._vectors import starts
from neuralgas._vectors.training import TrainableModel

STEPS_PER_PROTOTYPE = 200
MOST_VALUES = 2**27
"""In all prototypes together. Training holds several float64 tables of this size."""


class AnnealedModel(TrainableModel):
    """A model whose neighborhood shrinks on a schedule, over batch epochs or online steps."""

    mode: str
    n_epochs: int | None
    tol: float
    learning_rate: Annealed | None
    schedule_rows: int | None

    _start_methods: ClassVar[tuple[str, ...]]
    """The names that ``init`` accepts. The first is the default of ``fit``."""

    _batch_epochs: ClassVar[int]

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

    @abstractmethod
    def _finish(self, table: Table, was_batch: bool) -> Indices:
        """The winners of the rows, once training is over."""

    def cost(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, radius: float | None = None
    ) -> float:
        """The sum that training lowers, at ``radius`` or else at the end of the schedule.

        At radius 0 it is the sum of squared distances to the winners, which scikit-learn calls
        inertia. Neural Gas adds the other prototypes' by the weights of their ranks. A map has
        Heskes' cost: for each row, the lowest kernel-weighted sum around any unit.
        """
        settings, radius = self._cost_rule(radius)
        prototypes, table = self.prototypes_, self._table(X, sample_weight)
        prototypes = prototypes.astype(np.result_type(prototypes, table[0]))
        return _core.BatchTrainer(settings, prototypes).cost(table, radius)

    def _fit(self, table: Table, random: np.random.Generator) -> Indices:
        n_rows = count_rows(table)
        init = self._start_methods[0] if self.init is None else self.init
        shape, prototypes = self._shape_and_start(init, table, n_rows, random)
        n_epochs, start = self.n_epochs, init if isinstance(init, str) else "given"
        if self.mode == "batch":
            self._start(self._scheduled(shape, 0, start), prototypes)
            self._run_batch(table, self._batch_epochs if n_epochs is None else n_epochs)
        else:
            if n_epochs is None:
                n_epochs = math.ceil(STEPS_PER_PROTOTYPE * min(len(prototypes), n_rows) / n_rows)
            self._start(self._scheduled(shape, n_epochs * n_rows, start), prototypes)
            if self.learning_rate is None:
                table = with_relative_weights(table)
            self._run_online(table, n_epochs, random, dict)
        return self._finish(table, was_batch=self.mode == "batch" or n_epochs == 0)

    def _run_batch(self, table: Table, n_epochs: int) -> None:
        trainer = _core.BatchTrainer(self._settings | self._search, self.prototypes_)
        start, end = self._settings["radius"][:2]

        def epoch(progress: Progress) -> tuple[Sums, Record, bool]:
            radius = _core.scheduled((start, end, 0, n_epochs - 1), self.n_epochs_)
            sums, cost, squared_move = trainer.epoch(table, radius)
            progress(len(table[0]))
            if self.callback is not None:
                self._start(self._settings, trainer.prototypes())
            has_converged = radius == end and squared_move <= self.tol * sums[2] / sums[0]
            return sums, {"radius": radius, "cost": cost}, has_converged

        self._run_epochs(len(table[0]), n_epochs, epoch)
        self._start(self._settings, trainer.prototypes())

    def _start_stream(self, table: Table) -> None:
        random = as_generator(self.random_state)
        shape, prototypes = self._shape_and_start(self.init, table, None, random)
        n_steps = self.schedule_rows or STEPS_PER_PROTOTYPE * shape["n_prototypes"]
        self._start(self._scheduled(shape, n_steps, None), prototypes)

    def _stream_settings(self) -> Settings:
        n_steps = self._settings["schedule_rows"]
        # A fit has used up its schedule, whatever schedule_rows says.
        if "n_epochs_" not in vars(self):
            n_steps = self.schedule_rows or n_steps
        settings = self._scheduled(self._shape(len(self._model), None), n_steps, None)
        if getattr(self, "radius", None) is None:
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

    def _checked(self, shape: Settings) -> Settings:
        if shape["n_prototypes"] * self.n_features_in_ > MOST_VALUES:
            raise ValueError(
                f"{shape['n_prototypes']:,} prototypes of {self.n_features_in_:,} features are "
                f"more than the limit of {MOST_VALUES:,} values. Take fewer of either."
            )
        return shape

    def _scheduled(self, shape: Settings, n_steps: int, start: str | None) -> Settings:
        rate = (0.5, 0.005) if self.learning_rate is None else self.learning_rate
        schedules = {
            name: (*as_pair(value), 0, max(n_steps - 1, 0))
            for name, value in (self._annealed(shape, start) | {"learning_rate": rate}).items()
        }
        return shape | schedules | {"schedule_rows": n_steps}
