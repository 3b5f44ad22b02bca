"""Vector quantization, Neural Gas and self-organizing maps, online and in batches."""

from dataclasses import dataclass

import numpy as np

from reference import lattices
from reference.vectors import lengths, moved, prepared

CUTOFF = 1e-4
LEAST_SHARE = 1e-100


def schedule(value, n_steps):
    start, end = np.broadcast_to(value, 2)
    if n_steps == 1:
        return [end]
    return (np.geomspace if start and end else np.linspace)(start, end, n_steps)


class Ranks:
    def shares(self, squares, radius, online):
        ranks = np.argsort(np.argsort(squares, kind="stable"))
        weights = np.exp(-ranks / radius) if radius else 1.0 * (ranks == 0)
        return np.where(weights < CUTOFF, 0, weights)

    def cost(self, squares, radius):
        return self.shares(squares, radius, online=False) @ squares


@dataclass
class Map:
    distances: np.ndarray
    kernel: str = "gaussian"
    winner: str = "kohonen"
    normalized: bool = False

    def weights(self, radius, online):
        H = lattices.kernel(self.distances, self.kernel, radius)
        if online:
            H[H < CUTOFF] = 0
        return H / H.sum(axis=1, keepdims=True) if self.normalized else H

    def shares(self, squares, radius, online):
        H = self.weights(radius, online)
        return H[np.argmin((H * squares).sum(axis=1) if self.winner == "heskes" else squares)]

    def cost(self, squares, radius):
        return (self.weights(radius, online=False) @ squares).min()


def cost(rule, X, weights, prototypes, radius, metric="euclidean"):
    rows = prepared(X, metric)
    return weights @ [rule.cost(lengths(x, prototypes, metric) ** 2, radius) for x in rows]


def batch(rule, X, weights, start, radii, metric="euclidean"):
    """Yields the prototypes after each epoch."""
    X, prototypes = prepared(X, metric), prepared(start, metric)
    for radius in radii:
        sums, masses = np.zeros_like(prototypes), np.zeros_like(prototypes)
        for x, weight in zip(X, weights, strict=True):
            shares = weight * rule.shares(lengths(x, prototypes, metric) ** 2, radius, online=False)
            sums += np.outer(shares, np.nan_to_num(x))
            masses += np.outer(shares, ~np.isnan(x))
        has_weight = masses > LEAST_SHARE * weights.sum()
        prototypes = prepared(np.divide(sums, masses, out=prototypes, where=has_weight), metric)
        yield prototypes.copy()


def online(rule, X, weights, start, rates, radii, max_ages, metric="euclidean"):
    """Returns the prototypes, and sorted rows of lower index, higher index and age."""
    prototypes, ages = prepared(start, metric), {}
    rows = [(x, weight) for x, weight in zip(prepared(X, metric), weights, strict=True) if weight]
    for (x, weight), rate, radius, max_age in zip(rows, rates, radii, max_ages, strict=True):
        squares = lengths(x, prototypes, metric) ** 2
        for index, share in enumerate(rule.shares(squares, radius, online=True)):
            prototypes[index] = moved(prototypes[index], x, rate * share, weight, metric)
        if len(prototypes) > 1:
            winner, runner_up = np.argsort(squares, kind="stable")[:2]
            ages = {edge: age + (winner in edge) for edge, age in ages.items()}
            ages[min(winner, runner_up), max(winner, runner_up)] = 0
            ages = {edge: age for edge, age in ages.items() if winner not in edge or age <= max_age}
    return prototypes, np.array(sorted((*edge, age) for edge, age in ages.items())).reshape(-1, 3)
