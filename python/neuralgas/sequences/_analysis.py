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
    """Average the frames that lead up to the wins of each prototype.

    Returns
    -------
    ndarray of shape (n_prototypes, max_lag + 1, n_features)
        The entry ``[prototype, lag]`` is the mean frame ``lag`` frames before a win. It is NaN
        if the prototype has no win that far into a sequence.
    """
    return np.stack([means for means, _, _ in _by_lag(model, X, max_lag)], axis=1)


def temporal_quantization_error(model: Any, X: Any, max_lag: int = 30) -> Floats:
    """Measure how well a frame's winner tells each earlier frame (Voegtlin 2002).

    Prototypes that rarely win make the error look too low, so use long sequences.

    Returns
    -------
    ndarray of shape (max_lag + 1,)
        For each lag, the root mean squared distance from the frame that long ago to the
        winner's receptive field. It is NaN if no sequence is long enough.
    """
    errors = [
        np.sqrt(np.nanmean((past - means[winners]) ** 2) * past.shape[1]) if len(past) else np.nan
        for means, winners, past in _by_lag(model, X, max_lag)
    ]
    return np.array(errors)


def transition_counts(model: Any, X: Any) -> sparse.csr_array:
    """Count how often each winner follows each other within a sequence.

    Returns
    -------
    sparse array of shape (n_prototypes, n_prototypes)
        The counts, with the earlier winner as the row and the later one as the column.
    """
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
