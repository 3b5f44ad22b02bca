"""The default codebook, which the tasks use when they are given a table and no model.

It learns from a sample of distinct rows, so its time hardly grows with the table and repeats do
not move it. Far rows get prototypes of their own, so they neither starve the others nor go
unseen. Wide rows are grouped by a sketch.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from neuralgas import _core
from neuralgas._common.graph import NO_EDGES
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._core import Nearest
from neuralgas._input.arrays import as_dense, evenly_spaced, weights_or_ones
from neuralgas._input.distinct import distinct_sample
from neuralgas._input.measured import Measured
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.sparse import SparseRows
from neuralgas._input.vectors import check_first_rows, read_rows
from neuralgas._models.access import holding
from neuralgas._models.gas import NeuralGas, VectorQuantizer
from neuralgas._prototypes.codebook import Codebook
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.space import Space
from neuralgas._tasks.sketch import sketched
from neuralgas._training.monitor import Monitor, Progress
from neuralgas._training.splitting import cell_means, compact, split_into_cells

N_PROTOTYPES = 2000
"""A table with no more distinct rows than this has a prototype for each."""

ROWS_PER_PROTOTYPE = 25
"""The sample has at most this many rows for each prototype."""

NEAREST = 16
"""Each row is shared among so many prototypes: enough to surround it, and to tell the dimension."""

MOST_FEATURES = 2**15

_N_PILOTS = 64
_FAR = 3
"""The pilots are a few random rows. A row is far if its distance to the nearest pilot is this many
times the 90th percentile of that distance."""
_FAR_SHARE = 8
"""Far rows get at most the number of prototypes, and the size of the sample, divided by this."""
_MOST_VALUES = 2**26
"""The most values in the sample or in the prototypes. Very wide rows get fewer of both."""


class Digest(NamedTuple):
    """A table in short: prototypes, and a sample of rows in the same coordinates."""

    prototypes: Prototypes
    sample: Rows
    nearest: Nearest
    """The ``NEAREST`` prototypes of each row of the sample."""
    stands_for: Doubles
    """For each row of the sample, how many distinct rows of the table it represents."""

    @classmethod
    def of(cls, prototypes: Prototypes, sample: Rows, stands_for: Doubles | None = None) -> Self:
        nearest = prototypes.nearest(sample, min(NEAREST, len(prototypes)))
        return cls(prototypes, sample, nearest, weights_or_ones(stands_for, len(sample)))


class Draft(NamedTuple):
    digest: Digest
    """If the rows are wide, it is in the coordinates of their sketch."""
    vectors: Floats
    """The prototypes in the features of the rows."""
    stretch: float
    """The ratio of short distances in the features of the rows to those in the digest."""

    def model(self, reader: Reader) -> VectorQuantizer:
        """The prototypes as a model, with an edge between the two nearest of each sampled row."""
        count, pairs = len(self.vectors), self.digest.nearest.indices[:, :2]
        edges = _core.distinct_edges(count, pairs) if count > 1 else NO_EDGES
        model = VectorQuantizer(count, n_threads=reader.n_threads)
        return holding(model, Codebook.of(self.vectors, reader, edges))


def digest_of(prototypes: Prototypes, rows: Rows, random: np.random.Generator) -> Digest:
    """A user's prototypes with a sample of the rows. Sequences and dissimilarities stay whole."""
    if rows.errors is not None:
        rows = rows.sample(ROWS_PER_PROTOTYPE * N_PROTOTYPES, random)
        cells, vectors, rows = prototypes.winners(rows), prototypes.vectors, _denoised(rows, random)
        assert vectors is not None
        # A prototype is anywhere in a feature in which all of its rows are uncertain.
        vectors[np.unique(cells)] = cell_means(rows.values, compact(cells))
        prototypes = Codebook.of(vectors, rows.reader)
    if rows.is_table:
        size = ROWS_PER_PROTOTYPE * max(len(prototypes), N_PROTOTYPES)
        found = distinct_sample(rows, size, random)
        assert found is not None
        rows = found.rows
    return Digest.of(prototypes, rows)


