"""``fit`` and ``partial_fit``, as every model of vectors runs them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from tqdm.auto import tqdm

from neuralgas import _core
from neuralgas._base import PrototypeModel
from neuralgas._parameters import as_generator, check_parameters
from neuralgas._types import Floats, Indices, Seed, Settings, Table

_in_training: dict[int, object] = {}
"""The ids of the estimators that are training. A lock on each would get in the way of pickle."""

_BUSY = "This model is already training. Let one fit or partial_fit end before the next begins."


class TrainableModel(PrototypeModel, ABC):
    """Makes training exclusive and all or nothing. A subclass says how to start and to fit."""

    shuffle: bool
    random_state: Seed
    verbose: bool
    callback: Callable[[Any], object] | None

    _stream_parameters: ClassVar["attrgetter[tuple[Any, ...]]"]
    """Reads the parameters whose change between two ``partial_fit`` calls takes effect."""

    _stream_parameters_seen: tuple[Any, ...] | None = None

    @abstractmethod
    def _fit(self, table: Table, random: np.random.Generator) -> None:
        """Call ``_start``, and train."""

    @abstractmethod
    def _start_stream(self, table: Table) -> None:
        """Call ``_start`` with settings that do not depend on the rows."""

    @abstractmethod
    def _stream_settings(self) -> Settings:
        """The settings with which a fitted model trains on, given its present parameters."""

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train from the start.

        If the call fails or is interrupted, the model is as it was before.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            float32 stays float32; everything else becomes float64.
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight 2 counts as two rows, and one of weight 0 as none.
        """
        if _in_training.setdefault(id(self), claim := object()) is not claim:
            raise RuntimeError(_BUSY)
        try:
            with self._starting_over():
                table = self._first_table(X, sample_weight)
                self._fit(table, as_generator(self.random_state))
                self.labels_ = self._winners(self._model, table)
        finally:
            del _in_training[id(self)]
        return self

    def partial_fit(
        self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on these rows, once each and in their order, from where training left off.

        The model is the same however a stream is cut into calls, and it keeps the precision of
        the first. The first call may hold a single row. If a row is refused, none is learned.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A row of weight 2 moves prototypes as far as two rows would. Weight 0 skips it.
        """
        if _in_training.setdefault(id(self), claim := object()) is not claim:
            raise RuntimeError(_BUSY)
        try:
            if "_model" in self.__dict__:
                table = self._table(X, sample_weight)
                self._model.check(table)
                if self._stream_parameters(self) != self._stream_parameters_seen:
                    self._follow_parameters()
                self.__dict__.pop("labels_", None)
                self._learn_once(table)
            else:
                with self._starting_over():
                    table = self._first_table(X, sample_weight)
                    self._start_stream(table)
                    self._stream_parameters_seen = self._stream_parameters(self)
                    self._learn_once(table)
        finally:
            del _in_training[id(self)]
        return self

    @contextmanager
    def _starting_over(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            check_parameters(self)
            for name in before:
                if name[-1] == "_":
                    delattr(self, name)
            self._stream_parameters_seen = None
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _first_table(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Table:
        table = self._table(X, sample_weight, reset=True)
        if table[1] is not None and not table[1].any():
            raise ValueError("Every sample_weight is zero. At least one row must count.")
        return table

    def _given_prototypes(self, init: Any, table: Table) -> Floats:
        """The prototypes in ``init``, in the rows' precision. None stands for none."""
        rows = table[0]
        if init is None:
            return rows[:0]
        try:
            prototypes: Floats = check_array(init, dtype=rows.dtype, input_name="init")
        except (TypeError, ValueError) as error:
            raise ValueError(f"init is not a matrix of prototypes: {error}") from error
        if prototypes.shape[1] != rows.shape[1]:
            raise ValueError(f"init has {prototypes.shape[1]} features, but X has {rows.shape[1]}.")
        return np.require(prototypes, requirements=["ALIGNED"])

    def _start(self, table: Table, settings: Settings, prototypes: Floats, edges: Indices) -> None:
        settings = settings | {"n_features": self.n_features_in_, "metric": self.metric}
        model = _core.Model(settings | self._search, prototypes, edges)
        model.check(table)
        self._model, self._settings = model, settings

    def _follow_parameters(self) -> None:
        check_parameters(self)
        if self.metric != self._settings["metric"]:
            raise ValueError(
                f"metric is {self.metric!r}, but the model was trained with "
                f"{self._settings['metric']!r}. Call fit to start over."
            )
        self._restore(self._settings | self._stream_settings(), self._model.state())
        self._stream_parameters_seen = self._stream_parameters(self)

    def _learn_once(self, table: Table) -> None:
        if self.verbose:
            with self._progress_bar(len(table[0])) as bar:
                self._model.learn(table, None, bar.update)
        else:
            self._model.learn(table)
        if self.callback is not None:
            self.callback(self)

    def _progress_bar(self, n_rows: int) -> "tqdm[Any]":
        name = type(self).__name__
        return tqdm(desc=name, total=n_rows, unit=" rows", unit_scale=True)

    def _seed(self, random: np.random.Generator) -> int | None:
        return int(random.integers(2**63)) if self.shuffle else None

    def _run_epochs(
        self, table: Table, n_epochs: int, epoch: Callable[[int, Callable[[int], Any]], object]
    ) -> None:
        """Call ``epoch(number, progress)`` until it returns True or the callback does."""
        bar = self._progress_bar(n_epochs * len(table[0])) if self.verbose else None
        try:
            for number in range(n_epochs):
                has_converged = epoch(number, int if bar is None else bar.update)
                self.n_epochs_ = number + 1
                verdict = None if self.callback is None else self.callback(self)
                if has_converged or verdict is True or verdict is np.True_:
                    break
        finally:
            if bar is not None:
                bar.close()
