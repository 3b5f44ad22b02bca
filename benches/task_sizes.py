"""Times each task through each of its methods, on tiny, usual and large inputs."""

import timeit
from functools import partial

import numpy as np
from tables import table

import neuralgas as ng

SIZES = (200, 100_000, 1_000_000, 10_000_000)


def calls(n_rows):
    """For each task, the arguments of ``fit`` and the other methods to time."""
    random = np.random.default_rng(5)
    y = random.integers(7, size=n_rows)
    hidden = random.normal(0, 2.5, (7, 6))[y] + random.standard_t(8, (n_rows, 6))
    X = np.tanh(hidden / 4) @ random.normal(size=(6, 20)) + random.normal(0, 0.05, (n_rows, 20))
    X, frames = X.astype(np.float32), np.cumsum(random.normal(size=(n_rows, 3)), axis=0) % 7
    series = random.normal(size=(max(n_rows // 200, 6), 200, 2))
    return {
        ng.PrototypeClustering: ([X], ["predict"]),
        ng.PrototypeEmbedding: ([X], ["transform"]),
        ng.PrototypeDetector: ([X], ["predict", "explain", "partial_fit"]),
        ng.SequenceDetector: ([frames], ["predict", "explain", "partial_fit"]),
        ng.PrototypeClassifier: ([X, y], ["predict_proba"]),
        ng.PrototypeRegressor: ([X, X[:, 0] * X[:, 1]], ["predict"]),
        ng.SequenceClassifier: ([series, np.arange(len(series)) % 3], ["predict", "explain"]),
    }


def main():
    times = {}
    for n_rows in SIZES:
        for kind, (arguments, methods) in calls(n_rows).items():
            task = kind(random_state=0)
            # The further methods would take minutes each on the largest input.
            for method in ["fit", *methods[: 1 if n_rows == SIZES[-1] else None]]:
                call = partial(getattr(task, method), *arguments[: 2 if method == "fit" else 1])
                seconds = timeit.timeit(call, number=1)
                times.setdefault(f"`{kind.__name__}.{method}`", []).append(f"{seconds:.3g}")
    row = table("Call", *(f"{n_rows:,} rows" for n_rows in SIZES))
    for name, cells in times.items():
        row(name, *cells, *[""] * (len(SIZES) - len(cells)))


if __name__ == "__main__":
    main()
