"""Looks for slow corners: each method and option beside a plain NumPy version, on uniform noise.

Sizes are awkward on purpose. It prints the lowest ratios, and what grows faster than the rows.
"""

import argparse
import os
import timeit
from functools import partial
from itertools import product

for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)

import numpy as np  # noqa: E402
import plain  # noqa: E402
from scipy.spatial.distance import cdist  # noqa: E402
from sklearn.frozen import FrozenEstimator  # noqa: E402
from tables import table  # noqa: E402

import neuralgas as ng  # noqa: E402

SIZE, LATTICE, EPOCHS = 101, (9, 11), 3
OPTIONS = {
    "": {},
    "cosine": {"metric": "cosine"},
    "manhattan": {"metric": "manhattan"},
    "gaps": {"missing": "ignore"},
    "weights": {},
}
MAP_OPTIONS = {
    "hexagonal torus": {"lattice": ng.HexagonalLattice(10, 10, True)},
    "hyperbolic": {"lattice": ng.HyperbolicLattice(3)},
    "heskes": {"winner": "heskes"},
    "bubble": {"kernel": "bubble"},
}
NET_OPTIONS = {"all edges age": {"edge_aging": "all"}, "utility": {"utility_ratio": 10}}


def queries(model, X, distances):
    """``distances`` makes the table that the plain versions start from."""
    values = np.arange(len(distances()), dtype=float)
    for name, version in plain.QUERIES.items():
        extra = {"prototype_statistic": (values,), "nearest_prototypes": (5,)}.get(name, ())
        ours = partial(getattr(model, name), X, *extra)
        yield name, ours, lambda version=version: version(distances(), model, values)


def vectors(X):
    weights, few = np.linspace(0.5, 2, len(X)), X[:2000]
    gaps = np.where(np.eye(7, X.shape[1])[np.arange(len(X)) % 7] > 0, np.nan, X)
    models = {
        ng.VectorQuantizer: (SIZE, OPTIONS),
        ng.NeuralGas: (SIZE, OPTIONS | {"wide": {"init": "sample"}}),
        ng.SelfOrganizingMap: (LATTICE, OPTIONS | MAP_OPTIONS),
        ng.GrowingNeuralGas: (SIZE, OPTIONS | NET_OPTIONS),
    }
    for kind, (size, choices) in models.items():
        for choice, options in choices.items():
            rows, label = gaps if choice == "gaps" else X, f"{kind.__name__}({choice})"
            model = kind(size, n_epochs=EPOCHS, random_state=0).set_params(**options)
            fit = partial(model.fit, rows, None, weights if choice == "weights" else None)
            fit()
            distances = partial(plain.distances, rows, model.prototypes_, model.metric)
            n_spread = SIZE if size == SIZE and model.init is None else 0
            if kind is not ng.GrowingNeuralGas:
                yield f"{label}.fit", fit, partial(plain.batch_fit, distances, X, EPOCHS, n_spread)
                yield (
                    f"{label}.cost",
                    partial(model.cost, rows),
                    partial(plain.batch_fit, distances, X, 1),
                )
            if kind is ng.VectorQuantizer or not choice:
                yield from ((f"{label}.{n}", *pair) for n, *pair in queries(model, rows, distances))
                yield (
                    f"{label}.impute",
                    partial(model.impute, rows),
                    partial(plain.impute, distances, rows, model),
                )
            steps = partial(plain.online_steps, few, model.prototypes_)
            yield f"{label}.partial_fit", partial(model.partial_fit, rows[: len(few)]), steps
    y, gas = np.arange(len(X)) % 3, ng.NeuralGas(SIZE, n_epochs=EPOCHS, random_state=0).fit(X)
    distances = partial(plain.distances, X, gas.prototypes_, "euclidean")
    for weight in (0.5, 0):
        classifier = ng.PrototypeClassifier(gas, label_weight=weight)
        yield (
            f"PrototypeClassifier({weight}).fit",
            partial(classifier.fit, X, y),
            partial(plain.batch_fit, distances, X, EPOCHS, SIZE),
        )
    clustering = ng.PrototypeClustering(FrozenEstimator(gas), mark_noise=True).fit(X)
    for call in (classifier.fit(X, y).predict, classifier.predict_proba, clustering.predict):
        yield (
            f"{type(call.__self__).__name__}.{call.__name__}",
            partial(call, X),
            lambda: y[distances().argmin(axis=1) % 3],
        )


