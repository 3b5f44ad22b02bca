"""What every dissimilarity model can do once it has prototypes."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import squareform
from sklearn.utils import Tags, check_array

from neuralgas import _core
from neuralgas._dissimilarities.prototypes import Prototypes, plain
from neuralgas._dissimilarities.sources import (
    Block,
    Measured,
    Metric,
    Precomputed,
    Source,
    options_for,
)
from neuralgas._fitting import FittableModel
from neuralgas._input import PRECISIONS, as_rows, weights_or_ones
from neuralgas._large.input import check_first_rows
from neuralgas._parameters import FLAG
from neuralgas._types import Floats, Indices, Settings, State, Table

VALUES_PER_CHUNK = 2**22


class DissimilarityQueries(FittableModel):
    metric: Metric
    already_squared: bool

    _model: Prototypes

    @property
    def exemplars_(self) -> Indices:
        """For each prototype, the index of the training item nearest to it."""
        return self._read("exemplars")

    def transform(self, X: ArrayLike) -> Floats:
        """The distance from each item to every prototype, of shape (n_items, n_prototypes)."""
        predictor, blocks = self._blocks(X)
        distances: Floats = _joined([predictor.distances(block) for block in blocks])
        return distances

    def fit_transform(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit, and transform the same items."""
        self.fit(X, sample_weight=sample_weight)
        return self.transform(self._as_queries(X))

    def _as_queries(self, X: Any) -> Any:
        """Queries take no condensed matrix."""
        if self._settings["metric"] == "precomputed" and _is_condensed(X):
            return squareform(X, checks=False)
        return X

    def cost(
        self, X: ArrayLike, sample_weight: ArrayLike | None = None, radius: float | None = None
    ) -> float:
        """The cost that ``NeuralGas`` or ``SelfOrganizingMap`` has, from squared distances."""
        settings, radius = self._cost_rule(radius)
        predictor, blocks = self._blocks(X)
        squares = _joined([predictor.squares(block) for block in blocks])
        weights = weights_or_ones(sample_weight, len(squares))
        return _core.sharing_cost(settings, squares, weights, radius, self._threads())

    def _nearest(self, X: Any, count: int, indices: bool, distances: bool) -> tuple[Any, Any]:
        predictor, blocks = self._blocks(X)
        parts = [predictor.nearest(block, count, indices, distances) for block in blocks]
        orders, lengths = zip(*parts, strict=True)
        return _joined(orders) if indices else None, _joined(lengths) if distances else None

    def _distances_from(self, prototypes: Indices) -> Floats:
        return plain(self._model.between[prototypes])

    def _edge_lengths(self, edges: Indices) -> Floats:
        return plain(self._model.between[edges[:, 0], edges[:, 1]])

    def _node_attributes(self) -> dict[str, Any]:
        return {"exemplar": self.exemplars_}

    def _blocks(self, X: Any) -> tuple[_core.Predictor, Iterable[Block]]:
        """The checked dissimilarities of some items at a time, and what can read them."""
        model, settings = self._fitted(), self._settings
        if settings["metric"] == "precomputed":
            try:
                matrix = as_rows(self, X, reset=False)
            except ValueError:
                # Like scikit-learn, name a bad value before a wrong width.
                check_array(X)
                raise
            predictor = model.predictor(self._threads(), of_all_items=True)
            return predictor, [self._block(settings, matrix).checked()]
        items = self._items(X, settings["metric"], reset=False)
        block_of = partial(self._block, settings)
        source = Measured(block_of, items, settings["metric"], settings["metric_options"])
        blocks = (source.to(rows, settings["items"]).checked() for rows in self._chunks(len(items)))
        return model.predictor(self._threads(), of_all_items=False), blocks

    def _chunks(self, n_items: int) -> list[Indices]:
        """Few enough items to copy their features, and to hold their dissimilarities."""
        width = 0 if self._settings["metric"] == "precomputed" else self._settings["n_features"]
        n_values = n_items * max(*self._model.mixing.shape, width or 0)
        return np.array_split(np.arange(n_items), min(1 + n_values // VALUES_PER_CHUNK, n_items))

    def _block(self, settings: Settings, values: Floats) -> Block:
        return Block(values, settings["is_plain"], self._search, self._threads())

    def _source(self, X: Any) -> tuple[Source, Settings]:
        """Record the features, and return where dissimilarities come from and how to read them."""
        metric = self.metric
        settings: Settings = {
            "metric": metric,
            "is_plain": not self.already_squared and metric != "sqeuclidean",
        }
        block_of = partial(self._block, settings)
        source: Source
        if metric != "precomputed":
            items = self._items(X, metric, reset=True)
            settings["metric_options"] = options_for(metric, items)
            source = Measured(block_of, items, metric, settings["metric_options"])
        elif _is_condensed(X):
            vector = check_array(X, dtype=PRECISIONS, ensure_2d=False, ensure_all_finite=False)
            source = Precomputed(block_of, np.require(vector, requirements=["C", "ALIGNED"]))
            self.n_features_in_ = len(source)
        else:
            source = Precomputed(block_of, as_rows(self, X, reset=True))
        return source, settings | {
            "n_items": len(source),
            "n_features": vars(self).get("n_features_in_"),
        }

    def _items(self, X: Any, metric: Metric, *, reset: bool) -> Any:
        if not callable(metric):
            rows = as_rows(self, X, reset=reset)
            space = {"n_features": rows.shape[1], "metric": "euclidean"}
            check_first_rows(space | self._search, Table(rows, n_threads=self._threads()))
            return rows
        items = X.to_numpy() if hasattr(X, "columns") else X
        if not (isinstance(items, np.ndarray) and items.dtype != object):
            items = [] if isinstance(items, str | bytes) else list(items)
        if len(items) == 0:
            raise ValueError("X must be a list of at least one item.")
        return items

    def _restore(self, settings: Settings, state: State) -> None:
        model = Prototypes(**state)
        model.check(settings["n_items"])
        FLAG.check("is_plain", settings["is_plain"])
        if settings["metric"] != "precomputed" and not (
            len(settings["items"]) == len(model.support) > 0
            and isinstance(settings["metric_options"], dict)
        ):
            raise ValueError("The model's items do not match its prototypes.")
        # The cost of one item reads all the settings of the neighborhood.
        item = np.zeros((1, len(model)))
        _core.sharing_cost(settings | self._search, item, np.ones(1), settings["radius"][1], 1)
        self._model, self._settings = model, settings

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.string = callable(self.metric)
        return tags


def _joined(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _is_condensed(X: Any) -> bool:
    """A list's first entry tells, so a nested one is not converted twice."""
    if isinstance(X, list | tuple):
        return np.ndim(X[:1]) == 1
    return isinstance(X, np.ndarray) and X.ndim == 1
