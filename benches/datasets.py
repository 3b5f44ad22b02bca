"""The data that the benchmarks run on."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

REAL_SETS = ("stanford_bunny", "flowsom_68983", "shuttle", "letter", "mnist5k")


def mixture(n_samples, n_features, seed=0, n_components=30, intrinsic=8):
    """Float32 Gaussian clusters, each spread along a few directions, plus a little noise."""
    rng = np.random.default_rng(seed)
    rank = min(n_features, intrinsic)
    centers = 2 * rng.normal(size=(n_components, n_features))
    axes = rng.normal(size=(n_components, rank, n_features)) / np.sqrt(rank)
    component = rng.integers(n_components, size=n_samples)
    X = centers[component] + 0.1 * rng.normal(size=(n_samples, n_features))
    for c in range(n_components):
        members = component == c
        X[members] += rng.normal(size=(members.sum(), rank)) @ axes[c]
    return X.astype(np.float32)


def noise(n_samples, n_features, seed=0):
    """Uniform noise: the worst case for pruning."""
    return np.random.default_rng(seed).random((n_samples, n_features), dtype=np.float32)


def texts(n_rows, n_words, share=0.005, n_topics=50, seed=0):
    """Sparse rows of unit length. Words follow Zipf's law, half of them in a topic's own order."""
    rng = np.random.default_rng(seed)
    orders = np.array([rng.permutation(n_words) for _ in range(n_topics + 1)])
    odds = 1 / np.arange(20, n_words + 20)
    # Some words come twice, so a few more are drawn than should be left.
    ranks = rng.choice(n_words, (n_rows, round(1.03 * share * n_words)), p=odds / odds.sum())
    topics = rng.integers(1, n_topics + 1, (n_rows, 1)) * (rng.random(ranks.shape) < 0.5)
    rows = np.arange(n_rows, dtype=np.int32).repeat(ranks.shape[1])
    cells = (rows, orders[topics, ranks].ravel().astype(np.int32))
    counts = sparse.csr_matrix((np.log(ranks.ravel() + 20), cells), shape=(n_rows, n_words))
    return normalize(counts).astype(np.float32)


def real(folder):
    """Each of ``REAL_SETS``, shuffled, from ``<name>.npz`` files that hold a matrix ``X``."""
    for name in REAL_SETS:
        yield name, np.random.default_rng(0).permutation(np.load(Path(folder, f"{name}.npz"))["X"])
