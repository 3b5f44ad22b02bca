"""Relational and median training on a matrix of squared dissimilarities."""

import numpy as np

from reference.annealed import LEAST_SHARE


def relational_distances(coefficients, squares, new_squares=None):
    """Items by prototypes."""
    variances = [a @ squares @ a / 2 for a in coefficients]
    return (squares if new_squares is None else new_squares) @ coefficients.T - variances


def shares_of(rule, distances, weights, radius):
    """Prototypes by items."""
    shares = weights * np.array([rule.shares(row, radius, online=False) for row in distances]).T
    return shares * (shares.sum(axis=1, keepdims=True) > LEAST_SHARE * weights.sum())


def relational(rule, squares, weights, coefficients, radii):
    """Yields the coefficients and the dual cost after each epoch."""
    coefficients = coefficients.copy()
    for radius in radii:
        shares = shares_of(rule, relational_distances(coefficients, squares), weights, radius)
        dual_cost = 0
        for prototype, f in enumerate(shares):
            if f.sum() > 0:
                coefficients[prototype] = f / f.sum()
                dual_cost += f @ squares @ f / (2 * f.sum())
        yield coefficients.copy(), dual_cost


def median(rule, squares, weights, medoids, radii, one_hot=None, label_weight=0.0):
    """Returns the medoids, and their label vectors."""
    medoids = list(medoids)
    one_hot = np.zeros((len(squares), 1)) if one_hot is None else one_hot
    labels = one_hot[medoids]
    for radius in radii:
        between_labels = ((one_hot[:, None] - labels) ** 2).sum(axis=2)
        mixed = (1 - label_weight) * squares[:, medoids] + label_weight * between_labels
        for prototype, f in enumerate(shares_of(rule, mixed, weights, radius)):
            costs = f @ squares
            for item in np.flatnonzero(weights):
                if item not in medoids and costs[item] < costs[medoids[prototype]]:
                    medoids[prototype] = item
            if f.sum() > 0:
                labels[prototype] = f @ one_hot / f.sum()
    return medoids, labels
