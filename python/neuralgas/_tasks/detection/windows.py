"""The model of normal frames: prototypes of each channel's windows, at several lengths."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from neuralgas import _core
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._tasks.windows import channels_of

SIZES = (16, 32, 64, 128, 256)
"""The default lengths of windows. One of them is about a period of any signal that has at most a
few hundred frames in one."""
_WINDOWS_IN_TRAINING = 6
"""A default length must fit so many times into the training frames."""

_POINTS = 16
"""A longer window is averaged down to at most so many points."""
_OVERLAP = 8
"""So many windows of one length cover each frame."""
_PROTOTYPES = (32, 1024)
"""A codebook's share of the second number, which all channels divide among them, but at least the
first and at most a quarter."""


@record
class NormalFrames:
    scales: Indices
    """For each length of windows: its points, the frames in a point, and the hop."""
    channels: Doubles
    normals: Floats
    prototypes: Floats
    is_causal: bool

    @classmethod
    def learned(
        cls,
        frames: Floats,
        recordings: Indices,
        sizes: Any,
        is_causal: bool,
        random: np.random.Generator,
        n_threads: int | None,
    ) -> tuple[Self, Floats]:
        """With it, the oddness of each frame by prototypes that did not learn from its stretch.

        ``recordings`` holds the start and the stop of each. Frames outside them are ignored.
        """
        lengths = np.diff(recordings)[:, 0]
        scales = np.array([_scale(size) for size in sizes or _default_sizes(lengths)], np.int64)
        is_used = np.zeros(len(frames), bool)
        for start, stop in recordings:
            is_used[start:stop] = True
        channels = channels_of(
            frames if is_used.all() else np.where(is_used[:, None], frames, np.nan)
        )
        least, total = _PROTOTYPES
        draws = random.random(min(max(total // frames.shape[1], least), total // 4)).tolist()
        found = _core.learn_normal_windows(
            frames, recordings.tolist(), scales, channels, draws, is_causal, n_threads
        )
        normal = cls(scales, channels, found.normals, found.prototypes, is_causal)
        return normal, found.oddness[is_used & ~np.isnan(frames).all(axis=1)]

    @property
    def sizes(self) -> Indices:
        return np.asarray(self.scales[:, 0] * self.scales[:, 1])

    @property
    def likeness(self) -> float:
        """About so many frames in a row have a like oddness."""
        return max(float(self.sizes.mean()) / (5 if self.is_causal else 2.5), 1)

    @cached_property
    def core(self) -> _core.FrameScorer:
        return _core.FrameScorer(self.scales, self.channels, self.normals, self.prototypes)

    def oddness(
        self, frames: Floats, recordings: Any, n_threads: int | None, *, by_channel: bool = False
    ) -> Floats:
        """The oddness of all frames, as one column or as a part for each channel."""
        stretches = [(start, 0, start, stop, stop) for start, stop in recordings]
        return self.core.oddness(frames, stretches, self.is_causal, by_channel, n_threads)


def _default_sizes(lengths: Indices) -> list[int]:
    longest = min(lengths.sum() / _WINDOWS_IN_TRAINING, np.median(lengths.repeat(lengths)) / 2)
    return [size for size in SIZES if size <= longest] or [max(int(longest), 2)]


def _scale(size: int) -> tuple[int, int, int]:
    span = -(-size // _POINTS)
    points = round(size / span)
    return points, span, max(points * span // _OVERLAP, 1)
