"""How the parallel jobs scale with the number of threads."""

import os
import timeit

import datasets
import numpy as np
from scipy.spatial.distance import pdist, squareform
from tables import table

import neuralgas as ng


def jobs():
    X, text = datasets.mixture(1_000_000, 32), datasets.texts(50_000, 20_000)
    squares = squareform(pdist(X[:8000], "sqeuclidean").astype(np.float32))
    epochs = {"n_epochs": 10, "tol": 0, "random_state": 0}
    codebook, merge = ng.VectorQuantizer.from_prototypes(X[:900]), ng.MergeNeuralGas(500)
    merge.fit(X[:50_000])
    gas = ng.NeuralGas(100, radius=(50, 0.01), init=X[:100], **epochs)
    relational = ng.RelationalNeuralGas(100, already_squared=True, **epochs)
    return {
        "Batch SOM, 1M x 32 / 30 x 30": (ng.SelfOrganizingMap((30, 30), **epochs), "fit", X),
        "Batch Neural Gas, 1M x 32 / 100": (gas, "fit", X),
        "k-means, 1M x 32 / 900": (ng.VectorQuantizer(init=X[:900], **epochs), "fit", X),
        "`predict`, 1M x 32 / 900": (codebook, "predict", X),
        "`predict`, 10,000 sequences / 500": (merge, "predict", X.reshape(10_000, -1, 32)),
        "Relational Neural Gas, 8,000 / 100": (relational, "fit", squares),
        "Sparse SOM, 50,000 / 20 x 20": (ng.SelfOrganizingMap((20, 20), **epochs), "fit", text),
    }


def seconds(model, method, X, n_threads):
    call = getattr(model.set_params(n_threads=n_threads), method)
    return min(timeit.repeat(lambda: call(X), number=1, repeat=2))


def main():
    counts = [count for count in (2, 4, 8, 16, 32) if count <= len(os.sched_getaffinity(0))]
    row = table("Job", "Seconds on 1 thread", *(f"Speed-up on {count}" for count in counts))
    for name, job in jobs().items():
        alone = seconds(*job, 1)
        row(name, f"{alone:.2f}", *(f"{alone / seconds(*job, count):.1f}" for count in counts))


if __name__ == "__main__":
    main()
