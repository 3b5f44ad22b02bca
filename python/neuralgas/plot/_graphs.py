"""Prototypes and their edges, over the data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from mpl_toolkits.mplot3d.art3d import Line3DCollection
from numpy.typing import ArrayLike
from scipy.spatial import Voronoi

from neuralgas._common.graph import NO_EDGES
from neuralgas._common.types import Floats, Indices
from neuralgas._prototypes import unfolding
from neuralgas._prototypes.protocol import Prototypes
from neuralgas.plot._models import drawn, feature_index, feature_names, prepared
from neuralgas.plot._paint import AS_TEXT, Coloring, Paint, axes_or_new, paint

MOST_ROWS = 20_000
"""The most rows that a plot draws. Of more rows, it draws an even sample."""


def graph(
    model: Any,
    X: Any = None,
    *,
    color: ArrayLike | None = None,
    features: Sequence[int | str] | None = None,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw the prototypes and their edges in two or three features, over at most 20,000 rows.

    Without two or three features to show, this draws a map on its lattice, with row 0 at the
    top, and any other graph as ``model.embedding()`` unfolds it.

    Parameters
    ----------
    features : two or three indices or names
        The features to draw, if the rows have more.
    ax : matplotlib.axes.Axes
        The axes to draw on, which for three features need ``projection="3d"``. By default the
        plot gets a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    fitted, X, colors = drawn(model), prepared(model, X), paint(model, color, coloring)
    if features is None and (fitted.vectors is None or fitted.vectors.shape[1] not in (2, 3)):
        return unfolded(model, X, colors, ax)
    columns = shown_features(fitted, features)
    ax = axes_for(fitted, columns, ax)
    if X is not None:
        draw_rows(ax, some_rows(fitted, X)[:, columns])
    _, dots = draw_net(ax, vectors_of(fitted)[:, columns], fitted.edges, colors)
    if features is None:
        ax.set_aspect("equal")
    colors.explain(dots)
    return ax  # type: ignore[no-any-return]


def unfolded(model: Any, X: Any, colors: Paint, ax: Axes | None, *, edges: bool = True) -> Axes:
    """A map on its lattice, as ``units`` draws it, and any other graph as ``model.embedding()``."""
    fitted, axes = drawn(model), axes_or_new(ax)
    points, links = flat_places(fitted, axes)
    if X is not None:
        sample = fitted.read(X).query_sample(MOST_ROWS, np.random.default_rng(0))
        places = unfolding.projection(fitted, sample, points)
        draw_rows(axes, places[:: 1 + (len(places) - 1) // MOST_ROWS])
    if edges:
        ends: Any = points[links]
        axes.add_collection(LineCollection(ends, colors="0.4", linewidths=0.8, linestyles="dotted"))
    colors.explain(draw_net(axes, points, fitted.edges if edges else NO_EDGES, colors)[-1])
    return axes  # type: ignore[no-any-return]


def flat_places(prototypes: Prototypes, ax: Axes) -> tuple[Floats, Indices]:
    """Set up the axes, and return the prototypes' places and the links between components."""
    ax.set(aspect="equal", xticks=[], yticks=[])
    if prototypes.lattice is None:
        return unfolding.embedding(prototypes)
    ax.yaxis.set_inverted(True)
    return prototypes.lattice.positions, NO_EDGES


