"""A value that changes in the course of training."""

from typing import Self

from neuralgas._common.registry import record
from neuralgas._common.types import Annealed


@record
class Schedule:
    """``start`` up to the step ``first``, ``end`` from the step ``last``, geometric in between."""

    start: float
    end: float
    first: int = 0
    last: int = 0

    @classmethod
    def over(cls, n_steps: int, value: Annealed) -> Self:
        start, end = value if isinstance(value, tuple | list) else (value, value)
        return cls(float(start), float(end), 0, max(n_steps - 1, 0))
