"""How the frames of a sequence vote on its class.

A frame spreads over its nearest units, both when it teaches them its class and when it asks them.
A winner alone has seen too few frames to be sure.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from neuralgas._common.types import Doubles, Floats, Indices
from neuralgas._input.classes import Supervision
from neuralgas._input.rows import Rows
from neuralgas._input.vectors import check_values
from neuralgas._prototypes.protocol import Prototypes
from neuralgas._settings.space import Space

NEAREST_UNITS = 16
SHARPNESS = 8
"""A unit's share of a frame falls with this power of its distance."""

DOUBT = 0.003
"""Added to each frame's probabilities, so that no single frame can rule a class out."""

_FRAMES_PER_CHUNK = 2**16


def class_counts(
    prototypes: Prototypes, rows: Rows, supervision: Supervision, items: Indices | None = None
) -> Doubles:
    """How much of each class's frames each unit has, of shape (n_prototypes, n_classes).

    Only the sequences in ``items`` count, if that is given.
    """
    assert rows.layout is not None
    supervision.by_row(rows)
    classes, firsts = supervision.classes, rows.layout.bounds[:-1]
    weights = np.ones(len(classes)) if rows.weights is None else rows.weights[firsts]
    labels = sparse.csr_array((weights, classes, np.arange(len(classes) + 1)))
    counts = np.zeros((len(prototypes), supervision.n_classes))
    for chunk, shares, voters in _shares(prototypes, rows, supervision.readout, items):
        counts += (shares.T @ labels[chunk.repeat(voters)]).toarray()
    return counts


def evidence(
    prototypes: Prototypes,
    rows: Rows,
    by_unit: Floats,
    prior: Floats,
    readout: int | str,
    items: Indices | None = None,
) -> Floats:
    """For each sequence and class, the logarithm of the posterior, over the number of votes.

    Frames in a row are no independent witnesses, so a longer sequence must not be surer. Only the
    sequences in ``items`` get a row, if that is given.
    """
    ratios = np.divide(by_unit, prior, out=np.zeros_like(by_unit), where=prior > 0)
    ratios /= ratios.sum(axis=1, keepdims=True)
    parts, log_prior = [], np.log(prior.clip(1e-300))
    for _, shares, voters in _shares(prototypes, rows, readout, items):
        sums = np.add.reduceat(np.log(shares @ ratios + DOUBT), np.cumsum(voters) - voters)
        parts.append((sums + log_prior) / voters[:, None])
    return np.concatenate(parts)


def _shares(
    prototypes: Prototypes, rows: Rows, readout: int | str, items: Indices | None
) -> Iterator[tuple[Indices, sparse.csr_array, Indices]]:
    """Some sequences at a time: the units' shares of each voting frame, and the votes of each."""
    layout = rows.layout
    assert layout is not None
    # An error must name its sequence among all, not within a chunk.
    check_values(rows, Space(rows.width), is_single=prototypes.distance_dtype(rows) == np.float32)
    if readout != "vote":
        layout.frames_at(readout)  # It refuses a position beyond any sequence.
    items = np.arange(len(layout)) if items is None else items
    numbers = np.cumsum(layout.lengths[items]) // _FRAMES_PER_CHUNK
    for chunk in np.split(items, np.flatnonzero(np.diff(numbers)) + 1):
        frames, part = layout.picked(chunk)
        picked = replace(rows, values=rows.values[frames], weights=None, layout=part)
        shares = prototypes.shares(picked, NEAREST_UNITS, SHARPNESS).table()
        if readout == "vote":
            yield chunk, shares, part.lengths
        else:
            yield chunk, shares[part.frames_at(readout)], np.ones_like(chunk)
