"""The default clustering, from the formulas in docs/clustering.md, on dense tables."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np


def landscape(squares):
    """From the squared distances between distinct rows of equal weight and all prototypes."""
    n_rows, n_cells = squares.shape
    order = np.argsort(squares, kind="stable")[:, :16]
    q, winners = np.take_along_axis(squares, order, axis=1), order[:, 0]
    hits = np.bincount(winners, minlength=n_cells)
    reaches = np.array([max(q[winners == cell, -1], default=np.inf) for cell in range(n_cells)])
    limits = 16 * reaches[order].min(axis=1)
    is_stray = (q[:, 1] > limits) & ((hits[winners] == 1) | (q[:, 0] > limits))
    weights = np.where(is_stray, 1 / 1000, 1)
    logs = np.log(q[:, -1:] / q[:, 1:-1])
    fineness = min(1, n_cells / min(n_rows, 2000)) ** 0.5
    dimension = max(2 - fineness, min(2 / logs.mean(), 14) if logs.size else 0)
    openness = max(0, 1 - 3 / dimension)

    (gifts, even_gifts), spacings = np.zeros((2, n_cells, n_cells)), np.ones(n_cells)
    for cell in np.flatnonzero(hits):
        own = winners == cell
        means = np.average(q[own], 0, weights[own])
        behind = np.average(hits[order[own]].cumsum(axis=1), 0, weights[own])
        voids = [j for j in range(1, len(means)) if means[j] > 4 * (1 + 1 / j) ** 2 * means[j - 1]]
        reach = min([j for j in voids if behind[j - 1] > 9.5], default=len(means))
        bandwidth = 0.13 * (1 + openness) * (means[reach - 1] - means[0]) or 1
        bandwidth *= fineness**openness
        spacings[cell] = means[:reach][:3].mean()
        for row in np.flatnonzero(own):
            shares = np.exp((q[row, 0] - q[row, :reach]) / bandwidth).clip(1e-30)
            gifts[cell, order[row, :reach]] += weights[row] * shares / shares.sum()
            even_gifts[cell, order[row, :reach]] += weights[row] / len(means)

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
        even_contacts=(even_gifts + even_gifts.T)[np.ix_(used, used)],
        dimension=dimension,
        openness=openness,
        width=min(1, 16 / n_cells) ** (1 / dimension),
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


def judge(land, a, b, k, caution):
    """The border of two groups. Its rank is (is clear, joins communities, level)."""
    pairs = np.ix_(a.cells, b.cells)
    w, even, (m, M) = (
        land.contacts[pairs].sum(),
        land.even_contacts[pairs].sum(),
        sorted((a.mass, b.mass)),
    )
    ends = np.add.outer(land.densities[a.cells], land.densities[b.cells]) / 2
    low, high = sorted((a.density, b.density))
    is_peak = min(a, b, key=lambda side: side.mass).density == high
    dip = (
        low
        + (high - low) * (0.5 if is_peak else m / (m + M))
        - 2 * np.log(np.average(np.exp(ends / 2), weights=land.contacts[pairs]))
    )
    trust = m / (m + 9.5)
    thinness = np.log(m / (w + w**0.5 + 1 / m))
    height = thinness + 2 * trust * dip
    rises = [
        trust * max(0, height - (side.height if len(side.cells) > 1 else height / 2))
        for side in (a, b)
    ]
    volumes = land.contacts.sum(axis=1)
    expected = volumes[a.cells].sum() * volumes[b.cells].sum() / volumes.sum()

    are_large = min(land.hits[a.cells].sum(), land.hits[b.cells].sum()) >= 10
    is_gap = even > 1 + 200 * w
    roughness = 1 / land.dimension + land.openness
    t = np.mean([side.thinness if len(side.cells) > 1 else max(thinness, 0) / 2 for side in (a, b)])
    needed = roughness * max(5 + t, caution * t)
    resolution = 0.55 * land.openness * land.width * k**0.5
    is_modular = a.community != b.community and w < resolution * expected
    is_clear = bool(sum(rises) > needed or (are_large and (is_gap or is_modular)))
    rank = (is_clear, a.community != b.community, height + roughness * np.log(M / m**0.4))
    return SimpleNamespace(
        sides=(a, b), rank=rank, thinness=thinness, height=height, is_wide=min(rises) > needed
    )


def one_pass(land, k=1, caution=0):
    """The cells' labels before each merge and after the last, the number of clear clusters, and
    whether any border is wide.

    Merging stops when no contact is left: the islands that then remain are all clear.
    """
    count, volumes = len(land.masses), land.contacts.sum(axis=1)
    is_open = land.openness > 0 and volumes.any()
    communities = louvain(land.contacts, land.openness) if is_open else np.zeros(count)

    def group(cells, thinness, height, rank):
        return SimpleNamespace(
            cells=cells,
            mass=land.masses[cells].sum(),
            density=np.average(land.densities[cells], 0, land.masses[cells]),
            community=communities[min(cells)],
            thinness=thinness,
            height=height,
            rank=rank,
        )

    groups, merges = [group([cell], 0, 0, (False, False, -np.inf)) for cell in range(count)], []
    is_early, has_wide = True, False
    while pairs := [
        (a, b) for a, b in combinations(groups, 2) if land.contacts[np.ix_(a.cells, b.cells)].any()
    ]:
        borders = [judge(land, *pair, *((1, 0) if is_early else (k, caution))) for pair in pairs]
        border = min(borders, key=lambda border: border.rank)
        if is_early and any(border.rank[:2]):
            is_early = False
            continue
        a, b = border.sides
        ranks = (border.rank, a.rank, b.rank)
        rank = (any(one[0] for one in ranks), *max(one[1:] for one in ranks))
        groups = [other for other in groups if other is not a and other is not b]
        thinness, height = np.max([(one.thinness, one.height) for one in (a, b, border)], axis=0)
        groups.append(group(a.cells + b.cells, thinness, height, rank))
        merges.append((rank, a.cells + b.cells))
        has_wide |= border.is_wide

    cuts = [np.arange(count)]
    for _, cells in sorted(merges, key=lambda merge: merge[0]):
        cuts.append(cuts[-1].copy())
        cuts[-1][cells] = min(cells)
    return cuts, len(groups) + sum(rank[0] for rank, _ in merges), has_wide or len(groups) > 1


def partitions(land):
    """The labels and the number of clusters of the second pass."""
    cuts, n_clusters, has_wide = one_pass(land)
    volumes = land.contacts.sum(axis=1)
    shares = np.bincount(cuts[len(volumes) - n_clusters], volumes) / (volumes.sum() or 1)
    return one_pass(land, 1 / ((shares**2).sum() or 1), 2.75 if has_wide else 0)[:2]
