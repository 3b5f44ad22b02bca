"""Runs a scikit-learn clusterer on the prototypes, with whatever else it can use."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import AffinityPropagation
from sklearn.utils.validation import has_fit_parameter

from neuralgas import _embedding, _graph, _paths
from neuralgas._types import Floats, Indices
from neuralgas._vectors.base import VectorModel


def cluster(clusterer: Any, model: Any, hits: Floats, n_clusters: int | None, seed: int) -> Indices:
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
        clusterer.set_params(connectivity=_connectivity(model, hits > 0)[used][:, used])

    if isinstance(clusterer, AffinityPropagation):
        edges = np.concatenate([model.edges_, _paths.bridges(model, model.edges_)])
        table = -(_paths.path_lengths(model, edges)(used)[:, used] ** 2)
        clusterer.set_params(affinity="precomputed")
    elif _takes_distances(own, model):
        table = model._distances_from(used)[:, used]
        clusterer.set_params(metric="precomputed")
    elif isinstance(model, VectorModel):
        table = model._points()[used]
    else:
        squares, everyone = model._distances_from(used)[:, used] ** 2, np.arange(len(used))
        table = _embedding.scaled(squares, everyone, len(used))
        table = table[:, : max(1, table.any(axis=0).sum())]
    weights = {"sample_weight": hits[used]} if has_fit_parameter(clusterer, "sample_weight") else {}
    return np.asarray(clusterer.fit_predict(table, **weights), dtype=np.int64)


def _takes_distances(parameters: dict[str, Any], model: Any) -> bool:
    """Whether it asks for them, or would otherwise measure in another way than the model."""
    is_euclidean = isinstance(model, VectorModel) and model._settings["metric"] == "euclidean"
    metric = parameters.get("metric")
    return metric == "precomputed" or (
        metric in ("euclidean", "minkowski")
        and not is_euclidean
        and parameters.get("linkage") != "ward"
    )


def _connectivity(model: Any, is_used: Any) -> Any:
    edges = model.edges_[is_used[model.edges_].all(axis=1)]
    edges = np.concatenate([edges, _paths.bridges(model, edges, is_used)])
    return _graph.adjacency_matrix(len(is_used), edges)
