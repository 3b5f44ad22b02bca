"""Quality on public data, as means over seeds. The folder holds one ``.npz`` file for each set."""

import argparse
import time
from pathlib import Path

import datasets
import numpy as np
from sklearn.cluster import KMeans

import neuralgas as ng

SEEDS = range(5)


def table(*header):
    print("\n|", " | ".join(header), "|\n|---" + "|--:" * (len(header) - 1) + "|")
    return lambda *cells: print("|", " | ".join(map(str, cells)), "|", flush=True)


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


EXPERIMENTS = {"growing": growing, "codebooks": codebooks}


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
