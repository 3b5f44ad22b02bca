"""What ``compare.py`` times: for each job its workloads, our call and the yardsticks' calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import faiss
import numpy as np
import yardsticks
from minisom import MiniSom
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min

import neuralgas as ng


@dataclass
class Contest:
    ours: Callable
    yardsticks: dict[str, Callable]
    units: float
    """What a run's seconds are divided by, to give the job's unit."""
    quality: Callable
    """Describes what either side returned."""


@dataclass
class Job:
    title: str
    unit: str
    contest: Callable
    workloads: list
    real_size: object


def quantization_error(X, prototypes):
    """By scikit-learn, on at most 20,000 rows."""
    sample = X[:: 1 + (len(X) - 1) // 20_000].astype(np.float64)
    return pairwise_distances_argmin_min(sample, prototypes.astype(np.float64))[1].mean()


def growing(X, max_nodes):
    period = 50 if 50 * max_nodes < len(X) / 2 else 10

    def ours():
        model = ng.GrowingNeuralGas(
            max_nodes,
            insertion_period=period,
            winner_rate=0.05,
            neighbor_rate=0.0006,
            max_edge_age=100,
            error="squared",
            error_decay=0.9995,
        )
        return model.partial_fit(X).prototypes_

    loop = partial(yardsticks.growing_neural_gas, X, max_nodes, 1, period)
    return Contest(
        ours,
        {"Numba loop": loop},
        len(X) / 1e6,
        lambda nodes: f"{quantization_error(X, nodes):.4g} ({len(nodes)} nodes)",
    )


def frozen_model(prototypes):
    model = ng.GrowingNeuralGas(len(prototypes), init=prototypes, winner_rate=0, neighbor_rate=0)
    return model.partial_fit(prototypes[:1])


def predict(X, n_prototypes):
    kmeans = KMeans(n_prototypes, init=X[:n_prototypes], n_init=1, max_iter=5).fit(X)
    centers = kmeans.cluster_centers_
    peers = {"scikit-learn": partial(kmeans.predict, X)}
    if X.dtype == np.float32:
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(centers)
        peers["faiss"] = lambda: index.search(X, 1)[1].ravel()
    return Contest(
        partial(frozen_model(centers).predict, X),
        peers,
        1e-3,
        lambda winners: f"{np.linalg.norm(X - centers[winners], axis=1).mean(dtype=float):.5g}",
    )


def one_row(X, size):
    """``size`` is the method and the side of a square map."""
    method, side = size
    X = X[:5000]
    rows, start = list(X[:, None]), X[: side * side]
    model = ng.GrowingNeuralGas(len(start), init=start).partial_fit(rows[0])
    som = MiniSom(side, side, X.shape[1], random_seed=0)
    som.random_weights_init(X)

    def ours():
        call = getattr(model, method)
        for row in rows:
            call(row)

    def minisom():
        for step, row in enumerate(X):
            winner = som.winner(row)
            if method == "partial_fit":
                som.update(row, winner, step, len(X))

    return Contest(ours, {"MiniSom": minisom}, len(X) / 1e6, lambda _: "")


K_MEANS_WORKLOADS = [
    (200_000, 32, 100),
    (100_000, 32, 900),
    (100_000, 3, 2500),
    (1_000_000, 3, 64),
    (10_000, 784, 400),
    (100_000, 384, 1024),
]

JOBS = {
    "gng": Job(
        "Growing Neural Gas, one pass of `partial_fit`",
        "µs a row",
        growing,
        [
            (500_000, 2, 100),
            (500_000, 3, 1000),
            (500_000, 3, 10_000),
            (300_000, 32, 100),
            (300_000, 32, 500),
            (30_000, 784, 400),
        ],
        200,
    ),
    "predict": Job("`predict`", "ms", predict, K_MEANS_WORKLOADS, 200),
    "row": Job(
        "One row at a time",
        "µs",
        one_row,
        [(5000, 8, ("predict", 10)), (5000, 8, ("partial_fit", 10))],
        ("partial_fit", 10),
    ),
}
