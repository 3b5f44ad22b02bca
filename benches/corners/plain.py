"""What a user would write in NumPy. These only take time: they are not exact, and check no input
but the range of dissimilarities.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist

FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name, "plain.npz")


def squares(X, W, metric="euclidean"):
    if metric == "manhattan":
        return cdist(X, W, "cityblock") ** 2
    if metric == "cosine":
        return 1 - X / np.linalg.norm(X, axis=1, keepdims=True) @ W.T
    if metric == "gaps":
        gaps = np.isnan(X)
        X = np.where(gaps, 0, X)
        return (X * X).sum(axis=1)[:, None] - 2 * X @ W.T + ~gaps @ (W * W).T
    X = X if sparse.issparse(X) else np.asarray(X)
    return (X * X).sum(axis=1)[:, None] - 2 * (X @ W.T) + (W * W).sum(axis=1)


def checked(D):
    if not 0 <= D.min() <= D.max() < np.inf:
        raise ValueError("These are no distances.")
    return D


def called(metric, items):
    return np.array([[metric(a, b) for b in items] for a in items])


def in_turn(*calls):
    return [call() for call in calls]


def medoid_squares(D, medoids):
    return checked(D).take(medoids, axis=1) ** 2


def relational_squares(D, A, offsets):
    return np.square(checked(D)) @ A.T - offsets


def sequence_squares(sequences, W, C, rule):
    """All sequences step at once. No rule means no context, and places count as merged."""
    sequences = np.asarray(sequences)
    tables, past = [], np.zeros((len(sequences), C.shape[1]), W.dtype)
    for frames in sequences.transpose(1, 0, 2):
        table = squares(frames, W) + (squares(past, C) if rule else 0)
        if rule == "hyperbolic":
            table += np.arcsinh(np.sqrt(np.abs(squares(past[:, :2], C[:, :2])))) ** 2
        if rule:
            past = np.exp(-table) if rule == "recursive" else ((W + C) / 2)[table.argmin(axis=1)]
        tables.append(table)
    return np.stack(tables, axis=1).reshape(-1, len(W))


def recurrent_squares(sequences, W):
    tables, gaps = [], 0
    for frames in np.asarray(sequences).transpose(1, 0, 2):
        gaps = (gaps + frames[:, None] - W) / 2
        tables.append(np.einsum("ijk,ijk->ij", gaps, gaps))
    return np.stack(tables, axis=1).reshape(-1, len(W))


# Each of these turns a table of squares into every row's share in every prototype.


def to_winner(table):
    return np.eye(table.shape[1], dtype=table.dtype)[table.argmin(axis=1)]


def by_rank(table):
    shares = np.empty_like(table)
    np.put_along_axis(shares, table.argsort(axis=1), np.exp(-np.arange(table.shape[1]) / 5), 1)
    return shares


def on_lattice(positions, is_heskes, table):
    kernel = np.exp(-cdist(positions, positions, "sqeuclidean") / 8).astype(table.dtype)
    return kernel[(table @ kernel if is_heskes else table).argmin(axis=1)]


def k_means_plus_plus(X, count):
    random, nearest = np.random.default_rng(0), np.full(len(X), 1e30)
    for _ in range(count):
        draws = random.random(2 + int(np.log(count))) * nearest.sum() * 0.999
        offers = np.minimum(squares(X[np.searchsorted(np.cumsum(nearest), draws)], X), nearest)
        nearest = np.abs(offers[offers.sum(axis=1).argmin()])


def principal_plane(X, _):
    return np.linalg.eigh(np.cov(X.T))


def sample(X, count):
    return X[np.random.default_rng(0).choice(len(X), count, replace=False)]


def batch_fit(X, W, metric, start, share, n_epochs):
    filled = np.nan_to_num(X) if metric == "gaps" else X
    start((filled.toarray() if sparse.issparse(X) else np.asarray(filled))[: 2**16], len(W))
    for _ in range(n_epochs):
        shares = share(squares(X, W, metric))
        means = shares.T @ filled / shares.sum(axis=0).clip(1e-9)[:, None]
    return means, squares(X, W, metric).argmin(axis=1)


def dissimilarity_fit(D, count, share, n_epochs, is_median):
    if not np.array_equal(checked(D), D.T):
        raise ValueError("The matrix is not symmetric.")
    D = D * D
    table = sample(D, count).T
    for _ in range(n_epochs):
        shares = share(np.ascontiguousarray(table))
        products = D @ (shares := shares / shares.sum(axis=0).clip(1e-9))
        table = (
            D[products.argmin(axis=0)].T if is_median else products - (products * shares).sum(0) / 2
        )
    return np.unique(np.argpartition(table, 1)[:, :2], axis=0)


def patch_fit(D, size, count, *rest):
    """Each patch after the first holds three exemplars of each prototype too."""
    order = np.random.default_rng(0).permutation(len(D))
    for first in range(0, len(D), size):
        items = order[max(first - 3 * count, 0) : first + size]
        dissimilarity_fit(D[np.ix_(items, items)], count, *rest)
    return D[:, order[: 3 * count]].argmin(axis=1)


def spread_fit(D, *rest):
    means = (D * D).mean(axis=0)
    eigsh(
        D * D - means - means[:, None] + means.mean() + np.eye(len(D), dtype=D.dtype),
        k=1,
        which="LA",
        tol=1e-3,
    )
    return dissimilarity_fit(D, *rest)


def nearest_links(W):
    return np.unique(np.argpartition(squares(W, W), 1)[:, :2], axis=0)


def online_steps(X, W, share):
    for x in X:
        gaps = x - W
        W = W + 0.05 * share((gaps * gaps).sum(axis=1)[None]).T * gaps


def winner_steps(X, W):
    for x in X:
        winner = ((W - x) ** 2).sum(axis=1).argmin()
        W[winner] += 0.05 * (x - W[winner])


@dataclass
class Model:
    """The methods have the names of ours."""

    table: Callable
    """Makes the squared distances from the rows to the prototypes."""
    between: Callable
    """Makes the distances between the prototypes."""
    edges: np.ndarray
    state: dict
    """The arrays that it takes to go on."""
    share: Callable = to_winner

    def predict(self):
        return self.table().argmin(axis=1)

    def transform(self):
        return np.sqrt(np.abs(self.table()))

    def score_samples(self):
        return -np.sqrt(np.abs(self.table().min(axis=1)))

    def score(self):
        return self.score_samples().mean()

    quantization_error = score

    def cost(self):
        return np.vdot(self.share(table := self.table()), table)

    def hit_counts(self):
        return np.bincount(self.predict())

    def winner_cells(self):
        return np.column_stack(np.divmod(self.predict(), 11))

    def nearest_prototypes(self, count):
        order = (table := self.table()).argsort()[:, :count]
        return np.sqrt(np.abs(np.take_along_axis(table, order, 1))), order

    def topographic_error(self):
        linked = np.zeros(((table := self.table()).shape[1],) * 2, bool)
        linked[tuple(self.edges.T)] = True
        return 1 - (linked | linked.T)[tuple(np.argpartition(table, 1)[:, :2].T)].mean()

    def prototype_statistic(self, values, statistic="mean"):
        winners = self.predict()
        if statistic == "mean" and values.ndim == 1:
            return np.bincount(winners, values) / np.bincount(winners).clip(1)
        groups = np.split(values[winners.argsort()], np.bincount(winners).cumsum())
        return [getattr(np, statistic)(group, axis=0) for group in groups if len(group)]

    def impute(self, X):
        return np.where(np.isnan(X), self.state["prototypes"][self.predict()], X)

    def prototype_distances(self):
        return self.between()

    def u_matrix(self):
        lengths = self.between()[tuple(self.edges.T)].repeat(2)
        return np.bincount(self.edges.ravel(), lengths) / np.bincount(self.edges.ravel()).clip(1)

    def adjacency_matrix(self, values=1.0):
        ends = tuple(np.concatenate([self.edges, self.edges[:, ::-1]]).T)
        shape = (len(self.state.get("prototypes", self.state.get("mixing"))),) * 2
        return sparse.csr_array((np.resize(values, len(ends[0])), ends), shape=shape)

    def connected_components(self):
        return csgraph.connected_components(self.adjacency_matrix())

    def embedding(self):
        between = self.between()
        graph = self.adjacency_matrix(between[tuple(self.edges.T)])
        paths = csgraph.shortest_path(
            graph.maximum(csgraph.minimum_spanning_tree(between)), "D", False
        )
        paths = np.nan_to_num(paths, posinf=0) ** 2
        values, axes = np.linalg.eigh(paths.mean(0) + paths.mean(0)[:, None] - paths - paths.mean())
        return axes[:, -2:] * np.sqrt(np.abs(values[-2:]) / 2)

    def project(self):
        distances, order = self.nearest_prototypes(4)
        shares = (distances[:, :1] / distances.clip(1e-30)) ** 2
        return np.einsum("ij,ijk->ik", shares, self.embedding()[order])

    def graph(self):
        return self.state["prototypes"].copy(), self.edges.copy()

    def to_networkx(self):
        graph = nx.Graph()
        rows = self.state.get("prototypes", self.state.get("exemplars"))
        graph.add_nodes_from((node, {"prototype": row}) for node, row in enumerate(rows))
        graph.add_edges_from(self.edges.tolist())

    def backtrack(self, unit):
        W, C, chain = self.state["prototypes"], self.state["contexts_0"], [unit]
        while (before := (((W + C) / 2 - C[chain[-1]]) ** 2).sum(axis=1).argmin()) not in chain:
            chain.append(before)

    def save(self):
        save(self.state)


def save(arrays):
    with FILE.open("wb") as file:
        np.savez(file, **arrays)
        file.flush()
        os.fsync(file.fileno())


def load():
    with np.load(FILE) as archive:
        return dict(archive)


def reservoir_states(sequences, inputs, contexts):
    sequences = np.asarray(sequences)
    sequences = (sequences - sequences.mean(axis=(0, 1))) / sequences.std(axis=(0, 1))
    state = total = np.zeros((len(sequences), len(contexts)))
    for frames in sequences.transpose(1, 0, 2):
        state = 1 / (1 + np.exp(-(frames @ inputs + state @ contexts)))
        total = total + state
    return total / sequences.shape[1]


def whitening(sequences):
    frames = np.concatenate(sequences)
    variances, axes = np.linalg.eigh(np.corrcoef(frames.T))
    return frames.mean(axis=0), frames.std(axis=0), axes / np.sqrt(variances) @ axes.T
