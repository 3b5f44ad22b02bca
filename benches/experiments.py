"""Quality on public data, as means over seeds. The folder holds one ``.npz`` file for each set."""

import argparse
import math
import resource
import time
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import cluster_experiments
import datasets
import detection_experiments
import embedding_experiments
import numpy as np
import prediction_experiments
import sequence_experiments
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from tables import table

import neuralgas as ng

SEEDS = range(5)


def k_means(X, size, seed, init="k-means++"):
    centers = KMeans(size, init=init, n_init=1, random_state=seed).fit(X).cluster_centers_
    return ng.VectorQuantizer.from_prototypes(centers)


def growing(folder):
    row = table("Data", "Nodes", "Seconds", "Error", "Error over k-means'")
    for name, X in datasets.real(folder):
        runs = []
        for seed in SEEDS:
            gas = ng.GrowingNeuralGas(2000 if name == "stanford_bunny" else None, random_state=seed)
            start = time.perf_counter()
            size = len(gas.fit(X).prototypes_)
            seconds = time.perf_counter() - start
            errors = (model.quantization_error(X) for model in (gas, k_means(X, size, seed)))
            runs.append((size, seconds, *errors))
        size, seconds, ours, theirs = np.mean(runs, axis=0)
        row(name, f"{size:.0f}", f"{seconds:.3f}", f"{ours:.4g}", f"{ours / theirs:.3f}")


def codebooks(folder):
    fits = {
        "`NeuralGas`": lambda X, seed: ng.NeuralGas(100, random_state=seed).fit(X),
        "`VectorQuantizer`": lambda X, seed: ng.VectorQuantizer(100, random_state=seed).fit(X),
        "Randomly started k-means": lambda X, seed: k_means(X, 100, seed, "random"),
    }
    row = table("Data", *fits)
    for name, X in datasets.real(folder):
        yardstick = np.mean([k_means(X, 100, seed).cost(X) for seed in SEEDS])
        costs = [[fit(X, seed).cost(X, radius=0) for seed in SEEDS] for fit in fits.values()]
        row(name, *(f"{cost / yardstick:.3f}" for cost in np.mean(costs, axis=1)))


def classes(folder, repetitions=50):
    """Accuracy in % by stratified 10-fold cross-validation: mean and spread over repetitions."""
    sets = {"cat_cortex": (3, 4), "protein213": (5, 9)}
    row = table("Model", *(f"{name}, {how}" for name in sets for how in ("plain", "supervised")))
    for estimator in (ng.RelationalNeuralGas, ng.RelationalSOM, ng.MedianNeuralGas, ng.MedianSOM):
        cells = []
        for (name, lattice), label_weight in product(sets.items(), (0, 0.5)):
            data = np.load(folder / f"{name}.npz")
            size = lattice if "SOM" in estimator.__name__ else math.prod(lattice)
            accuracies = []
            for seed in range(repetitions):
                model = estimator(size, n_epochs=150, random_state=seed)
                classifier = ng.PrototypeClassifier(model, label_weight=label_weight)
                folds = StratifiedKFold(10, shuffle=True, random_state=seed)
                predicted = cross_val_predict(classifier, data["D"], data["y"], cv=folds)
                accuracies.append(100 * np.mean(predicted == data["y"]))
            cells.append(f"{np.mean(accuracies):.1f} ± {np.std(accuracies):.1f}")
        row(f"`{estimator.__name__}`", *cells)


def measured_fit(n_items, seed, options):
    X = datasets.mixture(n_items, 16)
    model = ng.RelationalNeuralGas(50, metric="cityblock", random_state=seed, **options)
    start = time.perf_counter()
    model.fit(X)
    seconds = time.perf_counter() - start
    # The cost of the partition under the true dissimilarities, which no approximation can flatter.
    cells = (X[:10_000][model.labels_[:10_000] == cell] for cell in range(50))
    cost = sum((pdist(cell, "cityblock") ** 2).sum() / len(cell) for cell in cells if len(cell))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, cost / 10_000


def many_items(_):
    """Each fit has a process of its own, so that its peak memory can be read."""
    row = table("Items", "Method", "Seconds", "Peak GB", "Cost for each item")
    methods = {
        "full": {},
        "200 landmarks": {"n_landmarks": 200},
        "patches of 2,000": {"patch_size": 2000},
    }
    for n_items, (name, options) in product((10_000, 200_000), methods.items()):
        if options or n_items == 10_000:
            with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                runs = [pool.apply(measured_fit, (n_items, seed, options)) for seed in range(3)]
            seconds, gigabytes, cost = np.mean(runs, axis=0)
            row(f"{n_items:,}", name, f"{seconds:.1f}", f"{gigabytes:.2f}", f"{cost:.1f}")


EXPERIMENTS = {
    "growing": growing,
    "codebooks": codebooks,
    "classes": classes,
    "many-items": many_items,
    **cluster_experiments.EXPERIMENTS,
    **detection_experiments.EXPERIMENTS,
    **embedding_experiments.EXPERIMENTS,
    **prediction_experiments.EXPERIMENTS,
    **sequence_experiments.EXPERIMENTS,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; all by default")
    options = parser.parse_args()
    for name in options.names or EXPERIMENTS:
        print(f"\n## {name}")
        EXPERIMENTS[name](options.folder)


if __name__ == "__main__":
    main()
