"""Sums up a patch in a few weighted exemplars for each prototype."""

import numpy as np

from neuralgas._types import Floats, Indices


def exemplars_of(members: Indices, to_prototype: Floats, squares: Floats, count: int) -> Indices:
    """Up to ``count`` of a cell's members, whose mean is near their prototype.

    The first is the nearest member. Each further one is chosen to bring the mean closest, which
    comes far nearer than the next nearest members would.
    """
    chosen: list[int] = []
    to_chosen = np.zeros(len(members))
    for taken in range(min(count, len(members))):
        misses = (taken + 1) * to_prototype[members] - to_chosen
        misses[chosen] = np.inf
        chosen.append(int(misses.argmin()))
        to_chosen += squares[members[chosen[-1]], members]
    return members[chosen]


def summarize(
    winners: Indices, distances: Floats, squares: Floats, weights: Floats, count: int
) -> tuple[list[Indices], Floats]:
    """Each prototype's exemplars, and each item's weight once its cell's is divided among them."""
    carried, exemplars = np.zeros(len(weights)), []
    for prototype, to_prototype in enumerate(distances.T):
        members = np.flatnonzero(winners == prototype)
        # A prototype that won nothing carries no weight, but must still be somewhere.
        candidates = members if len(members) else np.arange(len(weights))
        exemplars.append(exemplars_of(candidates, to_prototype, squares, count))
        carried[exemplars[-1]] += weights[members].sum() / len(exemplars[-1])
    return exemplars, carried
