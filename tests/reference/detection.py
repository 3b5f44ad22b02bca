"""The detectors, from the formulas in docs/monitoring.md."""

import numpy as np


def row_oddness(geometries, row):
    logs = []
    for one in geometries:
        u = (row - one.units.centers) / one.units.sizes
        u = u / (1 + u**2) ** (3 / 8) if one.units.is_compressed else u
        u = (u - one.offsets) * one.gains
        inside = one.axes.astype(float) @ u
        rest = one.stretches[-1] ** 2 * max(u @ u - inside @ inside, 0)
        for prototypes, typical in zip(one.codebooks, one.typical, strict=True):
            squares = np.sort(((inside * one.stretches[:-1] - prototypes) ** 2).sum(axis=1))
            logs.append(np.log((squares[:2].mean() + rest) / typical + 0.05))
    return np.exp(np.mean(logs) / 2)


def standardized(training, values):
    """A channel in standard units with gaps filled, their squared errors, and its resolution."""
    distinct, unit = np.unique(training[~np.isnan(training)]), np.nanstd(training)
    if len(distinct) == 1:
        gaps = values - distinct[0]
        z, step, resolution = np.sign(gaps) * np.maximum(abs(gaps), 1), 0, 0.15
    else:
        z, resolution = (values - np.nanmean(training)) / unit, np.diff(distinct).min() / unit
        step = np.sqrt(np.nanmean(np.diff(training) ** 2)) / unit
    filled, errors = z.copy(), np.zeros(len(z))
    for t in np.flatnonzero(np.isnan(z)):
        for age in range(min(t, 16), 0, -1):
            if not np.isnan(z[t - age]):
                filled[t], errors[t] = z[t - age], min((age * step) ** 2, 2)
    return filled, errors, resolution


def views(window, errors, n_points, floors):
    """Each view's vector, scaled so that distances are plain Euclidean ones, and its slack."""
    points = window.reshape(n_points, -1).mean(axis=1)
    spread, roughness = window.std() + floors[0], abs(np.diff(window)).mean() + floors[1]
    doubt, root = np.sqrt(errors.mean()), np.sqrt(n_points)
    return [
        (points / root, doubt),
        ((points - window.mean()) / spread / root, doubt / spread),
        (np.log([spread, roughness]), doubt / roughness),
    ]


def prototypes(vectors, draws):
    seeds, squares = [], np.ones(len(vectors))
    for draw in draws:
        if squares.sum() > 0:
            seeds.append(vectors[np.argmax(squares.cumsum() > draw * squares.sum())])
            squares = ((vectors[:, None] - seeds) ** 2).sum(axis=2).min(axis=1)
    cells = ((vectors[:, None] - seeds) ** 2).sum(axis=2).argmin(axis=1)
    return np.array([vectors[cells == cell].mean(axis=0) for cell in np.unique(cells)])


def jittered(number, hop):
    bits = number
    for _ in range(3):
        bits = (bits ^ bits >> 15) * 0x9E3779B9 % 2**32
    return number * hop + bits * hop // 2**32


def distance(codebook, vector, slack):
    return np.linalg.norm(codebook - vector, axis=1).min() - slack


def channel_evidence(training, series, length, n_points, draws, n_stretches):
    """For each view, the squared evidence of the held-out windows and of those of the series."""
    n, hop = len(training), max(length // 8, 1)
    z, errors, resolution = standardized(training, training)
    starts = [min(jittered(j, hop), n - length) for j in range((n - length) // hop + 1)]
    whole = [j for j, at in enumerate(starts) if not np.isnan(z[at : at + length]).any()]
    cut = {j: slice(starts[j], starts[j] + length) for j in whole}
    change, spread = 0.02 + resolution / 2, np.mean([z[cut[j]].std() for j in whole])
    roughness = np.mean([abs(np.diff(z[cut[j]])).mean() for j in whole])
    floors = (spread / 10 + change, roughness / 10 + change)
    shown = {j: views(z[cut[j]], errors[cut[j]], n_points, floors) for j in whole}

    def fold(j, halves):
        return min(starts[j] + halves * (length // 2), n - 1) * n_stretches // n % 3

    others = [[j for j in whole if f not in [fold(j, h) for h in range(3)]] for f in range(3)]
    new, new_errors, _ = standardized(training, series)
    held_out, scored = np.zeros((3, len(starts))), np.zeros((3, (len(new) - length) // hop + 1))
    for view, own in enumerate([draws, draws, draws[:16]]):

        def learned(members, view=view, own=own):
            count = min(len(members), 8 * len(own), max(map(len, others)))
            picks = [members[jittered(i, len(members)) // count] for i in range(count)]
            return prototypes(np.array([shown[j][view][0] for j in picks]), own)

        codebooks, last = [learned(members) for members in others], learned(whole)
        found = np.array([distance(codebooks[fold(j, 1)], *shown[j][view]) for j in whole])
        smallest = 0.02 + resolution / 2 / (spread + floors[0]) if view else change
        usual, deviation = found.mean(), found.std() + smallest
        held_out[view, whole] = ((found - usual) / deviation).clip(0) ** 2
        for j in range(scored.shape[1]):
            at = slice(j * hop, j * hop + length)
            if not np.isnan(new[at]).any():
                far = distance(last, *views(new[at], new_errors[at], n_points, floors)[view])
                scored[view, j] = max((far - usual) / deviation, 0) ** 2
    return held_out, scored


def frame_oddness(training, series, shapes, draws, is_causal):
    """The held-out oddness of the training frames, and the oddness of the series' frames.

    ``shapes`` has the length and the number of points of each size of window.
    """
    n_stretches = 3 * np.clip(len(training) // (12 * max(shapes)[0]), 1, 4)
    answers = [np.zeros(len(training)), np.zeros(len(series))]
    for length, n_points in shapes:
        hop = max(length // 8, 1)
        by_channel = [
            channel_evidence(*both, length, n_points, draws, n_stretches)
            for both in zip(training.T, series.T, strict=True)
        ]
        for oddness, squares in zip(answers, zip(*by_channel, strict=True), strict=True):
            evidence = np.sqrt(sum(squares)).mean(axis=0)
            starts, count = hop * np.arange(len(evidence)), -(-length // hop)
            for t in range(len(oddness)):
                if is_causal:
                    counted = evidence[starts + length - 1 <= t][-int(np.ceil(count / 4)) :]
                else:
                    counted = evidence[starts >= min((t // hop + 1 - count) * hop, starts[-1])]
                    counted = counted[: len(counted) - np.count_nonzero(starts > t)]
                oddness[t] += counted.max(initial=0) / len(shapes)
    return answers


def threshold(held_out, rate, n_tail):
    """That of a series."""
    ordered = np.sort(held_out)[::-1]
    rank, n_tail = rate * (len(ordered) + 1), min(n_tail, len(ordered) // 2)
    seen = np.interp(rank, np.arange(1, len(ordered) + 1), ordered)
    slope = np.mean(np.log(ordered[:n_tail] / ordered[n_tail]))
    return max(seen, ordered[n_tail] * ((n_tail + 1) / rank) ** slope if rank < n_tail else 0)
