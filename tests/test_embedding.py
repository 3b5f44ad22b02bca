"""Rows in the plane, and the triangles of a net."""

import tracemalloc
from itertools import combinations

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from reference import embedding as reference
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from support import blobs, seeds

import neuralgas as ng
from neuralgas import _core

DIGITS = load_digits()
X, Y = make_blobs(450, 5, centers=3, random_state=1)


def accuracy(points, y):
    return cross_val_score(KNeighborsClassifier(), points, y, cv=3).mean()


@settings(max_examples=25)
@given(seeds, st.sampled_from([3, 17, 40, 600]), st.sampled_from([2, 3]), st.integers(1, 10))
def test_the_layout_matches_its_reference(seed, count, width, n_steps):
    random = np.random.default_rng(seed)
    anchors, masses = random.normal(size=(count, width)), random.dirichlet(np.full(count, 3))
    upper = np.triu(random.random((count, count)) * (random.random((count, count)) < 8 / count), 1)
    upper /= 2 * upper.sum()
    points = _core.lay_out(anchors, masses, np.argwhere(upper), upper[upper > 0], n_steps, None)
    # The core holds the points in float32.
    assert_allclose(points, reference.lay_out(anchors, masses, upper + upper.T, n_steps), atol=1e-3)


@settings(max_examples=15)
@given(seeds, st.integers(2, 60), st.sampled_from([2, 3]))
def test_rows_are_placed_as_in_the_reference(seed, count, width):
    rows, model = blobs(200, 4, seed), ng.VectorQuantizer(count)
    embedding = ng.PrototypeEmbedding(model, n_components=width, random_state=seed).fit(rows)
    wanted = [
        reference.place(distances, embedding.prototype_embedding_, embedding.edge_length_)
        for distances in cdist(rows, embedding.model_.prototypes_)
    ]
    assert_allclose(embedding.transform(rows), wanted, atol=1e-8)


@pytest.mark.parametrize("width", [2, 3])
def test_digits_keep_their_neighbors_and_their_distances(width):
    embedding = ng.PrototypeEmbedding(n_components=width, random_state=0)
    points, new = embedding.fit_transform(DIGITS.data[::2]), embedding.transform(DIGITS.data[1::2])
    assert (
        KNeighborsClassifier().fit(points, DIGITS.target[::2]).score(new, DIGITS.target[1::2])
        > 0.95
    )
    assert spearmanr(pdist(points), pdist(DIGITS.data[::2])).statistic > 0.45


def test_a_place_depends_on_neither_threads_nor_other_rows_nor_the_route(tmp_path):
    rows = blobs(80_000, 60, dtype="f4")
    np.save(tmp_path / "rows.npy", rows)
    embedding = ng.PrototypeEmbedding(random_state=0, n_threads=1)
    points = embedding.fit_transform(rows)
    assert points.dtype == np.float32
    assert_array_equal(embedding.transform(rows[-7:]), points[-7:])
    assert_array_equal(embedding.transform(rows[:1]), points[:1])
    for route in (np.load(tmp_path / "rows.npy", "r"), da.from_array(rows, (30_000, 60))):
        assert_array_equal(embedding.set_params(n_threads=3).fit_transform(route), points)


def test_transform_needs_little_more_memory_than_its_answer():
    rows = blobs(2_000_000, 3, dtype="f4")
    embedding = ng.PrototypeEmbedding(ng.VectorQuantizer(50)).fit(rows[:2000])
    tracemalloc.start()
    points = embedding.transform(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < points.nbytes + 30e6


def test_an_error_names_its_row_among_all():
    rows = blobs(50_000, 5)
    rows[40_000, 2] = np.nan
    with pytest.raises(ValueError, match="row 40000, column 2"):
        ng.PrototypeEmbedding().fit(X).transform(rows)


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (ng.SelfOrganizingMap((15, 15)), np.asarray),
        (ng.RelationalNeuralGas(20), pdist),
        (ng.MedianNeuralGas(20, metric=lambda a, b: np.abs(a - b).sum()), list),
        (ng.MergeNeuralGas(input_weight=0.99), lambda X: np.split(X, [100, 130])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_takes_every_kind_of_model(model, form):
    points = ng.PrototypeEmbedding(model, random_state=0).fit_transform(form(X))
    assert accuracy(np.vstack(points), Y) > 0.98


@pytest.mark.parametrize("lend", [lambda fitted: fitted, FrozenEstimator])
def test_a_clustering_lends_its_codebook(lend, tmp_path):
    clustering = ng.PrototypeClustering(random_state=0).fit(X)
    embedding = ng.PrototypeEmbedding(lend(clustering)).fit(X)
    assert embedding.model_ is clustering.model_
    embedding.save(tmp_path / "model")
    loaded = ng.load(tmp_path / "model")
    assert_equal(loaded.transform(X), embedding.transform(X))
    assert_equal(loaded.clustering_.labels_, clustering.labels_)


def test_a_clustering_that_is_not_fitted_is_cloned():
    clustering = ng.PrototypeClustering()
    assert ng.PrototypeEmbedding(clustering).fit(X).clustering_.n_clusters_ == 3
    assert not hasattr(clustering, "labels_")


@pytest.mark.parametrize("rows", [X[:1], X[:2], X[:3], X[:, :1], np.ones((9, 3))])
def test_degenerate_tables_get_finite_places(rows):
    points = ng.PrototypeEmbedding().fit_transform(rows)
    assert np.isfinite(points).all()
    assert (len(np.unique(points, axis=0)) == 1) == (len(np.unique(rows, axis=0)) == 1)


@settings(max_examples=20)
@given(seeds)
def test_faces_are_the_triangles_of_short_edges(seed):
    net = ng.GrowingNeuralGas(40, random_state=seed).fit(blobs(500, 3, seed))
    lengths = np.where(net.adjacency_matrix().toarray(), net.prototype_distances(), np.nan)
    medians = np.nanmedian(lengths, axis=1)
    is_short = lengths <= 2.5 * np.minimum.outer(medians, medians)
    triples = combinations(range(len(lengths)), 3)
    wanted = [[a, b, c] for a, b, c in triples if is_short[[a, a, b], [b, c, c]].all()]
    assert net.faces().tolist() == wanted


def test_no_face_spans_a_gap():
    points = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [9, 0.5]])
    edges = np.array([[0, 1], [0, 2], [1, 2], [1, 3], [2, 3], [1, 4], [3, 4]])
    net = ng.GrowingNeuralGas(init=ng.Graph(points, edges), n_epochs=0).fit(points)
    assert net.faces().tolist() == [[0, 1, 2], [1, 2, 3]]
    assert ng.SelfOrganizingMap((3, 3)).fit(X).faces().shape == (0, 3)
