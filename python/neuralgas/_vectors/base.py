"""What every model of vectors can do once it has prototypes."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from neuralgas import _core, _graph
from neuralgas._fitting import FittableModel
from neuralgas._input import as_rows, as_weights
from neuralgas._large import chunks
from neuralgas._large.input import as_any_rows
from neuralgas._large.sparse import SparseRows
from neuralgas._tables import pick_rows
from neuralgas._types import Floats, Indices, Settings, State, Table
from neuralgas._vectors import jobs

Question: TypeAlias = Callable[[_core.Model, Table], Any]


class VectorModel(FittableModel):
    """The state lives in Rust, and attributes are copies of it."""

    metric: str
    missing: str

    _model: _core.Model
    _model_type: ClassVar[type[_core.Model]] = _core.Model

    @property
    def prototypes_(self) -> Floats:
        """The prototypes, of shape (n_prototypes, n_features)."""
        return self._read("prototypes")

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each row to every prototype, of shape (n_rows, n_prototypes)."""
        self._fitted()
        distances: Floats = self._by_chunk(self._table(X), jobs.distances, len(self._model), None)
        return distances

    def impute(self, X: ArrayLike) -> Floats:
        """A copy of the rows in which each NaN has the value of the row's nearest prototype."""
        self._fitted()
        return self._imputed(self._table(X))

    def _imputed(self, table: Table) -> Floats:
        if isinstance(table.rows, SparseRows):
            raise ValueError("Sparse rows have no gaps to fill.")
        question = partial(jobs.imputed, self._settings["metric"] == "cosine")
        filled: Floats = self._by_chunk(table, question, self.n_features_in_, table.rows.dtype)
        return filled

    def prototype_distances(self) -> Floats:
        """The distances between prototypes, of shape (n_prototypes, n_prototypes)."""
        distances = super().prototype_distances()
        if self._settings["metric"] == "cosine":
            # Scaling a prototype to unit length once more can change its last bit.
            distances = np.minimum(distances, distances.T)
            np.fill_diagonal(distances, 0)
        return distances

    def graph(self) -> _graph.Graph:
        """The prototypes and edges as a plain value, which ``GrowingNeuralGas`` can start from."""
        return _graph.Graph(self.prototypes_, self.edges_)

    def _table(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, *, reset: bool = False
    ) -> Table:
        rows = (as_rows if type(X) is np.ndarray else as_any_rows)(self, X, reset=reset)
        weights = None if sample_weight is None else as_weights(sample_weight, len(rows))
        return self._table_of(rows, weights)

    def _table_of(self, rows: Any, weights: Any, layout: Any = None) -> Table:
        allows_missing = self.missing == "ignore" and not isinstance(rows, SparseRows)
        return Table(rows, weights, allows_missing, self._threads(), layout)

    def _sample(
        self, X: Any, weights: Any, size: int, random: np.random.Generator
    ) -> tuple[Any, Any]:
        table = X if isinstance(X, Table) else self._table(X)
        if table.layout is not None:
            return table, weights
        picked = pick_rows(table._replace(weights=weights), size, random)
        sample = table._replace(rows=chunks.take(table, picked))
        return sample, None if weights is None else weights[picked]

    def _points(self) -> Floats:
        """The prototypes, as points between which the model's distances hold."""
        return self.prototypes_

    def _restore(self, settings: Settings, state: State) -> None:
        self._model = self._model_type.restore(settings | self._search, state)
        self._settings = settings

    def _nearest(self, X: Any, count: int, indices: bool, distances: bool) -> tuple[Any, Any]:
        table = X if isinstance(X, Table) else self._table(X)
        if not isinstance(table.rows, chunks.Chunked):
            return self._model.nearest(table, count, indices, distances)
        if indices and distances:
            both = self._by_chunk(
                table, partial(jobs.nearest_side_by_side, count), 2 * count, float
            )
            return both[:, :count].astype(np.int64), both[:, count:].astype(self._precision(table))
        job = partial(jobs.nearest, count, int(distances))
        answers = self._by_chunk(table, job, count, None if distances else np.int64)
        return (None, answers) if distances else (answers, None)

    def _precision(self, table: Table) -> Any:
        """That of distances."""
        return np.result_type(self.prototypes_, table.rows.dtype)

    def _total(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        asked: tuple[int, bool, bool],
        summarize: Callable[..., Any],
    ) -> Any:
        table = self._table(X, sample_weight)
        return chunks.total(table, self._job(table, partial(jobs.summary, asked, summarize)))

    def _by_chunk(self, table: Table, question: Question, width: int, dtype: Any) -> Any:
        """One answer for each row. No ``dtype`` stands for that of distances."""
        if not isinstance(table.rows, chunks.Chunked):
            return question(self._model, table)
        dtype = dtype or self._precision(table)
        return table.rows.by_row(table, self._job(table, question), width, dtype)

    def _job(self, table: Table, question: Question) -> chunks.Job:
        if not isinstance(table.rows, chunks.Chunked):
            return lambda chunk, _: question(self._model, chunk)
        snapshot = jobs.Snapshot(self._settings | self._search, self._model.state())
        return partial(snapshot.ask, question)

    def _distances_from(self, prototypes: Indices) -> Floats:
        return self._model.distances(Table(self.prototypes_[prototypes], n_threads=self._threads()))

    def _edge_lengths(self, edges: Indices) -> Floats:
        return self._model.edge_lengths(edges)

    def _node_attributes(self) -> dict[str, Any]:
        return {"prototype": self.prototypes_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.input_tags.sparse = True
        return tags
