"""How the frames of a sequence vote on its class.

A frame spreads over its nearest units, both when it teaches them its class and when it asks them.
A winner alone has seen too few frames to be sure.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from neuralgas._embedding import closeness
from neuralgas._sequences.base import SequenceModel
from neuralgas._sequences.input import Layout
from neuralgas._types import Floats, Indices, Table

NEAREST_UNITS = 16
SHARPNESS = 8
"""A unit's share of a frame falls with this power of its distance."""

DOUBT = 0.003
"""Added to each frame's probabilities, so that no single frame can rule a class out."""

_FRAMES_PER_CHUNK = 2**16


def class_counts(
    model: SequenceModel, X: Any, classes: Indices, weights: Floats | None, readout: int | str
) -> Floats:
    """How much of each class's frames each unit has, of shape (n_prototypes, n_classes)."""
    table, n_classes = model._query(X, False), classes.max() + 1
    if len(classes) != len(table.layout):
        raise ValueError(f"y has {len(classes)} labels for {len(table.layout)} sequences.")
    weights = np.ones(len(classes)) if weights is None else weights
    labels = sparse.csr_array((weights, classes, np.arange(len(classes) + 1)))
    counts = np.zeros((len(model._model), n_classes))
    for items, shares, voters in _shares(model, table, readout):
        counts += (shares.T @ labels[np.arange(items.start, items.stop).repeat(voters)]).toarray()
    return counts


def probabilities(
    model: SequenceModel, X: Any, by_unit: Floats, prior: Floats, readout: int | str
) -> Floats:
    """Each sequence's, as if its frames were independent witnesses."""
    ratios = np.divide(by_unit, prior, out=np.zeros_like(by_unit), where=prior > 0)
    ratios /= ratios.sum(axis=1, keepdims=True)
    evidence = [
        np.add.reduceat(np.log(shares @ ratios + DOUBT), np.cumsum(voters) - voters)
        for _, shares, voters in _shares(model, model._query(X, False), readout)
    ]
    with np.errstate(divide="ignore"):
        posterior: Floats = softmax(np.concatenate(evidence) + np.log(prior), axis=1)
    return posterior


def _shares(
    model: SequenceModel, table: Table, readout: int | str
) -> Iterator[tuple[slice, sparse.csr_array, Indices]]:
    """Some sequences at a time: the units' shares of each voting frame, and the votes of each."""
    layout, size = table.layout, len(model._model)
    model._model.check(table)
    chosen = None if readout == "vote" else layout.frames_at(readout)
    count = min(NEAREST_UNITS, size)
    for items, frames, part in _chunks(layout):
        chunk = table._replace(rows=table.rows[frames], layout=part)
        units, distances = model._model.nearest(chunk, count, True, True)
        voters = part.lengths
        if chosen is not None:
            rows, voters = chosen[items] - frames.start, np.ones_like(voters)
            units, distances = units[rows], distances[rows]
        shares = closeness(distances) ** SHARPNESS
        shares /= shares.sum(axis=1, keepdims=True)
        parts = (shares.ravel(), units.ravel(), count * np.arange(len(units) + 1))
        yield items, sparse.csr_array(parts, shape=(len(units), size)), voters


def _chunks(layout: Layout) -> Iterator[tuple[slice, slice, Layout]]:
    first = 0
    while first < len(layout):
        start = layout.bounds[first]
        last = min(int(np.searchsorted(layout.bounds, start + _FRAMES_PER_CHUNK)), len(layout))
        trees = layout.trees and layout.trees[first:last]
        part = Layout(layout.bounds[first : last + 1] - start, "list", trees)
        yield slice(first, last), slice(start, layout.bounds[last]), part
        first = last
