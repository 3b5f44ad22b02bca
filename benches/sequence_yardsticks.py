"""Compiled loops for the models of sequences, like those of ``yardsticks.py``.

Each goes through one stream, once for each entry of its schedules.
"""

import numpy as np
from numba import njit
from yardsticks import MAX_DEGREE, _leading, _link, _pull, _squared, _unlink

MERGE, TEMPORAL, RECURRENT, RECURSIVE, FEEDBACK, STRUCTURED = range(6)


@njit(fastmath=True)
def merge_neural_gas(X, n_prototypes, rates, widths, input_weights, merge_weight=0.5):
    """Merge NG over one stream: one epoch for each entry of the schedules."""
    W = X[:n_prototypes].copy()
    C = np.zeros_like(W)
    context = np.zeros((1, X.shape[1]), np.float32)
    distances = np.empty(n_prototypes, np.float32)
    for epoch in range(len(rates)):
        pull = rates[epoch] * np.exp(-np.arange(n_prototypes) / widths[epoch])
        share = input_weights[epoch]
        for i in range(len(X)):
            for k in range(n_prototypes):
                distances[k] = share * _squared(X, i, W, k) + (1 - share) * _squared(
                    context, 0, C, k
                )
            order = _leading(distances, widths[epoch])
            for rank, k in enumerate(order):
                _pull(W, k, X, i, pull[rank])
                _pull(C, k, context, 0, pull[rank])
            for j in range(X.shape[1]):
                context[0, j] = merge_weight * W[order[0], j] + (1 - merge_weight) * C[order[0], j]
    return W, C


@njit(fastmath=True)
def merge_error(X, W, C, share, merge_weight=0.5):
    """The mean distance from a frame and its past to the winner."""
    context, total = np.zeros((1, X.shape[1]), C.dtype), 0.0
    for i in range(len(X)):
        winner, best = 0, 1e38
        for k in range(len(W)):
            distance = share * _squared(X, i, W, k) + (1 - share) * _squared(context, 0, C, k)
            if distance < best:
                winner, best = k, distance
        total += np.sqrt(best)
        context[0] = merge_weight * W[winner] + (1 - merge_weight) * C[winner]
    return total / len(X)


@njit(fastmath=True)
def recursive_map(rule, X, side, rates, widths, input_weight, context_weight):
    """A square map. The kernel is tabulated for each epoch; the leak and merge weight are 0.5."""
    size, half = side * side, np.float32(0.5)
    W = X[:size].copy()
    C = np.zeros((size, (X.shape[1], 0, 0, size, size, 2)[rule]), X.dtype)
    past, gaps = np.zeros((1, C.shape[1]), X.dtype), np.zeros_like(W)
    inputs, distances = np.zeros(size, X.dtype), np.zeros(size, X.dtype)
    row, col = np.divmod(np.arange(size), side)
    squares = (row.reshape(-1, 1) - row) ** 2 + (col.reshape(-1, 1) - col) ** 2
    for epoch in range(len(rates)):
        kernel = np.exp(-squares / (2 * widths[epoch] ** 2))
        for i in range(len(X)):
            for k in range(size):
                if rule == TEMPORAL:
                    distances[k] = _squared(X, i, W, k) + half * distances[k]
                elif rule == RECURRENT:
                    total = np.float32(0)
                    for j in range(X.shape[1]):
                        gaps[k, j] = half * (X[i, j] - W[k, j]) + half * gaps[k, j]
                        total += gaps[k, j] * gaps[k, j]
                    distances[k] = total
                else:
                    inputs[k] = input_weight * _squared(X, i, W, k)
                    distances[k] = inputs[k] + context_weight * _squared(past, 0, C, k)
            winner = np.argmin(distances)
            for k in range(size):
                if kernel[winner, k] >= 1e-4:
                    rate = np.float32(rates[epoch] * kernel[winner, k])
                    if rule == RECURRENT:
                        for j in range(X.shape[1]):
                            W[k, j] += rate * gaps[k, j]
                    else:
                        _pull(W, k, X, i, rate)
                        _pull(C, k, past, 0, rate)
            for j in range(C.shape[1]):
                if rule == MERGE:
                    past[0, j] = half * (W[winner, j] + C[winner, j])
                elif rule == RECURSIVE:
                    past[0, j] = np.exp(-min(distances[j], np.float32(40)))
                elif rule == FEEDBACK:
                    past[0, j] = inputs[j] + half * past[0, j]
                else:
                    past[0, j] = (col[winner], row[winner])[j] / (side - 1) / np.sqrt(2)
    return W


@njit(fastmath=True)
def merge_growing_neural_gas(X, max_nodes, period, share, max_age=100):
    """One pass. Wins decay once a period; isolated nodes are kept."""
    W = np.zeros((max_nodes, X.shape[1]), X.dtype)
    C, context, following = np.zeros_like(W), np.zeros_like(W[:1]), np.zeros_like(W[:1])
    wins, degree = np.zeros(max_nodes), np.zeros(max_nodes, np.int64)
    neighbors = np.zeros((max_nodes, MAX_DEGREE), np.int32)
    ages = np.zeros_like(neighbors)
    W[:2], size = X[:2], 2
    for i in range(2, len(X)):
        first, second, best, runner_up = 0, 1, 1e38, 1e38
        for k in range(size):
            distance = share * _squared(X, i, W, k) + (1 - share) * _squared(context, 0, C, k)
            if distance < best:
                second, runner_up, first, best = first, best, k, distance
            elif distance < runner_up:
                second, runner_up = k, distance
        for j in range(X.shape[1]):
            following[0, j] = (W[first, j] + C[first, j]) / 2
        _link(neighbors, ages, degree, first, second)
        wins[first] += 1
        _pull(W, first, X, i, 0.05)
        _pull(C, first, context, 0, 0.05)
        for slot in range(degree[first] - 1, -1, -1):
            other = np.int64(neighbors[first, slot])
            _pull(W, other, X, i, 0.0006)
            _pull(C, other, context, 0, 0.0006)
            ages[first, slot] += 1
            if ages[first, slot] > max_age:
                _unlink(neighbors, ages, degree, first, other)
        if i % period == 0 and size < max_nodes:
            wins[:size] *= 0.9995**period
            u = np.argmax(wins[:size] * (degree[:size] > 0))
            around = neighbors[u, : degree[u]]
            v = np.int64(around[np.argmax(wins[around])])
            W[size], C[size] = (W[u] + W[v]) / 2, (C[u] + C[v]) / 2
            _unlink(neighbors, ages, degree, u, v)
            _link(neighbors, ages, degree, u, size)
            _link(neighbors, ages, degree, v, size)
            wins[u], wins[v], wins[size] = wins[u] / 2, wins[v] / 2, (wins[u] + wins[v]) / 2
            size += 1
        context, following = following, context
    return W[:size]


@njit(fastmath=True)
def reservoir_states(X, input_weights, context_weights, biases):
    """The mean state of each sequence in a (sequence, time, channel) array."""
    means, one = np.zeros((len(X), len(biases)), X.dtype), np.float32(1)
    for item in range(len(X)):
        state = np.zeros_like(biases)
        for drive in X[item] @ input_weights + biases:
            state = one / (one + np.exp(-(drive + state @ context_weights)))
            means[item] += state
    return means / X.shape[1]
