"""The rows themselves, in the plane or in space."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from sklearn.frozen import FrozenEstimator

from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import as_frame
from neuralgas._input.rows import Rows
from neuralgas._tasks.embedding.estimator import PrototypeEmbedding
from neuralgas._tasks.embedding.places import placed
from neuralgas.plot._graphs import draw_dots, draw_net, legible, unfolded
from neuralgas.plot._models import drawn, feature_index, inner, labeler, last_step, prepared
from neuralgas.plot._paint import AS_TEXT, Coloring, Paint, axes_or_new, paint, paint_values

_MOST_ROWS = 100_000
"""More would only cover each other."""
_LEAST_PER_CATEGORY = 200
_MOST_NAMES = 40


def embedding(
    model: Any,
    X: Any = None,
    *,
    color: Any = None,
    edges: bool = False,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw rows where a ``PrototypeEmbedding`` places them, or without X draw the prototypes.

    Parameters
    ----------
    model : fitted PrototypeEmbedding, model, clustering or classifier
        The prototypes of any but an embedding are laid out first, or without X unfolded as by
        ``model.embedding()``. Clusters and classes give the colors, and are named in place.
    X : array-like of shape (n_rows, n_features)
        The rows. Of more than 100,000, an even sample is drawn, with at least 200 of each
        category in ``color``.
    color : name of a feature, or array-like of shape (n_rows,) or (n_prototypes,)
        Numbers get a color scale, and anything else gets a color for each category. Up to 30
        whole numbers for the rows that count up from -1, 0 or 1 are taken as categories, unless
        you give limits.
    edges : bool
        Whether to draw the model's edges too.
    ax : matplotlib.axes.Axes
        The axes to draw on, which for three components need ``projection="3d"``. By default the
        plot gets a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    given, X, fitted, layout = X, prepared(model, X), drawn(model), last_step(model)
    if not isinstance(layout, PrototypeEmbedding):
        if X is None:
            return unfolded(model, None, paint(model, color, coloring), ax, edges=edges)
        layout = PrototypeEmbedding(FrozenEstimator(inner(model)), random_state=0).fit(X)
    points = layout.prototype_embedding_
    axes = legible(axes_or_new(ax, "3d" if points.shape[1] == 3 else None))
    if (axes.name == "3d") != (points.shape[1] == 3):
        raise ValueError('Three components need axes with projection="3d", and two plain ones.')
    if X is None:
        places, colors = points, paint(model, color, coloring)
    else:
        rows, colors = _shown(model, fitted.read(X), given, color, coloring)
        places = placed(fitted, rows, points, layout.edge_length_)
    # In a random order, no category hides the others.
    order = np.random.default_rng(0).permutation(len(places))
    places, colors = places[order], replace(colors, values=colors.values[order])
    size = np.clip(25_000 / len(places), 0.6, 16)
    dots = draw_dots(axes, places, colors, s=size, rasterized=len(places) > 5000)
    if edges:
        draw_net(axes, points, fitted.edges, paint_values(np.zeros(len(points)), {"cmap": "gray"}))
    is_labeled = color is None and labeler(model) is not None
    if is_labeled and len(colors.names or ()) <= _MOST_NAMES and "label" not in coloring:
        _name_in_place(axes, places, colors)
    else:
        colors.explain(dots)
    axes.set(aspect="equal", xticks=[], yticks=[], **({"zticks": []} if axes.name == "3d" else {}))
    return axes  # type: ignore[no-any-return]


def _shown(
    model: Any, rows: Rows, given: Any, color: Any, coloring: Coloring
) -> tuple[Rows, Paint]:
    """The rows to draw, and their colors."""
    fitted, frame = drawn(model), as_frame(given)
    if isinstance(color, str) and frame is not None and color in frame.columns:
        color = frame[color].to_native()
    elif rows.layout is not None and isinstance(color, list) and np.ndim(color[0]):
        color = rows.layout.flat(color)
    if np.ndim(color) and len(color) == len(rows):
        colors = paint_values(color, coloring, may_be_codes=True)
        rows, picked = _thinned(rows, None if colors.names is None else colors.values)
        return rows, replace(colors, values=colors.values[picked])
    rows, _ = _thinned(rows, None)
    if isinstance(color, str):
        values = rows.dense(slice(None))[:, feature_index(fitted, color)]
        return rows, paint_values(values, {"label": color, **coloring})
    if color is not None and np.size(color) != len(fitted):
        raise ValueError(
            f"color has {np.size(color)} values. It needs one for each row, or for each of the "
            f"{len(fitted)} prototypes."
        )
    colors = paint(model, color, coloring)
    return rows, replace(colors, values=colors.values[fitted.winners(rows)])


def _thinned(rows: Rows, codes: Floats | None) -> tuple[Rows, Indices]:
    """Only the rows of a table mean the same without the others."""
    if not rows.is_table or (len(rows) <= _MOST_ROWS and not rows.is_chunked):
        return rows, np.arange(len(rows))
    chances = np.full(len(rows), _MOST_ROWS / len(rows))
    if codes is not None:
        groups = np.nan_to_num(codes + 1).astype(np.int64)
        chances = np.maximum(chances, _LEAST_PER_CATEGORY / np.bincount(groups)[groups])
    picked = np.flatnonzero(np.random.default_rng(0).random(len(rows)) < chances)
    return rows.take(picked), picked


def _name_in_place(ax: Any, places: Floats, colors: Paint) -> None:
    """On the row that is nearest to the median of each category."""
    halo = [patheffects.withStroke(linewidth=2.5, foreground="w")]
    for code, name in enumerate(colors.names or ()):
        if len(own := places[colors.values == code]):
            middle = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
            style = {"ha": "center", "va": "center", "weight": "bold", "path_effects": halo}
            ax.text(*middle, name, zorder=5, **style, **AS_TEXT)
