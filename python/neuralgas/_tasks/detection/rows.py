"""Alarms for the rows of a table, or for the items of any model."""

from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from neuralgas._common.parameters import NONE, Rule, as_generator, check_parameters
from neuralgas._common.registry import estimator
from neuralgas._common.types import Floats, Indices, Seed
from neuralgas._input.arrays import evenly_spaced
from neuralgas._input.frames import series_as_frame
from neuralgas._input.measured import Measured
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import count_sequences
from neuralgas._input.vectors import (
    by_dense_blocks,
    check_first_rows,
    check_values,
    read_rows,
    refuse_errors,
)
from neuralgas._models.access import MODEL, prototypes_of
from neuralgas._models.vectors import VectorModel
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.space import Space
from neuralgas._tasks import codebook
from neuralgas._tasks.codebook import MOST_FEATURES, read_table, refuse_too_wide
from neuralgas._tasks.detection.alarms import Threshold
from neuralgas._tasks.detection.base import RATE, Detector, Watch
from neuralgas._tasks.detection.geometries import FINE, MOST_ROWS, NormalRows
from neuralgas._tasks.detection.memory import Memory, capacity_for
from neuralgas._tasks.wrapper import with_input_tags, with_own_options
from neuralgas._training.monitor import Monitor
from neuralgas._training.waste import idle_prototypes_expected

MEMORY = 8192
"""The rows that a detector keeps for ``partial_fit``."""
_MOST_SAMPLED = 65_536
"""The default model learns, and sets its threshold, from a sample of so many rows."""
_NO_MEMORY = (
    f"partial_fit remembers rows, so it needs plain vectors of at most {MOST_FEATURES:,} features. "
    "Call fit with the latest items instead."
)

_N_FOLDS = 5
_ENOUGH_HELD_OUT = 4000
"""Folds are held out in turn, until so many rows have been."""
_N_STRETCHES = 50
"""Each fold has so many stretches of the rows. Neighbors in time are alike, so single
rows would be too easy; and rows may be sorted, so whole parts would be too hard."""


