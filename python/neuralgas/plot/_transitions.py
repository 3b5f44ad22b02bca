"""How a series moves from one prototype to the next."""

from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes

from neuralgas._common.parameters import integer
from neuralgas.plot._graphs import flat_places
from neuralgas.plot._models import drawn, prepared
from neuralgas.plot._paint import Coloring, amounts, axes_or_new


def transitions(
    model: Any, X: Any, *, n_arrows: int = 100, ax: Axes | None = None, **coloring: Unpack[Coloring]
) -> Axes:
    """Draw arrows for the commonest steps from one winner to another. A dot's area shows its wins.

    A map is drawn on its lattice, and any other model as ``model.embedding()`` unfolds it.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features), or sequences
        Rows in the order of time, or the input of a model of sequences.
    n_arrows : int
        The most arrows to draw. Each keeps to its left, so that both directions can be seen.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    integer(1).check("n_arrows", n_arrows)
    fitted, axes = drawn(model), axes_or_new(ax)
    rows = fitted.read(prepared(model, X))
    winners = np.asarray(fitted.winners(rows))
    steps = np.column_stack([winners[:-1], winners[1:]])
    if rows.layout is not None:
        steps = np.delete(steps, np.cumsum(rows.layout.lengths)[:-1] - 1, axis=0)
    pairs, counts = np.unique(steps[steps[:, 0] != steps[:, 1]], axis=0, return_counts=True)
    shown = np.argsort(counts, kind="stable")[-n_arrows:]

    points, hits = flat_places(fitted, axes)[0], np.bincount(winners, minlength=len(fitted))
    areas = min(4000 / len(points), 500) * hits / hits.max() + 2
    axes.scatter(*points.T, s=areas, color="0.75", linewidths=0)
    axes.margins(0.1)
    if len(shown):
        starts, ends = points[pairs[shown].T]
        spans = ends - starts
        margins = spans / np.linalg.norm(spans, axis=1, keepdims=True).clip(1e-300)
        margins *= 0.12 * np.linalg.norm(spans, axis=1).min()
        tails = starts + margins + 0.4 * margins[:, ::-1] * [1, -1]
        style = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.005}
        colors = amounts(counts[shown], coloring, "Steps")
        colors.explain(colors.onto(axes.quiver(*tails.T, *(spans - 2 * margins).T, **style)))
    return axes  # type: ignore[no-any-return]
