"""The fitted state of a dissimilarity model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import squareform

from neuralgas import _core
from neuralgas._common.graph import NO_EDGES
from neuralgas._common.parameters import FLAG
from neuralgas._common.registry import record
from neuralgas._common.types import Floats, Indices
from neuralgas._input.dissimilarities import Block, Computed, Measure
from neuralgas._input.items import CondensedItems, Items, read_items
from neuralgas._input.reader import Reader
from neuralgas._input.rows import VALUES_PER_CHUNK, Rows
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.lattices import Lattice
from neuralgas._settings.neighborhoods import Neighborhood


@record
class Membership:
    """Weights on many items in little space: ``table[prototype, groups[item]] * weights[item]``."""

    groups: Indices
    weights: Floats
    table: Floats


@record
class Mixtures(Prototypes):
    """An item's squared distances are ``mixing @ squared dissimilarities to support - offsets``.

    That one form serves mixtures, medoids, the exemplars of patches and landmarks.
    """

    measure: Measure
    neighborhood: Neighborhood
    final_radius: float
    spread: float
    n_items: int
    support: Indices
    """The indices of the training items that prediction needs."""
    items: Any
    """The items that prediction needs, unless the dissimilarities are precomputed."""
    mixing: Floats
    offsets: Floats
    between: Floats
    """The squared distances between prototypes."""
    exemplars: Indices
    landmark_coefficients: Membership | None = None
    """With landmarks, ``mixing`` is not the weights on items. These are."""
    links: Indices = field(default_factory=lambda: NO_EDGES)
    """The pairs of prototypes that are some item's two nearest."""
    reader: Reader = Reader("")
    predictors: dict[bool, _core.Predictor] = field(default_factory=dict)

    vectors = points = None
    is_euclidean, has_voronoi_cells, distance_power = False, False, 2

    @classmethod
    def _restore(cls, **fields: Any) -> Self:
        self = cls(**fields)
        count, width = self.mixing.shape
        floats = [
            (self.mixing, (count, width)),
            (self.offsets, (count,)),
            (self.between, (count, count)),
        ]
        indices = [
            (self.support, (width,), self.n_items),
            (self.exemplars, (count,), self.n_items),
            (self.links, (len(self.links), 2), count),
        ]
        if (members := self.landmark_coefficients) is not None:
            n_groups = members.table.shape[-1]
            floats += [(members.table, (count, n_groups)), (members.weights, (self.n_items,))]
            indices.append((members.groups, (self.n_items,), n_groups))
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
        FLAG.check("is_plain", self.measure.is_plain)
        if not self.measure.is_precomputed and not (
            len(self.items) == width > 0 and isinstance(self.measure.options, dict)
        ):
            raise ValueError("The model's items do not match its prototypes.")
        # The cost of one item reads all of the neighborhood.
        item = np.zeros((1, count))
        _core.assignment_cost(self.neighborhood, item, np.ones(1), self.final_radius, 1)
        return self

    def snapshot(self) -> Self:
        return self

    def with_reader(self, reader: Reader) -> Self:
        return replace(self, reader=reader)

    def __len__(self) -> int:
        return len(self.mixing)

    @property
    def lattice(self) -> Lattice | None:
        return self.neighborhood.lattice

    @property
    def edges(self) -> Indices:
        return self.links.copy() if self.lattice is None else self.lattice.edges

    def coefficients(self) -> Floats:
        if (members := self.landmark_coefficients) is not None:
            return members.table[:, members.groups] * members.weights
        coefficients = np.zeros((len(self), self.n_items))
        coefficients[:, self.support] = self.mixing
        return coefficients

    def read(self, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
        return read_items(self.reader, X, sample_weight, self.measure.metric, is_training=False)

    def read_training(self, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
        items = read_items(self.reader, X, sample_weight, self.measure.metric, is_training=True)
        if isinstance(items, CondensedItems):
            return Items(squareform(items.values, checks=False), items.reader, items.weights)
        return items

    def search(self, chunk: Rows, count: int, indices: bool, distances: bool) -> _core.Nearest:
        predictor = self.predictor(of_all_items=self.measure.is_precomputed)
        parts = [predictor.nearest(b, count, indices, distances) for b in self._blocks(chunk)]
        return _core.Nearest(
            _joined([part.indices for part in parts]), _joined([part.distances for part in parts])
        )

    def distances(self, rows: Rows) -> Floats:
        predictor = self.predictor(of_all_items=self.measure.is_precomputed)
        return np.asarray(_joined([predictor.distances(block) for block in self._blocks(rows)]))

    def squares(self, rows: Rows) -> Iterator[tuple[Indices, Floats]]:
        """Some items at a time, with their squared distances to all, which may be negative."""
        predictor = self.predictor(of_all_items=self.measure.is_precomputed)
        parts = [np.arange(len(rows))] if self.measure.is_precomputed else self.chunks(len(rows))
        return zip(parts, map(predictor.squares, self._blocks(rows)), strict=True)

    def distance_dtype(self, rows: Rows) -> np.dtype[Any]:
        return rows.dtype

    def distances_from(self, indices: Indices) -> Floats:
        return _plain(self.between[indices])

    def edge_lengths(self, edges: Indices) -> Floats:
        return _plain(self.between[edges[:, 0], edges[:, 1]])

    def node_attributes(self) -> dict[str, NDArray[Any]]:
        return {"exemplar": self.exemplars}

    def predictor(self, *, of_all_items: bool) -> _core.Predictor:
        """For dissimilarities to all training items, or to the support alone."""
        if of_all_items not in self.predictors:
            columns = self.support if of_all_items else np.arange(len(self.support))
            has_landmarks = self.landmark_coefficients is not None
            self.predictors[of_all_items] = _core.Predictor(
                self.mixing, columns.tolist(), self.offsets, has_landmarks, self.reader.n_threads
            )
        return self.predictors[of_all_items]

    def chunks(self, n_items: int) -> list[Indices]:
        """Few enough items to copy their features, and to hold their dissimilarities."""
        features = None if self.measure.is_precomputed else self.reader.features
        width = features.width if features else 0
        n_values = n_items * max(*self.mixing.shape, width)
        return np.array_split(np.arange(n_items), min(1 + n_values // VALUES_PER_CHUNK, n_items))

    def _blocks(self, rows: Rows) -> Iterable[Block]:
        """The checked dissimilarities of some items at a time."""
        if self.measure.is_precomputed:
            return [Block(rows.values, self.measure.is_plain, self.reader.n_threads).checked()]
        source = Computed(self.measure, self.reader.n_threads, rows.values)
        return (source.to(part, self.items).checked() for part in self.chunks(len(rows)))


def _joined(parts: Sequence[Any]) -> Any:
    return parts[0] if len(parts) == 1 or parts[0] is None else np.concatenate(parts)


def _plain(squares: Floats) -> Floats:
    """Data that is not Euclidean can have negative squares. They count as no distance."""
    lengths: Floats = np.maximum(squares, 0)
    return np.sqrt(lengths, out=lengths)
