"""Sums up a patch in a few weighted exemplars for each prototype."""

import numpy as np

from neuralgas._common.types import Floats, Indices
from neuralgas._input.dissimilarities import Block


def exemplar_mixtures(winners: Indices, distances: Floats, block: Block, count: int) -> Floats:
    """For each prototype, equal weights on up to ``count`` of its items, whose mean is near it.

    The first is the nearest item. Each further one is chosen to bring the mean closest, which
    comes far nearer than the next nearest items would.
    """
    is_member = winners == np.arange(distances.shape[1])[:, None]
    # A prototype that won nothing carries no weight, but must still be somewhere.
    is_member[~is_member.any(axis=1)] = True
    owners, members = np.nonzero(is_member)
    starts, places = np.flatnonzero(np.diff(owners, prepend=-1)), np.arange(len(owners))
    to_owner, to_chosen = distances[members, owners], np.zeros(len(owners))
    is_chosen = np.zeros(len(owners), bool)
    for taken in range(min(count, len(winners))):
        # A prototype whose items are all chosen chooses its first again.
        misses = np.where(is_chosen, np.inf, (taken + 1) * to_owner - to_chosen)
        is_best = misses == np.minimum.reduceat(misses, starts)[owners]
        chosen = np.minimum.reduceat(np.where(is_best, places, len(places)), starts)
        is_chosen[chosen] = True
        values = block.at(members[chosen][owners], members).astype(np.float64)
        to_chosen += values**2 if block.is_plain else values
    mixtures = np.zeros(is_member.shape)
    mixtures[owners, members] = is_chosen / np.bincount(owners, is_chosen)[owners]
    return mixtures
