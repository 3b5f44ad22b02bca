"""What every model of vectors can do once it has prototypes."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from neuralgas import _core, _graph
from neuralgas._fitting import FittableModel
from neuralgas._input import as_rows, as_weights, lengths
from neuralgas._types import Floats, Indices, Settings, State, Table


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
        return self._model.distances(self._table(X))

    def impute(self, X: ArrayLike) -> Floats:
        """A copy of the rows in which each NaN has the value of the row's nearest prototype."""
        self._fitted()
        return self._imputed(self._table(X))

    def _imputed(self, table: Table) -> Floats:
        rows, winners = table.rows, self._winners(table._replace(allows_missing=True))
        gap_rows, gap_columns = np.nonzero(np.isnan(rows))
        fillings = self.prototypes_[winners[gap_rows], gap_columns]
        if self._settings["metric"] == "cosine":
            fillings = fillings * lengths(rows)[gap_rows]
        filled = rows.copy()
        filled[gap_rows, gap_columns] = fillings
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
        rows = as_rows(self, X, reset=reset)
        weights = None if sample_weight is None else as_weights(sample_weight, len(rows))
        return self._table_of(rows, weights)

    def _table_of(self, rows: Floats, weights: Any, layout: Any = None) -> Table:
        return Table(rows, weights, self.missing == "ignore", self._threads(), layout)

    def _winners(self, table: Table) -> Indices:
        winners: Indices = self._model.nearest(table, 1, True, False)[0].ravel()
        return winners

    def _restore(self, settings: Settings, state: State) -> None:
        self._model = self._model_type.restore(settings | self._search, state)
        self._settings = settings

    def _nearest(self, X: Any, count: int, indices: bool, distances: bool) -> tuple[Any, Any]:
        return self._model.nearest(self._table(X), count, indices, distances)

    def _distances_from(self, prototypes: Indices) -> Floats:
        return self._model.distances(Table(self.prototypes_[prototypes], n_threads=self._threads()))

    def _edge_lengths(self, edges: Indices) -> Floats:
        return self._model.edge_lengths(edges)

    def _node_attributes(self) -> dict[str, Any]:
        return {"prototype": self.prototypes_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "ignore"
        return tags
