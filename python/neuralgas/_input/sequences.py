"""Turns the forms in which users pass sequences and trees into one matrix of frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from neuralgas._common.types import Floats
from neuralgas._input.arrays import as_matrix, as_weights, is_clean, unmasked
from neuralgas._input.layout import Blanks, Layout
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._input.trees import Tree

type Sequences = ArrayLike | Tree | Sequence[ArrayLike | Tree]


def read_sequences(
    reader: Reader, X: Any, sample_weight: ArrayLike | None = None, *, resumes: bool = False
) -> Rows:
    """All frames end to end, each with the weight of its sequence. Only a list is copied."""
    if (items := _listed(X)) is not None:
        trees = items if isinstance(items[0], Tree) else None
        if any(isinstance(item, Tree) != bool(trees) for item in items):
            raise ValueError("X mixes trees with other items. Pass only trees, or only sequences.")
        if trees and not reader.takes_trees:
            raise ValueError(
                f"{reader.owner} takes sequences. Trees need StructuredSOM or a Merge model."
            )
        parts, reader = _matrices(reader, [tree.values for tree in trees] if trees else items)
        frames, bounds = np.concatenate(parts), np.cumsum([0, *map(len, parts)])
        layout = Layout(bounds, "single" if isinstance(X, Tree) else "list", trees)
    else:
        shape: Any = getattr(X, "shape", ())
        is_stack = len(shape) == 3
        flat = unmasked(X).reshape(shape[0] * shape[1], shape[2]) if is_stack else X
        frames, features = as_matrix(flat)
        reader = reader.expecting(features)
        bounds = shape[1] * np.arange(shape[0] + 1) if is_stack else np.array([0, len(frames)])
        layout = Layout(bounds, "array" if is_stack else "single")
    layout.resumes = resumes and layout.is_stream
    if reader.allows_missing and not layout.trees:
        frames, layout = _without_blanks(frames, layout, reader.ignored or [])
    weights = as_weights(sample_weight, len(layout), "sequences")
    by_frame = None if weights is None else weights.repeat(layout.lengths)
    return Rows(frames, reader, by_frame, layout=layout)


def read_piece(reader: Reader, X: Any, sample_weight: ArrayLike | None = None) -> Rows:
    """Reads sequences, but takes a 2-D array as the next piece of a stream."""
    return read_sequences(reader, X, sample_weight, resumes=True)


def count_sequences(X: Any) -> int:
    is_several = _listed(X) is not None or len(getattr(X, "shape", ())) == 3
    return len(X) if is_several and not isinstance(X, Tree) else 1


def _without_blanks(frames: Floats, layout: Layout, ignored: list[int]) -> tuple[Floats, Layout]:
    gaps = np.isnan(frames)
    gaps[:, ignored] = True
    if (is_kept := ~np.asarray(gaps.all(axis=1))).all():
        return frames, layout
    bounds = np.concatenate([[0], np.cumsum(is_kept)])[layout.bounds]
    kept = replace(layout, bounds=bounds, blanks=Blanks(is_kept, layout))
    if not (layout.resumes or kept.lengths.all()):
        raise ValueError(f"Sequence {kept.lengths.argmin()} holds nothing but NaN. Drop it.")
    return frames[is_kept], kept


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


def _matrices(reader: Reader, parts: list[Any]) -> tuple[list[Floats], Reader]:
    arrays: list[Floats] = []
    for number, part in enumerate(parts):
        # Once the first has settled the features, plain arrays that match it need no checks.
        is_like_first = arrays and type(part) is type(parts[0]) and is_clean(part)
        if not (is_like_first and part.shape[1] == arrays[0].shape[1]):
            try:
                if np.ndim(part) != 2 or len(part) == 0:
                    raise ValueError(
                        f"It has the shape {np.shape(part)}, and needs (time, channel) with at "
                        "least one frame. For a single channel, use sequence[:, None]."
                    )
                part, features = as_matrix(part)
                reader = reader.expecting(features)
            except ValueError as error:
                raise ValueError(f"Sequence {number} is refused. {error}") from error
        arrays.append(part)
    return arrays, reader
