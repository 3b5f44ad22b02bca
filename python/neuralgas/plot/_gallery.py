"""Each prototype as what it is: an image, a field or a curve."""

import math
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuralgas._common.types import Floats, Indices
from neuralgas._settings.lattices import HyperbolicLattice
from neuralgas.plot._graphs import vectors_of
from neuralgas.plot._models import drawn, labeler, prepared
from neuralgas.plot._paint import AS_TEXT, Coloring, amounts, axes_or_new, paint, unit_range

_PER_GROUP = 12
_MOST_TILES = 400


def prototypes(
    model: Any,
    X: Any = None,
    *,
    shape: Any = None,
    grouped: bool | None = None,
    ax: Axes | None = None,
    **coloring: Unpack[Coloring],
) -> Axes:
    """Draw the prototypes side by side, as small images or curves on one scale.

    A map's prototypes are drawn on its lattice. Of other models, at most 400 prototypes are
    drawn: with X, those that win most of its rows.

    Parameters
    ----------
    shape : (height, width), or boolean ndarray of that shape
        Makes an image of each prototype. A mask says which pixels the features are, such as the
        sea in a field of temperatures. By default each prototype is a curve over its features.
    grouped : bool
        Whether to draw a line of up to 12 prototypes for each cluster or class. By default this
        is done for a clustering or a classifier that has no lattice.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    axes: Axes = axes_or_new(ax)
    chosen, corners, names = _arranged(model, prepared(model, X), grouped)
    vectors = vectors_of(drawn(model))[chosen]
    if shape is None:
        colors = paint(model, None, coloring)
        heights = 0.95 - 0.9 * unit_range(vectors.reshape(-1, 1)).reshape(vectors.shape)
        along = np.broadcast_to(np.linspace(0.07, 0.93, vectors.shape[1]), vectors.shape)
        curves: Any = np.stack([along, heights], axis=-1) + corners[:, None]
        lines = axes.add_collection(colors.onto(LineCollection(curves, linewidths=1), chosen))
        axes.set(xlim=(0, corners[:, 0].max() + 1), ylim=(corners[:, 1].max() + 1, 0))
        if not names:
            colors.explain(lines)
    else:
        mosaic, (height, width) = _mosaic(vectors, corners, shape)
        colors = amounts(mosaic, coloring)
        colors.cmap = colors.cmap.with_extremes(bad="none")
        extent = (0, mosaic.shape[1] / width, mosaic.shape[0] / height, 0)
        image = axes.imshow(mosaic, extent=extent, aspect=height / width, interpolation="nearest")
        colors.explain(colors.onto(image))
    axes.set_yticks(
        np.arange(len(names)) + 0.5, names, fontsize=min(10, 260 / (len(names) or 1)), **AS_TEXT
    )
    axes.set(xticks=[], frame_on=False)
    axes.tick_params(length=0)
    return axes


def _arranged(model: Any, X: Any, grouped: bool | None) -> tuple[Indices, Floats, list[str]]:
    """The prototypes to draw, the top left corner of each in tiles, and the names of the lines."""
    fitted = drawn(model)
    lattice = None if isinstance(fitted.lattice, HyperbolicLattice) else fitted.lattice
    if grouped and labeler(model) is None:
        raise ValueError("grouped=True needs a PrototypeClustering or a PrototypeClassifier.")
    if lattice is not None and not grouped:
        lines = np.unique(lattice.positions[:, 1], return_inverse=True)[1]
        offsets = lattice.positions[:, 0] - lattice.positions[:, 0].min()
        return np.arange(len(fitted)), np.column_stack([offsets, lines]), []
    order = np.random.default_rng(0).permutation(len(fitted))
    if X is not None:
        order = order[np.argsort(-fitted.hit_counts(fitted.read(X))[order], kind="stable")]
    if grouped is False or labeler(model) is None:
        chosen = np.sort(order[:_MOST_TILES])
        lines, along = np.divmod(np.arange(len(chosen)), math.ceil(math.sqrt(len(chosen))))
        return chosen, np.column_stack([along, lines]).astype(np.float64), []
    groups = paint(model, None, {})
    names = groups.names or []
    members = [order[groups.values[order] == code][:_PER_GROUP] for code in range(len(names))]
    corners = [(place, line) for line, own in enumerate(members) for place in range(len(own))]
    return np.concatenate(members), np.array(corners), names


def _mosaic(vectors: Floats, corners: Floats, shape: Any) -> tuple[Floats, Indices]:
    """One image with NaN between the tiles, and the height and width that a tile takes."""
    mask = np.asarray(shape) if np.ndim(shape) == 2 else np.ones(shape, bool)
    if mask.dtype != bool or mask.ndim != 2 or mask.sum() != vectors.shape[1]:
        raise ValueError(f"shape must be that of an image with {vectors.shape[1]} pixels.")
    pitch = np.array(mask.shape) + 1 + max(mask.shape) // 30
    starts = np.round(corners[:, ::-1] * pitch).astype(np.int64)
    mosaic = np.full(starts.max(axis=0) + pitch, np.nan)
    ys, xs = np.nonzero(mask)
    mosaic[starts[:, :1] + ys, starts[:, 1:] + xs] = vectors
    return mosaic, pitch
