"""What every kind of training shares: exclusiveness, all or nothing, and the loop over epochs."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from tqdm.auto import tqdm

from neuralgas._base import PrototypeModel
from neuralgas._parameters import check_parameters
from neuralgas._types import Floats, Seed, Sums, Supervision

Progress: TypeAlias = Callable[[int], object]
Record: TypeAlias = dict[str, float]

_in_training: dict[int, object] = {}
"""The ids of the estimators that are training. A lock on each would get in the way of pickle."""

STREAM_SIZE = 100


def size_for(n_rows: int) -> int:
    """The default number of prototypes in ``fit``."""
    return max(2, min(round(math.sqrt(2 * n_rows)), n_rows // 10, 2000))


class FittableModel(PrototypeModel):
    shuffle: bool
    random_state: Seed
    verbose: bool
    callback: Callable[[Any], object] | None

    @abstractmethod
    def _fit_supervised(self, X: Any, sample_weight: Any, supervision: Supervision) -> Floats:
        """Fit with labels in the distance, and return each prototype's label vector."""

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments as they are, which is all that it may do."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _claim(self) -> None:
        if _in_training.setdefault(id(self), claim := object()) is not claim:
            raise RuntimeError(
                "This model is already training. Let one fit or partial_fit end before the next."
            )

    def _release(self) -> None:
        del _in_training[id(self)]

    @contextmanager
    def _starting_over(self) -> Iterator[None]:
        """Forget what was fitted, and bring it back if anything goes wrong."""
        self._claim()
        before = dict(vars(self))
        try:
            check_parameters(self)
            for name in before:
                if name[-1] == "_" or name in ("_model", "_stream_parameters_seen"):
                    delattr(self, name)
            yield
        except BaseException:
            self.__dict__ = before
            raise
        finally:
            self._release()

    def _progress_bar(self, n_rows: int) -> "tqdm[Any]":
        name = type(self).__name__
        return tqdm(desc=name, total=n_rows, unit=" rows", unit_scale=True)

    def _run_epochs(
        self, n_rows: int, n_epochs: int, epoch: Callable[[Progress], tuple[Sums, Record, bool]]
    ) -> None:
        """Call ``epoch``, which returns sums, more for the history, and whether to stop."""
        self.n_epochs_ = 0
        self.history_: dict[str, list[float]] = {}
        bar = self._progress_bar(n_epochs * n_rows) if self.verbose else None
        try:
            while self.n_epochs_ < n_epochs:
                (weight, distance, squared), record, has_converged = epoch(
                    int if bar is None else bar.update
                )
                # An epoch that only found the first prototypes has met no error.
                record["quantization_error"] = distance / weight if weight else 0.0
                record["squared_error"] = squared / weight if weight else 0.0
                for name, value in record.items():
                    self.history_.setdefault(name, []).append(value)
                self.n_epochs_ += 1
                verdict = None if self.callback is None else self.callback(self)
                if has_converged or verdict is True or verdict is np.True_:
                    break
        finally:
            if bar is not None:
                bar.close()
