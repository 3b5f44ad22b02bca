"""Supervision for vectors: the distance between labels is that between a few more features."""

from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from neuralgas._graph import Graph
from neuralgas._input import lengths, moments
from neuralgas._types import Floats, State, Supervision, Table


class LabeledRows:
    def __init__(self, table: Table, metric: str, supervision: Supervision) -> None:
        rows = table.rows
        supervision.check_length(len(rows))
        self.n_features, self.is_cosine = rows.shape[1], metric == "cosine"
        if self.is_cosine:
            rows = (rows / lengths(rows)[:, None]).astype(rows.dtype)
        # The mean squared distance between rows is twice the total variance.
        mean_square = 2 * moments(table._replace(rows=rows))[1].sum()
        self.height = np.sqrt(supervision.odds * mean_square) or 1.0
        n_classes = supervision.classes.max() + 1
        self.rows = np.zeros((len(rows), self.n_features + n_classes), rows.dtype)
        self.rows[:, : self.n_features] = rows
        self.rows[np.arange(len(rows)), self.n_features + supervision.classes] = self.height

    def start(self, init: Any) -> Any:
        """Given prototypes start with the label of their nearest row."""
        if init is None or isinstance(init, str):
            return init
        if isinstance(init, Graph):
            return Graph(self.start(init.prototypes), init.edges)
        prototypes = np.asarray(init, dtype=np.float64)
        if self.is_cosine:
            prototypes = prototypes / lengths(prototypes)[:, None]
        features, labels = np.hsplit(self.rows, [self.n_features])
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
