"""Supervision for vectors: the distance between labels is that between a few more features."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from neuralgas._graph import Graph
from neuralgas._large.chunks import Chunked, take
from neuralgas._tables import lengths, moments
from neuralgas._types import Floats, Indices, State, Supervision, Table

_MOST_SEARCHED = 2**24


class LabeledRows:
    """An array that makes its rows when they are sliced."""

    def __init__(self, table: Table, metric: str, supervision: Supervision) -> None:
        self.table, self.classes, self.is_cosine = table, supervision.classes, metric == "cosine"
        (n_rows, self.n_features), self.dtype = table.rows.shape, table.rows.dtype
        supervision.check_length(n_rows)
        self.shape = (n_rows, self.n_features + int(self.classes.max()) + 1)
        self.height = 0.0
        # The mean squared distance between rows is twice the total variance.
        mean_square = 2 * moments(table._replace(rows=Chunked(self)))[1].sum()
        self.height = np.sqrt(supervision.odds * mean_square) or 1.0

    def __getitem__(self, span: slice) -> Floats:
        return self._labeled(self.table.rows[span], self.classes[span])

    def _labeled(self, rows: Floats, classes: Indices) -> Floats:
        labeled = np.zeros((len(rows), self.shape[1]), self.dtype)
        labeled[:, : self.n_features] = rows / lengths(rows)[:, None] if self.is_cosine else rows
        labeled[np.arange(len(rows)), self.n_features + classes] = self.height
        return labeled

    def for_training(self) -> Any:
        """Rows that are in memory are labeled once, not in each epoch."""
        if not isinstance(self.table.rows, np.ndarray):
            return self
        rows = Chunked(self)
        return rows.by_row(Table(rows), lambda chunk, _: chunk.rows, self.shape[1], self.dtype)

    def start(self, init: Any) -> Any:
        """Given prototypes start with the label of their nearest row, out of a sample."""
        if init is None or isinstance(init, str):
            return init
        if isinstance(init, Graph):
            return Graph(self.start(init.prototypes), init.edges)
        prototypes = np.asarray(init, dtype=np.float64)
        if self.is_cosine:
            prototypes = prototypes / lengths(prototypes)[:, None]
        picked = np.arange(0, self.shape[0], 1 + self.shape[0] * self.shape[1] // _MOST_SEARCHED)
        rows = self._labeled(take(self.table, picked), self.classes[picked])
        features, labels = np.hsplit(rows, [self.n_features])
        nearest = pairwise_distances_argmin(prototypes, features, metric="nan_euclidean")
        return np.hstack([prototypes, labels[nearest]])

    def split(self, state: State) -> tuple[State, Floats]:
        """The state without the labels' features, and those as probabilities."""
        prototypes, labels = np.hsplit(state["prototypes"], [self.n_features])
        if self.is_cosine:
            prototypes = prototypes / np.maximum(lengths(prototypes), 1e-30)[:, None]
        state = state | {"prototypes": prototypes.astype(labels.dtype)}
        if "residuals" in state:
            state["residuals"] = np.zeros_like(state["prototypes"])
        shares = np.maximum(labels, 0, dtype=np.float64)
        return state, shares / shares.sum(axis=1, keepdims=True).clip(1e-300)
