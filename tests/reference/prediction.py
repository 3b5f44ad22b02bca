"""Classes and numbers, from the formulas in docs/classification.md, regression.md and series.md."""

import numpy as np
from scipy.special import softmax


def class_weights(points, prototypes, labels):
    shares = softmax(-((points[:, None] - prototypes) ** 2).sum(axis=2), axis=1)
    return shares @ np.eye(labels.max() + 1)[labels]


def separated(points, classes, prototypes, labels, batches):
    """Adam, with the gradient of half the cross-entropy taken by central differences."""

    def cost(prototypes, batch):
        found = class_weights(points[batch], prototypes, labels)
        return -np.log(found[np.arange(len(batch)), classes[batch]]).sum() / 2

    velocities, energies = 0, 0
    for step, batch in enumerate(batches, 1):
        nudges = 1e-5 * np.eye(prototypes.size).reshape(-1, *prototypes.shape)
        slopes = [cost(prototypes + one, batch) - cost(prototypes - one, batch) for one in nudges]
        gradient = np.reshape(slopes, prototypes.shape) / 2e-5
        velocities = 0.9 * velocities + 0.1 * gradient
        energies = 0.99 * energies + 0.01 * (gradient**2).sum(axis=1, keepdims=True)
        sizes, rate = np.sqrt(energies / (1 - 0.99**step)), min(2 - 2 * step / len(batches), 1)
        prototypes = prototypes - 0.14 * rate * velocities / (sizes + 0.3 * sizes.mean() + 1e-6)
    return prototypes


def blend(distances, n_ranks, winners, targets):
    """The prediction for one item, from its distances to prototypes that all win some items."""
    nearest = np.argsort(distances, kind="stable")[:n_ranks]
    margins = distances[nearest[-1]] - distances[nearest]
    closeness = np.zeros(len(distances))
    closeness[nearest] = np.maximum(margins / margins[0], 1e-6)
    return np.average(targets, axis=0, weights=closeness[winners])


def windows(series, lens):
    """Those of a standardized series without gaps, as one vector each."""
    found, last = [], len(series) - 1
    for middle in range(0, len(series), -(-lens.span // 2)):
        places = middle - 9 * lens.span // 2 + np.arange(9 * lens.span)
        frames = series[places.clip(0, last)]
        frames = frames - series[(places - 1).clip(0, last)] if lens.is_differenced else frames
        points = (frames[:, lens.columns] / lens.sizes).reshape(9, lens.span, -1).mean(axis=1)
        if lens.is_shape:
            points = (points - points.mean(axis=0)) / (points.std(axis=0) + 0.05)
        found.append(points.T.ravel())
    return np.array(found)


def features(series, lenses):
    """For each prototype, the share of the windows that it wins and its least distance."""
    shares, distances = [], []
    for lens in lenses:
        vectors = windows(series, lens)
        for codebook in lens.codebooks:
            table = np.linalg.norm(
                vectors[:, None] - codebook.reshape(-1, vectors.shape[1]), axis=2
            )
            shares += [*np.bincount(table.argmin(axis=1), minlength=table.shape[1]) / len(table)]
            distances += [*table.min(axis=0)]
    return np.array(shares), np.array(distances)
