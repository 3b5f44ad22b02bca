"""The labels' term equals the distance between scaled one-hot labels beside the features."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference import annealed
from reference.growing import Gas
from scipy import sparse
from support import blobs, forced, reference_lattice, searches, seeds, widths

import neuralgas as ng
from neuralgas._input.classes import Supervision
from neuralgas._models.access import fit_supervised

ODDS = 0.6


def labeled_rows(seed, width):
    X = blobs(90, width, seed)
    y = np.random.default_rng(seed).permutation(90) % 4
    height = np.sqrt(ODDS * 2 * X.var(axis=0).sum())
    return X, y, np.hstack([X, height * np.eye(4)[y]]), height


def assert_split_equals(model, labels, expected, height):
    assert_allclose(np.hstack([model.prototypes_, height * labels]), expected, atol=1e-9)


@settings(max_examples=60)
@given(seeds, widths, searches, st.sampled_from([0, 0.15, 1.5]), st.data())
def test_batch_epochs(seed, width, search, radius, data):
    (X, y, joined, height), lattice = labeled_rows(seed, width), ng.HexagonalLattice(2, 3)
    if winner := data.draw(st.sampled_from([None, "kohonen", "heskes"])):
        model = ng.SelfOrganizingMap(lattice, winner=winner, normalize_kernel=False)
        rule = annealed.Map(reference_lattice(lattice)[1], winner=winner)
    else:
        model, rule = ng.NeuralGas(), annealed.Ranks()
    model.set_params(init=X[:6], n_epochs=2, radius=radius, tol=0)
    form = data.draw(st.sampled_from([np.asarray, sparse.csr_array]))
    with forced(search):
        labels = fit_supervised(model, form(X), None, Supervision(y, ODDS))
    expected = annealed.batch(rule, joined, np.ones(90), joined[:6], [radius] * 2, "euclidean")
    assert_split_equals(model, labels, list(expected)[-1], height)


@settings(max_examples=40)
@given(seeds, widths, searches, st.sampled_from([0.0, 0.15, 1.5]))
def test_online_steps(seed, width, search, radius):
    X, y, joined, height = labeled_rows(seed, width)
    options = {"mode": "online", "n_epochs": 1, "learning_rate": 0.3, "shuffle": False}
    model = ng.NeuralGas(init=X[:6], radius=radius, **options)
    with forced(search):
        labels = fit_supervised(model, X, None, Supervision(y, ODDS))
    expected = joined[:6].copy()
    for x in joined:
        ranks = np.argsort(np.argsort(np.linalg.norm(expected - x, axis=1), kind="stable"))
        shares = np.exp(-ranks / max(radius, 1e-9))
        expected += 0.3 * np.where(shares < 1e-4, 0, shares)[:, None] * (x - expected)
    assert_split_equals(model, labels, expected, height)


@settings(max_examples=40)
@given(seeds, widths, searches, st.sampled_from([None, 1.3]))
def test_a_growing_net(seed, width, search, utility_ratio):
    X, y, joined, height = labeled_rows(seed, width)
    parameters = {"max_nodes": 12, "insertion_period": 4, "winner_rate": 0.2, "max_edge_age": 3}
    parameters |= {"neighbor_rate": 0.01, "edge_aging": "winner", "error": "squared"}
    parameters |= {"split_decay": 0.5, "error_decay": 0.99, "utility_ratio": utility_ratio}
    model, net = ng.GrowingNeuralGas(**parameters, n_epochs=1, shuffle=False), Gas(**parameters)
    with forced(search):
        labels = fit_supervised(model, X, None, Supervision(y, ODDS))
    for x in joined:
        net.learn(x)
    assert_split_equals(model, labels, [node.position for node in net.nodes], height)
