"""What ``compare.py`` times: for each job its workloads, our call and the yardsticks' calls."""

from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec

import datasets
import numpy as np
from contests import Contest, Job, describe_codebook, quantization_error
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.neighbors import NearestNeighbors

import neuralgas as ng


def growing(X, max_nodes):
    import yardsticks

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


def describe_map(X, lattice, prototypes):
    """Both errors by NumPy, on at most 20,000 rows. Diagonal neighbors count as adjacent."""
    sample = X[:: 1 + (len(X) - 1) // 20_000].astype(np.float64)
    prototypes = np.reshape(prototypes, (-1, X.shape[1])).astype(np.float64)
    distances, pairs = NearestNeighbors(n_neighbors=2).fit(prototypes).kneighbors(sample)
    apart = np.ptp(np.divmod(pairs, lattice[1]), axis=2).max(axis=0) > 1
    return f"{distances[:, 0].mean():.4g}, {apart.mean():.3f}"


def smooth_radius(lattice):
    """This end gives maps as smooth as those of fastersom."""
    return np.hypot(*np.subtract(lattice, 1)) / 6.5, max(np.sqrt(np.prod(lattice)) / 31, 0.3)


def batch_som(X, lattice):
    from fastersom import SOM  # brings PyTorch, which is slow to load

    radius = smooth_radius(lattice)
    return Contest(
        lambda: (
            ng.SelfOrganizingMap(lattice, radius=radius, n_epochs=10, tol=0, random_state=0)
            .fit(X)
            .prototypes_
        ),
        {
            "fastersom": lambda: (
                SOM(*lattice, n_epochs=10, random_state=0, device="cpu").fit(X).weights_
            )
        },
        1,
        partial(describe_map, X, lattice),
    )


def online_som(X, lattice):
    from numbasom import SOM

    def peer():
        with redirect_stdout(None):
            return SOM(lattice).train(X, len(X))

    model = ng.SelfOrganizingMap(lattice, mode="online", n_epochs=1, random_state=0)
    return Contest(
        lambda: model.fit(X).prototypes_,
        {"numbasom": peer},
        len(X) / 1e6,
        partial(describe_map, X, lattice),
    )


def batch_gas(X, size, n_epochs=20):
    import yardsticks

    radius = (size / 2, 0.01)
    model = ng.NeuralGas(size, n_epochs=n_epochs, tol=0, radius=radius, init=X[:size])
    loop = partial(yardsticks.batch_neural_gas, X, size, np.geomspace(*radius, n_epochs))
    return Contest(
        lambda: model.fit(X).prototypes_,
        {"NumPy": loop},
        n_epochs / 1e3,
        partial(describe_codebook, X),
    )


def online_gas(X, size, n_epochs=10):
    import yardsticks

    rate, radius = (0.5, 0.005), (size / 2, 0.01)
    model = ng.NeuralGas(
        size,
        mode="online",
        n_epochs=n_epochs,
        learning_rate=rate,
        radius=radius,
        init=X[:size],
        shuffle=False,
    )
    schedules = (np.geomspace(*ends, n_epochs) for ends in (rate, radius))
    return Contest(
        lambda: model.fit(X).prototypes_,
        {"Numba loop": partial(yardsticks.online_neural_gas, X, size, *schedules)},
        n_epochs * len(X) / 1e6,
        partial(describe_codebook, X),
    )


def _has_faiss(X):
    return X.dtype == np.float32 and find_spec("faiss")


def k_means(X, size, n_epochs=20):
    model = ng.VectorQuantizer(size, n_epochs=n_epochs, tol=0, init=X[:size])
    kmeans = KMeans(size, init=X[:size], n_init=1, max_iter=n_epochs, tol=0)

    def with_faiss():
        import faiss

        peer = faiss.Kmeans(
            X.shape[1],
            size,
            niter=n_epochs,
            min_points_per_centroid=1,
            max_points_per_centroid=len(X),
        )
        peer.train(X, init_centroids=X[:size])
        return peer.centroids

    peers = {"scikit-learn": lambda: kmeans.fit(X).cluster_centers_}
    return Contest(
        lambda: model.fit(X).prototypes_,
        peers | ({"faiss": with_faiss} if _has_faiss(X) else {}),
        n_epochs / 1e3,
        partial(describe_codebook, X),
    )


def predict(X, n_prototypes):
    kmeans = KMeans(n_prototypes, init=X[:n_prototypes], n_init=1, max_iter=5).fit(X)
    centers = kmeans.cluster_centers_
    peers = {"scikit-learn": partial(kmeans.predict, X)}
    if find_spec("sklearnex"):
        from sklearnex.cluster import KMeans as IntelKMeans

        # A fit on copies of the centers leaves them where they are.
        intel = IntelKMeans(n_prototypes, init=centers, n_init=1, max_iter=1)
        intel.fit(np.vstack([centers, centers]))
        peers["scikit-learn-intelex"] = partial(intel.predict, X)
    if _has_faiss(X):
        import faiss

        index = faiss.IndexFlatL2(X.shape[1])
        index.add(centers)
        peers["faiss"] = lambda: index.search(X, 1)[1].ravel()
    return Contest(
        partial(ng.VectorQuantizer.from_prototypes(centers).predict, X),
        peers,
        1e-3,
        lambda winners: f"{np.linalg.norm(X - centers[winners], axis=1).mean(dtype=float):.5g}",
    )


def one_row(X, size):
    """``size`` names the estimator and the method. There are 100 prototypes."""
    from minisom import MiniSom

    estimator, method = size.split(".")
    X, side = X[:5000], 10
    rows, start = list(X[:, None]), X[: side * side]
    lattice = [(side, side)] if estimator == "SelfOrganizingMap" else []
    model = getattr(ng, estimator)(*lattice, init=start).partial_fit(rows[0])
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


def squared_distances(X):
    """Among at most 10,000 rows, in their precision."""
    return squareform(pdist(X[:10_000], "sqeuclidean").astype(X.dtype))


def relational_gas(X, size, n_epochs=30):
    import yardsticks

    squares, radius = squared_distances(X), (size / 2, 0.01)
    model = ng.RelationalNeuralGas(
        size, n_epochs=n_epochs, tol=0, radius=radius, init=np.arange(size), already_squared=True
    )
    loop = partial(yardsticks.relational_neural_gas, squares, size, np.geomspace(*radius, n_epochs))
    return Contest(
        lambda: model.fit(squares).coefficients_.T,
        {"NumPy": loop},
        n_epochs / 1e3,
        lambda coefficients: describe_codebook(
            X[: len(squares)], coefficients.T @ X[: len(squares)]
        ),
    )


def median_gas(X, size):
    import kmedoids

    squares = squared_distances(X)
    model = ng.MedianNeuralGas(size, already_squared=True, random_state=0)
    return Contest(
        lambda: model.fit(squares).medoid_indices_,
        {"FasterPAM": lambda: kmedoids.fasterpam(squares, size, random_state=0).medoids},
        1,
        lambda medoids: f"{squares[:, medoids].min(axis=1).mean(dtype=float):.4g}",
    )


def sparse_som(X, lattice):
    from sparse_som import BSom

    def peer():
        som = BSom(*lattice, X.shape[1])
        som.train(X, epochs=10)
        return np.array(som.codebook).reshape(-1, X.shape[1])

    model = ng.SelfOrganizingMap(
        lattice, radius=smooth_radius(lattice), n_epochs=10, tol=0, random_state=0
    )
    return Contest(
        lambda: model.fit(X).prototypes_,
        {"sparse-som": peer},
        1,
        lambda prototypes: f"{pairwise_distances_argmin_min(X[::10], prototypes)[1].mean():.4f}",
    )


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
    "som": Job(
        "Batch SOM, 10 epochs",
        "s",
        batch_som,
        [
            (200_000, 32, (10, 10)),
            (480_000, 34, (30, 30)),
            (100_000, 3, (50, 50)),
            (200_000, 6, (115, 115)),
            (10_000, 784, (20, 20)),
        ],
        (15, 15),
    ),
    "online-som": Job(
        "Online SOM, one epoch",
        "µs a row",
        online_som,
        [
            (100_000, 32, (10, 10)),
            (100_000, 3, (30, 30)),
            (20_000, 64, (30, 30)),
            (3000, 784, (20, 20)),
        ],
        (15, 15),
    ),
    "ng": Job(
        "Batch Neural Gas, 20 epochs",
        "ms an epoch",
        batch_gas,
        [(100_000, 32, 100), (30_000, 32, 900)],
        200,
    ),
    "online-ng": Job(
        "Online Neural Gas, 10 epochs",
        "µs a row",
        online_gas,
        [(20_000, 12, 150), (10_000, 3, 512), (10_000, 32, 500)],
        200,
    ),
    "k-means": Job(
        "k-means, 20 iterations from one start", "ms an iteration", k_means, K_MEANS_WORKLOADS, 200
    ),
    "predict": Job("`predict`", "ms", predict, K_MEANS_WORKLOADS, 200),
    "relational": Job(
        "Relational Neural Gas, 30 epochs",
        "ms an epoch",
        relational_gas,
        [(5000, 32, 50), (8000, 32, 100)],
        50,
    ),
    "median": Job(
        "Median Neural Gas, a whole fit", "s", median_gas, [(5000, 32, 50), (10_000, 32, 100)], 50
    ),
    "sparse": Job(
        "Batch SOM on sparse text, 10 epochs",
        "s",
        sparse_som,
        [(50_000, 20_000, (20, 20))],
        None,
        datasets.texts,
    ),
    "row": Job(
        "One row at a time",
        "µs",
        one_row,
        [
            (5000, 8, "GrowingNeuralGas.predict"),
            (5000, 8, "GrowingNeuralGas.partial_fit"),
            (5000, 8, "SelfOrganizingMap.partial_fit"),
            (5000, 8, "NeuralGas.partial_fit"),
        ],
        "SelfOrganizingMap.partial_fit",
    ),
}
