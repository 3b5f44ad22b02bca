"""Rows with standard errors, from the formulas in docs/basics.md."""

import numpy as np


def chi(x, errors, prototypes):
    return np.sqrt(np.nanmean(((prototypes - x) / errors) ** 2, axis=1) * len(x))


def shares(x, errors, prototypes, radius):
    ranks = np.argsort(np.argsort(chi(x, errors, prototypes), kind="stable"))
    weights = np.exp(-ranks / radius) if radius else 1.0 * (ranks == 0)
    return np.where(weights < 1e-4, 0, weights)


def batch_epoch(X, E, prototypes, radius):
    sums, masses = np.zeros((2, *prototypes.shape))
    for x, errors in zip(X, E, strict=True):
        weights = np.outer(shares(x, errors, prototypes, radius), ~np.isnan(x) / errors**2)
        sums, masses = sums + weights * np.nan_to_num(x), masses + weights
    return np.divide(sums, masses, out=prototypes.copy(), where=masses > 0)


def online_epoch(X, E, prototypes, radius, rate):
    mean_precisions = np.nanmean(E**-2 + 0 * X, axis=0)
    for x, errors in zip(X, E, strict=True):
        rates = np.outer(rate * shares(x, errors, prototypes, radius), errors**-2 / mean_precisions)
        prototypes = prototypes + np.minimum(rates, 1) * np.nan_to_num(x - prototypes)
    return prototypes
