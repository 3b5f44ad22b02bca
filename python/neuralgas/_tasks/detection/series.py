"""Alarms for the frames of a time series."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from neuralgas._common.parameters import FLAG, NONE, Rule, as_generator, check_parameters, integer
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats, Indices, Seed
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.series import read_series, with_series_tags
from neuralgas._tasks.detection.alarms import Threshold, runs
from neuralgas._tasks.detection.base import RATE, Detector, Watch
from neuralgas._tasks.detection.memory import Memory, capacity_for
from neuralgas._tasks.detection.windows import SIZES, NormalFrames
from neuralgas._training.monitor import Monitor

MEMORY = 16_384
"""The frames that a detector keeps for ``partial_fit``, unless ``fit`` learned from more."""
_MOST_FRAMES = 65_536
"""Longer recordings are learned from in evenly spaced stretches of so many frames in all."""
_N_STRETCHES = 32
_LEAST_FRAMES = 12
_LEAST_LEVEL = 0.25
"""The lowest threshold. A signal without any noise would otherwise alarm at the least change."""
_SEAM = np.inf
"""A frame of this value parts two recordings in the memory. Users' frames never hold it."""

_SIZE = integer(2, 1_000_000)
_SIZES = Rule(
    "a list of such",
    lambda v: isinstance(v, Sequence | np.ndarray) and len(v) > 0 and all(map(_SIZE.accepts, v)),
)


