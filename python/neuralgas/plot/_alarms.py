"""A series with its scores, the threshold and the events."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import ConciseDateFormatter

from neuralgas._common.types import Floats, Indices
from neuralgas._input.frames import maker_of
from neuralgas._input.reader import Reader
from neuralgas._input.series import read_series
from neuralgas._tasks.detection.alarms import runs
from neuralgas._tasks.detection.base import Detector
from neuralgas.plot._paint import AS_TEXT, PALETTE

_MOST_CHANNELS = 6
_MOST_BINS = 4000
_ALARM = "#D55E00"


def alarms(detector: Any, X: Any, *, ax: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
    """Draw a series above its scores, with the threshold as a line and the events shaded.

    Each channel has a band of its own. Of more than six channels, those with the largest parts
    in the alarms are drawn.

    Parameters
    ----------
    detector : SequenceDetector or PrototypeDetector
        A fitted detector.
    X : array-like of shape (n_frames, n_channels)
        One series, or a table whose rows are in the order of time. The index of a pandas object
        gives the horizontal axis, if it holds times or numbers.
    ax : two matplotlib axes
        The axes for the series and those for the scores. By default the plot gets a new figure.

    Returns
    -------
    two matplotlib axes
        The axes of the series and those of the scores.
    """
    if not isinstance(detector, Detector):
        raise ValueError(
            f"detector must be a SequenceDetector or a PrototypeDetector, not {detector!r}."
        )
    rows = read_series(Reader("alarms"), X)
    if not (rows.layout and rows.layout.is_stream):
        raise ValueError("alarms draws one series. Pass one of them.")
    scores = np.asarray(detector.score_samples(X))
    if ax is None:
        ax = plt.subplots(
            2, sharex=True, figsize=(9, 5), height_ratios=(2, 1), layout="constrained"
        )[1]
    (upper, lower), times = ax, _times(X, len(scores))
    is_alarm, columns = scores < detector.offset_, np.arange(rows.width)
    if rows.width > _MOST_CHANNELS:
        odd = scores <= max(scores.min(), detector.offset_)
        parts = np.asarray(detector.explain(X))[odd].sum(axis=0)
        columns = np.sort(np.argsort(-parts, kind="stable")[:_MOST_CHANNELS])
    names = rows.reader.features and rows.reader.features.names
    labels = [names[column] if names else f"Channel {column}" for column in columns]
    for band, column in enumerate(columns):
        values = rows.values[:, column]
        if len(columns) > 1:
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            values = 0.85 * (values - (low + high) / 2) / ((high - low) or 1) - band
        shown = _extremes(values)
        upper.plot(times[shown], values[shown], color=PALETTE[0], linewidth=0.7)
    if len(columns) > 1:
        upper.set_yticks(-np.arange(len(columns)), labels, **AS_TEXT)
    else:
        upper.set_ylabel(labels[0], **AS_TEXT)
    shown = _extremes(scores)
    lower.plot(times[shown], scores[shown], color="0.25", linewidth=0.9)
    lower.axhline(detector.offset_, color=_ALARM, linestyle="--", linewidth=1, label="Threshold")
    ends = np.asarray(lower.convert_xunits(times[(runs(is_alarm) - [0, 1]).ravel()]))
    boxes = [[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in ends.reshape(-1, 2)]
    for axes in (upper, lower):
        place = axes.get_xaxis_transform()
        shades = PolyCollection(boxes, color=_ALARM, alpha=0.25, transform=place, label="Event")
        axes.add_collection(shades, autolim=False)
        axes.margins(x=0)
    if times.dtype.kind in "MO":
        locator, zone = lower.xaxis.get_major_locator(), getattr(times, "tz", None)
        lower.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    lower.set_ylabel("Score")
    lower.legend(loc="lower left", ncols=2, frameon=False)
    return upper, lower


def _times(X: Any, count: int) -> Any:
    if (maker := maker_of(X)) and maker.is_pandas_like():
        index = X.index.to_timestamp() if hasattr(X.index, "to_timestamp") else X.index
        if index.dtype.kind in "iufM":
            return index
    return np.arange(count)


def _extremes(values: Floats) -> Indices:
    """The lowest and the highest frame in each bin of a long series. They draw the same line."""
    if (size := len(values) // _MOST_BINS) < 4:
        return np.arange(len(values))
    whole = len(values) // size * size
    bins, gaps = values[:whole].reshape(-1, size), np.isnan(values[:whole]).reshape(-1, size)
    places = [
        np.where(gaps, np.inf, bins).argmin(axis=1),
        np.where(gaps, -np.inf, bins).argmax(axis=1),
    ]
    return np.concatenate(
        [np.unique(places + np.arange(0, whole, size)), np.arange(whole, len(values))]
    )
