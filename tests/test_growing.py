"""What users of Growing Neural Gas rely on: its defaults, its streams and its graph."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.base import clone
from sklearn.cluster import KMeans
from support import assert_same_state, blobs, forced, searches, seeds, widths

import neuralgas as ng
from neuralgas._models.access import prototypes_of


def sorted_by_class(X, y):
    return X[np.argsort(y, kind="stable")]


SETS = {
    "200 moons": lambda: datasets.make_moons(200, noise=0.05, random_state=0),
    "200 blobs": lambda: datasets.make_blobs(200, 5, centers=5, random_state=0),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "digits": lambda: datasets.load_digits(return_X_y=True),
    "20,000 blobs": lambda: datasets.make_blobs(20_000, 10, centers=12, random_state=0),
}


def kmeans_error(X, n_clusters, train_on=slice(None)):
    kmeans = KMeans(n_clusters, n_init=1, random_state=0).fit(X[train_on])
    return kmeans.transform(X[-20_000:]).min(axis=1).mean()


@pytest.mark.parametrize("name", SETS)
def test_defaults_fill_the_net_and_rival_k_means(name):
    X = sorted_by_class(*SETS[name]())
    model = ng.GrowingNeuralGas(random_state=0).fit(X)
    size = min(round(np.sqrt(2 * len(X))), len(X) // 10)
    assert len(model.prototypes_) == size
    assert model.quantization_error(X) < 1.1 * kmeans_error(X, size)


def test_defaults_on_two_million_sorted_rows():
    X, y = datasets.make_blobs(2_000_000, 2, centers=8, random_state=0)
    model = ng.GrowingNeuralGas(random_state=0).fit(sorted_by_class(X, y))
    assert 1990 <= len(model.prototypes_) <= 2000
    assert model.quantization_error(X[-20_000:]) < 1.1 * kmeans_error(X, 2000, slice(100_000))


def test_the_net_has_settled_when_fit_ends():
    X, history = blobs(2000), []
    model = ng.GrowingNeuralGas(random_state=0, callback=lambda m: history.append(m.prototypes_))
    model.fit(X)
    last_move = np.linalg.norm(history[-1] - history[-2], axis=1)
    assert last_move.mean() < 0.05 * model.quantization_error(X)


@pytest.mark.parametrize("given", [{"n_epochs": 1}, {"insertion_period": 500}])
def test_the_other_defaults_follow_a_given_one(given):
    assert len(ng.GrowingNeuralGas(30, **given, random_state=0).fit(blobs(2000)).prototypes_) == 30


def test_the_scale_of_weights_does_not_matter_to_a_default_fit():
    X, weights = blobs(), np.random.default_rng(0).uniform(size=600)
    model = ng.GrowingNeuralGas(random_state=0)
    assert_same_state(
        clone(model).fit(X, sample_weight=weights / 1024),
        clone(model).fit(X, sample_weight=weights * 1024),
    )


@pytest.mark.parametrize("width", [2, 30])
@pytest.mark.parametrize("jump", [5, 100])
@pytest.mark.parametrize(
    ("option", "follows"),
    [({"utility_ratio": 10}, True), ({"edge_aging": "all"}, True), ({}, False)],
)
def test_a_stream_that_jumps(width, jump, option, follows):
    before, after = np.random.default_rng(0).random((2, 12_000, width))
    model = ng.GrowingNeuralGas(**option).partial_fit(before).partial_fit(after + jump)
    left_behind = np.mean(model.prototypes_.mean(axis=1) < jump - 0.5)
    assert len(model.prototypes_) >= 90
    assert (left_behind < 0.05) == follows


def test_the_first_distinct_rows_become_the_first_nodes():
    model = ng.GrowingNeuralGas().partial_fit([[1.0, 2.0]])
    assert_array_equal(model.predict([[5.0, 5.0]]), [0])
    assert model.edges_.shape == (0, 2)
    model.partial_fit([[1.0, 2.0], [3.0, 4.0]])
    assert_array_equal(model.prototypes_, [[1, 2], [3, 4]])
    assert_array_equal(model.edges_, [[0, 1]])


@pytest.mark.parametrize("steps", [2**32 - 100, 2**63 - 100])
@pytest.mark.parametrize("edge_aging", ["winner", "all"])
def test_counters_do_not_overflow(steps, edge_aging):
    model = ng.GrowingNeuralGas(edge_aging=edge_aging).partial_fit(blobs(102))
    codebook = prototypes_of(model)
    arrays = codebook.arrays | {"steps": np.array(steps)}
    model._state = codebook.restore(codebook.settings, arrays, codebook.reader)
    model.partial_fit(blobs(1000))
    assert model.n_steps_ == min(steps + 1000, 2**63 - 1)
    assert len(model.prototypes_) > 20
    assert np.isfinite(model.errors_).all()


@settings(max_examples=40)
@given(searches, widths, seeds)
def test_the_graph_stays_sound_while_nodes_come_and_go(search, width, seed):
    model = ng.GrowingNeuralGas(300, insertion_period=2, max_edge_age=9, utility_ratio=20)
    alive, gone = set(), set()
    with forced(search):
        for drift in range(10):
            rows = blobs(300, width, seed, np.float32) + drift * drift
            model.partial_fit(rows)
            size, edges, ids = len(model.prototypes_), model.edges_, set(model.node_ids_)
            assert 2 <= size == len(ids) <= 300
            assert set(edges.flat) == set(range(size))
            assert (edges[:, 0] < edges[:, 1]).all()
            assert len(np.unique(edges, axis=0)) == len(edges)
            assert model.edge_ages_.max() <= 9
            assert_array_equal(model.predict(rows), model.transform(rows).argmin(axis=1))
            assert not ids & gone
            gone, alive = gone | (alive - ids), ids
    assert gone


def test_moving_rotating_and_scaling_the_data_does_the_same_to_the_net():
    X = blobs()
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    model = ng.GrowingNeuralGas(20, n_epochs=5, random_state=0)
    plain, mapped = clone(model).fit(X), clone(model).fit(3 * X @ rotation + 7)
    assert_allclose(mapped.prototypes_, 3 * plain.prototypes_ @ rotation + 7)
    assert_array_equal(mapped.edges_, plain.edges_)


def test_components_matrix_and_networkx_show_one_graph():
    X, y = datasets.make_circles(4000, noise=0.02, factor=0.5, random_state=0)
    model = ng.GrowingNeuralGas(random_state=0).fit(X)
    clusters = model.connected_components()[model.labels_]
    assert len(set(clusters)) == len(set(zip(clusters, y, strict=True))) == 2

    graph = model.to_networkx()
    assert_array_equal(nx.to_numpy_array(graph), model.adjacency_matrix().toarray())
    assert_array_equal([graph.nodes[node]["prototype"] for node in graph], model.prototypes_)
    assert_array_equal([graph.nodes[node]["id"] for node in graph], model.node_ids_)
    assert_array_equal([graph.edges[edge]["age"] for edge in model.edges_], model.edge_ages_)


def test_a_graph_survives_clone_and_starts_a_net():
    X = blobs()
    graph = ng.GrowingNeuralGas(10, random_state=0).fit(X).graph()
    model = clone(ng.GrowingNeuralGas(init=graph, winner_rate=0)).partial_fit(X[:1])
    assert model.init == graph
    assert_array_equal(model.prototypes_, graph.prototypes)
    assert set(map(tuple, graph.edges)) <= set(map(tuple, model.edges_))


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (np.ones((3, 5)), "init has 5 features, but X has 4"),
        (np.eye(30, 4), "max_nodes is 20, but there are 30 nodes"),
        (np.full((3, 4), np.nan), "init.*NaN"),
        ("pca", "init is not a matrix"),
        (ng.Graph(np.eye(4), [[0, 4]]), r"edge \[0, 4\] must join"),
        (ng.Graph(np.eye(4), [[1, 1]]), r"edge \[1, 1\] must join"),
        (ng.Graph(np.eye(4), [[0.5, 1]]), "must be integers"),
    ],
)
def test_a_bad_start_is_refused(init, message):
    with pytest.raises(ValueError, match=message):
        ng.GrowingNeuralGas(20, init=init).fit(blobs())
