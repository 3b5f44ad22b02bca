"""The embedding, from the formulas in docs/pictures.md, on dense tables."""

import numpy as np


def lay_out(anchors, masses, affinities, n_steps):
    """``affinities`` is a symmetric matrix that sums to 1."""
    points, velocities = anchors.copy(), np.zeros_like(anchors)
    stride = -(-len(points) // 512)
    for step in range(n_steps):
        repellers = np.where(np.arange(len(points)) % stride == step % stride, masses, 0)
        gaps = points[:, None] - points
        similarities = 1 / (1 + (gaps**2).sum(axis=2))
        pull = ((affinities * similarities)[..., None] * gaps).sum(axis=1)
        push = ((repellers * similarities**2)[..., None] * gaps).sum(axis=1)
        push /= masses @ similarities @ repellers
        size = np.sqrt(masses @ (points**2).sum(axis=1))
        spring = 0.16 * (anchors - points / size) / size
        exaggeration = 4 ** max(1 - 2 * step / n_steps, 0)
        forces = masses[:, None] * (push + spring) / exaggeration - pull
        inertias = affinities.sum(axis=1) + masses / 10
        rate = min(5 * (1 - step / n_steps), 1)
        velocities = 0.85 * velocities + rate * forces / inertias[:, None]
        points = points + velocities
    return points


def place(distances, points, edge_length):
    """One row, from its distances to all prototypes."""
    nearest = np.argsort(distances, kind="stable")[: min(10, max(len(points) // 4, 4))]
    margins = distances[nearest[-1]] - distances[nearest]
    closeness = np.maximum(margins / margins[0], 1e-6)
    closeness[0] = min(1, 1.5 * closeness[1])
    away = np.linalg.norm(points[nearest] - points[nearest[0]], axis=1) / (3 * edge_length)
    return np.average(points[nearest], axis=0, weights=(closeness / (1 + away**2)) ** 2)
