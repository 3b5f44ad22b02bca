"""The experiments on clustering. A score is the adjusted Rand index over the labeled rows."""

import time
from functools import partial
from itertools import combinations
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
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
}
GUARDS = [
    "clustering.estimator.N_PROTOTYPES",
    "clustering.sample._EVEN",
    "clustering.sample._REMOTE",
    "clustering.sample._STRAY_MASS",
    "codebook._FAR",
    "codebook._FAR_SHARE",
    "codebook._N_PILOTS",
    "codebook.NEAREST",
    "sketch._MOST_PLAIN_FEATURES",
    "sketch._NEIGHBORS",
    "sketch.N_COMPONENTS",
]


def labeled_sets(folder, first_class):
    """Each set's rows and classes. A negative class stands for no label."""
    files = {path.stem: np.load(path) for path in sorted(folder.glob("*.npz"))}
    return {
        name: (data["X"].astype(np.float32), data["y"].astype(int) - first_class)
        for name, data in files.items()
    }


def scores(X, y):
    means = []
    for name, method in METHODS.items():
        count = len(set(y[y >= 0]))
        count = min(count, 50) if "map" in name else count
        found = (method(count, seed).fit_predict(X) for seed in SEEDS)
        means.append(np.mean([adjusted_rand_score(y[y >= 0], labels[y >= 0]) for labels in found]))
    return means


def clusters(folder):
    row, lines = table("Data", *METHODS), {}
    for name, first_class in [("labelled", 0), ("shapes", 1)]:
        sets = labeled_sets(folder / name, first_class).values()
        means = np.array([scores(*data) for data in sets])
        lines[f"{name}, all {len(means)}"] = means.mean(axis=0)
        lines[f"{name}, those tuned on"] = np.delete(means, np.s_[2::3], axis=0).mean(axis=0)
        lines[f"{name}, those held back"] = means[2::3].mean(axis=0)
    cells = np.load(folder / "flowsom_68983.npz")
    lines["flowsom_68983, all cells"] = scores(cells["X"], cells["y"].astype(int))
    for name, means in lines.items():
        row(name, *(f"{mean:.3f}" for mean in means))


def mean_f1(y, labels):
    """Over the classes, each of which is matched with a cluster of its own."""
    counts = contingency_matrix(y[y >= 0], labels[y >= 0])
    f1 = 2 * counts / np.add.outer(counts.sum(axis=1), counts.sum(axis=0))
    return f1[linear_sum_assignment(f1, maximize=True)].sum() / len(f1)


def rare_populations(folder):
    row = table("Data", "Mean F1 over the gates")
    for name, (X, y) in labeled_sets(folder / "labelled", 0).items():
        if name.startswith("cyto_hipc"):
            make = partial(METHODS["Ours, count given"], len(set(y[y >= 0])))
            row(name, f"{np.mean([mean_f1(y, make(seed).fit_predict(X)) for seed in SEEDS]):.3f}")


def agreement_of_seeds(folder):
    means = []
    for X, _ in labeled_sets(folder / "labelled", 0).values():
        runs = [METHODS["Ours"](None, seed).fit_predict(X) for seed in SEEDS]
        means.append(np.mean([adjusted_rand_score(*pair) for pair in combinations(runs, 2)]))
    table("Mean score between seeds", "Lowest")(f"{np.mean(means):.3f}", f"{min(means):.3f}")


def guards(folder):
    """The scores of one seed when a number that was not tuned changes by a factor of 1.5."""
    groups = [labeled_sets(folder / "labelled", 0), labeled_sets(folder / "shapes", 1)]

    def score(X, y):
        return adjusted_rand_score(y[y >= 0], METHODS["Ours"](None, 0).fit_predict(X)[y >= 0])

    def means():
        return [f"{np.mean([score(*data) for data in sets.values()]):.3f}" for sets in groups]

    row = table("Number", "labelled", "shapes")
    row("As they are", *means())
    for name in GUARDS:
        value = resolve_name(target := f"neuralgas._tasks.{name}")
        for changed in (value / 1.5, value * 1.5):
            with patch(target, round(changed) if isinstance(value, int) else changed) as new:
                row(f"{name} = {new:g}", *means())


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


EXPERIMENTS = {
    "clusters": clusters,
    "rare-populations": rare_populations,
    "seeds": agreement_of_seeds,
    "guards": guards,
    "many-rows": many_rows,
}
