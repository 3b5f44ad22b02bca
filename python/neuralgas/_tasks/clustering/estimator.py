"""Clusters of any shape, from any model."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin, clone
from sklearn.frozen import FrozenEstimator

from neuralgas import _core
from neuralgas._common.graph import connected_components
from neuralgas._common.parameters import (
    FLAG,
    NONE,
    Rule,
    as_generator,
    check_parameters,
    integer,
    one_of,
)
from neuralgas._common.registry import estimator, record
from neuralgas._common.types import Indices, Seed
from neuralgas._input.arrays import refuse_all_zero
from neuralgas._input.layout import flattened
from neuralgas._input.lazy import looked_up
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.vectors import check_first_rows, read_rows
from neuralgas._models.access import MODEL, prototypes_of
from neuralgas._models.gas import VectorQuantizer
from neuralgas._models.growing import GrowingNeuralGas
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.space import Space
from neuralgas._tasks.clustering import foreign
from neuralgas._tasks.clustering.hierarchy import FAR, Hierarchy
from neuralgas._tasks.wrapper import Wrapper

_FEWEST_ROWS_PER_NODE = 2.5
_MOST_ROWS_PER_NODE = 200
_SAMPLED_ROWS_PER_CELL = 25
_LEAST_SAMPLED_ROWS = 30_000


@record
class Cells:
    """What a clustering knows of its prototypes, so that it can cut again without the rows."""

    hierarchy: Hierarchy | None
    """None if neither the default method nor ``mark_noise`` was asked for."""
    hits: NDArray[Any]
    winners: Any
    """Those of the training rows, nested like them. -1 stands for a row that is too far."""
    seed: int
    has_lost_clusterer: bool = False

    @property
    def tree(self) -> Hierarchy:
        if self.hierarchy is None:
            raise ValueError("clusterer or mark_noise has changed since fit. Fit again.")
        return self.hierarchy


@estimator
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
        Clusters the prototypes in place of the default method. It gets the hit counts as weights
        if it takes such, and with ``affinity="precomputed"``, affinities along the edges.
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

    model: Any = None
    _: KW_ONLY
    n_clusters: int | None = None
    clusterer: Any = None
    mark_noise: bool = False
    random_state: Seed = None

    _own_rules: ClassVar[dict[str, Rule]] = {
        "model": MODEL | NONE,
        "n_clusters": integer(1, _core.MAX_PROTOTYPES) | NONE,
        "clusterer": Rule("a scikit-learn clusterer", lambda value: hasattr(value, "fit_predict"))
        | one_of("components")
        | NONE,
        "mark_noise": FLAG,
    }

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model and cluster its prototypes. A call that fails changes nothing."""
        check_parameters(self)
        random = as_generator(self.random_state)
        seed = int(random.integers(2**31))
        prototypes = prototypes_of(model := self._fitted_model(X, sample_weight, seed))
        rows = prototypes.read_training(X, sample_weight)
        refuse_all_zero(rows.weights)
        is_frozen = isinstance(model, FrozenEstimator)
        winners = rows.nested(prototypes.winners(rows)) if is_frozen else model.labels_
        if rows.is_lazy:
            hits = prototypes.hit_counts(rows)
        else:
            flat = flattened(winners)
            hits = np.bincount(flat[flat >= 0], rows.weights, len(prototypes))
        hierarchy = None
        if self.clusterer is None or self.mark_noise:
            size = max(_SAMPLED_ROWS_PER_CELL * len(prototypes), _LEAST_SAMPLED_ROWS)
            hierarchy = Hierarchy.of(prototypes, rows.query_sample(size, random))
            winners = _near_winners(prototypes, rows, hierarchy) if self.mark_noise else winners
        return self._cut(model, Cells(hierarchy, hits, winners, seed), self.n_clusters)

    def recut(self, n_clusters: int | None) -> Self:
        """Set ``n_clusters`` and cut again, without training and without the rows."""
        self._check_fitted()
        self._own_rules["n_clusters"].check("n_clusters", n_clusters)
        self._cut(self.model_, self._state, n_clusters).n_clusters = n_clusters
        return self

    def predict(self, X: Any) -> Any:
        """The cluster of each row's nearest prototype."""
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        rows = prototypes.read(X)
        if self.mark_noise:
            return self._labels_of(_near_winners(prototypes, rows, self._state.tree))
        return self._labels_of(rows.nested(prototypes.winners(rows)))

    def _fitted_model(self, X: Any, sample_weight: ArrayLike | None, seed: int) -> Any:
        if isinstance(self.model, FrozenEstimator):
            return self.model
        if self.model is None:
            rows = read_rows(Reader(type(self).__name__), X, sample_weight)
            return _default_model(rows, self.n_clusters, seed)
        model = clone(self.model)
        if model.random_state is None:
            model.set_params(random_state=seed)
        return model.fit(X, sample_weight=sample_weight)

    def _cut(self, model: Any, cells: Cells, n_clusters: int | None) -> Self:
        prototypes = prototypes_of(model)
        labels, is_labeled = self._groups(prototypes, cells, n_clusters)
        labels = labels[nearest_among(prototypes, is_labeled)]
        if self.mark_noise:
            labels[cells.tree.is_noise(labels, spares_clusters=n_clusters is not None)] = -1
        self._set_fitted(model_=model, prototype_labels_=_by_size(labels, cells.hits), _state=cells)
        self._complete_loading()
        return self

    def _groups(
        self, prototypes: Prototypes, cells: Cells, n_clusters: int | None
    ) -> tuple[Indices, NDArray[np.bool_]]:
        """A label for each prototype, and which of those mean something."""
        has_hits, labels = cells.hits > 0, np.zeros(len(prototypes), np.int64)
        if cells.has_lost_clusterer:
            raise ValueError("A file holds only a clusterer's result. Set clusterer and fit again.")
        if self.clusterer is None:
            return cells.tree.cut(n_clusters), cells.tree.masses > 0
        if not isinstance(self.clusterer, str):
            labels[has_hits] = foreign.cluster(
                self.clusterer, prototypes, cells.hits, n_clusters, cells.seed
            )
            return labels, has_hits
        if n_clusters is not None:
            raise ValueError('n_clusters must be None with clusterer="components".')
        return connected_components(len(prototypes), prototypes.edges), has_hits

    def _labels_of(self, winners: Any) -> Any:
        return looked_up(np.append(self.prototype_labels_, -1), winners)

    def _contents(self) -> dict[str, Any]:
        contents = super()._contents()
        contents["attributes"].pop("labels_", None)
        return contents

    def _file_contents(self) -> dict[str, Any]:
        contents = super()._file_contents()
        if not isinstance(self.clusterer, str | None):
            contents["parameters"]["clusterer"] = None
            contents["state"] = replace(self._state, has_lost_clusterer=True)
        return contents

    def _complete_loading(self) -> None:
        cells, labels = self._state, self.prototype_labels_
        tree = cells.hierarchy
        parts = (
            labels,
            cells.hits,
            *((tree.masses, tree.spacings, tree.densities) if tree else ()),
        )
        shapes = {part.shape for part in parts}
        if shapes != {(len(prototypes_of(self.model_)),)} or labels.dtype != np.int64:
            raise ValueError("The clusters do not match their model.")
        self.n_clusters_ = int(labels.max()) + 1
        if cells.winners is not None:
            self.labels_ = self._labels_of(cells.winners)


