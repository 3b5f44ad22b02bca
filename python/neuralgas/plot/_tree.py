"""The minimum spanning tree of the prototypes, as FlowSOM draws it (Van Gassen et al. 2015)."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Circle, Wedge
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from neuralgas._common.types import Floats
from neuralgas.plot._graphs import vectors_of
from neuralgas.plot._models import drawn, feature_index, feature_names, labeler, prepared
from neuralgas.plot._paint import Coloring, Paint, axes_or_new, categories, paint, unit_range

_MOST_PROTOTYPES = 1000
_MOST_RAYS = 24


def spanning_tree(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[int | str] | None = None,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw the shortest tree through at most 1,000 prototypes, with a star or a pie on each.

    A star has a ray for each feature, which is longest in the prototype with the highest value.
    A pie shows the classes of a prototype's rows. With X, a prototype's area grows with the
    rows that it wins. A clustering's clusters are pale halos.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The class of each row. With it the plot has pies, and without it stars.
    features : list of at most 24 indices or names
        The rays of the stars. By default all features are drawn.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    fitted = drawn(model)
    if (count := len(fitted)) > _MOST_PROTOTYPES:
        raise ValueError(
            f"The model has {count} prototypes, but a tree shows at most {_MOST_PROTOTYPES}. "
            "Fit a smaller one, such as SelfOrganizingMap((10, 10))."
        )
    winners = None if X is None else np.asarray(fitted.winners(fitted.read(prepared(model, X))))
    hits = np.ones(count) if winners is None else np.bincount(winners, minlength=count)
    radii = 0.42 * np.sqrt(hits / hits.max()).clip(0.4)
    if y is None:
        colors, lengths, turns = _stars(fitted, features, coloring)
    elif winners is None or len(y) != len(winners):
        raise ValueError("Pies need X, and a class in y for each of its rows.")
    else:
        colors, lengths, turns = _pies(count, winners, categories(np.asarray(y), coloring))
    # SciPy would take an edge of length 0 for none.
    tree = csgraph.minimum_spanning_tree(fitted.distances_from(np.arange(count)) + np.float64(1e-7))
    points, axes = _spread_out(tree), axes_or_new(ax)

    ends: Any = points[np.column_stack(tree.nonzero())]
    axes.add_collection(LineCollection(ends, colors="0.3", linewidths=0.6, zorder=1))
    if labeler(model) is not None:
        halos = PatchCollection(
            list(map(Circle, points, radii + 0.15, strict=True)), alpha=0.3, lw=0, zorder=0
        )
        axes.add_collection(paint(model, None, {}).onto(halos))
    discs = list(map(Circle, points, radii, strict=True))
    axes.add_collection(PatchCollection(discs, facecolors="w", edgecolors="0.3", lw=0.4, zorder=2))
    angles = 360 * np.cumsum(np.pad(turns, [(0, 0), (1, 0)]), axis=1)
    nodes, parts = np.nonzero(turns * lengths)
    wedges = [
        Wedge(points[node], radii[node] * lengths[node, part], *angles[node, part : part + 2])
        for node, part in zip(nodes, parts, strict=True)
    ]
    colors.explain(axes.add_collection(colors.onto(PatchCollection(wedges, lw=0, zorder=3), parts)))
    axes.margins(0.01)
    axes.autoscale_view()
    axes.set_aspect("equal")
    axes.set_axis_off()
    return axes  # type: ignore[no-any-return]


def _stars(fitted: Any, features: Any, coloring: Coloring) -> tuple[Paint, Floats, Floats]:
    """The color of each ray; and for each prototype their lengths and their shares of a turn."""
    vectors, names = vectors_of(fitted), feature_names(fitted)
    columns = [feature_index(fitted, one) for one in (names if features is None else features)]
    if not 1 <= len(columns) <= _MOST_RAYS:
        raise ValueError(f"features must name from 1 to {_MOST_RAYS}, not {len(columns)}.")
    colors = categories(np.arange(len(columns)), coloring)
    colors.names = [names[column] for column in columns]
    lengths = unit_range(vectors[:, columns])
    return colors, lengths, np.full(lengths.shape, 1 / len(columns))


def _pies(count: int, winners: Any, classes: Paint) -> tuple[Paint, Floats, Floats]:
    counts, is_known = np.zeros((count, len(classes.names or ()))), ~np.isnan(classes.values)
    np.add.at(counts, (winners[is_known], classes.values[is_known].astype(np.int64)), 1)
    classes.values = np.arange(counts.shape[1], dtype=np.float64)
    return classes, np.ones(counts.shape), counts / counts.sum(axis=1, keepdims=True).clip(1)


def _spread_out(tree: Any) -> Floats:
    """Points whose distances are near the numbers of edges between them (Kamada and Kawai 1989).

    The start gives each branch a wedge in proportion to its size, and so has no crossing.
    """
    hops = csgraph.shortest_path(tree, directed=False, unweighted=True)
    order, parents = csgraph.depth_first_order(tree, hops.max(axis=1).argmin(), directed=False)
    sizes, points = np.ones(len(order)), np.zeros((len(order), 2))
    for node in order[:0:-1]:
        sizes[parents[node]] += sizes[node]
    for place, node in enumerate(order[1:], 1):
        angle = 2 * np.pi * (place + sizes[node] / 2) / len(order)
        points[node] = points[parents[node]] + [np.cos(angle), np.sin(angle)]
    # Long paths count as shorter than they are, which curls the branches into a compact figure.
    wanted = hops**0.7
    weights = np.divide(1, wanted**2, out=np.zeros_like(hops), where=hops > 0)
    totals = weights.sum(axis=1, keepdims=True).clip(1)
    for _ in range(min(300, 60_000 // len(order))):
        pushes = weights * wanted / cdist(points, points).clip(1e-9)
        moved = (weights - pushes) @ points + pushes.sum(axis=1, keepdims=True) * points
        points = (points + 3 * moved / totals) / 4
    points -= points.mean(axis=0)
    # Figures are wider than high, so the longest direction goes across.
    return np.asarray(points @ np.linalg.eigh(points.T @ points)[1][:, ::-1])
