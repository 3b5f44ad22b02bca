"""Training, as curves and as a film."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from matplotlib.animation import ArtistAnimation
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neuralgas._common.parameters import one_of
from neuralgas.plot._graphs import (
    axes_for,
    draw_net,
    draw_rows,
    shown_features,
    some_rows,
    vectors_of,
)
from neuralgas.plot._models import drawn, inner
from neuralgas.plot._paint import PALETTE, axes_or_new, paint


def history(model: Any, name: str = "quantization_error", *, ax: Axes | None = None) -> Axes:
    """Draw one curve of a model's ``history_`` against the epoch.

    To compare several models, draw them on the same axes.

    Parameters
    ----------
    name : str
        The key of the curve in ``history_``.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    drawn(fitted := inner(model))
    if not getattr(fitted, "history_", None):
        raise ValueError("This model has no history: only the epochs of fit are recorded.")
    one_of(*fitted.history_).check("name", name)
    values, axes = fitted.history_[name], axes_or_new(ax)
    color = PALETTE[len(axes.lines) % len(PALETTE)]
    epochs = np.arange(1, len(values) + 1)
    axes.plot(epochs, values, ".-", color=color, markersize=4, label=type(fitted).__name__)
    axes.set(xlabel="Epoch", ylabel=name.removeprefix("n_").replace("_", " ").capitalize())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes  # type: ignore[no-any-return]


def animation(
    model: Any,
    batches: Iterable[Any],
    *,
    features: Sequence[int | str] | None = None,
    interval: float = 80,
    ax: Axes | None = None,
) -> ArtistAnimation:
    """Make a film of a copy of the model as it learns a stream, with one picture for each batch.

    Parameters
    ----------
    model : model with ``partial_fit``
        The model. A fitted one goes on from where it is.
    batches : iterable of arrays
        The pieces of the stream. For a net that grows on fixed data, pass
        ``np.array_split(shuffled_rows, 100)``.
    features : two or three indices or names
        The features to draw, if the rows have more.
    interval : float
        The time between two pictures, in milliseconds.

    Returns
    -------
    matplotlib.animation.Animation
        The film. Write it with ``.save("net.gif", writer="pillow")``, or show it with
        ``.to_jshtml()``.
    """
    if not hasattr(model, "partial_fit"):
        raise ValueError(f"A {type(model).__name__} cannot learn a stream.")
    model, frames = deepcopy(model), []
    for batch in batches:
        prototypes = drawn(model.partial_fit(batch))
        columns = shown_features(prototypes, features)
        ax = axes_for(prototypes, columns, ax)
        rows = draw_rows(ax, some_rows(prototypes, batch)[:, columns], "0.6")
        net = draw_net(ax, vectors_of(prototypes)[:, columns], model.edges_, paint(model, None, {}))
        frames.append([rows, *net])
    if ax is None or not frames:
        raise ValueError("batches must hold at least one array.")
    if features is None:
        ax.set_aspect("equal")
    return ArtistAnimation(ax.figure, frames, interval=interval)  # type: ignore[arg-type]
