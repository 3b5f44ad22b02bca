"""Distances and moves in float64. NaN in a row is a missing value."""

import numpy as np


def unit(x):
    return x / np.sqrt(np.nanmean(x**2, axis=-1, keepdims=True) * x.shape[-1])


def prepared(x, metric):
    x = np.array(x, dtype=np.float64)
    x = x - np.nanmean(x, axis=-1, keepdims=True) if metric == "correlation" else x
    return unit(x) if metric in ("cosine", "correlation") else x


def lengths(x, prototypes, metric="euclidean"):
    """From one prepared row to each prototype. For cosine, the chord."""
    gaps = np.asarray(prototypes) - x
    if metric == "manhattan":
        return np.nanmean(np.abs(gaps), axis=1) * len(x)
    return np.sqrt(np.nanmean(gaps**2, axis=1) * len(x))


def distances(X, prototypes, metric="euclidean"):
    """As users see them. For cosine, one minus the cosine."""
    prototypes = np.asarray(prototypes, dtype=np.float64)
    table = np.array([lengths(x, prototypes, metric) for x in prepared(X, metric)])
    return table**2 / 2 if metric in ("cosine", "correlation") else table


def moved(prototype, x, rate, weight=1.0, metric="euclidean"):
    rate = rate if weight == 1 else 1 - (1 - rate) ** weight
    return prepared(np.where(np.isnan(x), prototype, prototype + rate * (x - prototype)), metric)
