"""Clusters of any shape, from any model."""

import math
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin, clone
from sklearn.frozen import FrozenEstimator

from neuralgas import _core, _storage
from neuralgas._clustering import foreign
from neuralgas._clustering.hierarchy import FAR, Hierarchy
from neuralgas._input import as_weights, refuse_all_zero
from neuralgas._large.chunks import is_lazy, looked_up
from neuralgas._large.input import with_known_rows
from neuralgas._parameters import FLAG, NONE, Rule, as_generator, check_parameters, integer, one_of
from neuralgas._paths import nearest_among
from neuralgas._types import Indices, Seed, Settings
from neuralgas._vectors.gas import VectorQuantizer
from neuralgas._vectors.growing import GrowingNeuralGas
from neuralgas._wrapper import MODEL, Wrapper, unfrozen

_FEWEST_ROWS_PER_NODE = 2.5
_MOST_ROWS_PER_NODE = 200
_SAMPLED_ROWS_PER_CELL = 25
_LEAST_SAMPLED_ROWS = 30_000


class PrototypeClustering(ClusterMixin, Wrapper):
    """Finds clusters of any shape, by joining the cells of a model's prototypes.

    Two groups of cells stay apart where few rows lie between them, where the density dips between
    them, or where their densities differ.

    Parameters
    ----------
    model : a neuralgas model, optional
        A clone of it is fitted. In scikit-learn's ``FrozenEstimator``, it is used as it is. By
        default a ``GrowingNeuralGas`` with up to 2,000 nodes, as suits the number of rows.
        It learns from at most 200 rows a node.
    n_clusters : int, optional
        By default as many as have clear borders, which may be one.
    clusterer : scikit-learn clusterer or "components", optional
        Clusters the prototypes in place of the default method. It gets the hit counts as weights,
        the edges as connectivity, or distances along them as affinities, if it takes such.
        "components" takes the connected components of ``edges_``.
    mark_noise : bool
        Whether to give -1 to rows where it is much emptier than in the rest of their cluster, and
        to rows far from every prototype.
    random_state : int or NumPy generator, optional
        Also seeds a model or a clusterer that has no seed of its own.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered from 0, largest first. With a model of sequences, each frame has one.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        A prototype that wins no row has the label of the nearest that does.
    n_clusters_ : int
    model_ : the fitted model

    Examples
    --------
    >>> import neuralgas as ng
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(10_000, noise=0.06, random_state=0)
    >>> clustering = ng.PrototypeClustering(random_state=0).fit(X)
    >>> clustering.n_clusters_, clustering.recut(5).n_clusters_
    (2, 5)
    """

    _own_rules: ClassVar[dict[str, Rule]] = {
        "model": MODEL | NONE,
        "n_clusters": integer(1, _core.MAX_PROTOTYPES) | NONE,
        "clusterer": Rule("a scikit-learn clusterer", lambda value: hasattr(value, "fit_predict"))
        | one_of("components")
        | NONE,
        "mark_noise": FLAG,
    }

    _hierarchy: Hierarchy | None
    """None if neither the default method nor ``mark_noise`` was asked for."""

    _hits: NDArray[Any]
    _winners: Any
    """Those of the training rows, nested like them. -1 stands for a row that is too far."""

    _has_lost_clusterer = False

    def __init__(
        self,
        model: Any = None,
        *,
        n_clusters: int | None = None,
        clusterer: Any = None,
        mark_noise: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.model = model
        self.n_clusters = n_clusters
        self.clusterer = clusterer
        self.mark_noise = mark_noise
        self.random_state = random_state

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model and cluster its prototypes. A call that fails changes nothing."""
        check_parameters(self)
        X, draft, random = with_known_rows(X), copy(self), as_generator(self.random_state)
        draft._seed, draft._has_lost_clusterer = int(random.integers(2**31)), False
        draft.model_ = draft._fitted_model(X, sample_weight)
        model = unfrozen(draft.model_)
        X = model._as_queries(X)
        winners = model.predict(X) if isinstance(self.model, FrozenEstimator) else model.labels_
        flat = np.concatenate(winners) if isinstance(winners, list) else winners.ravel()
        weights = as_weights(model._by_row(X, sample_weight), len(flat))
        refuse_all_zero(weights)
        if is_lazy(flat):
            draft._hits = model.hit_counts(X, weights)
        else:
            draft._hits = np.bincount(flat, weights, len(model._model))
        draft._hierarchy = None
        if self.clusterer is None or self.mark_noise:
            size = max(_SAMPLED_ROWS_PER_CELL * len(model._model), _LEAST_SAMPLED_ROWS)
            draft._hierarchy = Hierarchy.of(model, *model._sample(X, weights, size, random))
        draft._winners = draft._near_winners(X) if self.mark_noise else winners
        self.__dict__ = draft.recut(self.n_clusters).__dict__
        return self

    def recut(self, n_clusters: int | None) -> Self:
        """Set ``n_clusters`` and cut again, without training and without the rows."""
        self._fitted()
        model = unfrozen(self.model_)
        self._own_rules["n_clusters"].check("n_clusters", n_clusters)
        labels, is_labeled = self._cut(model, n_clusters)
        labels = labels[nearest_among(model, is_labeled)]
        if self.mark_noise:
            labels[self._cells().is_noise(labels, spares_clusters=n_clusters is not None)] = -1
        self.prototype_labels_ = _by_size(labels, self._hits)
        self.n_clusters, self.n_clusters_ = n_clusters, int(self.prototype_labels_.max()) + 1
        if self._winners is not None:
            self.labels_ = self._labels_of(self._winners)
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of each row's nearest prototype."""
        self._fitted()
        return self._labels_of(self._near_winners(X) if self.mark_noise else self.model_.predict(X))

    def _fitted_model(self, X: Any, sample_weight: ArrayLike | None) -> Any:
        if isinstance(self.model, FrozenEstimator):
            self.model.estimator._fitted()
            return self.model
        if self.model is None:
            return self._default_model(X, sample_weight)
        model = clone(self.model)
        if model.random_state is None:
            model.set_params(random_state=self._seed)
        return model.fit(X, sample_weight=sample_weight)

    def _default_model(self, X: Any, sample_weight: ArrayLike | None) -> Any:
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        n_rows = shape[0] if shape else 0
        if (weights := as_weights(sample_weight, n_rows)) is not None:
            n_rows = int(np.count_nonzero(weights))
        least = min(max(5 * (self.n_clusters or 0), 10), _core.MAX_PROTOTYPES)
        size = max(int(min(15 * math.sqrt(n_rows), 2000)), least)
        if least > n_rows / _FEWEST_ROWS_PER_NODE:
            # With so few rows to a cell, only a start that spreads out lets each win some.
            model = VectorQuantizer(max(min(least, n_rows), 1), random_state=self._seed)
            return model.fit(X, sample_weight=weights)
        net = GrowingNeuralGas(
            min(size, int(n_rows / _FEWEST_ROWS_PER_NODE)), random_state=self._seed
        )
        if n_rows <= _MOST_ROWS_PER_NODE * size:
            return net.fit(X, sample_weight=weights)
        return net.set_params(n_epochs=1)._fit_sample(X, weights, _MOST_ROWS_PER_NODE * size)

    def _cut(self, model: Any, n_clusters: int | None) -> tuple[Indices, NDArray[np.bool_]]:
        """A label for each prototype, and which of those mean something."""
        has_hits, labels = self._hits > 0, np.zeros(len(self._hits), np.int64)
        if self._has_lost_clusterer:
            raise ValueError("A file holds only a clusterer's result. Set clusterer and fit again.")
        if self.clusterer is None:
            cells = self._cells()
            return cells.cut(n_clusters), cells.masses > 0
        if not isinstance(self.clusterer, str):
            labels[has_hits] = foreign.cluster(
                self.clusterer, model, self._hits, n_clusters, self._seed
            )
            return labels, has_hits
        if n_clusters is not None:
            raise ValueError('n_clusters must be None with clusterer="components".')
        return model.connected_components(), has_hits

    def _cells(self) -> Hierarchy:
        if self._hierarchy is None:
            raise ValueError("clusterer or mark_noise has changed since fit. Fit again.")
        return self._hierarchy

    def _near_winners(self, X: Any) -> Any:
        model = unfrozen(self.model_)
        winners, distances = (part[:, 0] for part in model._nearest(X, 1, True, True))
        is_far = distances > looked_up(FAR * self._cells().spacings, winners)
        return model._like_input(X, np.where(is_far, -1, winners))

    def _labels_of(self, winners: Any) -> Any:
        return looked_up(np.append(self.prototype_labels_, -1), winners)

    def _contents(self) -> dict[str, Any]:
        is_foreign = not isinstance(self.clusterer, str | None)
        return {
            "parameters": _storage.parameters(self) | ({"clusterer": None} if is_foreign else {}),
            "model": self.model_,
            "labels": self.prototype_labels_,
            "hierarchy": self._hierarchy and tuple(self._hierarchy),
            "hits": self._hits,
            "winners": None if is_lazy(self._winners) else self._winners,
            "seed": self._seed,
            "has_lost_clusterer": is_foreign or self._has_lost_clusterer,
        }

    @classmethod
    def _from_contents(cls, parameters: Settings, **fitted: Any) -> Self:
        clustering = cls(**parameters)
        check_parameters(clustering)
        clustering.model_, labels = fitted["model"], fitted["labels"]
        parts = fitted["hierarchy"] or ()
        clustering._hierarchy = Hierarchy(*parts) if parts else None
        for name in ("hits", "winners", "seed", "has_lost_clusterer"):
            setattr(clustering, f"_{name}", fitted[name])
        shapes = {part.shape for part in (labels, clustering._hits, *parts[:3])}
        if shapes != {(len(clustering.model_._fitted()),)} or labels.dtype != np.int64:
            raise ValueError("The clusters do not match their model.")
        clustering.prototype_labels_, clustering.n_clusters_ = labels, int(labels.max()) + 1
        if clustering._winners is not None:
            clustering.labels_ = clustering._labels_of(clustering._winners)
        return clustering


def _by_size(labels: Indices, hits: NDArray[Any]) -> Indices:
    """Renumbered from 0 for the largest. Any negative label becomes -1."""
    names, codes = np.unique(labels, return_inverse=True)
    order = np.lexsort((-np.bincount(codes, hits), names < 0))
    return np.where(names < 0, -1, np.argsort(order))[codes]
