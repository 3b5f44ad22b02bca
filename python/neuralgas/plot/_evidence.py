"""Which stretch of a series spoke for its class."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neuralgas._input.reader import Reader
from neuralgas._input.series import read_series
from neuralgas._tasks.series.classifier import SequenceClassifier
from neuralgas.plot._paint import AS_TEXT, axes_or_new


def evidence(classifier: Any, series: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a series on a background that is red where it speaks for its predicted class.

    The background is blue where the series speaks against that class.

    Parameters
    ----------
    classifier : SequenceClassifier
        A fitted classifier.
    series : array-like of shape (n_frames,) or (n_frames, n_channels)
        One series.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
    """
    if not isinstance(classifier, SequenceClassifier):
        raise ValueError(f"classifier must be a SequenceClassifier, not {classifier!r}.")
    rows = read_series(Reader("evidence"), series)
    if not (rows.layout and rows.layout.is_stream):
        raise ValueError("evidence draws one series. Pass one of them.")
    amounts, axes = np.asarray(classifier.explain(series)), axes_or_new(ax)
    [probabilities] = classifier.predict_proba(series)
    axes.plot(rows.values, color="0.15", linewidth=1 if rows.width == 1 else 0.6)
    limit, extent = abs(amounts).max() or 1, (-0.5, len(amounts) - 0.5, *axes.get_ylim())
    image = axes.imshow(
        amounts[None], "RdBu_r", aspect="auto", extent=extent, vmin=-limit, vmax=limit, alpha=0.65
    )
    axes.figure.colorbar(image, ax=axes, label="Evidence in each frame")
    label = classifier.classes_[probabilities.argmax()]
    axes.set_title(f"Class {label}, with probability {probabilities.max():.2f}", **AS_TEXT)
    axes.set_xlabel("Frame")
    return axes  # type: ignore[no-any-return]
