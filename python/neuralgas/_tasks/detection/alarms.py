"""From oddness to alarms: the threshold, and the runs of rows that pass it."""

import math

import numpy as np
from numpy.typing import NDArray

from neuralgas._common.registry import record
from neuralgas._common.types import Floats, Indices

_TAIL = 16
"""A quantile with fewer values than this above it is read from a tail fitted to so many."""

_STRONG = 0.5
"""An event is strong if its peak passes the threshold by this share of the way from the median to
the threshold, in logarithms. Few false alarms do, so the threshold hardly misses them."""
_LULL = 8
"""Alarms with at most so many quiet rows between them belong to one anomaly."""
_PATIENCE = 8
"""An anomaly is short while it fills less than the memory divided by this."""


@record
class Threshold:
    level: float
    """An oddness above it raises an alarm."""
    median: float

    @classmethod
    def of(cls, held_out: Floats, rate: float, likeness: float | None = None) -> Threshold:
        """The level that this share of new rows pass, from the oddness of rows not learned from.

        In a series, ``likeness`` frames in a row are alike, and count as one.
        """
        ordered = np.sort(held_out.astype(np.float64))[::-1]
        if len(ordered) < 2:
            return cls(float(np.finfo(np.float32).max), 1.0)
        # A new row passes the k-th largest of n with the probability k / (n + 1).
        rank, count = (
            rate * (len(ordered) + 1),
            min(round(_TAIL * (likeness or 1)), len(ordered) // 2),
        )
        level = float(np.interp(rank - 1, np.arange(len(ordered)), ordered))
        if rank < count and ordered[count] > 0:
            # The tail is taken to be a power law, with Hill's estimate of its exponent.
            slope = np.log(ordered[:count] / ordered[count]).mean()
            fitted = ordered[count] * math.exp(min(slope * math.log((count + 1) / rank), 30))
            # Among alike rows the tail reaches far into the bulk, which may hide a heavy end.
            level = float(max(fitted, level) if likeness else fitted)
        # Rounding must not lift a row that equals the normal ones above the level.
        return cls(float(np.float32(level * (1 + 1e-5))), float(np.median(ordered)))

    def short_anomalies(self, oddness: Floats) -> NDArray[np.bool_]:
        """Which rows of a stream's memory must not be learned as normal."""
        is_alarm, is_left_out = oddness > self.level, np.zeros(len(oddness), bool)
        fence = self.level * (self.level / (self.median or self.level or 1)) ** _STRONG
        for start, stop in runs(is_alarm, _LULL):
            if stop - start < len(oddness) / _PATIENCE and oddness[start:stop].max() > fence:
                is_left_out[start:stop] = is_alarm[start:stop]
        return is_left_out


def runs(mask: NDArray[np.bool_], lull: int = 0) -> Indices:
    """The start and the stop of each run of True. Gaps of up to ``lull`` do not end a run."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    is_kept = np.ones(len(edges), bool)
    is_kept[1:-1] = (edges[2::2] - edges[1:-1:2] > lull).repeat(2)
    return edges[is_kept].reshape(-1, 2).astype(np.int64)