@estimator
class PrototypeDetector(Detector):
    """Raises an alarm for a row that is far from the prototypes of normal rows.

    A row's *oddness* is its distance to those prototypes. The threshold comes from rows that the
    prototypes did not learn from, so new normal rows raise alarms at the rate that you ask for.
    The manual's page on monitoring has the formulas.

    Parameters
    ----------
    model : neuralgas model
        A model whose distance to the nearest prototype is the oddness. A clone of it is fitted.
        In scikit-learn's ``FrozenEstimator`` it is used as it is, and ``fit`` then needs rows
        that are new to it. None takes four codebooks, on features that the detector
        standardizes itself. They learn from a sample of 4,096 rows, which may hold a few
        outliers.

    Attributes
    ----------
    model_ : fitted model
        The model that holds the prototypes. It exists only if a model was given.

    See Also
    --------
    SequenceDetector : The same for the frames of a time series.

    References
    ----------
    - Hill, B. (1975). A simple general approach to inference about the tail of a distribution.

    Examples
    --------
    >>> import numpy as np
    >>> import neuralgas as ng
    >>> normal = np.random.default_rng(0).normal(size=(2000, 3))
    >>> detector = ng.PrototypeDetector(random_state=0).fit(normal)
    >>> detector.predict([[0, 0, 0], [0, 9, 0]]).tolist()
    [1, -1]
    >>> int(detector.explain([[0, 9, 0]]).argmax())
    1
    """

    model: Any = None
    _: KW_ONLY
    false_alarm_rate: float = 0.01
    random_state: Seed = None
    n_threads: int | None = None
    verbose: bool = False

    _own_rules: ClassVar[dict[str, Rule]] = {"model": MODEL | NONE, "false_alarm_rate": RATE}

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn what is normal, and set the threshold. A call that fails changes nothing."""
        check_parameters(self)
        if self.model is None and isinstance(X, Measured):
            return self._fit_measured(X)
        X, random = series_as_frame(X), as_generator(self.random_state)
        if self.model is None:
            rows = self._first_rows(X)
            X = rows.sample(capacity_for(rows.width, _MOST_SAMPLED), random).values
        fitted = self._learned(X, random, self.verbose)
        if self.model is not None:
            rows = prototypes_of(fitted["model_"]).read_training(X)
        watch = fitted["_state"]
        if self._can_remember(rows, fitted):
            capacity = capacity_for(rows.width, MEMORY)
            kept = X if self.model is None else rows.sample(capacity, random).values
            watch = replace(
                watch, memory=Memory.of(evenly_spaced(kept, capacity), capacity, random)
            )
        return self._set_fitted(**fitted | rows.reader.attributes() | {"_state": watch})

    def partial_fit(self, X: Any, y: None = None) -> Self:
        """Follow a stream of rows, however it is cut.

        The detector remembers the latest 8,192 rows, and learns again from them after every 1,024.
        A strong anomaly is not learned until it has lasted 1,024 rows.
        """
        return self._follow(X)

    def _take_in(self, X: Any) -> Self:
        if "_state" not in self.__dict__:
            return self._start_stream(series_as_frame(X))
        if (memory := self._state.memory) is None:
            raise ValueError(_NO_MEMORY)
        refuse_errors(rows := self._read(X))
        check_values(rows, Space(rows.width), is_single=memory.values.dtype == np.float32)
        if self._state.normal is None:
            np.asarray(self._oddness(rows))  # what the model's metric refuses must not be kept
        for block in rows.dense_blocks():
            self._learn_stream(block.values)
        return self

    def _fit_measured(self, X: Measured) -> Self:
        """The default codebook learns from half of the rows, and the others set the threshold."""
        is_out, reader = _folds(len(X), 2) == 1, Reader.of(self, is_fitting=True)
        if len(X) < 4:
            raise ValueError(f"X has {len(X)} rows, and a detector of Measured rows needs 4.")
        rows = read_table(reader, X, None)
        found = codebook.draft(
            rows.picked(np.flatnonzero(~is_out)), as_generator(self.random_state), FINE
        )
        twin = (
            clone(self).set_params(model=FrozenEstimator(found.model(rows.reader))).fit(X[is_out])
        )
        return self._set_fitted(
            **{n: v for n, v in vars(twin).items() if n not in self.get_params()}
        )

    def _start_stream(self, X: Any) -> Self:
        """The memory starts empty, and nothing raises an alarm before the first refit."""
        check_parameters(self)
        random = as_generator(self.random_state)
        if isinstance(self.model, FrozenEstimator):
            rows = prototypes_of(self.model).read(X)
        elif isinstance(self.model, VectorModel | None):
            rows = self._first_rows(X)
        else:
            raise ValueError(_NO_MEMORY)
        first = next(rows.dense_blocks()).values[:1]
        draft = type(self)(**self.get_params(deep=False))
        with idle_prototypes_expected():
            fitted = self._learned(Rows(first, rows.reader) if self.model else first, random)
        if not self._can_remember(rows, fitted):
            raise ValueError(_NO_MEMORY)
        empty = Memory.of(first[:0], capacity_for(rows.width, MEMORY), random)
        fitted |= rows.reader.attributes() | {"_state": replace(fitted["_state"], memory=empty)}
        draft._set_fitted(**fitted).partial_fit(rows)
        return self._set_fitted(**{name: vars(draft)[name] for name in fitted})

    def _first_rows(self, X: Any) -> Rows:
        reader = Reader.of(self, is_fitting=True)
        rows = read_rows(reader._replace(allows_missing=get_tags(self).input_tags.allow_nan), X)
        refuse_errors(rows)
        refuse_too_wide(rows)
        check_first_rows(rows, Space(rows.width))
        return rows

    def _can_remember(self, rows: Rows, fitted: dict[str, Any]) -> bool:
        has_vectors = self.model is None or prototypes_of(fitted["model_"]).vectors is not None
        return has_vectors and rows.errors is None and rows.is_table and rows.width <= MOST_FEATURES

    def _learned(
        self, X: Any, random: np.random.Generator, verbose: bool = False
    ) -> dict[str, Any]:
        """The fitted attributes, without a memory."""
        if isinstance(self.model, FrozenEstimator):
            normal, fitted = None, {"model_": self.model}
            prototypes = prototypes_of(self.model)
            held_out = np.asarray(_distances(prototypes, prototypes.read(X)))[:, 0]
        elif self.model is None:
            learn = partial(NormalRows.learned, random=random, n_threads=self.n_threads)
            reader = Reader("", n_threads=self.n_threads)
            if len(X) >= MOST_ROWS + _ENOUGH_HELD_OUT // 2:
                # The model takes only a sample anyway, so the other rows test this very model.
                is_out = _folds(len(X), max(len(X) // MOST_ROWS, 2)) > 0
                normal, fitted = learn(X[~is_out]), {}
                held_out = normal.oddness(Rows(X[is_out], reader))[:, 0]
            else:
                normal, fitted = learn(X), {}
                held_out = _held_out(
                    len(X), lambda out: learn(X[~out]).oddness(Rows(X[out], reader))[:, 0], verbose
                )
        else:
            model = partial(with_own_options, self, self.model, int(random.integers(2**31)))
            normal, fitted = None, {"model_": model().fit(X)}
            takes_sequences = get_tags(self.model).input_tags.three_d_array
            count = count_sequences(X) if takes_sequences else len(fitted["model_"].labels_)
            if takes_sequences and count < 2:
                raise ValueError(
                    "The threshold needs a sequence that the model did not learn from, so pass "
                    "several. For one long series, use SequenceDetector."
                )
            held_out = _held_out(count, partial(_oddness_without, model, X), verbose=False)
        threshold = Threshold.of(held_out, self.false_alarm_rate)
        return fitted | {"_state": Watch(normal, threshold, None)}

    def _relearned(
        self, full: Floats, memory: Memory, random: np.random.Generator
    ) -> dict[str, Any]:
        oddness = self._oddness(Rows(full, self._reader()))[:, 0]
        kept = full[~self._state.threshold.short_anomalies(oddness)]
        with idle_prototypes_expected():
            fitted = self._learned(Rows(kept, self._reader()) if self.model else kept, random)
        return fitted | {"_state": replace(fitted["_state"], memory=memory)}

    def _reader(self) -> Reader:
        is_default = self._state.normal is not None
        return Reader.of(self) if is_default else prototypes_of(self.model_).reader

    def _read(self, X: Any) -> Rows:
        if self._state.normal is None:
            return prototypes_of(self.model_).read(series_as_frame(X))
        refuse_errors(rows := read_rows(self._reader(), series_as_frame(X)))
        return rows

    def _oddness(self, rows: Rows) -> Any:
        if (normal := self._state.normal) is None:
            return _distances(prototypes_of(self.model_), rows)
        return rows.by_row(partial(by_dense_blocks, normal.oddness), 1, rows.dtype)

    def _parts(self, rows: Rows) -> Any:
        if (normal := self._state.normal) is not None:
            work = partial(_shared_out, normal.oddness, normal.squared_gaps)
            return rows.by_row(partial(by_dense_blocks, work), rows.width, rows.dtype)
        if (prototypes := prototypes_of(self.model_)).vectors is None:
            raise ValueError("explain needs features, and the model has only dissimilarities.")
        work = partial(
            _shared_out, partial(_distances, prototypes), partial(_squared_gaps, prototypes)
        )
        return rows.by_row(partial(by_dense_blocks, work), rows.width, rows.dtype)

    def _culprits(self, rows: Rows, peaks: Indices) -> Indices:
        if self._state.normal is None and prototypes_of(self.model_).vectors is None:
            return np.full(len(peaks), -1)
        parts = self._parts(rows.take(peaks)) if rows.is_table else self._parts(rows)[peaks]
        return np.asarray(parts.argmax(axis=1))

    def _complete_loading(self) -> None:
        """Scoring a row of the memory shows whether the parts fit together."""
        if self._state.normal and not self._state.memory:
            raise ValueError("The detector's memory is missing.")
        if memory := self._state.memory:
            self._oddness(self._read(Rows(memory.values[:1] * 0 + 1, self._reader())))

    def __sklearn_tags__(self) -> Tags:
        return with_input_tags(super().__sklearn_tags__(), self.model)


def _folds(count: int, n_folds: int) -> Indices:
    return np.arange(count) * min(count, _N_STRETCHES * n_folds) // count % n_folds


def _held_out(
    count: int, oddness_of: Callable[[NDArray[np.bool_]], Floats], verbose: bool
) -> Floats:
    """The oddness of items by models that did not learn from them, one fold at a time."""
    most = _N_FOLDS if count > 1000 else 2 * _N_FOLDS  # small folds for few rows
    folds = _folds(count, most)
    n_folds = min(count, most, -(-_ENOUGH_HELD_OUT * most // count)) if count > 1 else 0
    parts: list[Floats] = [np.zeros(0)]
    with Monitor("Threshold" if verbose else None).run(n_folds) as progress:
        for fold in range(n_folds):
            parts.append(oddness_of(folds == fold))
            if progress:
                progress(1)
    return np.concatenate(parts)


def _oddness_without(model: Callable[[], Any], X: Any, is_out: NDArray[np.bool_]) -> Floats:
    """Items are held out by a weight of 0, which works for every kind of input."""
    prototypes = prototypes_of(model().fit(X, sample_weight=1.0 - is_out))
    rows = prototypes.read_training(X)
    is_out = is_out if rows.layout is None else is_out.repeat(rows.layout.lengths)
    return np.asarray(np.asarray(_distances(prototypes, rows))[is_out, 0])


def _distances(prototypes: Prototypes, rows: Rows) -> Any:
    return prototypes.nearest(rows, 1, indices=False).distances


def _shared_out(
    oddness: Callable[[Rows], Any], weights: Callable[[Rows], Any], chunk: Rows
) -> Floats:
    """Divides each row's oddness among its features, a block of rows at a time."""

    def parts(block: Rows) -> Floats:
        table = weights(block) + 1e-300
        return np.asarray(oddness(block) * (table / table.sum(axis=1, keepdims=True)), block.dtype)

    return np.asarray(chunk.by_blocks(parts))


def _squared_gaps(prototypes: Prototypes, chunk: Rows) -> Floats:
    return np.square(prototypes.gaps(chunk), dtype=np.float64)
