"""Maps, drawn on their lattice with row 0 at the top."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Circle
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator

from neuralgas._settings.lattices import HyperbolicLattice
from neuralgas._tasks.classification.estimator import PrototypeClassifier
from neuralgas.plot._cells import Cells, cells
from neuralgas.plot._models import (
    drawn,
    feature_index,
    feature_names,
    inner,
    labeler,
    last_step,
    prepared,
)
from neuralgas.plot._paint import AS_TEXT, Coloring, Paint, amounts, axes_or_new, paint

_MOST_PLANES = 64


def units(
    model: Any,
    color: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Color each unit of a map by a value of your own. A unit whose value is NaN is gray.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    return _fill(model, paint(model, color, coloring), ax)


def u_matrix(model: Any, *, ax: Axes | None = None, **coloring: Unpack[Coloring]) -> Axes:
    """Color each unit of a map by its mean distance to its neighbors. Bright ridges part the
    clusters.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    distances = _map(model).u_matrix().ravel()
    return _fill(model, amounts(distances, coloring, "Distance to neighbors"), ax)


def hits(
    model: Any,
    X: Any,
    sample_weight: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Color each unit of a map by the number of rows that it wins. A unit that wins none is gray.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    counts = _map(model).hit_counts(prepared(model, X), sample_weight)
    return _fill(model, amounts(np.where(counts > 0, counts, np.nan), coloring, "Hits"), ax)


def component_plane(
    model: Any, feature: int | str, *, ax: Axes | None = None, **coloring: Unpack[Coloring]
) -> Axes:
    """Color each unit of a map by its prototype's value of one feature.

    Parameters
    ----------
    feature : int or str
        The index or the name of the feature.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    som = drawn(_map(model))
    if (vectors := som.vectors) is None:
        raise ValueError("This map's prototypes have no features. Use prototype_statistic.")
    column = feature_index(som, feature)
    ax = _fill(model, amounts(vectors[:, column], coloring), ax)
    ax.set_title(feature_names(som)[column], **AS_TEXT)
    return ax


def component_planes(
    model: Any,
    features: Sequence[int | str] | None = None,
    *,
    ax: Any = None,
    **coloring: Unpack[Coloring],
) -> Any:
    """Draw a ``component_plane`` for each of at most 64 features.

    Parameters
    ----------
    ax : array of matplotlib axes
        Axes for each feature. By default the plot gets a new figure.

    Returns
    -------
    array of matplotlib axes
        The axes of the planes.
    """
    chosen = range(_map(model).n_features_in_) if features is None else features
    if not 1 <= len(chosen) <= _MOST_PLANES:
        raise ValueError(f"features must name from 1 to {_MOST_PLANES}, not {len(chosen)}.")
    if ax is None:
        n_columns = math.ceil(math.sqrt(len(chosen)))
        n_rows = math.ceil(len(chosen) / n_columns)
        figure = plt.figure(figsize=(3 * n_columns, 2.3 * n_rows), layout="constrained")
        ax = np.array([figure.add_subplot(n_rows, n_columns, i + 1) for i in range(len(chosen))])
    if np.size(ax) < len(chosen):
        raise ValueError(f"There are {np.size(ax)} axes for {len(chosen)} features.")
    for feature, axes in zip(chosen, np.ravel(ax), strict=False):
        component_plane(model, feature, ax=axes, **coloring)
    return ax


def class_map(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Color each unit of a map by its likeliest class.

    The more mixed its classes are, the paler a unit is. With X, a unit that wins no row is
    gray.

    Parameters
    ----------
    model : fitted PrototypeClassifier or map
        A classifier on a map, or a map together with X and y.
    y : array-like of shape (n_rows,)
        The class of each row.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    som, X, model = _map(model), prepared(model, X), last_step(model)
    if y is not None:
        model = PrototypeClassifier(FrozenEstimator(som)).fit(X, y)
    if not isinstance(model, PrototypeClassifier):
        raise ValueError("class_map needs a PrototypeClassifier, or X and y.")
    colors, purity = paint(model, None, coloring), model.prototype_probabilities_.max(axis=1)
    if X is not None:
        colors.values[som.hit_counts(X) == 0] = np.nan
    return _fill(model, colors, ax, alpha=purity.clip(0, 1), linewidths=0)


def outlines(model: Any, labels: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw lines between the units of a map that have different labels, over another picture of it.

    Parameters
    ----------
    labels : array-like of shape (n_units,)
        The label of each unit. By default they are those of the clustering or the classifier.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    if labels is None and labeler(model) is None:
        raise ValueError("outlines needs a PrototypeClustering, or labels.")
    lattice, flat = _map(model).lattice_, np.nan_to_num(paint(model, labels, {}).values, nan=np.inf)
    tiling = cells(lattice)
    across = tiling.neighbors(lattice.positions)
    unit, side = np.nonzero(
        (across > np.arange(len(flat))[:, None]) & (flat[across] != flat[:, None])
    )
    segments: Any = np.stack([tiling.corners[unit, side - 1], tiling.corners[unit, side]], axis=1)
    axes, width = _framed(lattice, tiling, ax), np.clip(30 / np.sqrt(len(flat)), 0.7, 1.6)
    style: dict[str, Any] = {"capstyle": "round", "zorder": 3}
    axes.add_collection(LineCollection(segments, colors="w", linewidths=2 * width, **style))
    axes.add_collection(LineCollection(segments, colors="k", linewidths=width, **style))
    return axes


def _map(model: Any) -> Any:
    if drawn(som := inner(model)).lattice is None:
        raise ValueError(f"A {type(som).__name__} has no lattice. Draw its graph or embedding.")
    return som


def _fill(model: Any, colors: Paint, ax: Axes | None, **style: Any) -> Axes:
    lattice = _map(model).lattice_
    tiling = cells(lattice)
    axes = _framed(lattice, tiling, ax)
    # A thin edge of the face's color closes the seams that antialiasing leaves.
    style = {"edgecolors": "face", "linewidths": 0.3, **style}
    corners: Any = tiling.corners
    colors.explain(axes.add_collection(colors.onto(PolyCollection(corners, **style)), False))
    return axes


def _framed(lattice: Any, tiling: Cells, ax: Axes | None) -> Axes:
    axes: Axes = axes_or_new(ax)
    low, high = tiling.corners.min(axis=(0, 1)), tiling.corners.max(axis=(0, 1))
    if isinstance(lattice, HyperbolicLattice):
        axes.add_patch(Circle((0, 0), 1, fill=False, color="0.5", linewidth=0.6))
        low, high = np.full(2, -1.01), np.full(2, 1.01)
    axes.set(aspect="equal", xlim=(low[0], high[0]), ylim=(high[1], low[1]))
    axes.set_axis_off()
    return axes
