"""All that a task or a plot may know of a fitted model, whatever its family."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._core import Nearest
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Job, Rows
from neuralgas._settings.lattices import Lattice


class Shares(NamedTuple):
    """How each row divides among its nearest prototypes. Both arrays are (n_rows, count)."""

    indices: Indices
    """Nearest first."""
    closeness: Doubles
    """Each share over that of the winner."""
    n_prototypes: int

    @classmethod
    def tapering(cls, nearest: Nearest, count: int, n_prototypes: int) -> Self:
        """Closeness falls in a straight line with the distance, to almost 0 at the last rank.

        A row's shares then change smoothly as it moves, even when its nearest prototypes change.
        """
        margins = nearest.distances[:, count - 1 : count] - nearest.distances[:, :count]
        closeness = np.ones(margins.shape)
        np.divide(margins, margins[:, :1], out=closeness, where=margins[:, :1] > 0)
        return cls(nearest.indices[:, :count], closeness.clip(1e-6), n_prototypes)

    @property
    def fractions(self) -> Doubles:
        """The shares, which sum to 1 in each row."""
        return np.asarray(self.closeness / self.closeness.sum(axis=1, keepdims=True))

    def table(self) -> sparse.csr_array:
        """As a sparse table of rows by prototypes, in which each row sums to 1."""
        n_rows, count = self.indices.shape
        parts = (self.fractions.ravel(), self.indices.ravel(), count * np.arange(n_rows + 1))
        return sparse.csr_array(parts, shape=(n_rows, self.n_prototypes))


class Prototypes(Protocol):
    """``read`` flattens any input into rows, queries answer by row, and ``Rows.nested`` undoes it.

    A family supplies the members without a body. They work on rows in memory, and the members
    below them extend that to every kind of rows.
    """

    @property
    def reader(self) -> Reader: ...

    @property
    def edges(self) -> Indices: ...

    @property
    def lattice(self) -> Lattice | None: ...

    @property
    def vectors(self) -> Floats | None:
        """The prototypes in the features of the rows, if they have such."""

    @property
    def points(self) -> Floats | None:
        """Coordinates between which the model's distances hold, if there are such."""

    @property
    def is_euclidean(self) -> bool:
        """Whether the distances are Euclidean ones between ``points``."""

    @property
    def has_voronoi_cells(self) -> bool:
        """Whether a row's winner is the nearest of ``vectors`` by Euclidean distance."""

    @property
    def distance_power(self) -> int:
        """The power of a distance that grows like the squared gap."""

    def __len__(self) -> int: ...

    def read(self, X: Any, sample_weight: ArrayLike | None = None) -> Rows: ...

    def search(self, chunk: Rows, count: int, indices: bool, distances: bool) -> Nearest: ...

    def distances(self, rows: Rows) -> Floats:
        """From each item to every prototype."""

    def distance_dtype(self, rows: Rows) -> np.dtype[Any]: ...

    def distances_from(self, indices: Indices) -> Floats:
        """From these prototypes to all."""

    def edge_lengths(self, edges: Indices) -> Floats: ...

    def node_attributes(self) -> dict[str, NDArray[Any]]:
        """What an exported graph says of each prototype."""

    def snapshot(self) -> Self:
        """A copy that later training does not change."""

    def with_reader(self, reader: Reader) -> Self: ...

    def gaps(self, chunk: Rows) -> Floats:
        """From each row to its winner in each feature, as the distance counts them."""
        raise ValueError("The model has only dissimilarities, and no features.")

    def read_training(self, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
        """Like ``read``, for any form that ``fit`` takes."""
        return self.read(X, sample_weight)

    @property
    def adjacent_pairs(self) -> Indices:
        """The edges, and on a rectangular lattice the diagonals too."""
        return self.edges if self.lattice is None else self.lattice._geometry.edges(True)

    def job(self, rows: Rows, work: Callable[..., Any], *arguments: Any) -> Job:
        """``work(*arguments, prototypes, chunk)``. A lazy answer keeps the model as it is now."""
        return partial(work, *arguments, self.snapshot() if rows.is_lazy else self)

    def nearest(
        self, rows: Rows, count: int, indices: bool = True, distances: bool = True
    ) -> Nearest:
        """Each row's nearest prototypes, nearest first."""
        if not rows.is_chunked:
            return self.search(rows, count, indices, distances)
        job = self.job(rows, _side_by_side, count, indices, distances)
        if indices and distances:
            both = rows.by_row(job, 2 * count, np.float64)
            lengths = both[:, count:].astype(self.distance_dtype(rows))
            return Nearest(both[:, :count].astype(np.int64), lengths)
        answers = rows.by_row(job, count, np.int64 if indices else self.distance_dtype(rows))
        return Nearest(answers, None) if indices else Nearest(None, answers)

    def winners(self, rows: Rows) -> Indices:
        return self.nearest(rows, 1, True, False).indices[:, 0]

    def hit_counts(self, rows: Rows) -> NDArray[Any]:
        return np.asarray(rows.total(self.job(rows, _hits)))

    def shares(self, rows: Rows, count: int, sharpness: float) -> Shares:
        """Each row among its ``count`` nearest, in proportion to ``distance ** -sharpness``."""
        nearest = self.nearest(rows, min(count, len(self)))
        distances = np.asarray(nearest.distances)
        ratios = np.ones(distances.shape)
        np.divide(distances[:, :1], distances, out=ratios, where=distances > 0)
        return Shares(np.asarray(nearest.indices), ratios**sharpness, len(self))


def _side_by_side(
    count: int, indices: bool, distances: bool, prototypes: Prototypes, chunk: Rows
) -> NDArray[Any]:
    """What is asked for as one array, so that one search serves both parts."""
    nearest = prototypes.search(chunk, count, indices, distances)
    if indices and distances:
        return np.hstack([nearest.indices, nearest.distances], dtype=np.float64)
    return nearest.indices if indices else nearest.distances


def _hits(prototypes: Prototypes, chunk: Rows) -> NDArray[Any]:
    return np.bincount(prototypes.winners(chunk), chunk.weights, len(prototypes))
