"""What every model can do once it has prototypes, whatever its items are."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from neuralgas import _cells, _core, _embedding, _graph, _storage
from neuralgas._input import as_values, as_weights, refuse_all_zero
from neuralgas._large.chunks import aligned
from neuralgas._parameters import NOT_NEGATIVE, RULES, Rule, check_parameters, integer, one_of
from neuralgas._types import Floats, Indices, Settings, State


class PrototypeModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _storage.Savable, ABC):
    """Queries and persistence."""

    n_threads: int | None

    _model: Any
    """The fitted state: it has a ``len``, and a ``state()`` of named arrays."""

    _settings: Settings
    """All that the core was told, with the defaults filled in."""

    _search: ClassVar[Settings] = {"simd": "auto", "strategy": "auto"}
    """Tests and benchmarks force each kind of search through this."""

    _own_rules: ClassVar[dict[str, Rule]] = {}

    _noted: ClassVar[tuple[str, ...]] = ()
    """The settings that only Python reads, so that the core would not miss them in a file."""

    @abstractmethod
    def _nearest(self, X: Any, count: int, indices: bool, distances: bool) -> tuple[Any, Any]:
        """The indices and distances of the nearest prototypes, as far as they are asked for."""

    @abstractmethod
    def _distances_from(self, prototypes: Indices) -> Floats:
        """From these prototypes to all."""

    @abstractmethod
    def _edge_lengths(self, edges: Indices) -> Floats: ...

    @abstractmethod
    def _node_attributes(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, settings: Settings, state: State) -> None:
        """Check a saved state, and set ``_model`` and ``_settings``."""

    @property
    def edges_(self) -> Indices:
        """Sorted pairs of linked prototypes, of shape (n_edges, 2)."""
        return self._read("edges")

    def predict(self, X: ArrayLike) -> Indices:
        """The index of each row's nearest prototype. Ties go to the lowest index."""
        return self._winners(X)

    def fit_predict(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Indices:
        """Fit, and return ``labels_``."""
        labels: Indices = self.fit(X, sample_weight=sample_weight).labels_
        return labels

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus each row's distance to its nearest prototype, so that low means novel."""
        self._fitted()
        distances: Floats = self._nearest(X, 1, False, True)[1][:, 0]
        distances *= -1
        return distances

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean of ``score_samples``: minus the quantization error."""
        self._fitted()
        return -_mean(self._total(X, sample_weight, (1, False, True), _distance_sums))

    def quantization_error(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean distance from a row to its nearest prototype."""
        return 0.0 - self.score(X, sample_weight=sample_weight)

    def topographic_error(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose two nearest prototypes are not adjacent.

        Edges that were learned from some rows suit those rows, so measure on others.
        """
        if len(self._fitted()) < 2:
            raise ValueError("The topographic error needs at least two prototypes.")
        summarize = partial(_unlinked_sums, len(self._model), self._adjacent_pairs())
        return _mean(self._total(X, sample_weight, (2, True, False), summarize))

    def _adjacent_pairs(self) -> Indices:
        return self.edges_

    def nearest_prototypes(self, X: ArrayLike, count: int = 2) -> tuple[Floats, Indices]:
        """The distances and indices of each row's nearest prototypes, both (n_rows, count)."""
        integer(1, len(self._fitted())).check("count", count)
        indices, distances = self._nearest(X, count, True, True)
        return distances, indices

    def hit_counts(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> NDArray[Any]:
        """How many rows each prototype wins, or how much weight."""
        summarize = partial(_hits, len(self._fitted()))
        return np.asarray(self._total(X, sample_weight, (1, True, False), summarize))

    def prototype_statistic(
        self,
        X: ArrayLike,
        values: ArrayLike,
        statistic: str = "mean",
        sample_weight: ArrayLike | None = None,
    ) -> NDArray[np.float64]:
        """A statistic of outside values over the rows that each prototype wins.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        values : array-like of shape (n_rows,) or (n_rows, n_columns)
            NaN is left out. A prototype with no values gets NaN.
        statistic : {"mean", "median", "sum", "std", "var", "min", "max"}
        sample_weight : array-like of shape (n_rows,), optional
            Whole weights give the result of repeated rows.

        Returns
        -------
        ndarray of shape (n_prototypes,) or (n_prototypes, n_columns)
        """
        one_of(*_cells.STATISTICS).check("statistic", statistic)
        winners = np.asarray(self._winners(X))
        weights = as_weights(self._by_row(X, sample_weight), len(winners))
        columns = as_values(self._row_values(X, values), len(winners))
        return _cells.summarize(winners, len(self._model), columns, weights, statistic)

    def prototype_distances(self) -> Floats:
        """The distances between prototypes, of shape (n_prototypes, n_prototypes)."""
        return self._distances_from(np.arange(len(self._fitted())))

    def u_matrix(self) -> NDArray[np.float64]:
        """Each prototype's mean distance to its neighbors along ``edges_``; NaN without any."""
        edges = self.edges_
        at_both_ends = self._edge_lengths(edges).repeat(2)
        return _cells.summarize(edges.ravel(), len(self._model), at_both_ends, None, "mean")

    def embedding(self) -> Floats:
        """A point in the plane for each prototype, of shape (n_prototypes, 2).

        It is classical MDS on the distances along ``edges_``, so it unfolds a curved sheet.
        Separate components are joined by their shortest links. Beyond 1,000 prototypes, the
        distances to 250 of them stand in for all.
        """
        return _embedding.embedding(self)[0]

    def project(self, X: ArrayLike) -> Any:
        """Each row's place in ``embedding``, between its winner and the neighbors of that."""
        return self._like_input(X, _embedding.projection(self, X, self.embedding()))

    def adjacency_matrix(self) -> sparse.csr_array:
        """A symmetric sparse matrix with 1 for each edge."""
        return _graph.adjacency_matrix(len(self._fitted()), self.edges_)

    def connected_components(self) -> Indices:
        """The component of each prototype. Index it with ``predict(X)`` for those of rows."""
        return _graph.connected_components(len(self._fitted()), self.edges_)

    def to_networkx(self) -> Any:
        """A ``networkx.Graph`` on the prototypes' indices. Nodes say what they stand for."""
        return _graph.to_networkx(len(self._fitted()), self.edges_, self._node_attributes(), {})

    def _winners(self, X: Any) -> Indices:
        self._fitted()
        winners: Indices = self._nearest(X, 1, True, False)[0][:, 0]
        return winners

    def _total(
        self,
        X: Any,
        sample_weight: ArrayLike | None,
        asked: tuple[int, bool, bool],
        summarize: Callable[..., Any],
    ) -> Any:
        """``summarize`` of what ``_nearest`` gives and of the weights. Those of parts add up."""
        indices, distances = self._nearest(X, *asked)
        n_rows = len(indices if distances is None else distances)
        return summarize(indices, distances, as_weights(self._by_row(X, sample_weight), n_rows))

    def _by_row(self, X: Any, sample_weight: ArrayLike | None) -> ArrayLike | None:
        """The weights of items as those of rows, of which a sequence has many."""
        return sample_weight

    def _sample(
        self, X: Any, weights: Any, size: int, random: np.random.Generator
    ) -> tuple[Any, Any]:
        """At least so many rows, in a form that queries take, and their weights."""
        return X, weights

    def _as_queries(self, X: Any) -> Any:
        """What ``fit`` was given, in a form that queries take."""
        return X

    def _like_input(self, X: Any, by_row: NDArray[Any]) -> Any:
        return by_row

    def _row_values(self, X: Any, values: ArrayLike) -> ArrayLike:
        return values

    def _fitted(self) -> Any:
        if "_model" not in self.__dict__:
            super()._fitted()
        return self._model

    def _read(self, name: str) -> NDArray[Any]:
        array: NDArray[Any] = self._fitted().state(name)[name]
        return array

    def _cost_rule(self, radius: float | None) -> tuple[Settings, float]:
        """The settings and the radius of ``cost``. A map's is Heskes', whatever its winner."""
        self._fitted()
        radius = self._settings["radius"][1] if radius is None else radius
        NOT_NEGATIVE.check("radius", radius)
        return self._settings | self._search | {"winner": "heskes"}, radius

    def _threads(self) -> int | None:
        if self.n_threads is not None:
            RULES["n_threads"].check("n_threads", self.n_threads)
        return self.n_threads

    def _contents(self) -> dict[str, Any]:
        """What a model file holds."""
        parameters = _storage.parameters(self)
        if not self.__sklearn_is_fitted__():
            return {"parameters": parameters}
        return {
            "parameters": parameters,
            "attributes": _storage.fitted_attributes(vars(self)),
            "settings": self._settings,
            "state": self._model.state(),
        }

    @classmethod
    def _from_contents(cls, parameters: Settings, **fitted: Any) -> Self:
        model = cls(**parameters)
        check_parameters(model)
        if not fitted:
            return model
        attributes, settings = fitted["attributes"], fitted["settings"]
        if absent := {*cls._noted} - settings.keys():
            raise ValueError(f"The model's {min(absent)} is missing.")
        model._restore(settings, fitted["state"])
        model.__dict__.update(_storage.fitted_attributes(attributes))
        labels = attributes.get("labels_", np.zeros(1, np.int64))
        if not (
            attributes.get("n_features_in_") == settings["n_features"]
            and (labels.dtype, labels.ndim) == (np.int64, 1)
            and 0 <= labels.min() <= labels.max() < len(model._model)
        ):
            raise ValueError("The model's attributes do not match its prototypes.")
        return model

    def __getstate__(self) -> dict[str, Any]:
        contents = dict(super().__getstate__())
        if "_model" in contents:
            contents["_model"] = self._model.state()
        return contents

    def __setstate__(self, contents: dict[str, Any]) -> None:
        super().__setstate__(contents)
        if "_model" in contents:
            self._restore(self._settings, {n: aligned(a) for n, a in contents["_model"].items()})

    @property
    def _n_features_out(self) -> int:
        return len(self._fitted())

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _sums(values: NDArray[Any], weights: Floats | None) -> Floats:
    if weights is None:
        return np.array([values.sum(dtype=np.float64), len(values)])
    return np.array([(values * weights).sum(), weights.sum()])


def _distance_sums(_: None, distances: Floats, weights: Floats | None) -> Floats:
    return _sums(distances[:, 0], weights)


def _unlinked_sums(count: int, edges: Indices, pairs: Indices, _: None, weights: Any) -> Floats:
    return _sums(~_core.are_linked(count, aligned(edges), pairs), weights)


def _hits(count: int, winners: Indices, _: None, weights: Floats | None) -> NDArray[Any]:
    return np.bincount(winners[:, 0], weights, count)


def _mean(sums: Floats) -> float:
    refuse_all_zero(sums[1:])
    return float(sums[0] / sums[1])
