"""The timed jobs of whole default fits, and of the tasks beside their peers."""

from functools import partial

import numpy as np
from contests import Contest, Job, describe_codebook
from sklearn.datasets import make_blobs, make_moons
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, kneighbors_graph

import neuralgas as ng


def default_fit(X, size):
    """``size`` is the estimator's name and its number of prototypes, which is a square."""
    name, count = size.split()[0], int(size.split()[1])
    given = (round(count**0.5),) * 2 if name == "SelfOrganizingMap" else count
    model, quantizer = (
        getattr(ng, name)(given, random_state=0),
        ng.VectorQuantizer(count, random_state=0),
    )
    return Contest(
        lambda: model.fit(X).prototypes_,
        {"VectorQuantizer": lambda: quantizer.fit(X).prototypes_},
        1,
        partial(describe_codebook, X),
    )


def moons(n_rows, _):
    return make_moons(n_rows, noise=0.05, random_state=0)


def blobs(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=12, cluster_std=4, random_state=0)


def labeled(generate, contest):
    """A job's two functions, for data whose labels travel in the last column."""
    return {
        "generate": lambda *shape: np.column_stack(generate(*shape)),
        "contest": lambda table, size: contest(table[:, :-1].copy(), table[:, -1], size),
    }


def against_genie(X, y, n_clusters):
    import genieclust

    return _clustering(X, y, {"genieclust": partial(genieclust.Genie(n_clusters).fit_predict, X)})


def against_leiden(X, y, n_neighbors):
    import igraph

    def leiden():
        edges = np.column_stack(kneighbors_graph(X, n_neighbors, n_jobs=-1).nonzero())
        graph = igraph.Graph(len(X), edges).simplify()
        return graph.community_leiden("modularity").membership

    return _clustering(X, y, {"Leiden": leiden})


def _clustering(X, y, peers):
    ours = partial(ng.PrototypeClustering(random_state=0).fit_predict, X)
    return Contest(ours, peers, 1, lambda labels: f"{adjusted_rand_score(y, labels):.3f}")


def embedding(X, _):
    from umap import UMAP

    some = slice(None, None, 1 + len(X) // 2000)
    return Contest(
        partial(ng.PrototypeEmbedding(random_state=0).fit_transform, X),
        {"UMAP": lambda: UMAP().fit_transform(X)},
        1,
        lambda points: f"{trustworthiness(X[some], points[some]):.3f}",
    )


def outliers(X, n_neighbors):
    known, new = X[::2], X[1::2]
    peer = NearestNeighbors(n_neighbors=n_neighbors, n_jobs=-1).fit(known)
    ours = partial(ng.PrototypeDetector(random_state=0).fit(known).score_samples, new)
    return Contest(ours, {"Neighbors": partial(peer.kneighbors, new)}, 1e-3, lambda _: "")


def classes(X, y, n_neighbors):
    ours, peer = (
        partial(classifier.fit(X[::2], y[::2].astype(int)).predict, X[1::2])
        for classifier in (
            ng.PrototypeClassifier(random_state=0),
            KNeighborsClassifier(n_neighbors, n_jobs=-1),
        )
    )
    return Contest(ours, {"Neighbors": peer}, 1e-3, lambda said: f"{np.mean(said == y[1::2]):.3f}")


def wave(n_frames, n_channels):
    noise = np.random.default_rng(0).normal(0, 0.1, (n_frames, n_channels))
    return np.sin(np.arange(n_frames)[:, None] / 8.1) + noise


def series(X, window):
    """The first quarter is normal."""
    import stumpy

    known = X[: len(X) // 4]
    whole, part = (frames[:, 0].astype(float) for frames in (X, known))
    return Contest(
        lambda: ng.SequenceDetector(random_state=0).fit(known).score_samples(X),
        {"stumpy": partial(stumpy.stump, whole, window, part, False)},
        1,
        lambda _: "",
    )


def bumps(n_series, n_frames):
    """Noise with one bump at a random time. The bump's width is the class."""
    random = np.random.default_rng(0)
    y, times = random.integers(3, size=n_series), np.linspace(0, 1, n_frames)
    gaps = (times - random.uniform(0.2, 0.8, (n_series, 1))) / (0.02 * (1 + y[:, None]))
    return 2 * np.exp(-(gaps**2)) + random.normal(0, 0.5, gaps.shape), y


def series_classes(X, y, _):
    from aeon.classification.convolution_based import MiniRocketClassifier

    def run(classifier, series):
        return classifier.fit(series[::2], y[::2].astype(int)).predict(series[1::2])

    return Contest(
        partial(run, ng.SequenceClassifier(random_state=0), X[:, :, None]),
        {"MiniRocket": partial(run, MiniRocketClassifier(n_jobs=-1), X[:, None])},
        1,
        lambda said: f"{np.mean(said == y[1::2]):.3f}",
    )


def _task(title, unit, workloads, **functions):
    return Job(title, unit, workloads=workloads, real_size=None, **functions)


JOBS = {
    "defaults": Job(
        "Whole default fits",
        "s",
        default_fit,
        [
            (n_rows, n_features, f"{name} {size}")
            for n_rows, n_features, size in [(1_000_000, 16, 256), (5000, 64, 100)]
            for name in ("NeuralGas", "GrowingNeuralGas", "SelfOrganizingMap")
        ],
        "NeuralGas 200",
    ),
    "moons": _task(
        "Clustering two moons", "s", [(1_000_000, 2, 2)], **labeled(moons, against_genie)
    ),
    "clusters": _task(
        "Clustering blobs",
        "s",
        [(3000, 20, 15), (50_000, 20, 15)],
        **labeled(blobs, against_leiden),
    ),
    "embedding": Job("Embedding", "s", embedding, [(3000, 32, 2), (20_000, 32, 2)], 2),
    "outliers": Job("Scoring rows for outliers", "ms", outliers, [(20_000, 16, 5)], 5),
    "classes": _task("Predicting classes", "ms", [(20_000, 16, 5)], **labeled(blobs, classes)),
    "series": _task(
        "Scoring a series, fit included",
        "s",
        [(10_000, 1, 50), (100_000, 1, 50)],
        contest=series,
        generate=wave,
    ),
    "series-classes": _task(
        "Classifying series, fit included", "s", [(600, 300, 3)], **labeled(bumps, series_classes)
    ),
}
