"""The fitted state of a dissimilarity model."""

from dataclasses import dataclass, field, fields

import numpy as np

from neuralgas import _core
from neuralgas._graph import NO_EDGES
from neuralgas._types import Floats, Indices, State


@dataclass
class Prototypes:
    """An item's squared distances are ``mixing @ squared dissimilarities to support - offsets``.

    That one form serves mixtures, medoids, the exemplars of patches and landmarks.
    """

    support: Indices
    """The training items that prediction needs."""
    mixing: Floats
    offsets: Floats
    between: Floats
    """The squared distances between prototypes."""
    exemplars: Indices
    edges: Indices = field(default_factory=lambda: NO_EDGES)
    landmark_coefficients: Floats | None = None
    """With landmarks, ``mixing`` is not the weights on items. These are."""

    def __post_init__(self) -> None:
        self._predictors: dict[bool, _core.Predictor] = {}

    def __len__(self) -> int:
        return len(self.mixing)

    def state(self, only: str | None = None) -> State:
        names = [only] if only else [part.name for part in fields(self)]
        return {name: part.copy() for name in names if (part := getattr(self, name)) is not None}

    def check(self, n_items: int) -> None:
        count, width = self.mixing.shape
        floats = [
            (self.mixing, (count, width)),
            (self.offsets, (count,)),
            (self.between, (count, count)),
        ]
        if self.landmark_coefficients is not None:
            floats.append((self.landmark_coefficients, (count, n_items)))
        indices = [
            (self.support, (width,), n_items),
            (self.exemplars, (count,), n_items),
            (self.edges, (len(self.edges), 2), count),
        ]
        if not (
            all(
                a.dtype == np.float64 and a.shape == shape and np.isfinite(a).all()
                for a, shape in floats
            )
            and all(
                a.dtype == np.int64 and a.shape == shape and ((a >= 0) & (a < end)).all()
                for a, shape, end in indices
            )
        ):
            raise ValueError("The model's prototypes are damaged.")

    def coefficients(self, n_items: int) -> Floats:
        if self.landmark_coefficients is not None:
            return self.landmark_coefficients.copy()
        coefficients = np.zeros((len(self), n_items))
        coefficients[:, self.support] = self.mixing
        return coefficients

    def predictor(self, n_threads: int | None, *, of_all_items: bool) -> _core.Predictor:
        """For dissimilarities to all training items, or to the support alone."""
        if of_all_items not in self._predictors:
            columns = self.support if of_all_items else np.arange(len(self.support))
            has_landmarks = self.landmark_coefficients is not None
            self._predictors[of_all_items] = _core.Predictor(
                self.mixing, columns.tolist(), self.offsets, has_landmarks, n_threads
            )
        return self._predictors[of_all_items]


def plain(squares: Floats) -> Floats:
    """Data that is not Euclidean can have negative squares. They count as no distance."""
    lengths: Floats = np.maximum(squares, 0)
    return np.sqrt(lengths, out=lengths)
