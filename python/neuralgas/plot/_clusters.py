"""Pictures of a clustering: the evidence for it, and the profile of each cluster."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy

from neuralgas._common.parameters import integer
from neuralgas._tasks.clustering.estimator import PrototypeClustering
from neuralgas.plot._models import drawn, feature_index, feature_names, labeler, prepared
from neuralgas.plot._paint import AS_TEXT, Coloring, amounts, axes_or_new, paint, unit_range


def dendrogram(clustering: Any, *, n_leaves: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the top of a clustering's tree, with each cluster's branches in its color.

    A long branch is a cluster that lasts over many levels. The dashed line is the present cut,
    and each dotted line is a count from ``cuts_``.

    Parameters
    ----------
    n_leaves : int
        The number of groups of prototypes to draw. By default there are three for each cluster,
        and at least 30.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    clustering = _clustering(clustering)
    linkage, labels = clustering.linkage_, clustering.prototype_labels_
    n_leaves = max(3 * clustering.n_clusters_, 30) if n_leaves is None else n_leaves
    integer(2).check("n_leaves", n_leaves)
    if len(linkage) == 0:
        raise ValueError("A single prototype has no tree to draw.")
    top = linkage[1 - n_leaves :]
    floor = top[0, 2] - (np.ptp(top[:, 2]) or 1) / 20
    places, heights, cells = _layout(linkage, len(top), floor)
    colors = paint(clustering, None, {}).colors
    first_between = len(linkage) + 1 - clustering.n_clusters_

    axes: Axes = axes_or_new(ax)
    segments, inks = [], []
    for line, (left, right, level, _) in enumerate(top, len(linkage) - len(top)):
        for child in (int(left), int(right)):
            middle = places[len(labels) + line]
            segments.append(
                [(places[child], heights[child]), (places[child], level), (middle, level)]
            )
            is_within = child - len(labels) < first_between
            inks.append(colors[cells[child]] if is_within else (0.35, 0.35, 0.35, 1))
            if is_within and line >= first_between and clustering.n_clusters_ <= 40:
                axes.annotate(str(labels[cells[child]]), (places[child], floor), (0, -3), **_BELOW)
    axes.add_collection(LineCollection(segments, colors=inks, linewidths=1.2))
    for count, style in [
        (clustering.n_clusters_, "--"),
        *((c, ":") for c, _ in clustering.cuts_[:3]),
    ]:
        if 1 < count <= len(top):
            level = top[-count : len(top) + 2 - count, 2].mean()
            axes.axhline(level, color="0.5", linestyle=style, linewidth=0.8)
            axes.annotate(f"{count} clusters", (1, level), (3, 0), **_BESIDE)
    axes.set(xticks=[], xlim=(-1, len(top) + 1), ylim=(floor, None), ylabel="Level of the merge")
    axes.set_xlabel("Cluster", labelpad=16)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    return axes


def heatmap(
    clustering: Any,
    X: Any,
    *,
    features: Sequence[int | str] | None = None,
    statistic: str = "median",
    scaled: bool = True,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw a table of clusters by features, colored by ``cluster_statistic``.

    Parameters
    ----------
    statistic : {"mean", "median", "sum", "std", "var", "min", "max"}
        The summary of each feature over each cluster.
    scaled : bool
        Whether each feature goes from 0 in its lowest cluster to 1 in its highest.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    X, clustering, fitted = prepared(clustering, X), _clustering(clustering), drawn(clustering)
    names = feature_names(fitted)
    columns = [
        feature_index(fitted, one) for one in (range(len(names)) if features is None else features)
    ]
    table = np.asarray(clustering.cluster_statistic(X, None, statistic), np.float64)
    table = table[:, -len(names) :][:, columns]
    colors = amounts(
        unit_range(table) if scaled else table,
        coloring,
        statistic.capitalize() + ", scaled" * scaled,
    )
    axes: Axes = axes_or_new(ax)
    colors.explain(colors.onto(axes.imshow(table, aspect="auto", interpolation="nearest")))
    sizes = [f"{cluster} ({size:,})" for cluster, size in enumerate(clustering.hit_counts(X))]
    for axis, texts in [(axes.xaxis, [names[column] for column in columns]), (axes.yaxis, sizes)]:
        step = 1 + len(texts) // 50
        style: dict[str, Any] = {
            "fontsize": min(10, 260 * step / len(texts)),
            "rotation": 90 * (axis is axes.xaxis),
        }
        axis.set_ticks(range(0, len(texts), step), texts[::step], **style, **AS_TEXT)
    axes.set_ylabel("Cluster (rows)")
    return axes


def _clustering(model: Any) -> PrototypeClustering:
    drawn(model)
    if not isinstance(found := labeler(model), PrototypeClustering):
        raise ValueError(f"This picture needs a PrototypeClustering, not {model!r}.")
    return found


_TEXT: dict[str, Any] = {"textcoords": "offset points", "fontsize": "small"}
_BELOW: dict[str, Any] = _TEXT | {"ha": "center", "va": "top"}
_BESIDE: dict[str, Any] = _TEXT | {"xycoords": ("axes fraction", "data"), "va": "center"}


def _layout(linkage: Any, n_merges: int, floor: float) -> tuple[Any, Any, Any]:
    """For each node of the last merges: its place from left to right, its height, and a leaf."""
    n_leaves = len(linkage) + 1
    children, first_shown = linkage[:, :2].astype(np.int64), 2 * n_leaves - 1 - n_merges
    cells = np.arange(2 * n_leaves - 1)
    for node, (left, _) in enumerate(children, n_leaves):
        cells[node] = cells[left]
    tips = children[-n_merges:][children[-n_merges:] < first_shown]
    order = np.argsort(hierarchy.leaves_list(linkage))[cells[tips]]
    places, heights = np.zeros(len(cells)), np.full(len(cells), floor)
    places[tips[np.argsort(order)]] = np.arange(len(tips))
    for node in range(first_shown, len(cells)):
        places[node] = places[children[node - n_leaves]].mean()
    heights[first_shown:] = linkage[-n_merges:, 2]
    return places, heights, cells