@estimator
class SequenceDetector(Detector):
    """Raises an alarm for the frames of a series that look unlike those of normal recordings.

    A *frame* holds the values of all channels at one time. The detector looks at each channel
    through windows of several lengths, and learns prototypes of their values, their shapes and
    their statistics. A frame's *oddness* says how unusually far the windows around it are from
    those prototypes. The manual's page on monitoring has the formulas.

    Parameters
    ----------
    window_sizes : int or list of int
        The lengths of the windows, in frames. The default is those of 16, 32, 64, 128 and 256
        that fit six times into the training frames.
    causal : bool
        Whether a frame's score depends on the past alone. A stream can then be scored in
        pieces, with ``continue_context=True``.

    Attributes
    ----------
    window_sizes_ : ndarray of shape (n_sizes,)
        The lengths of the windows in use. Those above 16 are rounded, so that they have at most
        16 equal parts.
    context_ : ndarray of shape (n_frames, n_channels)
        The latest frames that were scored with ``continue_context=True``.
    n_scored_ : int
        The number of frames that have been scored in that way.

    See Also
    --------
    PrototypeDetector : The same for rows. It also notices broken relations between features.
    neuralgas.plot.alarms : Draws a series with its scores and its events.

    References
    ----------
    - Hill, B. (1975). A simple general approach to inference about the tail of a distribution.

    Examples
    --------
    >>> import numpy as np
    >>> import neuralgas as ng
    >>> series = np.sin(np.arange(6000) / 5) + np.random.default_rng(0).normal(0, 0.05, 6000)
    >>> series[5000:5030] = 0
    >>> detector = ng.SequenceDetector(random_state=0).fit(series[:4000])
    >>> 4980 < int(detector.score_samples(series).argmin()) < 5050
    True
    """

    _: KW_ONLY
    window_sizes: int | Sequence[int] | None = None
    false_alarm_rate: float = 0.01
    causal: bool = False
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _own_rules: ClassVar[dict[str, Rule]] = {
        "window_sizes": _SIZE | _SIZES | NONE,
        "false_alarm_rate": RATE,
        "causal": FLAG,
    }

    @property
    def window_sizes_(self) -> Indices:
        sizes: Indices = self._state.normal.sizes
        return sizes

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn what is normal from one or more recordings. A call that fails changes nothing."""
        check_parameters(self)
        rows, random = (
            read_series(Reader.of(self, is_fitting=True), X),
            as_generator(self.random_state),
        )
        longest = max(self._sizes() or [2])
        most = max(capacity_for(rows.width, _MOST_FRAMES), 8 * longest)
        frames = _joined(rows, _stretches(_recordings(rows), most, 8 * longest))
        if len(rows) < _LEAST_FRAMES or len(rows) < 4 * longest or _longest(rows) < longest:
            raise ValueError(
                f"X has {len(rows)} frames, and at most {_longest(rows)} in "
                f"a recording. It needs {max(_LEAST_FRAMES, 4 * longest)} in all, and {longest} in "
                "one. Pass more frames, or shorter window_sizes."
            )
        if np.isnan(frames).all(where=frames != _SEAM):
            raise ValueError("X holds nothing but NaN.")
        capacity = max(self._capacity(rows.width), len(frames))
        with Monitor("Windows" if self.verbose else None).step(len(rows)):
            state = self._learned(
                frames, frames[:, 0] != _SEAM, Memory.of(frames, capacity, random), random
            )
        return self._set_fitted(**rows.reader.attributes(), **state, **_no_context(frames))

    def partial_fit(self, X: Any, y: None = None) -> Self:
        """Follow a stream of frames, however it is cut. Each series of a list starts afresh.

        The detector remembers the latest 16,384 frames, and learns again from them after every
        2,048. A strong anomaly is not learned until it has lasted 2,048 frames.
        """
        return self._follow(X)

    def _take_in(self, X: Any) -> Self:
        if "_state" in self.__dict__:
            memory: Any = self._state.memory
            rows = read_series(self._reader(), X, memory.values.dtype)
        else:
            check_parameters(self)
            rows, random = (
                read_series(Reader.of(self, is_fitting=True), X),
                as_generator(self.random_state),
            )
            first = rows.values[:1]
            memory = Memory.of(first[:0], self._capacity(rows.width), random)
            state = self._learned(first, np.ones(1, bool), memory, random)
            self._set_fitted(**rows.reader.attributes(), **state, **_no_context(first))
        assert rows.layout is not None
        return self._learn_stream(
            rows.values if rows.layout.is_stream else _joined(rows, _recordings(rows))
        )

    def score_samples(self, X: Any, *, continue_context: bool = False) -> Any:
        """Score each row or frame, so that a low score is an odd one.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            Minus the oddness.
        """
        return self._answers(X, "score", continue_context=continue_context)

    def decision_function(self, X: Any, *, continue_context: bool = False) -> Any:
        """Compute each score less the threshold ``offset_``.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            A value for each row or frame, which is negative for an alarm.
        """
        return self._answers(X, "decision", continue_context=continue_context)

    def predict(self, X: Any, *, continue_context: bool = False) -> Any:
        """Decide which rows or frames raise an alarm.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            -1 for an alarm, and 1 for a normal row or frame.
        """
        return self._answers(X, "prediction", continue_context=continue_context)

    def _sizes(self) -> list[int] | None:
        return None if self.window_sizes is None else np.unique(self.window_sizes).tolist()

    def _capacity(self, width: int) -> int:
        return max(capacity_for(width, MEMORY), 32 * max(self._sizes() or [0]))

    def _learned(
        self, frames: Floats, is_kept: Any, memory: Memory, random: np.random.Generator
    ) -> dict[str, Any]:
        normal, held_out = NormalFrames.learned(
            frames, runs(is_kept), self._sizes(), bool(self.causal), random, self.n_threads
        )
        threshold = Threshold.of(held_out, self.false_alarm_rate, normal.likeness)
        threshold = replace(threshold, level=max(threshold.level, _LEAST_LEVEL))
        return {"_state": Watch(normal, threshold, memory)}

    def _relearned(
        self, full: Floats, memory: Memory, random: np.random.Generator
    ) -> dict[str, Any]:
        is_kept = full[:, 0] != _SEAM
        if not is_kept.any():
            return {"_state": Watch(self._state.normal, self._state.threshold, memory)}
        oddness = self._state.normal.oddness(full, runs(is_kept).tolist(), self.n_threads)[:, 0]
        is_kept[is_kept] = ~self._state.threshold.short_anomalies(oddness)
        return self._learned(full, is_kept, memory, random)

    def _read(self, X: Any) -> Rows:
        return read_series(self._reader(), X)

    def _oddness(self, rows: Rows, *, continue_context: bool = False) -> Any:
        if continue_context:
            return self._continued(rows)
        return self._state.normal.oddness(rows.values, self._whole(rows), self.n_threads)

    def _parts(self, rows: Rows) -> Any:
        return self._state.normal.oddness(
            rows.values, self._whole(rows), self.n_threads, by_channel=True
        )

    def _whole(self, rows: Rows) -> list[tuple[int, int]]:
        """The recordings, each of which must hold a window."""
        recordings, least = _recordings(rows), int(self._state.normal.sizes[0])
        if (shortest := min(stop - start for start, stop in recordings)) < least:
            raise ValueError(
                f"A series has {shortest} frames, and the shortest window has {least}. To score a "
                "stream in short pieces, use causal=True and pass continue_context=True."
            )
        return recordings

    def _continued(self, rows: Rows) -> Floats:
        normal: NormalFrames = self._state.normal
        if not (normal.is_causal and rows.layout and rows.layout.is_stream):
            raise ValueError(
                "continue_context needs a detector fitted with causal=True, and one series."
            )
        known = self.context_
        frames = np.concatenate([known, rows.values])
        stretch = (0, self.n_scored_ - len(known), len(known), len(frames), len(frames))
        oddness = normal.core.oddness(frames, [stretch], True, False, self.n_threads)
        # The windows of a stream grow with its memory, so enough is kept for the longest.
        kept = frames[-max(normal.core.history, 3 * SIZES[-1]) :].copy()
        self.__dict__.update(context_=kept, n_scored_=self.n_scored_ + len(rows))
        return oddness.astype(rows.dtype, copy=False)

    def _culprits(self, rows: Rows, peaks: Indices) -> Indices:
        normal: NormalFrames = self._state.normal
        start, stop = next(ends for ends in _recordings(rows) if ends[1] > peaks[0])
        stretches = [(start, 0, peak, peak + 1, stop) for peak in peaks.tolist()]
        parts = normal.core.oddness(rows.values, stretches, normal.is_causal, True, self.n_threads)
        return np.asarray(parts.argmax(axis=1))

    def _complete_loading(self) -> None:
        memory: Any = self._state.memory
        widths = {len(self._state.normal.channels), memory.values.shape[1], self.context_.shape[1]}
        if widths != {self.n_features_in_} or self._state.normal.core.history < 0:
            raise ValueError("The detector's parts have different channels.")

    def __sklearn_tags__(self) -> Tags:
        return with_series_tags(super().__sklearn_tags__())


def _no_context(frames: Floats) -> dict[str, Any]:
    return {"context_": frames[:0].copy(), "n_scored_": 0}


def _recordings(rows: Rows) -> list[tuple[int, int]]:
    assert rows.layout is not None
    return list(pairwise(rows.layout.bounds.tolist()))


def _longest(rows: Rows) -> int:
    return max(stop - start for start, stop in _recordings(rows))


def _stretches(recordings: list[tuple[int, int]], most: int, least: int) -> list[tuple[int, int]]:
    """The recordings, or evenly spaced stretches of them with about ``most`` frames in all."""
    if (total := recordings[-1][1]) <= most:
        return recordings
    length = max(most // _N_STRETCHES, least)
    pieces = [
        (at, min(at + length, stop))
        for start, stop in recordings
        for at in range(start, stop, length)
    ]
    chosen = np.linspace(0, len(pieces) - 1, max(len(pieces) * most // total, 1)).round()
    return [pieces[int(at)] for at in chosen]


def _joined(rows: Rows, recordings: list[tuple[int, int]]) -> Floats:
    """The recordings with a seam before each. Only the last of one series goes on in a stream."""
    seam = np.full((1, rows.width), _SEAM, rows.dtype)
    parts = [part for start, stop in recordings for part in (seam, rows.values[start:stop])]
    assert rows.layout is not None
    return np.concatenate(parts[1:] if rows.layout.is_stream else [*parts, seam])
