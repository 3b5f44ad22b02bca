"""What a trained model has learned about time. A model of vectors gives the baseline."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from neuralgas._common.parameters import integer
from neuralgas._common.statistics import summarize
from neuralgas._common.types import Floats, Indices
from neuralgas._input.layout import Layout
from neuralgas._input.sequences import read_sequences
from neuralgas._models.access import prototypes_of


def receptive_fields(model: Any, X: Any, max_lag: int = 30) -> Floats:
    """The mean of the frames that lead up to each unit's wins.

    The shape is (n_prototypes, max_lag + 1, n_features), and ``[unit, lag]`` is ``lag`` frames
    before the win. It is NaN where the unit has no win that far into a sequence.
    """
    return np.stack([means for means, _, _ in _by_lag(model, X, max_lag)], axis=1)


def temporal_quantization_error(model: Any, X: Any, max_lag: int = 30) -> Floats:
    """For each lag from 0 on, how well the winner tells the frame that long ago (Voegtlin 2002).

    It is the root mean squared distance from that frame to the winner's receptive field, or NaN
    where no sequence is long enough. Units that rarely win flatter it, so use long sequences.
    """
    errors = [
        np.sqrt(np.nanmean((past - means[winners]) ** 2) * past.shape[1]) if len(past) else np.nan
        for means, winners, past in _by_lag(model, X, max_lag)
    ]
    return np.array(errors)


def transition_counts(model: Any, X: Any) -> sparse.csr_array:
    """How often each unit's win (row) is followed by each other's (column) within a sequence."""
    _, winners, layout = _walked(model, X)
    later, size = np.flatnonzero(layout.ages), model.n_prototypes_
    steps = (winners[later - 1], winners[later])
    return sparse.csr_array((np.ones(len(later), np.int64), steps), shape=(size, size))


def _walked(model: Any, X: Any) -> tuple[Floats, Indices, Layout]:
    """The frames and their winners. A model of vectors pays no heed to the layout."""
    if (prototypes := prototypes_of(model)).vectors is None:
        raise ValueError(f"model must be one of sequences or of vectors, not {model!r}.")
    rows = read_sequences(prototypes.reader._replace(takes_trees=True), X)
    if rows.layout is None or rows.layout.trees:
        raise ValueError("X must hold sequences: a tree has no frames before and after.")
    return rows.values, prototypes.winners(rows), rows.layout


def _by_lag(model: Any, X: Any, max_lag: int) -> Iterator[tuple[Floats, Indices, Floats]]:
    """Each unit's mean of the earlier frames, and the winners and frames that it comes from."""
    integer(0).check("max_lag", max_lag)
    frames, winners, layout = _walked(model, X)
    ages = layout.ages
    for lag in range(max_lag + 1):
        times = np.flatnonzero(ages >= lag)
        past, units = frames[times - lag].astype(np.float64), winners[times]
        yield summarize(units, model.n_prototypes_, past, None, "mean"), units, past