def voronoi(
    model: Any,
    X: Any = None,
    *,
    color: ArrayLike | None = None,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw the region that each prototype wins, for a Euclidean model of two features.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    fitted, X, colors = drawn(model), prepared(model, X), paint(model, color, coloring)
    if not (fitted.has_voronoi_cells and vectors_of(fitted).shape[1] == 2):
        raise ValueError("Voronoi cells need a Euclidean model of vectors with two features.")
    points = vectors_of(fitted).astype(np.float64)
    rows = points if X is None else some_rows(fitted, X)
    low, high = np.nanpercentile(np.vstack([points, rows]), [0, 100], axis=0)
    center, size = (low + high) / 2, (high - low).max() or 1.0
    # Four far points close every cell. Of twins, only the first wins anything.
    sites, winners = np.unique((points - center) / size, axis=0, return_index=True)
    diagram = Voronoi(np.vstack([sites, [[-9, -9], [-9, 9], [9, -9], [9, 9]]]))
    regions = [diagram.regions[region] for region in diagram.point_region[: len(sites)]]
    cells = [center + size * diagram.vertices[region] for region in regions]
    axes: Axes = axes_for(fitted, [0, 1], ax)
    tiles = colors.onto(PolyCollection(cells, alpha=0.4, edgecolors="w", linewidths=0.6), winners)
    axes.add_collection(tiles)
    if X is not None:
        draw_rows(axes, rows, "0.45")
    _, dots = draw_net(axes, points, NO_EDGES, colors)
    limits = np.column_stack([low - size / 20, high + size / 20])
    axes.set(aspect="equal", xlim=limits[0], ylim=limits[1])
    colors.explain(dots)
    return axes


def vectors_of(prototypes: Prototypes) -> Floats:
    if (vectors := prototypes.vectors) is None:
        raise ValueError("This model's prototypes have no features. Draw its embedding.")
    return vectors


def shown_features(prototypes: Prototypes, features: Sequence[int | str] | None) -> list[int]:
    width = vectors_of(prototypes).shape[1]
    chosen = range(width) if features is None else features
    if len(chosen) not in (2, 3):
        raise ValueError(f"features must name two or three to draw, not {len(chosen)}.")
    return [feature_index(prototypes, feature) for feature in chosen]


def axes_for(prototypes: Prototypes, columns: list[int], ax: Any) -> Any:
    """With the features' names on them."""
    ax = axes_or_new(ax, "3d" if len(columns) == 3 else None)
    if (len(columns) == 3) != (ax.name == "3d"):
        raise ValueError('Three features need axes with projection="3d", and two need plain ones.')
    if prototypes.reader.features != (len(columns), None):
        for axis, column in zip("xyz", columns, strict=False):
            getattr(ax, f"set_{axis}label")(feature_names(prototypes)[column], **AS_TEXT)
    return legible(ax)


def legible(ax: Any) -> Any:
    """Axes in three dimensions get few ticks, and room for their labels."""
    if ax.name == "3d":
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize="small", pad=0)
        ax.set_box_aspect(None, zoom=0.88)
    return ax


def some_rows(prototypes: Prototypes, X: Any) -> Floats:
    rows = prototypes.read(X)
    return np.asarray(rows.take(np.arange(0, len(rows), 1 + (len(rows) - 1) // MOST_ROWS)).values)


def draw_rows(ax: Any, rows: Floats, color: str = "0.75") -> Any:
    size = np.clip(150 / np.sqrt(len(rows)), 1.5, 6)
    style = {"linestyle": "", "marker": ".", "markeredgewidth": 0, "rasterized": True}
    return ax.plot(*rows.T, color=color, markersize=size, zorder=1, **style)[0]


def draw_net(ax: Any, points: Floats, edges: Indices, colors: Paint) -> list[Any]:
    """The edges and the dots. An edge is gray if its ends are of two categories."""
    thickness = np.clip(18 / np.sqrt(len(points)), 0.25, 1.1)
    kind: Any = Line3DCollection if points.shape[1] == 3 else LineCollection
    first, second = colors.values[edges.T]
    middle = (
        (first + second) / 2 if colors.names is None else np.where(first == second, first, np.nan)
    )
    lines = replace(colors, values=middle).onto(kind(points[edges], linewidths=thickness))
    ax.add_collection(lines, autolim=False)
    return [lines, draw_dots(ax, points, colors, s=12 * thickness**2, zorder=3)]


def draw_dots(ax: Any, points: Floats, colors: Paint, **style: Any) -> Any:
    style |= {"depthshade": False} if points.shape[1] == 3 else {}
    dots = ax.scatter(*points.T, c=np.zeros(len(points)), linewidths=0, **style)
    return colors.onto(dots)
