"""The two loops of training: online epochs and batch epochs. The core takes the steps."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, Protocol

import numpy as np

from neuralgas import _core
from neuralgas._core import Epoch, Tally
from neuralgas._input.arrays import aligned
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Annealing, Start
from neuralgas._training.monitor import Monitor, Progress


def learn_once(
    codebook: Codebook, rows: Rows, shuffler: np.random.Generator | None, progress: Progress
) -> Tally:
    """One online step for each row, in their order or shuffled."""
    tallies = []
    for block in rows.dense_blocks(shuffler):
        seed = None if shuffler is None else int(shuffler.integers(2**63))
        tallies.append(codebook.core.learn(block, seed, progress))
    return reduce(operator.add, tallies)


def train_online(
    codebook: Codebook,
    rows: Rows,
    n_epochs: int,
    shuffler: np.random.Generator | None,
    monitor: Monitor,
) -> None:
    with monitor.run(n_epochs * len(rows)) as progress:
        for _ in range(n_epochs):
            tally = learn_once(codebook, rows, shuffler, progress)
            size = {"n_nodes": len(codebook)} if codebook.settings.grows else {}
            if monitor.should_stop(tally, lambda: codebook, **size):
                break


class BatchTrainer(Protocol):
    @property
    def n_rows(self) -> int: ...

    @property
    def weight_unit(self) -> float:
        """What the core's costs must be multiplied by."""

    def epoch(self, radius: float) -> Epoch:
        """Share the rows out among the prototypes, and move each to the middle of its shares."""

    def has_converged(self, epochs: list[Epoch]) -> bool:
        """From the epochs at the final radius so far."""

    def prototypes(self) -> Any: ...


def train_in_batches(
    trainer: BatchTrainer,
    radius: Schedule,
    n_epochs: int,
    monitor: Monitor,
    n_annealed: int | None = None,
) -> None:
    """Batch Neural Gas and the batch map (Cottrell, Hammer, Hasenfuss and Villmann 2006).

    The radius reaches its end after ``n_annealed`` epochs, which by default are all.
    """
    radii, final = Schedule.over(n_annealed or n_epochs, (radius.start, radius.end)), []
    with monitor.run(n_epochs * trainer.n_rows) as progress:
        for number in range(n_epochs):
            now = _core.scheduled(radii, number)
            epoch = trainer.epoch(now)
            if progress:
                progress(trainer.n_rows)
            figures = {"radius": now, "cost": epoch.cost * trainer.weight_unit}
            if epoch.dual_cost is not None:
                figures["dual_cost"] = epoch.dual_cost * trainer.weight_unit
            final += [epoch] if now == radius.end else []
            is_stopped = monitor.should_stop(epoch.tally, trainer.prototypes, **figures)
            if is_stopped or (final and trainer.has_converged(final)):
                break


class VectorBatches:
    """Moves vectors to the weighted means of their rows."""

    weight_unit = 1.0

    def __init__(self, codebook: Codebook, start: Start, rows: Rows, tol: float) -> None:
        training = codebook.settings.training
        assert isinstance(training, Annealing)
        self.codebook, self.rows, self.n_rows, self.tol = codebook, rows, len(rows), tol
        self.build = partial(_core.BatchTrainer, codebook.settings.space, training.neighborhood)
        self.start, self.core = start, self.build(start._replace(prototypes=codebook.stored))
        self.guesses: list[Any] | None = None

    def epoch(self, radius: float) -> Epoch:
        rows = self.rows
        if not rows.is_chunked:
            return self.core.epoch(rows, radius)
        if rows.is_lazy:
            job = partial(_statistics, self.build, self._reached(), radius)
            statistics, self.guesses = rows.total_with_notes(job, self.guesses)
        else:
            statistics = rows.total(lambda part: self.core.accumulate(part, part.first_row, radius))
        has_gaps, n_threads = rows.reader.allows_missing, rows.reader.n_threads
        return self.core.update(aligned(statistics), has_gaps, radius, n_threads)

    def has_converged(self, epochs: list[Epoch]) -> bool:
        last = epochs[-1]
        return last.squared_move <= self.tol * last.tally.squared / last.tally.weight

    def prototypes(self) -> Codebook:
        return Codebook.new(self.codebook.settings, self._reached(), self.codebook.reader)

    def _reached(self) -> Start:
        return self.start._replace(prototypes=self.core.prototypes(), labels=self.core.labels())


def _statistics(
    build: Callable[[Start], _core.BatchTrainer],
    start: Start,
    radius: float,
    guesses: Any,
    chunk: Rows,
) -> tuple[Any, Any]:
    """Runs on a Dask worker, which gets the prototypes and sends back a table of sums.

    The worker keeps the winners, from which the next epoch starts its search.
    """
    prototypes, edges, labels = map(aligned, start[:3])
    arrived = Start(prototypes, edges, labels, start.label_height)
    trainer = build(arrived)
    if guesses is not None:
        trainer.give_guesses(aligned(guesses[0]), *guesses[1:])
    return trainer.accumulate(chunk, 0, radius), trainer.take_guesses()