def dissimilarities(X):
    """On the root of the rows, so that the matrix grows as the rows do elsewhere."""
    X = X[: max(10 * round(len(X) ** 0.5), 110)]
    D = cdist(X, X).astype(X.dtype)
    sizes = {ng.RelationalNeuralGas: SIZE, ng.RelationalSOM: LATTICE}
    for kind, size in (sizes | {ng.MedianNeuralGas: SIZE, ng.MedianSOM: LATTICE}).items():
        model = kind(size, n_epochs=EPOCHS, random_state=0)
        model.set_params(**{"polish": False} if hasattr(model, "polish") else {}).fit(D)
        mixing = model._model.coefficients(len(D)).astype(D.dtype)
        distances = partial(plain.relational_distances, D, mixing)
        yield (
            f"{kind.__name__}.fit",
            partial(model.fit, D),
            partial(plain.batch_fit, distances, X, EPOCHS),
        )
        if hasattr(model, "medoid_indices_"):
            distances = partial(plain.medoid_distances, D, model.medoid_indices_)
        yield from ((f"{kind.__name__}.{n}", *pair) for n, *pair in queries(model, D, distances))


def sequences(X):
    """The plain versions see no context, and so do less."""
    parts = np.array_split(X, len(X) // 37)
    kinds = dict.fromkeys([ng.MergeNeuralGas, ng.MergeGrowingNeuralGas], SIZE)
    kinds |= dict.fromkeys([ng.MergeSOM, ng.TemporalKohonenMap, ng.RecurrentSOM], LATTICE)
    for kind, size in (kinds | {ng.StructuredSOM: LATTICE}).items():
        model = kind(size, n_epochs=1, random_state=0).fit(parts[:200])
        steps = partial(plain.sequence_steps, parts, model.prototypes_)
        for name in ("predict", "transform", "score_samples", "topographic_error", "hit_counts"):
            yield f"{kind.__name__}.{name}", partial(getattr(model, name), parts), steps


def seconds(call):
    once = timeit.timeit(call, number=1)
    return min(once, *timeit.repeat(call, number=1, repeat=1 + min(int(0.01 / once), 20)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=25)
    parser.add_argument("--features", type=int, default=7)
    options = parser.parse_args()
    times = {}
    for n_rows, dtype in product((150, 10_000, 100_000), ("float32", "float64")):
        X = np.random.default_rng(0).random((n_rows, options.features)).astype(dtype)
        for cases in (vectors, dissimilarities, sequences):
            for name, ours, version in cases(X):
                times[name, dtype, n_rows] = seconds(ours), seconds(version)
    row = table("Call", "Precision", "Rows", "Ours in ms", "Ratio")
    ranked = sorted(times, key=lambda case: times[case][1] / times[case][0])
    for case in ranked[: options.lines]:
        row(*case, f"{1e3 * times[case][0]:.3f}", f"{times[case][1] / times[case][0]:.2f}")
    slower = [case for case in ranked if times[case][0] > times[case][1]]
    print(f"\n{len(slower)} of {len(times)} are slower than NumPy.")
    for (name, dtype, n_rows), (ours, _) in times.items():
        if n_rows == 100_000 and (growth := ours / times[name, dtype, 10_000][0]) > 15:
            print(f"{name} in {dtype} takes {growth:.0f} times as long for 10 times the data.")


if __name__ == "__main__":
    main()
