"""``fit`` and ``partial_fit``, as every model of vectors runs them."""

from abc import abstractmethod
from collections.abc import Callable
from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_array

from neuralgas._core import MAX_VALUES
from neuralgas._fitting import Progress, Record
from neuralgas._graph import NO_EDGES
from neuralgas._input import refuse_all_zero
from neuralgas._large.chunks import aligned, dense_parts
from neuralgas._large.input import check_first_rows, largest_value
from neuralgas._parameters import as_generator, check_parameters, parameter_names
from neuralgas._tables import refuse_empty_columns
from neuralgas._types import Floats, Indices, Settings, Sums, Supervision, Table
from neuralgas._vectors.base import VectorModel
from neuralgas._vectors.supervision import LabeledRows

_NOT_OF_STREAMS = {
    *("mode", "n_epochs", "tol", "init", "shuffle", "random_state"),
    *("missing", "n_threads", "verbose", "callback"),
}
"""These either serve ``fit`` alone, or are read anew in each call."""


class TrainableModel(VectorModel):
    """A subclass says how to start and how to fit."""

    init: Any

    _stream_parameters: ClassVar["attrgetter[tuple[Any, ...]]"]
    """Reads the parameters whose change between two ``partial_fit`` calls takes effect."""

    _stream_parameters_seen: tuple[Any, ...] | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        names = {*parameter_names(cls)} - _NOT_OF_STREAMS
        cls._stream_parameters = attrgetter("metric", *sorted(names - {"metric"}))

    @abstractmethod
    def _fit(self, table: Table, random: np.random.Generator) -> Indices:
        """Call ``_start``, train, and return the winners."""

    @abstractmethod
    def _start_stream(self, table: Table) -> None:
        """Call ``_start`` with settings that do not depend on the rows."""

    @abstractmethod
    def _stream_settings(self) -> Settings:
        """The settings with which a fitted model trains on, given its present parameters."""

    @classmethod
    def from_prototypes(cls, prototypes: ArrayLike, *size: Any, **parameters: Any) -> Self:
        """A fitted model with these prototypes, such as a codebook from another program.

        The other arguments are the constructor's; a map needs its lattice. ``partial_fit`` goes
        on as it would after ``fit``.
        """
        model = cls(*size, **parameters)
        own = {name: getattr(model, name) for name in ("init", "n_epochs")}
        rows = np.concatenate(np.asarray(prototypes)) if np.ndim(prototypes) == 3 else prototypes
        model._keep({"init": prototypes, "n_epochs": 0})
        model.fit(rows)._keep(own)
        del model.labels_
        return model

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
        with self._starting_over():
            self._fit_table(self._first_table(self._table(X, sample_weight, reset=True)))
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
        if "_model" not in self.__dict__:
            with self._starting_over():
                table = self._first_table(self._piece(X, sample_weight, reset=True))
                self._survey(table, is_stream=True)
                self._start_stream(table)
                self._stream_parameters_seen = self._stream_parameters(self)
                self._learn_once(table)
            return self
        self._claim()
        try:
            table = self._piece(X, sample_weight, reset=False)
            if isinstance(table.rows, np.ndarray):
                self._model.check(table)
            else:
                largest_value(self._space() | self._search, table, self.prototypes_.dtype)
            if self._stream_parameters(self) != self._stream_parameters_seen:
                self._follow_parameters()
            self.__dict__.pop("labels_", None)
            self._learn_once(table)
        finally:
            self._release()
        return self

    def _fit_table(self, table: Table) -> None:
        if table.allows_missing:
            refuse_empty_columns(table)
        self._survey(table, is_stream=False)
        self.labels_ = self._fit(table, as_generator(self.random_state))

    def _fit_sample(self, X: Any, sample_weight: ArrayLike | None, size: int) -> Self:
        """Like ``fit``, but it learns only so many of the rows. All are checked and labeled."""
        with self._starting_over():
            table = self._first_table(self._table(X, sample_weight, reset=True))
            sample, weights = self._sample(
                table, table.weights, size, as_generator(self.random_state)
            )
            self._fit_table(sample._replace(weights=weights))
            self.labels_ = self._winners(table)
        return self

    def _survey(self, table: Table, *, is_stream: bool) -> None:
        """Note what ``_completed`` needs to know about the first rows."""

    def _completed(self, settings: Settings) -> Settings:
        """The settings of training, with those that say how to measure."""
        return self._checked(settings) | self._space()

    def _fit_supervised(self, X: Any, sample_weight: Any, supervision: Supervision) -> Floats:
        """Train on rows with their scaled one-hot labels as more features, then split those off."""
        with self._starting_over():
            table = self._first_table(self._table(X, sample_weight, reset=True))
            labeled = LabeledRows(table, self.metric, supervision)
            twin = clone(self).set_params(init=labeled.start(self._flattened(self.init)))
            twin.fit(labeled.for_training(), sample_weight=table.weights)
            state, labels = labeled.split(twin._model.state())
            self._restore(twin._settings | self._space(), state)
            self.n_epochs_, self.history_ = twin.n_epochs_, twin.history_
            self.labels_ = self._winners(table)
        return labels

    def _flattened(self, init: Any) -> Any:
        return init

    def _piece(self, X: ArrayLike, sample_weight: ArrayLike | None, *, reset: bool) -> Table:
        """The next rows of a stream."""
        return self._table(X, sample_weight, reset=reset)

    def _first_table(self, table: Table) -> Table:
        refuse_all_zero(table.weights)
        check_first_rows(self._space() | self._search, table)
        return table

    def _space(self) -> Settings:
        return {"n_features": self.n_features_in_, "metric": self.metric}

    def _given_prototypes(self, init: Any, table: Table) -> Floats:
        """The prototypes in ``init``, in the rows' precision. None stands for none."""
        rows = table.rows
        if init is None:
            return np.empty((0, rows.shape[1]), rows.dtype)
        try:
            prototypes: Floats = check_array(init, dtype=rows.dtype, input_name="init")
        except (TypeError, ValueError) as error:
            raise ValueError(f"init is not a matrix of prototypes: {error}") from error
        if prototypes.shape[1] != rows.shape[1]:
            raise ValueError(f"init has {prototypes.shape[1]} features, but X has {rows.shape[1]}.")
        return np.asarray(aligned(prototypes))

    def _checked(self, shape: Settings) -> Settings:
        count = shape.get("n_prototypes") or shape["max_nodes"]
        if count * self.n_features_in_ > MAX_VALUES:
            raise ValueError(
                f"{count:,} prototypes of {self.n_features_in_:,} features are more than the "
                f"limit of {MAX_VALUES:,} values. Take fewer of either."
            )
        return shape

    def _start(self, settings: Settings, prototypes: Floats, edges: Indices = NO_EDGES) -> None:
        settings = self._completed(settings)
        self._model = self._model_type(settings | self._search, prototypes, edges)
        self._settings = settings

    def _follow_parameters(self) -> None:
        check_parameters(self)
        settings = self._completed(self._settings | self._stream_settings())
        for name in ("metric", "lattice", "n_prototypes", "max_children"):
            if settings.get(name) != self._settings.get(name):
                raise ValueError(
                    f"{name} is {settings[name]!r}, but the model was trained with "
                    f"{self._settings[name]!r}. Call fit to start over."
                )
        self._restore(settings, self._model.state())
        self._stream_parameters_seen = self._stream_parameters(self)

    def _schedule_rows(self, wanted: int | None) -> int:
        """For a fitted model. A fit has used up its schedule, whatever is wanted now."""
        n_steps: int = self._settings["schedule_rows"]
        return n_steps if "n_epochs_" in vars(self) else wanted or n_steps

    def _learn_once(self, table: Table) -> None:
        if self.verbose:
            with self._progress_bar(len(table.rows)) as bar:
                self._learn(table, None, bar.update)
        elif isinstance(table.rows, np.ndarray):
            self._model.learn(table)
        else:
            self._learn(table, None, None)
        if self.callback is not None:
            self.callback(self)

    def _learn(
        self, table: Table, random: np.random.Generator | None, progress: Progress | None
    ) -> Sums:
        sums = np.zeros(3)
        for part in dense_parts(table, random):
            seed = None if random is None else int(random.integers(2**63))
            sums += self._model.learn(part, seed, progress)
        weight, distance, squared = sums.tolist()
        return weight, distance, squared

    def _run_online(
        self, table: Table, n_epochs: int, random: np.random.Generator, extras: Callable[[], Record]
    ) -> None:
        def epoch(progress: Progress) -> tuple[Sums, Record, bool]:
            return self._learn(table, random if self.shuffle else None, progress), extras(), False

        self._run_epochs(len(table.rows), n_epochs, epoch)
