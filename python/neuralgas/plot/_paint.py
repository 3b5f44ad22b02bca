"""What all pictures share: colors that color-blind people can tell apart, and their keys."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import (
    Colormap,
    ListedColormap,
    Normalize,
    hsv_to_rgb,
    to_rgba,
    to_rgba_array,
)
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray

from neuralgas._common.types import Doubles, Floats
from neuralgas._input.arrays import is_missing, unmasked
from neuralgas._input.classes import encode_groups
from neuralgas._input.frames import column_names
from neuralgas.plot._models import drawn, labeler

# Okabe and Ito's, and then some of Paul Tol's. More categories get hues around the circle.
PALETTE = to_rgba_array(
    [
        *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
        *("#332288", "#882255", "#999933", "#44AA99", "#222222"),
    ]
)
NOTHING = to_rgba("0.8")
SCALE = "viridis"
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keeps a name with a dollar sign from being read as a formula."""


def axes_or_new(ax: Any, projection: str | None = None) -> Any:
    return plt.figure(layout="constrained").add_subplot(projection=projection) if ax is None else ax


class Coloring(TypedDict, total=False):
    """The options of every function that colors. They mean what they do in matplotlib."""

    cmap: str | Colormap
    norm: str | Normalize
    vmin: float
    vmax: float
    label: str
    """The title of the color bar or of the legend."""


@dataclass
class Paint:
    """Values, and how they become colors. NaN is gray."""

    values: Doubles
    """Amounts, or the numbers of categories."""
    cmap: Colormap
    norm: Any
    names: list[str] | None = None
    """The names of the categories. An empty list stands for one color that needs no legend."""
    label: str = ""

    @property
    def colors(self) -> Floats:
        return np.asarray(self.cmap(self.norm(np.ma.masked_invalid(self.values))))

    def onto(self, artist: Any, which: Any = slice(None)) -> Any:
        """Let the artist map the values itself, so that ``set_cmap`` and ``set_clim`` work."""
        artist.set(array=np.ma.masked_invalid(self.values[which]), cmap=self.cmap, norm=self.norm)
        if isinstance(artist, Collection):  # otherwise it reports its colors only once it is drawn
            artist.update_scalarmappable()
        return artist

    def explain(self, artist: Any) -> None:
        """Add a color bar or a legend."""
        ax = artist.axes
        if self.names is None:
            bar = ax.figure.colorbar(
                artist, ax=ax, shrink=0.8, pad=0.12 if ax.name == "3d" else 0.03
            )
            bar.set_label(self.label, **AS_TEXT)
        elif self.names:
            colors = self.cmap(np.arange(len(self.names)))
            add_legend(ax, self.names, colors, self.label)


def add_legend(ax: Any, names: list[str], colors: Any, title: str = "") -> None:
    """Beside the axes, in as many columns as it takes to fit the figure."""
    size = float(np.clip(160 / len(names), 5.5, 10))
    per_column = max(int(0.9 * ax.bbox.height / ax.figure.dpi * 72 / (1.25 * size)), 12)
    # The names go in afterwards, or one that starts with an underscore would be dropped.
    legend = ax.legend(
        [Patch(color=color) for color in colors],
        ["-"] * len(names),
        ncols=math.ceil(len(names) / per_column),
        loc="center left",
        bbox_to_anchor=(1.12 if ax.name == "3d" else 1, 0.5),
        **{"frameon": False, "fontsize": size, "handlelength": 1, "labelspacing": 0.25},
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **AS_TEXT)
    legend.set_title(title)
    legend.get_title().set(**AS_TEXT)
    # Axes of a fixed aspect keep to the right, or a layout engine leaves too little room there.
    ax.set_anchor("E")
    if ax.figure.get_layout_engine() is None:  # then nothing else makes room for it
        left, bottom, width, height = ax.get_position(original=True).bounds
        taken = legend.get_window_extent().width / ax.figure.bbox.width
        ax.set_position((left, bottom, max(width - taken, width / 4), height))


