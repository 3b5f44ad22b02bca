"""Clusters of any shape, from any model."""

from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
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
from neuralgas._common.registry import estimator
from neuralgas._common.statistics import STATISTICS
from neuralgas._common.types import Doubles, Indices, Seed
from neuralgas._input.arrays import refuse_all_zero
from neuralgas._input.layout import flattened
from neuralgas._input.lazy import looked_up
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._models.access import MODEL, prototypes_of
from neuralgas._models.growing import GrowingNeuralGas
from neuralgas._prototypes.paths import nearest_among
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks.clustering import foreign, tables
from neuralgas._tasks.clustering.hierarchy import FAR, Cells, Cut, Hierarchy
from neuralgas._tasks.clustering.sample import sample_of
from neuralgas._tasks.codebook import (
    N_PROTOTYPES,
    Draft,
    digest_of,
    draft,
    read_table,
)
from neuralgas._tasks.wrapper import Wrapper, with_own_options

_PROTOTYPES_PER_CLUSTER = 4
"""The default codebook has at least so many for each cluster that is asked for."""

_MOST_CRAMPED = 0.1
"""It doubles while more than this share of its cells are alone on an island, or nearly so. Other
cells may then hold several islands each."""


@estimator
class PrototypeClustering(ClusterMixin, Wrapper):
    """Finds clusters of any shape, and their number, by joining the cells of prototypes.

    A prototype is a point that stands for the rows nearest to it, and those rows are its
    *cell*. Two groups of cells stay apart if a void or a valley of density lies between them.
    In many dimensions, they also stay apart if far fewer rows lie between them than their sizes
    would suggest. The manual's page on clusters has the formulas.

    Parameters
    ----------
    model : neuralgas model
        The model whose prototypes are clustered. A clone of it is fitted, unless it is in
        scikit-learn's ``FrozenEstimator``. None takes a ``VectorQuantizer`` with 2,000
        prototypes, or with one for each distinct row if there are fewer. That learns from a
        sample of 50,000 distinct rows, on at most 48 principal components, and grows if there
        are very many clusters.
    n_clusters : int
        The number of clusters. By default there are as many as have clear borders, which may be
        one.
    clusterer : scikit-learn clusterer or "components"
        Another method with which to cluster the prototypes. It gets each prototype's count of
        rows as a weight, if it takes weights. "components" takes the connected components of
        ``edges_``, and its default model is a ``GrowingNeuralGas``.
    mark_noise : bool
        Whether to give the label -1 to rows that lie where it is much emptier than in the rest
        of their cluster, and to rows far from every prototype.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The cluster of each training row, or of each frame. Clusters are numbered from 0,
        largest first.
    prototype_labels_ : ndarray of shape (n_prototypes,)
        The cluster of each prototype. One that wins no row has the label of the nearest that
        does.
    n_clusters_ : int
        The number of clusters, without the noise.
    linkage_ : ndarray of shape (n_prototypes - 1, 4)
        The tree of the prototypes, as SciPy's ``dendrogram`` and ``fcluster`` take it. Only the
        default method has one.
    cuts_ : list of (n_clusters, strength)
        Up to five other counts that are worth a look, best first. The strength is the length of
        the dendrogram's branches at that count.
    model_ : fitted model
        The model that holds the prototypes.

    See Also
    --------
    PrototypeEmbedding : A picture of the rows, in which clusters can be shown.
    neuralgas.plot.dendrogram : Draws the evidence for the number of clusters.

    References
    ----------
    - Blondel, V., Guillaume, J.-L., Lambiotte, R. and Lefebvre, E. (2008). Fast unfolding of
      communities in large networks.
    - Levina, E. and Bickel, P. (2004). Maximum likelihood estimation of intrinsic dimension.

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
    n_threads: int | None = None
    verbose: bool = False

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
        model, rows, hierarchy = self._fit_model(X, sample_weight, seed, random)
        prototypes = prototypes_of(model)
        if self.mark_noise or isinstance(model, FrozenEstimator):
            winners = rows.nested(
                _winners(prototypes, rows, hierarchy if self.mark_noise else None)
            )
        else:
            winners = model.labels_
        if rows.is_lazy or self.mark_noise:
            hits = prototypes.hit_counts(rows)
        else:
            flat = flattened(winners)
            hits = np.bincount(flat[flat >= 0], rows.weights, len(prototypes))
        return self._cut(model, Cells(hierarchy, hits, winners, seed), self.n_clusters)

    @property
    def linkage_(self) -> Doubles:
        return self._shown_tree().linkage(prototypes_of(self.model_))

    @property
    def cuts_(self) -> list[Cut]:
        return self._shown_tree().cuts(self.n_clusters_)

    def recut(self, n_clusters: int | None) -> Self:
        """Cut the tree at another number of clusters, without training and without the rows.

        Parameters
        ----------
        n_clusters : int or None
            The new number of clusters. None keeps all clear borders.
        """
        self._check_fitted()
        self._own_rules["n_clusters"].check("n_clusters", n_clusters)
        self._cut(self.model_, self._state, n_clusters).n_clusters = n_clusters
        return self

    def predict(self, X: Any) -> Any:
        """Find the cluster of each row, which is that of its nearest prototype.

        Returns
        -------
        ndarray of shape (n_rows,)
            The cluster of each row, or -1 for noise.
        """
        rows, winners = self._winners(X)
        return self._labels_of(rows.nested(winners))

    def hit_counts(self, X: Any, by: Any = None) -> Any:
        """Count the rows of each cluster, in all or in each group. Noise is not counted.

        Parameters
        ----------
        by : array-like of shape (n_rows,)
            Each row's group, such as its sample or its patient.

        Returns
        -------
        ndarray of shape (n_clusters,), or of shape (n_groups, n_clusters) with ``by``
            The counts, with the groups in sorted order. If ``by`` or X comes from a library of
            data frames, the table is a data frame that names the groups.
        """
        rows, winners = self._winners(X)
        return tables.counts(self._labels_of(winners), self.n_clusters_, rows, X, by)

    def cluster_statistic(self, X: Any, values: Any = None, statistic: str = "mean") -> Any:
        """Summarize each feature, or outside values, over the rows of each cluster.

        Parameters
        ----------
        values : array-like of shape (n_rows,) or (n_rows, n_columns)
            The values to summarize. By default they are X itself. NaN is left out.
        statistic : {"mean", "median", "sum", "std", "var", "min", "max"}
            The summary.

        Returns
        -------
        ndarray of shape (n_clusters,) or (n_clusters, n_columns)
            The statistic for each cluster, or NaN for one that has no values. If the values are
            a data frame, so is the result.
        """
        one_of(*STATISTICS).check("statistic", statistic)
        rows, winners = self._winners(X)
        labels = np.asarray(self._labels_of(winners))
        return tables.statistics(labels, self.n_clusters_, rows, X, values, statistic)

    def _winners(self, X: Any) -> tuple[Rows, Any]:
        self._check_fitted()
        prototypes = prototypes_of(self.model_)
        rows = prototypes.read(X)
        return rows, _winners(prototypes, rows, self._state.tree if self.mark_noise else None)

    def _shown_tree(self) -> Hierarchy:
        self._check_fitted()
        if self.clusterer is not None or self._state.hierarchy is None:
            raise AttributeError("Only the default method has a tree. Fit with clusterer=None.")
        tree: Hierarchy = self._state.hierarchy
        return tree

    def _fit_model(
        self, X: Any, sample_weight: ArrayLike | None, seed: int, random: np.random.Generator
    ) -> tuple[Any, Rows, Hierarchy | None]:
        """The fitted model, the rows as it reads them, and their hierarchy if that is needed."""
        if self.model is None and self.clusterer != "components":
            rows = read_table(Reader.of(self, is_fitting=True), X, sample_weight)
            found, hierarchy = _grown(rows, self.n_clusters, random, verbose=self.verbose)
            model: Any = found.model(rows.reader)
            model.labels_ = prototypes_of(model).winners(rows)
            return model, rows, hierarchy
        model = self.model
        if not isinstance(model, FrozenEstimator):
            model = with_own_options(self, GrowingNeuralGas() if model is None else model, seed)
            model.fit(X, sample_weight=sample_weight)
        prototypes = prototypes_of(model)
        rows = prototypes.read_training(X, sample_weight)
        refuse_all_zero(rows.weights)
        if self.clusterer is not None and not self.mark_noise:
            return model, rows, None
        landscape = _core.Landscape(*sample_of(digest_of(prototypes, rows, random), random))
        return model, rows, Hierarchy.of(prototypes, landscape)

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


def _grown(
    rows: Rows, n_clusters: int | None, random: np.random.Generator, *, verbose: bool
) -> tuple[Draft, Hierarchy]:
    """The default codebook, as large as the number of clusters demands, and its hierarchy."""
    size = max(N_PROTOTYPES, _PROTOTYPES_PER_CLUSTER * (n_clusters or 0))
    while True:
        found = draft(rows, random, min(size, _core.MAX_PROTOTYPES), verbose=verbose)
        prototypes = found.digest.prototypes
        landscape = _core.Landscape(*sample_of(found.digest, random))
        is_enough = landscape.n_cramped <= _MOST_CRAMPED * size or size >= _core.MAX_PROTOTYPES
        if is_enough or len(prototypes) == len(found.digest.sample):
            tree = Hierarchy.of(prototypes, landscape)
            return found, replace(tree, spacings=found.stretch * tree.spacings)
        size *= 2


def _winners(prototypes: Prototypes, rows: Rows, noise: Hierarchy | None) -> Any:
    """Each row's winner. With a hierarchy, -1 stands for a row that is too far from it."""
    if noise is None:
        return prototypes.winners(rows)
    nearest = prototypes.nearest(rows, 1)
    winners = nearest.indices[:, 0]
    if rows.errors is not None:  # the spacings are in the units of the values
        nearest = prototypes.nearest(replace(rows, errors=None), 1)
    return np.where(nearest.distances[:, 0] > looked_up(FAR * noise.spacings, winners), -1, winners)


def _by_size(labels: Indices, hits: NDArray[Any]) -> Indices:
    """Renumbered from 0 for the largest. Any negative label becomes -1."""
    names, codes = np.unique(labels, return_inverse=True)
    order = np.lexsort((-np.bincount(codes, hits), names < 0))
    return np.where(names < 0, -1, np.argsort(order))[codes]
