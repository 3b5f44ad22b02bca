"""Growing Neural Gas against the literal reference, step for step."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference.growing import Gas
from support import blobs, forced, metrics, searches, seeds, widths, with_gaps

import neuralgas as ng

parameter_sets = st.fixed_dictionaries(
    {
        "max_nodes": st.integers(8, 40),
        "insertion_period": st.integers(1, 12),
        "winner_rate": st.sampled_from([0.05, 0.3, 0.9]),
        "neighbor_rate": st.sampled_from([0.0, 0.0006, 0.04]),
        "max_edge_age": st.sampled_from([0, 1, 3, 10, 60]),
        "edge_aging": st.sampled_from(["winner", "all"]),
        "error": st.sampled_from(["distance", "squared"]),
        "split_decay": st.sampled_from([0.5, 0.83]),
        "error_decay": st.sampled_from([0.1, 0.9, 0.9995, 1.0]),
        "utility_ratio": st.sampled_from([None, None, 1.3, 10.0]),
    }
)


def assert_agree(model, reference, tolerance=1e-9):
    nodes = reference.nodes
    assert_array_equal(model.node_ids_, [node.id for node in nodes])
    assert_array_equal(model.last_wins_, [node.last_win for node in nodes])
    assert_array_equal(np.column_stack([model.edges_, model.edge_ages_]), reference.edges())
    assert_allclose(model.prototypes_, [node.position for node in nodes], rtol=0, atol=tolerance)
    errors = [node.error for node in nodes]
    assert_allclose(model.errors_, errors, rtol=100 * tolerance)
    utilities = [node.utility for node in nodes]
    assert_allclose(model.utilities_, utilities, rtol=100 * tolerance, atol=tolerance * max(errors))
    assert model.n_steps_ == reference.steps


@settings(max_examples=150)
@given(parameter_sets, searches, widths, seeds)
def test_every_step_of_a_stream(parameters, search, width, seed):
    model, reference = ng.GrowingNeuralGas(**parameters), Gas(**parameters)
    with forced(search):
        for x in blobs(130, width, seed):
            model.partial_fit(x[None])
            reference.learn(x)
            assert_agree(model, reference)


@settings(max_examples=150)
@given(parameter_sets, searches, widths, metrics, seeds, st.data())
def test_a_warm_start_with_weights_and_gaps(parameters, search, width, metric, seed, data):
    # On a line, cosine and Manhattan distances tie, and rounding would decide.
    assume(metric == "euclidean" or width >= 5)
    X = blobs(208, width, seed)
    start, X = X[: data.draw(st.integers(2, 8))], X[8:]
    pairs = st.lists(st.integers(0, len(start) - 1), min_size=2, max_size=2, unique=True)
    edges = data.draw(st.lists(pairs, max_size=6))
    X = with_gaps(X, data.draw(st.sampled_from([0, 0.1])), seed)
    weights = np.random.default_rng(seed).choice([0, 0.3, 1, 1, 2.5], len(X))

    init = ng.Graph(start, edges) if edges else start
    with forced(search):
        model = ng.GrowingNeuralGas(**parameters, init=init, metric=metric, missing="ignore")
        model.partial_fit(X, sample_weight=weights)
    reference = Gas(**parameters, metric=metric).start(start, edges)
    for x, weight in zip(X, weights, strict=True):
        reference.learn(x, weight)
    assert_agree(model, reference)


USUAL = {
    "max_nodes": 30,
    "insertion_period": 10,
    "winner_rate": 0.05,
    "neighbor_rate": 0.0006,
    "max_edge_age": 20,
    "edge_aging": "winner",
    "error": "squared",
    "split_decay": 0.5,
    "error_decay": 0.995,
    "utility_ratio": None,
}


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-9)])
def test_fit_without_shuffling_repeats_the_rows(width, dtype, tolerance):
    X = blobs(200, width, dtype=dtype)
    model = ng.GrowingNeuralGas(**USUAL, n_epochs=3, shuffle=False).fit(X)
    reference = Gas(**USUAL)
    for x in np.tile(X, (3, 1)):
        reference.learn(x)
    assert_agree(model, reference, tolerance)


def test_changed_parameters_take_effect_in_mid_stream():
    X = blobs(600)
    changes = {"edge_aging": "all", "winner_rate": 0.2, "max_nodes": 40, "insertion_period": 7}
    model = ng.GrowingNeuralGas(**USUAL).partial_fit(X[:333])
    model.set_params(**changes).partial_fit(X[333:])
    reference = Gas(**USUAL)
    for step, x in enumerate(X):
        if step == 333:
            vars(reference).update(changes)
        reference.learn(x)
    assert_agree(model, reference)


@settings(max_examples=20)
@given(widths, seeds, st.integers(2, 6))
def test_the_default_rates_of_fit_stay_high_and_then_fall(width, seed, n_epochs):
    X, n_steps = blobs(200, width, seed), 200 * n_epochs
    model = ng.GrowingNeuralGas(12, n_epochs=n_epochs, shuffle=False, error="distance").fit(X)
    defaults = {"max_nodes": 12, "insertion_period": n_steps // 24, "max_edge_age": 200}
    reference = Gas(**USUAL | defaults | {"error": "distance", "error_decay": 1 - 1 / 240})
    for x in np.tile(X, (n_epochs, 1)):
        # The rates are renewed every 64 steps, and fall from half to nine tenths of all steps.
        fallen = np.clip((reference.steps // 64 * 64 / n_steps - 0.5) / 0.4, 0, 1)
        reference.winner_rate = 0.4 * (0.01 / 0.4) ** fallen
        reference.neighbor_rate = 0.005 * (0.00001 / 0.005) ** fallen
        reference.learn(x)
    assert_agree(model, reference)
