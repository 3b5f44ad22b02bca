"""Runs a scikit-learn clusterer on the prototypes, with whatever else it can use."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import AffinityPropagation
from sklearn.utils.validation import has_fit_parameter

from neuralgas._common.graph import adjacency_matrix
from neuralgas._common.types import Floats, Indices
from neuralgas._prototypes.paths import bridges, path_lengths
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._prototypes.unfolding import scaled


def cluster(
    clusterer: Any, prototypes: Prototypes, hits: Floats, n_clusters: int | None, seed: int
) -> Indices:
    """The label of each prototype that has hits. The clusterer never sees the others."""
    clusterer, used = clone(clusterer), np.flatnonzero(hits)
    own = clusterer.get_params(deep=False)
    if n_clusters is not None:
        name = next((name for name in ("n_clusters", "n_components") if name in own), None)
        if name is None:
            raise ValueError(f"n_clusters must be None: {clusterer!r} cannot be told how many.")
        clusterer.set_params(**{name: n_clusters})
    if own.get("random_state", 0) is None:
        clusterer.set_params(random_state=seed)
    if own.get("connectivity", 0) is None:
        clusterer.set_params(connectivity=_connectivity(prototypes, hits > 0)[used][:, used])

    if isinstance(clusterer, AffinityPropagation):
        edges = np.concatenate([prototypes.edges, bridges(prototypes, prototypes.edges)])
        table = -(path_lengths(prototypes, edges)(used)[:, used] ** 2)
        clusterer.set_params(affinity="precomputed")
    elif _takes_distances(own, prototypes):
        table = prototypes.distances_from(used)[:, used]
        clusterer.set_params(metric="precomputed")
    elif (points := prototypes.points) is not None:
        table = points[used]
    else:
        squares, everyone = prototypes.distances_from(used)[:, used] ** 2, np.arange(len(used))
        table = scaled(squares, everyone, len(used))
        table = table[:, : max(1, table.any(axis=0).sum())]
    weights = {"sample_weight": hits[used]} if has_fit_parameter(clusterer, "sample_weight") else {}
    return np.asarray(clusterer.fit_predict(table, **weights), dtype=np.int64)


def _takes_distances(parameters: dict[str, Any], prototypes: Prototypes) -> bool:
    """Whether it asks for them, or would otherwise measure in another way than the model."""
    metric = parameters.get("metric")
    return metric == "precomputed" or (
        metric in ("euclidean", "minkowski")
        and not prototypes.is_euclidean
        and parameters.get("linkage") != "ward"
    )


def _connectivity(prototypes: Prototypes, is_used: Any) -> Any:
    edges = prototypes.edges[is_used[prototypes.edges].all(axis=1)]
    edges = np.concatenate([edges, bridges(prototypes, edges, is_used)])
    return adjacency_matrix(len(is_used), edges)