def _default_model(rows: Rows, n_clusters: int | None, seed: int) -> Any:
    n_rows = rows.n_weighted
    least = min(max(5 * (n_clusters or 0), 10), _core.MAX_PROTOTYPES)
    size = max(int(min(15 * math.sqrt(n_rows), 2000)), least)
    if least > n_rows / _FEWEST_ROWS_PER_NODE:
        # With so few rows to a cell, only a start that spreads out lets each win some.
        return VectorQuantizer(max(min(least, n_rows), 1), random_state=seed).fit(rows)  # type: ignore[arg-type]
    net: Any = GrowingNeuralGas(min(size, int(n_rows / _FEWEST_ROWS_PER_NODE)), random_state=seed)
    if n_rows <= _MOST_ROWS_PER_NODE * size:
        return net.fit(rows)
    check_first_rows(rows, Space(rows.width))
    net.set_params(n_epochs=1).fit(rows.sample(_MOST_ROWS_PER_NODE * size, as_generator(seed)))
    net.labels_ = net.predict(rows)
    return net


def _near_winners(prototypes: Prototypes, rows: Rows, hierarchy: Hierarchy) -> Any:
    nearest = prototypes.nearest(rows, 1)
    winners = nearest.indices[:, 0]
    is_far = nearest.distances[:, 0] > looked_up(FAR * hierarchy.spacings, winners)
    return rows.nested(np.where(is_far, -1, winners))


def _by_size(labels: Indices, hits: NDArray[Any]) -> Indices:
    """Renumbered from 0 for the largest. Any negative label becomes -1."""
    names, codes = np.unique(labels, return_inverse=True)
    order = np.lexsort((-np.bincount(codes, hits), names < 0))
    return np.where(names < 0, -1, np.argsort(order))[codes]