def palette(count: int) -> Floats:
    extra = np.arange(max(count - len(PALETTE), 0))
    shades = [0.618034 * extra % 1, 0.85 - 0.3 * (extra % 2), 0.9 - 0.15 * (extra % 3)]
    more = to_rgba_array(hsv_to_rgb(np.column_stack(shades)))
    return np.vstack([PALETTE, more])[:count]


def unit_range(table: Floats) -> Floats:
    """Each column scaled to go from 0 to 1. A constant one is 0."""
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    return np.asarray((table - low) / np.where(high > low, high - low, 1))


def amounts(values: ArrayLike, options: Coloring, label: str = "") -> Paint:
    if unknown := options.keys() - Coloring.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    numbers = np.array(unmasked(values), np.float64)
    scale = plt.cm.ScalarMappable(options.get("norm"), options.get("cmap", SCALE))  # type: ignore[arg-type]
    scale.set_clim(options.get("vmin"), options.get("vmax"))
    scale.norm.autoscale_None(np.ma.masked_invalid(numbers))
    cmap = scale.cmap.with_extremes(bad=NOTHING)
    return Paint(numbers, cmap, scale.norm, None, options.get("label", label))


def categories(
    values: NDArray[Any], options: Coloring, label: str = "", *, has_noise: bool = False
) -> Paint:
    """Missing values are gray, and with ``has_noise`` so is the category -1."""
    is_known = ~is_missing(values) if values.dtype == object else np.ones(len(values), bool)
    paint = amounts(np.full(len(values), np.nan), options, label)
    names, paint.values[is_known] = encode_groups(values[is_known])
    is_noise = np.array([has_noise and name == -1 for name in names], bool)
    colors = np.tile(NOTHING, (max(len(names), 1), 1))
    count = int(np.count_nonzero(~is_noise))
    if "cmap" not in options:
        colors[np.flatnonzero(~is_noise)] = palette(count)
    else:
        is_list = count <= paint.cmap.N <= 20
        steps = np.arange(count) if is_list else np.linspace(0, 1, count)
        colors[np.flatnonzero(~is_noise)] = paint.cmap(steps)
    texts = ["noise" if noise else str(name) for name, noise in zip(names, is_noise, strict=True)]
    cmap = ListedColormap(colors).with_extremes(bad=NOTHING)
    return Paint(paint.values, cmap, Normalize(-0.5, len(colors) - 0.5), texts, paint.label)


def paint_values(values: Any, options: Coloring, *, may_be_codes: bool = False) -> Paint:
    """Numbers are amounts, and anything else categories.

    With ``may_be_codes``, up to 30 whole numbers that count up from -1, 0 or 1 are categories too,
    unless the options give a scale.
    """
    [name, *_] = column_names(values) or [None]
    label, flat = "" if name is None else str(name), np.ravel(unmasked(values))
    is_declared = str(getattr(values, "dtype", "")).lower().startswith(("categor", "enum"))
    if flat.dtype.kind in "iu" and may_be_codes and not options.keys() & {"norm", "vmin", "vmax"}:
        levels = np.unique(flat)
        is_declared |= (
            abs(int(levels[0])) <= 1 and int(levels[-1]) - int(levels[0]) < len(levels) <= 30
        )
    if flat.dtype.kind in "iuf" and not is_declared:
        return amounts(flat, options, label)
    return categories(flat.astype(object) if flat.dtype.kind == "f" else flat, options, label)


def paint(model: Any, values: ArrayLike | None, options: Coloring) -> Paint:
    """For each prototype its value; or else its cluster or class; or else one color for all."""
    count, labeled = len(drawn(model)), labeler(model)
    if values is not None:
        if np.size(values) != count:
            raise ValueError(f"There are {np.size(values)} values for {count} prototypes.")
        return paint_values(values, options)
    if labeled is None:
        return replace(categories(np.zeros(count, np.int64), options), names=[])
    return categories(labeled.prototype_labels_, options, has_noise=hasattr(labeled, "n_clusters_"))
