"""What the two detectors share: the answers that follow from an oddness and a threshold."""

from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin

from neuralgas._common.parameters import POSITIVE, Rule, check_parameters
from neuralgas._common.registry import record
from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import is_clean
from neuralgas._input.frames import like_rows_of, table_like
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._storage.estimator import Estimator
from neuralgas._tasks.detection.alarms import Threshold, runs
from neuralgas._tasks.detection.memory import Memory

RATE = Rule("a number above 0 and at most 0.5", lambda v: POSITIVE.accepts(v) and v <= 0.5)


@record
class Watch:
    """All that a detector has learned."""

    normal: Any
    """The prototypes of normal data, unless they are those of the detector's ``model_``."""
    threshold: Threshold
    memory: Memory | None


class Detector(OutlierMixin, Estimator):
    """A subclass reads its input, measures oddness, and learns from a full memory."""

    _own_rules: ClassVar[dict[str, Rule]] = {"false_alarm_rate": RATE}
    _state: Watch

    @property
    def offset_(self) -> float:
        """float: The threshold. A score below it raises an alarm."""
        return -self._state.threshold.level

    def score_samples(self, X: Any) -> Any:
        """Score each row or frame, so that a low score is an odd one.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            Minus the oddness.
        """
        return self._answers(X, "score")

    def decision_function(self, X: Any) -> Any:
        """Compute each score less the threshold ``offset_``.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            A value for each row or frame, which is negative for an alarm.
        """
        return self._answers(X, "decision")

    def predict(self, X: Any) -> Any:
        """Decide which rows or frames raise an alarm.

        Returns
        -------
        ndarray of shape (n_rows,), or one for each series
            -1 for an alarm, and 1 for a normal row or frame.
        """
        return self._answers(X, "prediction")

    def explain(self, X: Any) -> Any:
        """Find each feature's part in the oddness of each row or frame.

        Returns
        -------
        ndarray of shape (n_rows, n_features), or one for each series
            The parts. They are not negative, and those of a row sum to minus its score.
        """
        self._check_fitted()
        rows = self._read(X)
        return like_rows_of(X, rows.nested(self._parts(rows)))

    def events(self, X: Any) -> Any:
        """List each run of alarms as one event.

        The columns are ``start`` and ``stop``; ``strength``, which is the highest oddness
        divided by the threshold; and ``channel``, which is the feature with the largest part in
        that oddness. For an array, ``X[start:stop]`` is the event. With pandas, it is
        ``X.loc[start:stop]``.

        Returns
        -------
        structured array or data frame of shape (n_events,), or one for each series
            A line for each event. It is a data frame, with the names of the channels, if X is
            one.
        """
        self._check_fitted()
        rows, level = self._read(X), self._state.threshold.level
        oddness = np.asarray(self._oddness(rows))[:, 0]
        bounds = np.array([0, len(oddness)]) if rows.layout is None else rows.layout.bounds
        is_single, tables = rows.layout is None or rows.layout.form == "single", []
        for number, (first, end) in enumerate(pairwise(bounds)):
            spans = runs(oddness[first:end] > level)
            peaks = np.array([a + oddness[a:b].argmax() for a, b in first + spans], np.int64)
            columns = {"start": spans[:, 0], "stop": spans[:, 1]}
            columns["strength"] = oddness[peaks] / max(level, 1e-6)
            columns["channel"] = self._culprits(rows, peaks) if len(peaks) else peaks
            tables.append(table_like(X if is_single else X[number], columns))
        return tables[0] if is_single else tables

    def _answers(self, X: Any, kind: str, **options: bool) -> Any:
        self._check_fitted()
        rows, level = self._read(X), self._state.threshold.level
        answers = self._oddness(rows, **options)[:, 0]
        # In place, since the answers of a long series are all the memory that it needs.
        answers *= -1
        if kind != "score":
            answers += level
        if kind == "prediction":
            answers = np.where(answers < 0, -1, 1)
        return like_rows_of(X, rows.nested(answers), kind)

    def _follow(self, X: Any) -> Self:
        """``partial_fit``. A context manager would take longer than keeping one row."""
        self._claim()
        try:
            return self if self._absorbs(X) else self._take_in(X)
        finally:
            self._release()

    def _absorbs(self, X: Any) -> bool:
        """Adds a small plain array straight to the memory, and returns whether it could."""
        watch: Any = self.__dict__.get("_state")
        return bool(
            is_clean(X)
            and watch
            and watch.normal
            and X.shape[1] == watch.memory.values.shape[1]
            and "feature_names_in_" not in self.__dict__
            and len(X) < 64
            and abs(X).max() < 1e15
            and watch.memory.absorbs(X)
        )

    def _learn_stream(self, rows: Floats) -> Self:
        """Remembers the rows, and learns again whenever they fill the memory."""
        while (memory := self._state.memory) and not memory.absorbs(rows):
            check_parameters(self)
            full, rows = memory.filled(rows)
            random = np.random.default_rng(memory.seed)
            following = Memory.of(full, memory.capacity, random)
            self.__dict__.update(self._relearned(full, following, random))
        return self

    def _reader(self) -> Reader:
        return Reader.of(self)

    def _take_in(self, X: Any) -> Self:
        """Checks any piece of a stream, and hands it to ``_learn_stream``."""
        raise NotImplementedError

    def _read(self, X: Any) -> Rows:
        raise NotImplementedError

    def _oddness(self, rows: Rows) -> Any:
        """The oddness of each row, as an array of one column."""
        raise NotImplementedError

    def _parts(self, rows: Rows) -> Any:
        raise NotImplementedError

    def _culprits(self, rows: Rows, peaks: Indices) -> Indices:
        """The feature with the largest part in each of these rows."""
        raise NotImplementedError

    def _relearned(
        self, full: Floats, memory: Memory, random: np.random.Generator
    ) -> dict[str, Any]:
        """The fitted attributes after learning from a full memory, without its short anomalies."""
        raise NotImplementedError
