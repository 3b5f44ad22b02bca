"""Speed baselines for the algorithms that have no fast installable peer.

Each is what a capable user would write in an afternoon: a compiled Numba loop for the
online rules, NumPy over BLAS for the batch rules. They are yardsticks, not test oracles.
"""

import numpy as np
from numba import njit

MAX_DEGREE = 128


@njit(fastmath=True, inline="always")
def _squared(A, i, B, k):
    total = np.float32(0)
    for j in range(A.shape[1]):
        gap = A[i, j] - B[k, j]
        total += gap * gap
    return total


@njit(fastmath=True, inline="always")
def _pull(W, k, X, i, rate):
    for j in range(W.shape[1]):
        W[k, j] += np.float32(rate) * (X[i, j] - W[k, j])


@njit(inline="always")
def _link(neighbors, ages, degree, a, b):
    for p, q in ((a, b), (b, a)):
        slot = 0
        while slot < degree[p] and neighbors[p, slot] != q:
            slot += 1
        if slot < MAX_DEGREE:
            neighbors[p, slot], ages[p, slot] = q, 0
            degree[p] = max(degree[p], slot + 1)


@njit(inline="always")
def _unlink(neighbors, ages, degree, a, b):
    for p, q in ((a, b), (b, a)):
        for slot in range(degree[p]):
            if neighbors[p, slot] == q:
                degree[p] -= 1
                neighbors[p, slot] = neighbors[p, degree[p]]
                ages[p, slot] = ages[p, degree[p]]
                break


@njit(fastmath=True)
def growing_neural_gas(X, max_nodes, n_epochs, period, max_age=100):
    """GNG over the rows in order. Errors decay once a period; isolated nodes are kept."""
    W = np.zeros((max_nodes, X.shape[1]), np.float32)
    error = np.zeros(max_nodes)
    neighbors = np.zeros((max_nodes, MAX_DEGREE), np.int32)
    ages = np.zeros((max_nodes, MAX_DEGREE), np.int32)
    degree = np.zeros(max_nodes, np.int64)
    W[:2] = X[:2]
    size = 2
    for step in range(1, n_epochs * len(X) + 1):
        i = step % len(X)
        first, second, best, runner_up = 0, 1, np.float32(1e38), np.float32(1e38)
        for k in range(size):
            distance = _squared(X, i, W, k)
            if distance < best:
                second, runner_up, first, best = first, best, k, distance
            elif distance < runner_up:
                second, runner_up = k, distance
        error[first] += best
        _pull(W, first, X, i, 0.05)
        for slot in range(degree[first] - 1, -1, -1):
            other = np.int64(neighbors[first, slot])
            _pull(W, other, X, i, 0.0006)
            ages[first, slot] += 1
            if ages[first, slot] > max_age:
                _unlink(neighbors, ages, degree, first, other)
        _link(neighbors, ages, degree, first, second)
        if step % period == 0 and size < max_nodes:
            error[:size] *= 0.9995**period
            u = np.argmax(error[:size])
            if degree[u] > 0:
                around = neighbors[u, : degree[u]]
                v = np.int64(around[np.argmax(error[around])])
                W[size] = (W[u] + W[v]) / 2
                _unlink(neighbors, ages, degree, u, v)
                _link(neighbors, ages, degree, u, size)
                _link(neighbors, ages, degree, v, size)
                error[u] /= 2
                error[v] /= 2
                error[size] = (error[u] + error[v]) / 2
                size += 1
            else:
                error[u] = 0
    return W[:size]


@njit(fastmath=True, inline="always")
def _leading(distances, width):
    """Prototypes by rank, as far as exp(-rank / width) stays above 1e-4."""
    count = min(len(distances), int(9.2 * width) + 1)
    if count > 16:
        return np.argsort(distances)[:count]
    order = np.empty(count, np.int64)
    for rank in range(count):
        order[rank] = np.argmin(distances)
        distances[order[rank]] = 1e38
    return order


@njit(fastmath=True)
def online_neural_gas(X, n_prototypes, rates, widths):
    """One epoch for each entry of rates and widths."""
    W = X[:n_prototypes].copy()
    distances = np.empty(n_prototypes, np.float32)
    for epoch in range(len(rates)):
        pull = rates[epoch] * np.exp(-np.arange(n_prototypes) / widths[epoch])
        for i in range(len(X)):
            for k in range(n_prototypes):
                distances[k] = _squared(X, i, W, k)
            for rank, k in enumerate(_leading(distances, widths[epoch])):
                _pull(W, k, X, i, pull[rank])
    return W


def _rank_weights(distances, width):
    """Rows are samples. The floor keeps clear of slow subnormal numbers and of 0 / 0."""
    by_rank = np.maximum(np.exp(-np.arange(distances.shape[1]) / width), 1e-20)
    weights = np.empty_like(distances)
    np.put_along_axis(weights, distances.argsort(axis=1), by_rank[None], axis=1)
    return weights


def batch_neural_gas(X, n_prototypes, widths, block=4096):
    W = X[:n_prototypes].copy()
    for width in widths:
        sums, mass, norms = np.zeros_like(W), np.zeros(len(W), X.dtype), (W * W).sum(axis=1)
        for start in range(0, len(X), block):
            rows = X[start : start + block]
            weights = _rank_weights(norms - 2 * (rows @ W.T), width)
            sums += weights.T @ rows
            mass += weights.sum(axis=0)
        W = sums / mass[:, None]
    return W


def relational_neural_gas(squared, n_prototypes, widths):
    """Returns one column of mixing coefficients per prototype."""
    A = np.eye(len(squared), n_prototypes, dtype=squared.dtype)
    for width in widths:
        products = squared @ A
        weights = _rank_weights(products - (products * A).sum(axis=0) / 2, width)
        A = weights / weights.sum(axis=0)
    return A