def _denoised(rows: Rows, random: np.random.Generator) -> Rows:
    """A sample of measured rows as plain ones, each value drawn from what it may truly be.

    The prior is a Gaussian around the row's winner in a coarse gas. A fine one would not do: its
    prototypes drift off in features in which all of their rows are uncertain.
    """
    rows = rows.sample(ROWS_PER_PROTOTYPE * N_PROTOTYPES, random)
    measured, size = (
        Measured(rows.values, np.asarray(rows.errors)),
        max(min(_N_PILOTS, len(rows) // 25), 1),
    )
    gas = NeuralGas(
        size,
        n_epochs=10,
        radius=(size / 4, 1),
        random_state=random,
        n_threads=rows.reader.n_threads,
    )
    centers = gas.fit(measured, sample_weight=rows.weights).prototypes_[gas.labels_]
    gaps, centers = np.nan_to_num(rows.values - centers), np.nan_to_num(centers)
    precisions = np.where(np.isnan(rows.values), 0, measured.errors.astype(np.float64) ** -2)
    variances = (precisions * gaps**2).sum(axis=0) / precisions.sum(axis=0).clip(1e-300)
    doubts = 1 / (1 + variances * precisions)
    values = centers + (1 - doubts) * gaps + random.normal(0, np.sqrt(doubts * variances))
    return replace(rows, values=values.astype(rows.dtype), errors=None)


def read_table(reader: Reader, X: Any, sample_weight: Any) -> Rows:
    """The checked rows of a table. A small sparse one gives what its dense form would."""
    rows = read_rows(reader, X, sample_weight)
    check_first_rows(rows, Space(rows.width))
    if isinstance(rows, SparseRows) and len(rows) * rows.width <= _MOST_VALUES // 4:
        return Rows(rows.dense(slice(None)), rows.reader, rows.weights)
    return rows


def refuse_too_wide(rows: Rows) -> None:
    """For the default models that make the rows dense."""
    if rows.width > MOST_FEATURES:
        raise ValueError(
            f"X has {rows.width:,} features, and the default model takes {MOST_FEATURES:,}. "
            "Pass a model, such as VectorQuantizer()."
        )


def draft(
    rows: Rows, random: np.random.Generator, size: int = N_PROTOTYPES, *, verbose: bool = False
) -> Draft:
    """At most so many prototypes for the rows of ``read_table``."""
    rows = rows if rows.errors is None else _denoised(rows, random)
    size = min(size, max(_MOST_VALUES // rows.width, _N_PILOTS))
    strata = _strata(rows, size, random)
    values = _stacked([stratum.values for stratum in strata])
    reader = Reader("", n_threads=rows.reader.n_threads)
    points = sketched(values, reader)
    if len(points) <= size:
        centers, vectors = points, as_dense(values)
    else:
        parts = np.split(points, np.cumsum([len(stratum.weights) for stratum in strata])[:-1])
        counts = [min(size // _FAR_SHARE, -(-len(far) // _FAR_SHARE)) for far in parts[1:]]
        with Monitor("Prototypes" if verbose else None).run(len(points)) as progress:
            cells = _cells(parts, [size - sum(counts), *counts], reader, random, progress)
        centers = cell_means(points, cells)
        vectors = centers if points is values else cell_means(values, cells)
    weights = np.concatenate([stratum.weights for stratum in strata])
    stands_for = np.concatenate([np.full(len(one.weights), 1 / one.share) for one in strata])
    sample = Rows(points, reader, weights)
    digest = Digest.of(Codebook.of(centers, reader), sample, stands_for)
    return Draft(digest, vectors, 1.0 if points is values else _stretch(digest, values, vectors))


def _stretch(digest: Digest, values: Any, vectors: Floats) -> float:
    """Compares a few rows' distances to a near prototype, in the features and in the sketch."""
    parts = (values, digest.nearest.indices[:, -1], digest.nearest.distances[:, -1])
    rows, near, in_sketch = (evenly_spaced(part, 32) for part in parts)
    in_features = np.linalg.norm(as_dense(rows) - vectors[near], axis=1)
    return float(np.median(in_features) / (np.median(in_sketch) or 1)) or 1.0


class _Stratum(NamedTuple):
    values: Any
    """An array or a sparse matrix."""
    weights: Doubles
    share: float


def _strata(rows: Rows, size: int, random: np.random.Generator) -> list[_Stratum]:
    """A sample of the usual rows, and one of the far rows if there are any."""
    most = len(rows) if isinstance(rows, SparseRows) else _MOST_VALUES // rows.width
    n_sampled = min(ROWS_PER_PROTOTYPE * size, max(most, size) + 1)
    found = distinct_sample(rows, n_sampled, random)
    assert found is not None
    sample, share = found
    if len(sample) <= size:
        return [_stratum(sample, share)]
    pilots = Codebook.of(sample.sample(_N_PILOTS, random).values, rows.reader)
    distances = pilots.nearest(sample, 1, indices=False).distances[:, 0]
    limit = _FAR * float(np.quantile(distances, 0.9))
    strata = [_stratum(sample, share, distances <= limit)]
    if share < 1:
        far = distinct_sample(
            rows, n_sampled // _FAR_SHARE, random, partial(_is_far, pilots, limit)
        )
        return strata + ([_stratum(*far)] if far else [])
    return strata + ([_stratum(sample, 1, distances > limit)] if distances.max() > limit else [])


def _stratum(rows: Rows, share: float, which: Any = slice(None)) -> _Stratum:
    values = rows.values.matrix if isinstance(rows, SparseRows) else rows.values
    assert rows.weights is not None
    return _Stratum(values[which], rows.weights[which], share)


def _is_far(pilots: Prototypes, limit: float, chunk: Rows) -> NDArray[np.bool_]:
    return np.asarray(pilots.nearest(chunk, 1, indices=False).distances[:, 0] > limit)


def _stacked(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)


def _cells(
    parts: list[Floats],
    counts: list[int],
    reader: Reader,
    random: np.random.Generator,
    progress: Progress,
) -> Indices:
    """Each part is divided into so many cells, which are numbered through all parts."""
    cells: list[Indices] = []
    for part, count in zip(parts, counts, strict=True):
        first = cells[-1].max() + 1 if cells else 0
        cells.append(first + split_into_cells(Rows(part, reader), count, random))
        if progress:
            progress(len(part))
    return np.concatenate(cells)
