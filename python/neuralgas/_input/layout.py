"""How the frames of sequences, or the vertices of trees, hang together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuralgas import _core
from neuralgas._common.types import Indices
from neuralgas._input.arrays import unmasked
from neuralgas._input.trees import Tree


@dataclass
class Layout:
    """Which frames belong to which sequence or tree."""

    bounds: Indices
    """Item ``i`` has the frames from ``bounds[i]`` to ``bounds[i + 1]``."""

    form: str
    """How they were passed: as a "list", as a 3-D "array", or as a "single" item."""

    trees: list[Tree] | None = None
    resumes: bool = False
    """Whether the one sequence goes on from an earlier call."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def is_stream(self) -> bool:
        return self.form == "single" and not self.trees

    @property
    def lengths(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def ages(self) -> Indices:
        """How many frames come before each in its sequence."""
        return np.arange(self.bounds[-1]) - self.bounds[:-1].repeat(self.lengths)

    @property
    def n_slots(self) -> int:
        return max(1, *(tree.children.shape[1] for tree in self.trees)) if self.trees else 1

    @cached_property
    def forest(self) -> _core.Forest:
        if self.trees is None:
            return _core.Forest(self.bounds, None, resumes=self.resumes, stays_open=self.is_stream)
        children = np.full((self.bounds[-1], self.n_slots), -1)
        for tree, (start, end) in zip(self.trees, pairwise(self.bounds), strict=True):
            children[start:end, : tree.children.shape[1]] = tree.children
        return _core.Forest(self.bounds, children)

    def nested(self, values: NDArray[Any]) -> Any:
        """One value or row for each frame, in the form of the input."""
        if self.form == "list":
            return [values[start:end] for start, end in pairwise(self.bounds.tolist())]
        return values.reshape(len(self), -1, *values.shape[1:]) if self.form == "array" else values

    def flat(self, values: Any) -> Any:
        """One value for each frame, from values that are nested, or one for each sequence."""
        if self.form == "single" or len(values) != len(self):
            return values
        parts = [np.asanyarray(part) for part in values]
        if all(part.ndim == 0 for part in parts):
            return np.repeat(parts, self.lengths)
        if [part.shape[:1] for part in parts] != [(length,) for length in self.lengths]:
            raise ValueError("values needs one number for each sequence, or one entry a frame.")
        return np.concatenate([unmasked(part) for part in parts])

    def frames_at(self, position: int | str) -> Indices:
        """Of each item, the frame at a position, or its "root", which in a sequence is the last."""
        if isinstance(position, str):
            roots = [tree.root for tree in self.trees] if self.trees else self.lengths - 1
            return self.bounds[:-1] + roots
        if not -(shortest := self.lengths.min()) <= position < shortest:
            raise ValueError(
                f"readout is {position}, but sequence {self.lengths.argmin()} has only "
                f"{shortest} frames."
            )
        return (self.bounds[:-1] if position >= 0 else self.bounds[1:]) + position


def flattened(nested: Any) -> Any:
    """Undoes ``Layout.nested`` for one value a frame."""
    return np.concatenate(nested) if isinstance(nested, list) else nested.ravel()
