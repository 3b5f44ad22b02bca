"""What a model of vectors asks of one chunk of rows. All of it can be sent to a Dask worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neuralgas import _core
from neuralgas._large.chunks import aligned
from neuralgas._tables import lengths
from neuralgas._types import Floats, Indices, Settings, State, Table


@dataclass
class Snapshot:
    """A model as it was, so that a lazy answer does not depend on when it is computed."""

    settings: Settings
    state: State

    @cached_property
    def model(self) -> _core.Model:
        return _core.Model.restore(self.settings, {n: aligned(a) for n, a in self.state.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return Snapshot, (self.settings, self.state)

    def ask(self, question: Callable[[_core.Model, Table], Any], chunk: Table, _: int) -> Any:
        return question(self.model, chunk)


def nearest(count: int, side: int, model: _core.Model, table: Table) -> Any:
    """Side 0 is the indices, and side 1 the distances."""
    return model.nearest(table, count, side == 0, side == 1)[side]


def nearest_side_by_side(count: int, model: _core.Model, table: Table) -> Floats:
    """The indices and then the distances, from one search."""
    return np.hstack(model.nearest(table, count, True, True), dtype=np.float64)


def distances(model: _core.Model, table: Table) -> Floats:
    return model.distances(table)


def summary(
    asked: tuple[int, bool, bool], summarize: Callable[..., Any], model: _core.Model, table: Table
) -> Any:
    return summarize(*model.nearest(table, *asked), table.weights)


def edges(model: _core.Model, table: Table) -> Indices:
    pairs = nearest(2, 0, model, table)
    return _core.distinct_edges(
        len(model), pairs if table.weights is None else pairs[table.weights > 0]
    )


def joined_edges(n_nodes: int, first: Indices, second: Indices) -> Indices:
    return _core.distinct_edges(n_nodes, np.concatenate([first, second]))


def imputed(is_cosine: bool, model: _core.Model, table: Table) -> Floats:
    rows, winners = table.rows, nearest(1, 0, model, table._replace(allows_missing=True))[:, 0]
    gap_rows, gap_columns = np.divmod(np.flatnonzero(np.isnan(rows)), rows.shape[1])
    fillings = model.state("prototypes")["prototypes"][winners[gap_rows], gap_columns]
    filled: Floats = rows.copy()
    if is_cosine:
        incomplete, places = np.unique(gap_rows, return_inverse=True)
        fillings = fillings * lengths(rows[incomplete])[places]
    filled[gap_rows, gap_columns] = fillings
    return filled


def statistics(settings: Settings, prototypes: Floats, radius: float, chunk: Table, _: int) -> Any:
    return _core.BatchTrainer(settings, aligned(prototypes)).accumulate(chunk, 0, radius)
