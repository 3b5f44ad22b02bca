"""Turns the forms in which users pass sequences into one matrix of frames, and answers back."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from neuralgas import _core
from neuralgas._input import PRECISIONS, as_rows, as_weights
from neuralgas._sequences.trees import Tree
from neuralgas._types import Floats, Indices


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

    labels: tuple[Indices, int, float] | None = None
    """For supervised training: each frame's class or -1, the number of classes, their weight."""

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
            return _core.Forest(self.bounds, None, self.resumes, self.is_stream)
        children = np.full((self.bounds[-1], self.n_slots), -1)
        for tree, (start, end) in zip(self.trees, pairwise(self.bounds), strict=True):
            children[start:end, : tree.children.shape[1]] = tree.children
        return _core.Forest(self.bounds, children, False, False)

    def refuse_trees(self, user: str) -> None:
        if self.trees:
            raise ValueError(f"{user} takes sequences. Trees need StructuredSOM or a Merge model.")

    def nested(self, values: NDArray[Any]) -> Any:
        """One value or row for each frame, in the form of the input."""
        if self.form == "list":
            return [values[start:end] for start, end in pairwise(self.bounds.tolist())]
        return values.reshape(len(self), -1, *values.shape[1:]) if self.form == "array" else values

    def frame_weights(self, sample_weight: ArrayLike | None) -> NDArray[np.float64] | None:
        weights = as_weights(sample_weight, len(self), "sequences")
        return None if weights is None else weights.repeat(self.lengths)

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


def as_frames(estimator: BaseEstimator, X: Any, *, reset: bool) -> tuple[Floats, Layout]:
    """All frames end to end. Only a list is copied."""
    if (items := _listed(X)) is not None:
        trees = items if isinstance(items[0], Tree) else None
        if any(isinstance(item, Tree) != bool(trees) for item in items):
            raise ValueError("X mixes trees with other items. Pass only trees, or only sequences.")
        parts = [tree.values for tree in trees] if trees else items
        frames, lengths = _joined(estimator, parts, reset)
        form = "single" if isinstance(X, Tree) else "list"
        return frames, Layout(np.cumsum([0, *lengths]), form, trees)
    if len(getattr(X, "shape", ())) == 3:
        array = np.asanyarray(X)
        count, length, width = array.shape
        frames = as_rows(estimator, array.reshape(count * length, width), reset=reset)
        return frames, Layout(length * np.arange(count + 1), "array")
    frames = as_rows(estimator, X, reset=reset)
    return frames, Layout(np.array([0, len(frames)]), "single")


def _listed(X: Any) -> list[Any] | None:
    """The items, unless X is one block of numbers."""
    if isinstance(X, Tree):
        return [X]
    is_column_of_objects = getattr(X, "ndim", 0) == 1 and X.dtype == object
    if not (isinstance(X, list | tuple) or is_column_of_objects) or sparse.issparse(X):
        return None
    if len(items := list(X)) == 0:
        raise ValueError("X must hold at least one sequence.")
    if isinstance(items[0], str):
        raise ValueError("X holds strings. Turn them into vectors with SymbolEncoder.")
    # Nested lists of numbers are one 2-D array, as everywhere in scikit-learn.
    is_matrix = isinstance(items[0], list | tuple) and np.ndim(items[0][:1]) == 1
    return None if is_matrix and len({np.size(item) for item in items}) == 1 else items


def _joined(estimator: BaseEstimator, parts: list[Any], reset: bool) -> tuple[Floats, list[int]]:
    arrays: list[Floats] = []
    for number, part in enumerate(parts):
        # Once the first has settled the features, plain arrays that match it need no checks.
        if not (
            arrays
            and type(part) is type(parts[0]) is np.ndarray
            and part.dtype in PRECISIONS
            and part.shape[1:] == arrays[0].shape[1:]
            and len(part)
        ):
            try:
                if np.ndim(part) != 2 or len(part) == 0:
                    raise ValueError(
                        f"It has the shape {np.shape(part)}, and needs (time, channel) with at "
                        "least one frame. For a single channel, use sequence[:, None]."
                    )
                part = as_rows(estimator, part, reset=reset and not arrays)
            except ValueError as error:
                raise ValueError(f"Sequence {number} is refused. {error}") from error
        arrays.append(part)
    return np.concatenate(arrays), [len(array) for array in arrays]
