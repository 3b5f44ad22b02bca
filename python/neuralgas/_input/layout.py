"""How the frames of sequences, or the vertices of trees, hang together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuralgas import _core
from neuralgas._common.types import Indices
from neuralgas._input.arrays import unmasked
from neuralgas._input.trees import Tree


class Blanks(NamedTuple):
    """Frames that held no value at all, such as padding, and were left out."""

    is_kept: NDArray[np.bool_]
    given: Layout
    """The layout with those frames."""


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
    blanks: Blanks | None = None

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
        return _core.Forest(self.bounds, self._own_children())

    def children(self) -> Indices:
        """For each frame and slot, the frame that comes before it or is its child, or -1."""
        if self.trees is None:
            return np.where(self.ages > 0, np.arange(self.bounds[-1]) - 1, -1)[:, None]
        own = self._own_children()
        return np.where(own < 0, -1, own + self.bounds[:-1].repeat(self.lengths)[:, None])

    def _own_children(self) -> Indices:
        children = np.full((self.bounds[-1], self.n_slots), -1)
        for tree, (start, end) in zip(self.trees or [], pairwise(self.bounds), strict=True):
            children[start:end, : tree.children.shape[1]] = tree.children
        return children

    def picked(self, items: Indices) -> tuple[Indices, Layout]:
        """The rows of the frames of these items, and the layout of those frames alone."""
        starts = self.bounds[items]
        lengths = self.bounds[items + 1] - starts
        trees = self.trees and [self.trees[item] for item in items]
        part = Layout(np.cumulative_sum(lengths, include_initial=True), "list", trees)
        return starts.repeat(lengths) + part.ages, part

    def nested(self, values: NDArray[Any]) -> Any:
        """One value or row for each frame, in the form of the input.

        A blank frame gets NaN, or -1 among integers.
        """
        if self.blanks is not None:
            is_kept, given = self.blanks
            filling = np.nan if values.dtype.kind == "f" else -1
            spread = np.full((len(is_kept), *values.shape[1:]), filling, values.dtype)
            spread[is_kept] = values
            return given.nested(spread)
        if self.form == "list":
            return [values[start:end] for start, end in pairwise(self.bounds.tolist())]
        return values.reshape(len(self), -1, *values.shape[1:]) if self.form == "array" else values

    def flat(self, values: Any) -> Any:
        """One value for each frame, from values that are nested, or one for each sequence."""
        if self.blanks is not None:
            is_kept, given = self.blanks
            values = np.asarray(unmasked(given.flat(values)))
            return values[is_kept] if len(values) == len(is_kept) else values
        if self.form == "single" or len(values) != len(self):
            return values
        parts = [np.asarray(unmasked(part)) for part in values]
        if all(part.ndim == 0 for part in parts):
            return np.repeat(parts, self.lengths)
        if [part.shape[:1] for part in parts] != [(length,) for length in self.lengths]:
            raise ValueError("values needs one number for each sequence, or one entry a frame.")
        return np.concatenate(parts)

    def frames_at(self, position: int | str) -> Indices:
        """The row of each item's frame at a position. The "root" of a sequence is its last."""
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
