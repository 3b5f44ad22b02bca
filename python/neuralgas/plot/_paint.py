"""What all pictures share: colors that color-blind people can tell apart, keys, and names."""

from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from matplotlib.patches import Patch
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from neuralgas._common.types import Floats
from neuralgas._input.classes import encode
from neuralgas._models.access import prototypes_of, unfrozen
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._tasks.wrapper import Wrapper

# Okabe and Ito's, and then some of Paul Tol's. More categories than these repeat them.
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


def inner(model: Any) -> Any:
    """The model of prototypes, out of any wrapper."""
    if isinstance(model := unfrozen(model), Wrapper):
        check_is_fitted(model)
        return unfrozen(model.model_)
    return model


def drawn(model: Any) -> Prototypes:
    return prototypes_of(inner(model))


def feature_names(prototypes: Prototypes) -> list[str]:
    width, names = prototypes.reader.features or (0, None)
    return list(names or (f"Feature {feature}" for feature in range(width)))


def feature_index(prototypes: Prototypes, feature: int | str) -> int:
    names = feature_names(prototypes)
    if feature not in (*names, *range(-len(names), len(names))):
        raise ValueError(f"There is no feature {feature!r} among the model's {len(names)}.")
    return names.index(feature) if isinstance(feature, str) else int(feature)


def one_for_each(model: Any, values: ArrayLike | None) -> Any:
    """The values, flat and one for each prototype; or else a wrapper's labels; or else None."""
    count = len(drawn(model))
    if values is None:
        return getattr(model, "prototype_labels_", None)
    if np.size(values) != count:
        raise ValueError(f"There are {np.size(values)} values for {count} prototypes.")
    return np.ravel(values)


@dataclass
class Paint:
    """A color for each prototype, and what the colors mean."""

    colors: Floats
    scale: ScalarMappable | None = None
    legend: tuple[list[str], Floats] | None = None

    def explain(self, ax: Any, title: str | None = None) -> None:
        if self.scale is not None:
            bar = ax.inset_axes((1.03, 0.05, 0.035, 0.9))
            ax.figure.colorbar(self.scale, cax=bar).set_label(title or "", **AS_TEXT)
        elif self.legend is not None:
            names, colors = self.legend
            patches = [Patch(color=color) for color in colors]
            # The names go in afterwards, or one that starts with an underscore would be dropped.
            place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handlelength": 1}
            legend = ax.legend(patches, ["-"] * len(names), frameon=False, **place)
            for text, name in zip(legend.get_texts(), names, strict=True):
                text.set(text=name, **AS_TEXT)


def paint(model: Any, values: ArrayLike | None) -> Paint:
    """Floats are amounts, and anything else categories. A cluster of -1 is noise."""
    has_noise = values is None and hasattr(model, "n_clusters_")
    if (flat := one_for_each(model, values)) is None:
        return Paint(np.tile(PALETTE[0], (len(drawn(model)), 1)))
    if values is not None and flat.dtype.kind == "f":
        scale = ScalarMappable(Normalize(), plt.get_cmap(SCALE).with_extremes(bad=NOTHING))
        return Paint(scale.to_rgba(np.ma.masked_invalid(flat)), scale=scale)
    names, codes = encode(flat.astype(object))
    is_noise = has_noise & (names == -1)
    colors = PALETTE.take(np.cumsum(~is_noise) - 1, axis=0, mode="wrap")
    colors[is_noise] = NOTHING
    texts = ["noise" if noise else str(name) for name, noise in zip(names, is_noise, strict=True)]
    return Paint(colors[codes], legend=(texts, colors) if sum(~is_noise) <= len(PALETTE) else None)
