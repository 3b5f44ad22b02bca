"""The default clustering, from the formulas in docs/clustering.md, on dense tables."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np


def landscape(squares):
    """From the squared distances between distinct rows of equal weight and all prototypes."""
    n_rows, n_cells = squares.shape
    order = np.argsort(squares, kind="stable")[:, :16]
    q, winners = np.take_along_axis(squares, order, axis=1), order[:, 0]
    weight, hits = min(1, 6 * n_cells / n_rows), np.bincount(winners, minlength=n_cells)
    reaches = np.array([max(q[winners == cell, -1], default=np.inf) for cell in range(n_cells)])
    limits = 16 * reaches[order].min(axis=1)
    is_stray = (q[:, 1] > limits) & ((hits[winners] == 1) | (q[:, 0] > limits))
    weights = np.where(is_stray, weight / 1000, weight)
    logs = np.log(q[:, -1:] / q[:, 1:-1])
    fineness = min(1, n_cells / min(n_rows, 2000)) ** 0.5
    dimension = max(2 - fineness, 2 / logs.mean() if logs.size else 0)
    openness = max(0, 1 - 3 / dimension)

    gifts, spacings = np.zeros((n_cells, n_cells)), np.ones(n_cells)
    for cell in np.flatnonzero(hits):
        own = winners == cell
        means = np.average(q[own], 0, weights[own])
        behind = np.average(hits[order[own]].cumsum(axis=1), 0, weights[own])
        voids = [j for j in range(1, len(means)) if means[j] > (5 + 15 / j**2) * means[j - 1]]
        reach = min([j for j in voids if behind[j - 1] > 9.5], default=len(means))
        bandwidth = 0.13 * (1 + openness) * (means[reach - 1] - means[0]) or 1
        bandwidth *= fineness**openness
        spacings[cell] = means[:reach][:3].mean()
        for row in np.flatnonzero(own):
            shares = np.exp((q[row, 0] - q[row, :reach]) / bandwidth).clip(1e-30)
            gifts[cell, order[row, :reach]] += weights[row] * shares / shares.sum()

    used = np.flatnonzero(hits)
    gifts, log_spacings = gifts[np.ix_(used, used)], np.log(spacings[used])
    received = gifts.sum(axis=0)
    contacts = gifts + gifts.T
    np.fill_diagonal(contacts, 0)
    return SimpleNamespace(
        used=used,
        hits=hits[used],
        masses=np.bincount(winners, weights)[used],
        densities=np.log(received) - (log_spacings + log_spacings @ gifts / received) / 2,
        contacts=contacts,
        dimension=dimension,
        openness=openness,
    )


def louvain(contacts, resolution):
    """Each cell's community. Nodes wait in a queue, which a moved node's neighbors join again."""
    labels, volumes = np.arange(len(contacts)), contacts.sum(axis=1)
    price = resolution / volumes.sum()
    while True:
        homes, queue = np.arange(len(contacts)), list(range(len(contacts)))
        while queue:
            node = queue.pop(0)
            others, neighbors = np.arange(len(homes)) != node, np.flatnonzero(contacts[node])
            gains = {
                home: (contacts[node] - price * volumes[node] * volumes)[
                    others & (homes == home)
                ].sum()
                for home in (homes[node], *homes[neighbors])
            }
            best = max(gains, key=gains.get)
            if gains[best] > gains[homes[node]] + 1e-9 * volumes[node]:
                homes[node] = best
                queue += [n for n in neighbors if homes[n] != best and n not in queue]
        names = list(dict.fromkeys(homes))
        if len(names) == len(homes):
            return labels
        members = np.equal.outer(homes, names).astype(float)
        labels, volumes = members.argmax(axis=1)[labels], volumes @ members
        contacts = members.T @ contacts @ members
        np.fill_diagonal(contacts, 0)


def judge(land, a, b, has_gap, k):
    """The height and the level of the border of two groups, and whether it is clear."""
    between = land.contacts[np.ix_(a.cells, b.cells)]
    w = between.sum()
    on_border = (between * np.add.outer(land.densities[a.cells], land.densities[b.cells])).sum()
    small, large = sorted((a, b), key=lambda side: (side.mass, -min(side.cells)))
    dip = min(a.density, b.density) - on_border / (2 * w)
    contrast = min(abs(a.density - b.density), 2)
    trust = small.mass / (small.mass + min(24, land.masses.sum() / 10))
    height = np.log(small.mass / (w + w**0.5 + 1 / small.mass))
    height += trust * (2 * max(dip, -2) + contrast)
    rise = trust * (max(height - a.height, 0) + max(height - b.height, 0) - 0.7 * contrast)
    thinness = 1 / (1 + (small.mass * np.exp(-small.height) / 5.5) ** 2)
    needed = 1.2 + 7.5 * (land.dimension**-2 + land.openness) + 3.5 * has_gap * thinness
    is_neck = w <= min(a.width, b.width) / 2
    is_valley = rise > needed and (is_neck or not has_gap)
    volumes = land.contacts.sum(axis=1)
    expected = volumes[a.cells].sum() * volumes[b.cells].sum() / volumes.sum()
    are_large = min(land.hits[a.cells].sum(), land.hits[b.cells].sum()) >= 10
    resolution = 0.4 * land.openness**1.5 * k**0.5
    is_clear = bool(is_valley or (are_large and w < resolution * expected))
    return height, height + max(land.openness, 0.1) * np.log(large.mass), is_clear


def partitions(land, has_gap=False, k=None):
    """The cells' labels before each merge and after the last, and the number of clear clusters.

    Merging stops when no contact is left: the islands that then remain are all clear.
    """
    count, volumes = len(land.masses), land.contacts.sum(axis=1)
    is_open = land.openness > 0 and volumes.any()
    communities = louvain(land.contacts, 8 * land.openness) if is_open else np.zeros(count)

    def group(cells, height, width, rank):
        mass, density = (
            land.masses[cells].sum(),
            np.average(land.densities[cells], 0, land.masses[cells]),
        )
        return SimpleNamespace(
            cells=cells, mass=mass, density=density, height=height, width=width, rank=rank
        )

    groups, merges = [group([cell], 0, 0, (False, False, -np.inf)) for cell in range(count)], []
    while pairs := [
        (a, b) for a, b in combinations(groups, 2) if land.contacts[np.ix_(a.cells, b.cells)].any()
    ]:
        judged = []
        for a, b in pairs:
            differ = communities[min(a.cells)] != communities[min(b.cells)]
            height, level, is_clear = judge(land, a, b, has_gap, k if k and differ else 1)
            judged.append(((is_clear, differ, level), height, a, b))
        rank, height, a, b = min(judged, key=lambda border: border[0])
        w = land.contacts[np.ix_(a.cells, b.cells)].sum()
        ranks = (rank, a.rank, b.rank)
        rank = (any(one[0] for one in ranks), *max(one[1:] for one in ranks))
        groups = [other for other in groups if other is not a and other is not b]
        groups.append(
            group(
                a.cells + b.cells, max(height, a.height, b.height), max(w, a.width, b.width), rank
            )
        )
        merges.append((rank, a.cells + b.cells))

    if not has_gap and not is_open and (len(groups) > 1 or groups[0].height > 11):
        return partitions(land, has_gap=True)
    cuts = [np.arange(count)]
    for _, cells in sorted(merges, key=lambda merge: merge[0]):
        cuts.append(cuts[-1].copy())
        cuts[-1][cells] = min(cells)
    n_clusters = len(groups) + sum(rank[0] for rank, _ in merges)
    if is_open and k is None:
        shares = np.bincount(cuts[count - n_clusters], volumes) / volumes.sum()
        return partitions(land, k=1 / (shares**2).sum())
    return cuts, n_clusters
