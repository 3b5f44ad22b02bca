"""The fitted state of a model of vectors or of sequences. The numbers live in the core."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from neuralgas import _core
from neuralgas._common.graph import NO_EDGES
from neuralgas._common.registry import record
from neuralgas._common.types import Arrays, Floats, Indices
from neuralgas._input.arrays import aligned
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sequences import read_sequences
from neuralgas._input.vectors import read_rows
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.contexts import MergeContext
from neuralgas._settings.lattices import Lattice
from neuralgas._settings.neighborhoods import Ranks
from neuralgas._settings.schedule import Schedule
from neuralgas._settings.space import Space, lengths
from neuralgas._settings.training import Annealing, Coverage, Settings, Start


@record
class Codebook(Prototypes):
    core: _core.Model
    settings: Settings
    reader: Reader = Reader("")
    coverage: Coverage | None = None
    is_streaming: bool = False
    """Whether the settings are those with which ``partial_fit`` goes on."""

    @classmethod
    def new(cls, settings: Settings, start: Start, reader: Reader) -> Self:
        return cls(_core.Model(settings, start), settings, reader)

    @classmethod
    def of(cls, vectors: Floats, reader: Reader, edges: Indices = NO_EDGES) -> Self:
        """These prototypes, as a Euclidean vector quantizer has them."""
        unused = Schedule(1.0, 1.0)
        training = Annealing(Ranks(len(vectors)), Schedule(0.0, 0.0), unused, unused)
        space = Space(vectors.shape[1], stretches=reader.stretches)
        settings = Settings(space, training, n_steps=1, is_stream=False)
        return cls.new(settings, Start(space.stretched(vectors), edges), reader)

    @classmethod
    def restore(cls, settings: Settings, arrays: Arrays, reader: Reader = Reader("")) -> Self:  # noqa: B008
        arrays = {name: aligned(array) for name, array in arrays.items()}
        return cls(_core.Model.restore(settings, arrays), settings, reader)

    @classmethod
    def _restore(cls, settings: Settings, arrays: Arrays, coverage: Coverage | None = None) -> Self:
        self = replace(cls.restore(settings, arrays), coverage=coverage)
        if not {*(settings.ignored or ())} <= {*range(settings.space.n_features)}:
            raise ValueError("The model's ignored columns are damaged.")
        for by_feature in (settings.space.stretches, settings.typical_errors):
            if by_feature and not (
                len(by_feature) == settings.space.n_features and min(by_feature) > 0
            ):
                raise ValueError("The model's weights of features are damaged.")
        if (seen := settings.n_errors_seen) and (
            len(seen) != settings.space.n_features or min(seen) < 0
        ):
            raise ValueError("The model's counts of errors are damaged.")
        if coverage and not (
            coverage.masses.dtype == np.float64
            and coverage.masses.shape == (len(self),)
            and np.isfinite(coverage.masses).all()
            and coverage.masses.min() >= 0
        ):
            raise ValueError("The model's masses are damaged.")
        return self

    def changed(self, **arrays: NDArray[Any]) -> Self:
        """A codebook in which these arrays are replaced."""
        return self.restore(self.settings, self.arrays | arrays, self.reader)

    @property
    def arrays(self) -> Arrays:
        """A copy of all that the core needs to go on."""
        return self.core.state()

    def array(self, name: str) -> NDArray[Any]:
        return self.core.state(name)[name]

    def __reduce__(self) -> tuple[Any, ...]:
        """For Dask's workers."""
        return self.restore, (self.settings, self.arrays, self.reader)

    def snapshot(self) -> Self:
        return replace(self, core=self.core.snapshot())

    def with_reader(self, reader: Reader) -> Self:
        reader = reader._replace(
            ignored=self.settings.ignored,
            stretches=self.settings.space.stretches,
            typical_errors=self.settings.typical_errors,
        )
        return replace(self, reader=reader, is_streaming=False)

    def __len__(self) -> int:
        return len(self.core)

    @property
    def lattice(self) -> Lattice | None:
        return self.settings.training.neighborhood.lattice

    @property
    def edges(self) -> Indices:
        return self.array("edges") if self.lattice is None else self.lattice.edges

    @property
    def vectors(self) -> Floats:
        return self.settings.space.unstretched(self.stored)

    @property
    def stored(self) -> Floats:
        """The prototypes as the core has them, with each feature stretched by its weight."""
        return self.array("prototypes")

    def with_gaps(self, vectors: Floats) -> Floats:
        """The vectors with NaN in the columns of which training has seen no value."""
        vectors[..., [*(self.settings.ignored or ()), *self.array("unseen_features")]] = np.nan
        return vectors

    @property
    def points(self) -> Floats:
        """The contexts of a Merge model count too."""
        if not self._merges:
            return self.stored
        share, contexts = float(self.array("weights")[0]), self.contexts()
        scaled = ((1 - share) / len(contexts)) ** 0.5 * np.hstack(contexts)
        return np.hstack([share**0.5 * self.vectors, scaled])

    @property
    def _merges(self) -> bool:
        recurrence = self.settings.recurrence
        return recurrence is not None and isinstance(recurrence.context, MergeContext)

    def contexts(self) -> list[Floats]:
        """For each slot of a child, the context vectors of all units."""
        n_slots = self.settings.recurrence.max_children if self.settings.recurrence else 0
        return [self.array(f"contexts_{slot}") for slot in range(n_slots)]

    def merged_pasts(self) -> Floats:
        """The past that each unit of a Merge model leaves when it wins, and then the first."""
        rule = self.settings.recurrence and self.settings.recurrence.context
        assert isinstance(rule, MergeContext)
        left = rule.weight * self.vectors + (1 - rule.weight) * np.mean(self.contexts(), axis=0)
        return np.vstack([left, rule.first_context])

    @property
    def is_euclidean(self) -> bool:
        return self.settings.space.is_euclidean

    @property
    def has_voronoi_cells(self) -> bool:
        return self.is_euclidean and not (self.settings.recurrence or self.settings.space.stretches)

    @property
    def distance_power(self) -> int:
        return 1 if self.settings.space.has_unit_length else 2

    def read(self, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
        if self.settings.recurrence is not None:
            return read_sequences(self.reader, X, sample_weight)
        rows = read_rows(self.reader, X, sample_weight)
        if rows.errors is not None:
            self.settings.space.check_errors()
        return rows

    def search(self, chunk: Rows, count: int, indices: bool, distances: bool) -> _core.Nearest:
        if chunk.layout is not None and len(chunk) == 0:  # a piece of a stream, all blank
            return _core.Nearest(np.zeros((0, count), np.int64), np.zeros((0, count), chunk.dtype))
        return self.core.nearest(chunk, count, indices, distances)

    def distances(self, rows: Rows) -> Floats:
        job = self.job(rows, _distances)
        distances: Floats = rows.by_row(job, len(self), self.distance_dtype(rows))
        return distances

    def distance_dtype(self, rows: Rows) -> np.dtype[Any]:
        return rows.dtype if self.core.is_single else np.dtype(np.float64)

    def distances_from(self, indices: Indices) -> Floats:
        if self.settings.recurrence is None:
            return self.core.distances(Rows(self.vectors[indices], self.reader))
        points = self.points
        return np.asarray(cdist(points[indices], points), points.dtype)

    def edge_lengths(self, edges: Indices) -> Floats:
        if self.settings.recurrence is None:
            return self.core.edge_lengths(edges)
        return np.asarray(np.linalg.norm(np.subtract(*self.points[edges.T]), axis=1))

    def node_attributes(self) -> dict[str, NDArray[Any]]:
        contexts = {"context": by_slot(self.contexts())} if self._merges else {}
        return {"prototype": self.with_gaps(self.vectors), **contexts}

    def gaps(self, chunk: Rows) -> Floats:
        gaps = (
            self.settings.space.prepared(chunk.values, self.settings.ignored)
            - self.stored[self.winners(chunk)]
        )
        return np.asarray(np.nan_to_num(gaps if chunk.errors is None else gaps / chunk.errors))

    def imputed(self, rows: Rows) -> Any:
        """A copy of the input in which each NaN has the value of the row's winner."""
        if not (rows.is_dense or rows.is_chunked):
            raise ValueError("Sparse rows have no gaps to fill.")
        return rows.nested(rows.by_row(self.job(rows, _imputed), rows.width, rows.dtype))


def by_slot(contexts: Any) -> Floats:
    """The contexts, of shape (n_units, ...) for one child and (n_units, n_slots, ...) for more."""
    return np.asarray(contexts[0] if len(contexts) == 1 else np.stack(list(contexts), axis=1))


def _distances(codebook: Codebook, chunk: Rows) -> Floats:
    return codebook.core.distances(chunk)


def _imputed(codebook: Codebook, chunk: Rows) -> Floats:
    winners = codebook.winners(replace(chunk, reader=chunk.reader._replace(allows_missing=True)))
    filled: Floats = chunk.values.copy()
    gap_rows, gap_columns = np.divmod(np.flatnonzero(np.isnan(filled)), chunk.width)
    fillings = codebook.with_gaps(codebook.vectors)[winners[gap_rows], gap_columns]
    if codebook.settings.space.has_unit_length:
        incomplete, places = np.unique(gap_rows, return_inverse=True)
        space, ignored, counted = (
            codebook.settings.space,
            codebook.settings.ignored or [],
            filled[incomplete],
        )
        counted[:, ignored] = np.nan
        levels = space.levels(counted)
        sizes = lengths(np.delete(space.stretched(counted - levels), ignored, axis=1))
        fillings = fillings * sizes[places] + levels[places, 0]
    filled[gap_rows, gap_columns] = fillings
    return filled
