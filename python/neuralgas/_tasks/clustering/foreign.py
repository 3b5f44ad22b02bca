"""Runs a scikit-learn clusterer on the prototypes, with whatever else it can use."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import AffinityPropagation
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from neuralgas._common.types import Floats, Indices
from neuralgas._prototypes.paths import bridges, path_lengths
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._prototypes.unfolding import scaled


def cluster(
    clusterer: Any, prototypes: Prototypes, hits: Floats, n_clusters: int | None, seed: int
) -> Indices:
    """The label of each prototype that has hits. The clusterer never sees the others."""
    clusterer, used = clone(clusterer), np.flatnonzero(hits)
    last = clusterer[-1] if isinstance(clusterer, Pipeline) else clusterer
    if n_clusters is not None:
        counts = [
            name for name in ("n_clusters", "n_components") if name in last.get_params(deep=False)
        ]
        if not counts:
            raise ValueError(f"n_clusters must be None: {clusterer!r} cannot be told how many.")
        last.set_params(**{counts[0]: n_clusters})
    own = clusterer.get_params(deep=False)
    nested = clusterer.get_params().items()
    clusterer.set_params(**{n: seed for n, v in nested if n.endswith("random_state") and v is None})

    if own.get("affinity") == "precomputed":
        table = _affinities(
            prototypes, used, are_positive=not isinstance(clusterer, AffinityPropagation)
        )
    elif own.get("affinity") == "precomputed_nearest_neighbors":
        table = _distances(prototypes, used)
    elif _takes_distances(own, prototypes):
        table = _distances(prototypes, used)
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


def _distances(prototypes: Prototypes, used: Indices) -> Floats:
    """Exactly symmetric, with zeros on the diagonal, as clusterers demand."""
    table = prototypes.distances_from(used)[:, used].astype(np.float64)
    np.fill_diagonal(table, 0)
    return np.asarray(np.minimum(table, table.T))


def _affinities(prototypes: Prototypes, used: Indices, *, are_positive: bool) -> Floats:
    """Minus the squared distances along the edges, or a Gaussian of those one edge wide."""
    edges = np.concatenate([prototypes.edges, bridges(prototypes, prototypes.edges)])
    paths = path_lengths(prototypes, edges)(used)[:, used]
    squares = np.minimum(paths, paths.T) ** 2
    if not are_positive:
        return np.asarray(-squares)
    width = (
        np.mean(np.square(prototypes.edge_lengths(edges), dtype=np.float64)) if len(edges) else 0
    )
    return np.asarray(np.exp(-squares / (width or 1)).clip(1e-12))
