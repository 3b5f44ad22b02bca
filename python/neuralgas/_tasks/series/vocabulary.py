"""The prototypes of windows by which sequences are described, and how they are laid out."""

from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from neuralgas import _core
from neuralgas._common.registry import record
from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.arrays import evenly_spaced
from neuralgas._input.rows import Rows
from neuralgas._tasks.windows import channels_of

_POINTS = 9
_CODEBOOK_SIZE = 16
_N_PROTOTYPES = (2400, 3600)
"""In all codebooks, for up to two channels and for more. Further ones gain little accuracy."""
_MOST_CHANNELS = 8
"""A window spans from one to so many channels."""

_ROWS_FOR_SCALES = 512
_EVENNESS = 0.3
"""This share of the mean spread of its kind is added to each feature's, before dividing by it."""


@record
class Lens:
    """The core's ``Lens`` describes the fields."""

    span: int
    is_differenced: bool
    is_shape: bool
    columns: list[int]
    sizes: list[float]
    lengths: list[int]
    """How many of the values belong to each codebook."""
    values: Floats

    @property
    def codebooks(self) -> list[Floats]:
        return np.split(self.values, np.cumsum(self.lengths)[:-1])


@record
class Vocabulary:
    channels: Doubles
    lenses: list[Lens]
    centers: Floats
    """With ``spreads``, they standardize the features."""
    spreads: Floats

    @classmethod
    def learned(cls, rows: Rows, random: np.random.Generator) -> tuple[Self, Floats | None]:
        """With it, the features of the sequences, if it has had to describe them all."""
        sequences, threads = spans_of(rows), rows.reader.n_threads
        channels = channels_of(evenly_spaced(rows.values, max(2**17 // rows.width, 4096)))
        blank = _lenses(int(np.median(np.diff(sequences))), rows.width, random)
        found = _core.Vocabulary.learn(channels, blank, rows.values, sequences.tolist(), threads)
        lenses = [
            Lens(
                one.span,
                one.is_differenced,
                one.is_shape,
                one.columns,
                sizes,
                [*map(len, books)],
                np.concatenate(books),
            )
            for one, (sizes, books) in zip(blank, found, strict=True)
        ]
        some = np.sort(random.permutation(len(sequences))[:_ROWS_FOR_SCALES])
        raw = _core.Vocabulary(channels, lenses).describe(
            rows.values, sequences[some].tolist(), threads
        )
        if raw.size == 0:
            raise ValueError("No sequence has a window without a long gap. Fill or drop the NaN.")
        self = cls(channels, lenses, *_scales(raw))
        return self, self._standardized(raw) if len(some) == len(sequences) else None

    @cached_property
    def core(self) -> _core.Vocabulary:
        return _core.Vocabulary(self.channels, self.lenses)

    def features(self, rows: Rows, which: Any = slice(None)) -> Floats:
        """The features of the chosen sequences, in float32."""
        sequences = spans_of(rows)[which].tolist()
        return self._standardized(self.core.describe(rows.values, sequences, rows.reader.n_threads))

    def _standardized(self, raw: Floats) -> Floats:
        """A feature that gaps have hidden gets its mean."""
        raw -= self.centers
        raw /= self.spreads
        raw[np.isnan(raw)] = 0
        return raw

    def check(self, n_channels: int) -> None:
        shapes, parts = {(self.core.n_features,)}, (self.centers, self.spreads)
        is_sound = (
            np.isfinite(np.array(parts)).all()
            and self.spreads.min() > 0
            and len(self.channels) == n_channels
        )
        if not (is_sound and {part.shape for part in parts} == shapes):
            raise ValueError("The vocabulary of windows is damaged.")


def spans_of(rows: Rows) -> Indices:
    """The first and the end of each sequence's frames, without blank ones at either end."""
    assert rows.layout is not None
    bounds = rows.layout.bounds
    spans = np.column_stack([bounds[:-1], bounds[1:]])
    is_padded = np.isnan(rows.values[spans - [0, 1]]).all(axis=2).any(axis=1)
    for number in np.flatnonzero(is_padded):
        start, stop = spans[number]
        if not len(seen := np.flatnonzero(~np.isnan(rows.values[start:stop]).all(axis=1))):
            raise ValueError(f"Sequence {number} holds nothing but NaN. Drop it.")
        spans[number] = start + seen[0], start + seen[-1] + 1
    return spans


def _lenses(length: int, n_channels: int, random: np.random.Generator) -> list[Lens]:
    """Equally many codebooks for each span and view. They hold the draws to learn with."""
    spans = [1, *(2**power for power in range(1, 23) if (_POINTS - 1) * 2**power < length)]
    kinds = list(product(spans, (False, True), (False, True)))
    count = max(round(_N_PROTOTYPES[n_channels > 2] / _CODEBOOK_SIZE / len(kinds)), 1)
    # The channels take turns as the first of a lens, so that none is left out.
    count = max(count, -(-n_channels // len(kinds)))
    firsts, lenses = np.resize(random.permutation(n_channels), count * len(kinds)).tolist(), []
    for kind in kinds:
        for n_codebooks in [count] if n_channels == 1 else [1] * count:
            n_others = int((min(n_channels, _MOST_CHANNELS) + 1) ** random.random()) - 1
            others = 1 + random.permutation(n_channels - 1)[:n_others]
            columns = [first := firsts.pop(), *((first + others) % n_channels).tolist()]
            draws = random.random(n_codebooks * _CODEBOOK_SIZE, np.float32)
            lenses.append(
                Lens(*kind, columns, [1.0] * len(columns), [_CODEBOOK_SIZE] * n_codebooks, draws)
            )
    return lenses


def _scales(raw: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and spread. The shares and the distances end up equally loud."""
    is_seen = ~np.isnan(raw)
    counts = is_seen.sum(axis=0, dtype=np.float32).clip(1)
    centers = np.where(is_seen, raw, 0).sum(axis=0) / counts
    spreads = np.sqrt(np.square(np.where(is_seen, raw - centers, 0)).sum(axis=0) / counts).reshape(
        2, -1
    )
    typical = spreads.mean(axis=1, keepdims=True)
    return centers, np.where(typical > 1e-6, spreads + _EVENNESS * typical, 1).ravel()
