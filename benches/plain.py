"""What a user would write in NumPy. These only take time: they check nothing and are not exact."""

import numpy as np
from scipy.spatial.distance import cdist


def distances(X, W, metric):
    if metric == "manhattan":
        return cdist(X, W, "cityblock")
    if metric == "cosine":
        return 1 - X / np.linalg.norm(X, axis=1, keepdims=True) @ W.T
    if (gaps := np.isnan(X)).any():
        X = np.where(gaps, 0, X)
        return np.sqrt(np.abs((X * X).sum(axis=1)[:, None] - 2 * X @ W.T + ~gaps @ (W * W).T))
    return np.sqrt(np.abs((X * X).sum(axis=1)[:, None] - 2 * X @ W.T + (W * W).sum(axis=1)))


def checked(D):
    if not 0 <= D.min() <= D.max() < np.inf:
        raise ValueError("These are no distances.")
    return D


def medoid_distances(D, medoids):
    return checked(D).take(medoids, axis=1)


def k_means_plus_plus(X, count):
    random, squares = np.random.default_rng(0), np.full(len(X), 1e30)
    for _ in range(count):
        center = X[np.searchsorted(np.cumsum(squares), random.random() * squares.sum() * 0.999)]
        squares = np.minimum(squares, ((X - center) ** 2).sum(axis=1))


def relational_distances(D, A):
    products = np.square(checked(D)) @ A.T
    return np.sqrt(np.abs(products - (products * A.T).sum(axis=0) / 2))


def batch_fit(table_of_distances, X, n_epochs, n_spread=0):
    """k-means, which does the least of the batch models, and a pass for the labels."""
    k_means_plus_plus(X, n_spread)
    for _ in range(n_epochs):
        table = table_of_distances()
        means = np.eye(table.shape[1], dtype=X.dtype)[table.argmin(axis=1)].T @ X
    return means, table_of_distances().argmin(axis=1)


def online_steps(X, W):
    for x in X:
        winner = ((W - x) ** 2).sum(axis=1).argmin()
        W[winner] += 0.05 * (x - W[winner])


def sequence_steps(sequences, W):
    return [distances(frames, W, "euclidean").argmin(axis=1) for frames in sequences]


def impute(table_of_distances, X, model):
    return np.where(np.isnan(X), model.prototypes_[table_of_distances().argmin(axis=1)], X)


def topographic_error(table, model, _):
    linked = np.zeros((table.shape[1],) * 2, bool)
    linked[tuple(model.edges_.T)] = True
    return 1 - (linked | linked.T)[tuple(np.argpartition(table, 1)[:, :2].T)].mean()


def cell_means(table, _, values):
    winners = table.argmin(axis=1)
    return np.bincount(winners, values) / np.bincount(winners).clip(1)


QUERIES = {
    "predict": lambda table, *_: table.argmin(axis=1),
    "transform": lambda table, *_: table,
    "score_samples": lambda table, *_: -table.min(axis=1),
    "quantization_error": lambda table, *_: table.min(axis=1).mean(),
    "topographic_error": topographic_error,
    "hit_counts": lambda table, *_: np.bincount(table.argmin(axis=1)),
    "nearest_prototypes": lambda table, *_: np.take_along_axis(table, table.argsort()[:, :5], 1),
    "prototype_statistic": cell_means,
}
