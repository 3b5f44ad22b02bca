"""The experiments on embeddings."""

import numpy as np
from cluster_experiments import SEEDS, labeled_sets
from scipy.stats import spearmanr
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from tables import table

import neuralgas as ng


def scores(X, y, seed):
    """How well the plane keeps neighbors, and how well it keeps distances."""
    points = ng.PrototypeEmbedding(random_state=seed).fit_transform(X)
    known, new, y_known, y_new = train_test_split(
        points[y >= 0], y[y >= 0], test_size=0.5, random_state=0
    )
    pairs = np.random.default_rng(0).integers(len(X), size=(2, 20_000))
    distances = (np.linalg.norm(np.subtract(*space[pairs]), axis=1) for space in (X, points))
    accuracy = KNeighborsClassifier(10).fit(known, y_known).score(new, y_new)
    return accuracy, spearmanr(*distances).statistic


def planes(folder):
    row = table("Data", "Neighbors", "Distances")
    sets = labeled_sets(folder / "labelled", 0).values()
    means = np.array([np.mean([scores(X, y, seed) for seed in SEEDS], axis=0) for X, y in sets])
    for name, part in [(f"all {len(means)}", means), ("those held back", means[2::3])]:
        row(f"labelled, {name}", *(f"{mean:.3f}" for mean in part.mean(axis=0)))


EXPERIMENTS = {"planes": planes}
