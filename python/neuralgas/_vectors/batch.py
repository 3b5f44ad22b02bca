"""Batch training, which models of vectors have beside online training."""

from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuralgas import _core
from neuralgas._fitting import Progress, Record
from neuralgas._large import chunks
from neuralgas._types import Floats, Settings, Sums, Table
from neuralgas._vectors import jobs
from neuralgas._vectors.annealing import AnnealedModel


class BatchModel(AnnealedModel):
    tol: float

    _batch_epochs: ClassVar[int]

    def cost(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, radius: float | None = None
    ) -> float:
        """The sum that training lowers, at ``radius`` or else at the end of the schedule.

        At radius 0 it is the sum of squared distances to the winners, which scikit-learn calls
        inertia. Neural Gas adds the other prototypes' by the weights of their ranks. A map has
        Heskes' cost: for each row, the lowest kernel-weighted sum around any unit.
        """
        settings, radius = self._cost_rule(radius)
        table = self._table(X, sample_weight)
        prototypes = self.prototypes_.astype(self._precision(table))
        statistics = chunks.total(table, partial(jobs.statistics, settings, prototypes, radius))
        return float(statistics[-1])

    def _train(
        self,
        table: Table,
        shape: Settings,
        prototypes: Floats,
        start: str,
        random: np.random.Generator,
    ) -> None:
        if self.mode == "batch":
            self._start(self._scheduled(shape, 0, start), prototypes)
            self._run_batch(table, self._batch_epochs if self.n_epochs is None else self.n_epochs)
        else:
            super()._train(table, shape, prototypes, start, random)

    def _run_batch(self, table: Table, n_epochs: int) -> None:
        trainer = _core.BatchTrainer(self._settings | self._search, self.prototypes_)
        start, end = self._settings["radius"][:2]

        def epoch(progress: Progress) -> tuple[Sums, Record, bool]:
            radius = _core.scheduled((start, end, 0, n_epochs - 1), self.n_epochs_)
            sums, cost, squared_move = self._epoch(trainer, table, radius)
            progress(len(table.rows))
            if self.callback is not None:
                self._start(self._settings, trainer.prototypes())
            has_converged = radius == end and squared_move <= self.tol * sums[2] / sums[0]
            return sums, {"radius": radius, "cost": cost}, has_converged

        self._run_epochs(len(table.rows), n_epochs, epoch)
        self._start(self._settings, trainer.prototypes())

    def _epoch(
        self, trainer: _core.BatchTrainer, table: Table, radius: float
    ) -> tuple[Sums, float, float]:
        if not isinstance(table.rows, chunks.Chunked):
            return trainer.epoch(table, radius)
        job: chunks.Job = partial(trainer.accumulate, radius=radius)
        if chunks.is_lazy(table.rows.array):
            job = partial(
                jobs.statistics, self._settings | self._search, trainer.prototypes(), radius
            )
        statistics = chunks.aligned(chunks.total(table, job))
        return trainer.update(statistics, table.allows_missing, radius, table.n_threads)
