"""The default clustering, from a full table of squared distances, with dense matrices."""

from itertools import combinations

import numpy as np


def landscape(squares, weights):
    """Each cell's mass and log density, and the rows between each two cells."""
    n_cells = squares.shape[1]
    weights = weights / weights.sum() * min(np.count_nonzero(weights), 15 * n_cells)
    order = np.argsort(squares, kind="stable")[:, :16]
    ranked = np.take_along_axis(squares, order, axis=1)
    wins = np.eye(n_cells)[order[:, 0]] * weights[:, None]
    masses = wins.sum(axis=0)
    means = wins / np.where(masses > 0, masses, 1)
    spacings = ranked[:, :3].mean(axis=1) @ means + 1e-200
    bandwidths = 0.11 * (ranked[:, min(10, n_cells - 1)] - ranked[:, 0]) @ means + 1e-200
    shares = np.zeros_like(squares)
    kernel = np.exp((ranked[:, :1] - ranked) / bandwidths[order[:, :1]]).clip(1e-30)
    np.put_along_axis(shares, order, kernel / kernel.sum(axis=1, keepdims=True), axis=1)
    given = wins.T @ shares
    received = given.sum(axis=0) + 1e-300
    densities = np.log(received) - (np.log(spacings) + np.log(spacings) @ given / received) / 2
    return masses, densities, given + given.T


def partitions(masses, densities, contacts, suspicion=0):
    """The clusterings from one cell each to one cluster, and how many clusters are clear."""
    groups = {(cell,): -1.0 for cell in np.flatnonzero(masses)}
    cell_mass = masses.sum() / len(groups)
    levels = (densities[:, None] + densities) / 2

    def judge(pair):
        small, large = sorted(pair, key=lambda group: masses[list(group)].sum())
        across, mass = np.ix_(small, large), masses[list(small)].sum()
        if (rows := contacts[across].sum()) == 0:
            return True, np.inf, np.inf
        sides = [np.average(densities[list(g)], weights=masses[list(g)]) for g in pair]
        dip = min(sides) - (contacts * levels)[across].sum() / rows
        contrast, trust = abs(sides[0] - sides[1]), mass / (mass + min(26, masses.sum() / 10))
        height = np.log(mass / (rows + np.sqrt(rows) + 0.4 * cell_mass / mass))
        height += trust * (1.6 * dip + 0.5 * contrast)
        rises = max(height - groups[small], 0) + 0.75 * max(height - groups[large], 0)
        rows_within = mass / np.exp(groups[small])
        needed = 2.7 + suspicion * rows / (rows + 0.01) / (1 + (rows_within / 6) ** 2)
        turn = height + 0.15 * np.log(masses[list(large)].sum() / mass)
        return trust * (rises + 0.95 * contrast) > needed, turn, height

    ranks, merges = dict.fromkeys(groups, (False, -np.inf)), []
    while len(groups) > 1:
        first, second = min(combinations(groups, 2), key=judge)
        verdict = judge((first, second))[::2]
        groups[first + second] = max(groups.pop(first), groups.pop(second), verdict[1])
        ranks[first + second] = max(ranks[first], ranks[second], verdict)
        merges.append((ranks[first + second], first + second))
    if not suspicion and any(height > 11 for (_, height), _ in merges):
        return partitions(masses, densities, contacts, suspicion=3)
    merges.sort(key=lambda merge: merge[0])
    cuts = [np.arange(len(masses))]
    for _, members in merges:
        cuts.append(np.where(np.isin(cuts[0], members), members[0], cuts[-1]))
    return cuts, 1 + sum(is_clear for (is_clear, _), _ in merges)
