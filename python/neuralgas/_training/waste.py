"""The last step of ``fit`` for a gas or a net: no prototype is left where it serves no row."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from neuralgas import _core
from neuralgas._common.graph import NO_EDGES
from neuralgas._common.types import Floats, Indices
from neuralgas._input.rows import Rows
from neuralgas._prototypes.codebook import Codebook
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.training import Start
from neuralgas._training.drivers import VectorBatches, train_in_batches
from neuralgas._training.edges import linked, with_edges
from neuralgas._training.monitor import Monitor
from neuralgas._training.plan import Plan

MOST_ROUNDS = 20
ROUNDS_WITH_EPOCHS = 2
"""In batch mode, epochs follow the first rounds, so that the moved prototypes find their means."""

TRIAL_ROWS_PER_NODE = 10
ROWS_PER_NODE = 200
"""Relocation is tried on a small sample, and carried out on a large one if it helps."""

_MOST_SAMPLED_VALUES = 2**24
_NODE_ARRAYS = ("prototypes", "residuals", "node_ids", "errors", "utilities", "last_wins")
_expects_idle = ContextVar("expects_idle", default=False)


class Tallied(NamedTuple):
    """A codebook, with what it makes of the training rows."""

    codebook: Codebook
    winners: Indices
    hits: NDArray[Any]

    @classmethod
    def of(cls, codebook: Codebook, rows: Rows, winners: Indices | None = None) -> Self:
        winners = codebook.winners(rows) if winners is None else winners
        if rows.is_lazy:
            return cls(codebook, winners, codebook.hit_counts(rows))
        return cls(codebook, winners, np.bincount(winners, rows.weights, len(codebook)))

    @classmethod
    def relinked(cls, codebook: Codebook, rows: Rows) -> Self:
        codebook, winners = linked(codebook, rows)
        return cls.of(codebook, rows, winners)


@contextmanager
def idle_prototypes_expected() -> Iterator[None]:
    """For fits on the first few rows of a stream. A filter of warnings would affect all threads."""
    token = _expects_idle.set(True)
    try:
        yield
    finally:
        _expects_idle.reset(token)


def warn_of_idle(hits: NDArray[Any]) -> None:
    if (n_idle := np.count_nonzero(hits == 0)) and not _expects_idle.get():
        warnings.warn(
            f"{n_idle} of the {len(hits)} prototypes win no row. X may have fewer distinct rows "
            "than that; take fewer prototypes.",
            ConvergenceWarning,
            stacklevel=2,
        )


def without_waste(tally: Tallied, rows: Rows, plan: Plan, random: np.random.Generator) -> Tallied:
    settings = tally.codebook.settings
    if len(tally.codebook) < 2 or (settings.grows and settings.recurrence):
        return tally
    if settings.grows and (moved := _relocated(tally.codebook, rows, random)) is not None:
        tally = Tallied.relinked(_placed(tally.codebook, np.arange(len(moved)), moved), rows)
    n_idle: list[int] = []
    for number in range(MOST_ROUNDS):
        n_idle.append(int(np.sum(tally.hits == 0)))
        is_stuck = number > 3 and n_idle[-1] >= n_idle[-4]
        if n_idle[-1] == 0 or is_stuck or (codebook := _refilled(tally, rows)) is None:
            break
        if plan.batch_tol is not None and number < ROUNDS_WITH_EPOCHS:
            trainer = VectorBatches(codebook, Start(codebook.stored), rows, plan.batch_tol)
            train_in_batches(trainer, Schedule(0, 0), plan.n_epochs, Monitor())
            codebook = trainer.prototypes()
        tally = Tallied.relinked(codebook, rows)
    if settings.grows:
        return _pruned(tally, rows)
    warn_of_idle(tally.hits)
    return tally


def _relocated(codebook: Codebook, rows: Rows, random: np.random.Generator) -> Floats | None:
    """A net inserts nodes between others, so far outliers and few nodes leave it badly placed."""
    count, moved = len(codebook), None
    most = max(_MOST_SAMPLED_VALUES // rows.width, TRIAL_ROWS_PER_NODE * count)
    for size in (max(TRIAL_ROWS_PER_NODE * count, 2000), max(ROWS_PER_NODE * count, 50_000)):
        sample = rows.sample(min(size, most), random)
        moved = _core.relocated(codebook.settings.space, Start(codebook.stored), sample)
        if moved is None or len(sample) == rows.n_weighted:
            break
    return moved


def _placed(codebook: Codebook, units: Indices, values: Floats, **more: Floats) -> Codebook:
    """The codebook with these prototypes, and these rows of other arrays, replaced."""
    arrays = codebook.arrays
    for name, rows in ({"prototypes": values} | more).items():
        arrays[name][units] = rows
        # In float32 the core also keeps what rounding has taken off each value.
        residuals = name.replace("prototypes", "residuals").replace("contexts", "context_residuals")
        if residuals in arrays:
            arrays[residuals][units] = 0
    return codebook.changed(**arrays)


def _refilled(tally: Tallied, rows: Rows) -> Codebook | None:
    """Idle prototypes go onto the distinct rows that are furthest from their winners, if any."""
    codebook, idle = tally.codebook, np.flatnonzero(tally.hits == 0)
    job = codebook.job(rows, _furthest, len(idle))
    _, points = rows.total(job, partial(_furthest_of_both, len(idle)))
    if len(points) == 0:
        return None
    values, *pasts = np.hsplit(points, points.shape[1] // rows.width)
    contexts = {f"contexts_{slot}": past for slot, past in enumerate(pasts)}
    return _placed(codebook, idle[: len(points)], values, **contexts)


def _furthest(count: int, codebook: Codebook, chunk: Rows) -> tuple[Floats, Floats]:
    """The distances of the worst served rows, and those rows as prototypes."""
    nearest, vectors = codebook.nearest(chunk, 1), codebook.stored
    winners, distances = nearest.indices[:, 0], nearest.distances[:, 0]
    is_candidate = (distances > 0) & (True if chunk.weights is None else chunk.weights > 0)
    candidates = np.flatnonzero(is_candidate)
    # Equal rows are equally far, so this drops repeats. Others that it drops get a later round.
    chosen = candidates[np.unique(-distances[candidates], return_index=True)[1][:count]]
    values = (
        codebook.settings.space.prepared(chunk.dense(chosen), chunk.reader.ignored)
        if len(chosen)
        else vectors[:0]
    )
    values = np.where(np.isnan(values), vectors[winners[chosen]], values)
    return distances[chosen], np.hstack([values, *_pasts(codebook, chunk, winners, chosen)])


def _furthest_of_both(count: int, *parts: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    distances, points = map(np.concatenate, zip(*parts, strict=True))
    chosen = np.unique(-distances, return_index=True)[1][:count]
    return distances[chosen], points[chosen]


def _pasts(codebook: Codebook, rows: Rows, winners: Indices, frames: Indices) -> list[Floats]:
    """For each slot of a Merge model, the past that these frames have met."""
    if rows.layout is None:
        return []
    pasts, children = codebook.merged_pasts(), rows.layout.children()[frames]
    children = np.pad(
        children, [(0, 0), (0, len(codebook.contexts()) - children.shape[1])], constant_values=-1
    )
    return list(pasts[np.where(children < 0, -1, winners[children]).T])


def _pruned(tally: Tallied, rows: Rows) -> Tallied:
    """A net without the nodes for which no distinct row is left."""
    is_kept = tally.hits > 0
    if is_kept.all() or is_kept.sum() < 2:
        return tally
    arrays = tally.codebook.arrays
    kept = {name: arrays[name][is_kept] for name in _NODE_ARRAYS if name in arrays}
    return Tallied.relinked(with_edges(tally.codebook, kept, NO_EDGES), rows)
