"""Ordinary untidy tables give the clusters of tidy ones, and no structure gives one cluster."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import neuralgas as ng

DIGITS = load_digits()


def clustered(X, seed=0, model=None, **options):
    return ng.PrototypeClustering(model, random_state=seed).fit(X, **options)


def agreement(X, y, **options):
    return adjusted_rand_score(y[y >= 0], clustered(X, **options).labels_[y >= 0])


@pytest.mark.parametrize(
    "rounded",
    [
        np.round,
        lambda X: np.column_stack([X[:, 0].round(), X[:, 1]]),
        lambda X: X[:, :1].round(),
        lambda X: (X / 3).round().astype("f4") * 0.1,
        lambda X: np.log1p(X.round()),
    ],
)
@pytest.mark.parametrize("n_rows", [1500, 20_000])
def test_rounded_rows_cluster_like_unrounded_ones(rounded, n_rows):
    X, y = make_blobs(n_rows, centers=[[30, 60], [65, 90]], cluster_std=4, random_state=0)
    assert agreement(rounded(X), y) > 0.99


def test_rounded_rows_on_a_given_model():
    X, y = make_blobs(10_000, centers=[[30, 60], [65, 90]], cluster_std=3, random_state=0)
    assert agreement(X.round(), y, model=ng.GrowingNeuralGas(400)) > 0.99


def test_survey_answers():
    random = np.random.default_rng(0)
    y = random.integers(2, size=5000)
    assert (
        agreement(random.normal(1.7 + 2.6 * y[:, None], 0.6, (5000, 4)).round().clip(1, 5), y) > 0.9
    )


def test_counts_with_many_zeros():
    y = np.arange(6000) % 2
    X = np.random.default_rng(0).poisson(np.array([[0.3, 0.3, 9], [9, 0.3, 0.3]])[y])
    assert agreement(X, y) > 0.9


@pytest.mark.parametrize("n_rows", [400, 4000, 70_000])
def test_a_repeat_is_a_weight(n_rows):
    X, y = make_moons(n_rows, noise=0.06, random_state=0)
    repeats = np.random.default_rng(0).integers(0, 6, n_rows)
    weighted = clustered(X, sample_weight=repeats)
    repeated = clustered(np.random.default_rng(1).permutation(X.repeat(repeats, axis=0)))
    assert_array_equal(weighted.model_.prototypes_, repeated.model_.prototypes_)
    assert_array_equal(weighted.labels_, repeated.predict(X))
    assert adjusted_rand_score(y, weighted.labels_) > 0.99


def test_repeated_items_of_a_dissimilarity_model():
    X, y = make_blobs(150, centers=[(0, 0), (14, 0)], random_state=0)
    labels = clustered(pdist(X.repeat(12, axis=0)), model=ng.MedianNeuralGas(100)).labels_
    assert adjusted_rand_score(y.repeat(12), labels) == 1


def test_skewed_weights_make_no_clusters_but_a_histogram_does():
    X, y = make_moons(5000, noise=0.06, random_state=0)
    assert agreement(X, y, sample_weight=np.random.default_rng(0).lognormal(0, 2, 5000)) > 0.99
    bins = np.mgrid[-4:10:0.25, -4:4:0.25].reshape(2, -1).T
    counts = sum(1000 * np.exp(-((bins - [x, 0]) ** 2).sum(axis=1) / 2) for x in (0, 6)).round()
    clustering = clustered(bins, sample_weight=counts)
    assert clustering.n_clusters_ == len(set(clustering.predict([[0, 0], [6, 0]]))) == 2


def test_one_smooth_cloud_is_one_cluster():
    counts = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        for shape in [(300, 1), (10_000, 1), (10_000, 2), (3000, 5), (3000, 20), (1000, 100)]:
            clouds = [random.normal(size=shape), random.random(shape)]
            clouds += [random.lognormal(size=shape)] if shape[1] <= 2 else []
            counts += [clustered(X, seed).n_clusters_ for X in clouds]
        line = np.column_stack([6 * random.random(1000), random.normal(0, 0.01, 1000)])
        counts.append(clustered(line, seed).n_clusters_)
    assert np.mean(np.equal(counts, 1)) >= 0.95


def test_the_tail_of_a_skewed_cloud_is_mostly_no_cluster():
    clouds = [np.random.default_rng(seed).exponential(size=(3000, 2)) for seed in range(20)]
    assert sum(clustered(X).n_clusters_ == 1 for X in clouds) >= 16


@pytest.mark.parametrize(("n_rows", "width", "n_rare"), [(1_000_000, 10, 100), (120_000, 80, 30)])
def test_a_rare_far_cluster_is_found(n_rows, width, n_rare):
    X = np.random.default_rng(0).standard_normal((n_rows, width), "f4")
    X[:n_rare, -1] += 100
    assert agreement(X, (np.arange(n_rows) < n_rare).astype(int)) == 1


@pytest.mark.parametrize("count", [1000, 3000])
def test_the_codebook_grows_for_very_many_clusters(count):
    y = np.repeat(np.arange(count), 100)
    X = np.random.default_rng(0).normal(20 * np.column_stack([y // 50, y % 50]))
    assert agreement(X, y) > 0.99


@pytest.mark.parametrize(("share", "width"), [(0.01, 2), (0.06, 2), (0.02, 60)])
def test_far_outliers_leave_the_clusters_whole(share, width):
    random = np.random.default_rng(0)
    y = random.integers(5, size=30_000)
    X = random.normal(size=(len(y), width))
    X[:, 0] += 10 * y
    is_outlier = random.random(len(y)) < share
    X[is_outlier], y[is_outlier] = random.normal(0, 1e4, (is_outlier.sum(), width)), -1
    assert agreement(X, y) > 0.98


def test_seeds_agree_on_digits():
    labels = [clustered(DIGITS.data, seed).labels_ for seed in range(4)]
    assert min(adjusted_rand_score(DIGITS.target, one) for one in labels) > 0.7
    assert min(adjusted_rand_score(labels[0], one) for one in labels) > 0.9


@pytest.mark.parametrize("make", [ng.SelfOrganizingMap, lambda shape: ng.NeuralGas(np.prod(shape))])
def test_a_given_model_finds_the_digits(make):
    """The score of one map swings by 0.1 with any small change of it, so several are averaged."""
    models = [make(shape) for shape in [(15, 20), (16, 19), (17, 18), (14, 22)]]
    assert np.mean([agreement(DIGITS.data, DIGITS.target, model=one) for one in models]) > 0.6


def test_every_route_gives_the_same_clusters(tmp_path):
    X, y = make_blobs(80_000, 60, centers=4, random_state=0)
    np.save(tmp_path / "X.npy", X)
    labels = clustered(X).labels_
    assert adjusted_rand_score(y, labels) == 1
    for route in (
        np.load(tmp_path / "X.npy", "r"),
        da.from_array(X, (9000, 60)),
        sparse.csr_array(X),
    ):
        assert_array_equal(np.asarray(clustered(route).labels_), labels)


def test_wide_sparse_rows():
    random = np.random.default_rng(0)
    y = random.integers(3, size=3000)
    words = 8000 * y[:, None] + random.zipf(1.3, (3000, 40)) % 8000
    X = sparse.csr_array((np.ones(words.size, "f4"), (np.arange(3000).repeat(40), words.ravel())))
    assert agreement(X.sqrt(), y) > 0.95


@pytest.mark.parametrize("n_others", [500, 5000])
def test_a_far_row_that_often_repeats_is_a_cluster(n_others):
    X = np.vstack([np.zeros((20_000, 3)), np.random.default_rng(0).normal(9, 1, (n_others, 3))])
    assert agreement(X, X.any(axis=1).astype(int)) == 1


@pytest.mark.parametrize("n_rows", [1000, 3000])
def test_new_wide_rows_are_not_noise(n_rows):
    X = make_blobs(n_rows + 500, 1500, centers=3, random_state=0)[0]
    clustering = ng.PrototypeClustering(mark_noise=True, random_state=0).fit(X[:n_rows])
    assert np.mean(clustering.predict(X[n_rows:]) == -1) < 0.02
    assert (clustering.predict(X[n_rows:] + 10) == -1).all()


@pytest.mark.parametrize(
    "model",
    [
        ng.SelfOrganizingMap((6, 6)),
        ng.SelfOrganizingMap((10, 10)),
        ng.NeuralGas(20),
        ng.GrowingNeuralGas(50),
    ],
    ids=repr,
)
def test_a_small_model_counts_plain_blobs(model):
    X, y = make_blobs(900, 4, centers=3, random_state=3)
    assert agreement(X, y, model=model) == 1
    assert clustered(X[y == 0], model=model).n_clusters_ == 1


@pytest.mark.parametrize(
    "model", [ng.NeuralGas(5), ng.NeuralGas(20), ng.SelfOrganizingMap((6, 6))], ids=repr
)
@pytest.mark.parametrize("width", [2, 6, 30, 100])
def test_the_cells_of_a_coarse_model_are_no_clusters(model, width):
    X = np.random.default_rng(0).normal(size=(5000, width))
    assert clustered(X, model=model).n_clusters_ == 1
