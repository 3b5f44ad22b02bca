"""The experiments on clustering. A score is the adjusted Rand index over the labeled rows."""

import time

import numpy as np
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import load_digits, make_moons
from sklearn.metrics import adjusted_rand_score
from tables import table

import neuralgas as ng

SEEDS = range(3)
METHODS = {
    "Ours, count given": lambda k, seed: ng.PrototypeClustering(n_clusters=k, random_state=seed),
    "Ours": lambda k, seed: ng.PrototypeClustering(random_state=seed),
    "Ours on a 10 x 10 map, count given": lambda k, seed: ng.PrototypeClustering(
        ng.SelfOrganizingMap((10, 10)), n_clusters=k, random_state=seed
    ),
    "k-means": lambda k, seed: KMeans(k, random_state=seed),
    "HDBSCAN": lambda k, seed: HDBSCAN(copy=True),
}


def scores(X, y):
    """0 in y stands for no label."""
    means = []
    for name, method in METHODS.items():
        seeds = SEEDS[:1] if name == "HDBSCAN" else SEEDS
        count = min(y.max(), 50) if "map" in name else y.max()
        found = (method(int(count), seed).fit_predict(X) for seed in seeds)
        means.append(np.mean([adjusted_rand_score(y[y > 0], labels[y > 0]) for labels in found]))
    return means


def clusters(folder):
    row = table("Data", *METHODS)
    files = map(np.load, sorted((folder / "shapes").glob("*.npz")))
    shapes = np.array([scores(data["X"], data["y"]) for data in files])
    cells, digits = np.load(folder / "flowsom_68983.npz"), load_digits()
    for name, means in {
        f"shapes, all {len(shapes)}": shapes.mean(axis=0),
        "shapes, the half not tuned on": shapes[1::2].mean(axis=0),
        "flowsom_68983": scores(cells["X"], np.where(cells["y"] == 6, 0, cells["y"] + 1)),
        "digits": scores(digits.data, digits.target + 1),
    }.items():
        row(name, *(f"{mean:.3f}" for mean in means))


def many_rows(_):
    row = table("Rows", "Seconds", "Score")
    for n_rows in (1000, 10_000, 100_000, 1_000_000, 10_000_000):
        X, y = make_moons(n_rows, noise=0.05, random_state=0)
        runs = []
        for seed in SEEDS:
            start = time.perf_counter()
            labels = ng.PrototypeClustering(random_state=seed).fit_predict(X)
            runs.append((time.perf_counter() - start, adjusted_rand_score(y, labels)))
        row(f"{n_rows:,}", *(f"{mean:.3f}" for mean in np.mean(runs, axis=0)))


EXPERIMENTS = {"clusters": clusters, "many-rows": many_rows}
