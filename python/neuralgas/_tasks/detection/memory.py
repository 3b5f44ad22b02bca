"""The latest rows of a stream, from which a detector learns again at fixed counts."""

from typing import Self

import numpy as np

from neuralgas._common.registry import record
from neuralgas._common.types import Floats, Indices
from neuralgas._input.arrays import PRECISIONS

_REFITS = 8
"""A detector learns again so many times while a full memory is replaced."""
_MOST_VALUES = 2**22


def capacity_for(width: int, most_rows: int) -> int:
    """Wide rows get a shorter memory."""
    return min(most_rows, max(_MOST_VALUES // width, most_rows // 16))


@record
class Memory:
    values: Floats
    """The rows so far, and room for those that come before the next refit."""
    count: Indices
    """One entry: how many rows have come. It is the only part that changes in place."""
    capacity: int
    seed: int
    """The seed of the next refit."""

    @classmethod
    def of(cls, rows: Floats, capacity: int, random: np.random.Generator) -> Self:
        """A short memory is learned from again whenever it has grown by half."""
        room = max(min(len(rows) // 2, capacity // _REFITS), 1)
        rows = rows[max(len(rows) + room - capacity, 0) :]
        values = np.concatenate([rows, np.zeros((room, rows.shape[1]), rows.dtype)])
        return cls(values, np.array([len(rows)], np.int64), capacity, int(random.integers(2**62)))

    @classmethod
    def _restore(cls, values: Floats, count: Indices, capacity: int, seed: int) -> Self:
        is_count = count.shape == (1,) and count.dtype == np.int64 and 0 <= count[0] < len(values)
        if not (
            is_count
            and values.ndim == 2
            and values.dtype in PRECISIONS
            and min(capacity - 1, seed) >= 0
        ):
            raise ValueError("The detector's memory is damaged.")
        return cls(np.array(values), np.array(count), capacity, seed)

    def absorbs(self, rows: Floats) -> bool:
        """Adds the rows and says so, unless they would fill the memory."""
        start = self.count.item()
        if (stop := start + len(rows)) >= len(self.values):
            return False
        self.values[start:stop], self.count[0] = rows, stop
        return True

    def filled(self, rows: Floats) -> tuple[Floats, Floats]:
        """The full memory, and the rows that it has no room for. This memory stays as it is."""
        start = self.count.item()
        room = len(self.values) - start
        return np.concatenate([self.values[:start], rows[:room]], dtype=self.values.dtype), rows[
            room:
        ]
