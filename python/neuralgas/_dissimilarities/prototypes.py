"""The fitted state of a dissimilarity model."""

from dataclasses import dataclass, field

import numpy as np

from neuralgas import _core
from neuralgas._dissimilarities.sources import Block
from neuralgas._graph import NO_EDGES
from neuralgas._types import Floats, Indices, State

_MOST_PICKED_IN_TURN = 32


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

    def __len__(self) -> int:
        return len(self.mixing)

    def state(self, only: str | None = None) -> State:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        return {name: array.copy() for name, array in arrays.items() if only in (None, name)}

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

    def squared_distances(self, to_support: Block) -> Floats:
        if self.landmark_coefficients is not None:
            # These weights are large and of both signs, so their terms must not be rounded.
            to_support = to_support._replace(values=to_support.values.astype(float, copy=False))
        squares = _core.mixed_dissimilarities(to_support, self.mixing)
        squares -= self.offsets
        return squares


def nearest(squares: Floats, count: int) -> Indices:
    """The columns of each row's lowest values, the first among equals."""
    if count > _MOST_PICKED_IN_TURN:
        return np.argsort(squares, axis=1, kind="stable")[:, :count]
    rows, order = np.arange(len(squares)), [squares.argmin(axis=1)]
    left = squares.copy() if count > 1 else squares
    while len(order) < count:
        left[rows, order[-1]] = np.inf
        order.append(left.argmin(axis=1))
    return np.column_stack(order)


def plain(squares: Floats) -> Floats:
    """Data that is not Euclidean can have negative squares. They count as no distance."""
    lengths: Floats = np.maximum(squares, 0)
    return np.sqrt(lengths, out=lengths)
