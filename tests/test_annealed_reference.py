"""Vector quantization, Neural Gas and maps against the literal reference, and their invariants."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import annealed as reference
from reference.vectors import distances
from sklearn.cluster import KMeans
from support import (
    assume_no_twins,
    blobs,
    forced,
    lattices,
    metrics,
    reference_lattice,
    searches,
    seeds,
    widths,
    with_gaps,
)

import neuralgas as ng


@st.composite
def families(draw, winners=("kohonen", "heskes")):
    """A constructor that takes a radius, its size, and the reference's rule."""
    kind = draw(st.sampled_from(["vq", "ng", "som", "som"]))
    if kind != "som":
        size = draw(st.one_of(st.integers(1, 40), st.integers(100, 180)))
        estimator = (
            ng.NeuralGas
            if kind == "ng"
            else lambda n, radius, **rest: ng.VectorQuantizer(n, **rest)
        )
        return kind, partial(estimator, size), size, reference.Ranks()
    lattice, winner = draw(lattices), draw(st.sampled_from(winners))
    # Under a bubble, units with the same neighbors move alike. Rounding would break their ties.
    kernel = "gaussian" if winner == "heskes" else draw(st.sampled_from(["gaussian", "bubble"]))
    normalized = draw(st.booleans())
    build = partial(
        ng.SelfOrganizingMap, lattice, kernel=kernel, winner=winner, normalize_kernel=normalized
    )
    rule = reference.Map(reference_lattice(lattice)[1], kernel, winner, normalized)
    return kind, build, lattice.n_units, rule


radii = st.sampled_from([0, 0.7, 1.3, (2.3, 0.6), (1.9, 0.9), (30.5, 0.05)])


@st.composite
def problems(draw, size, n_rows):
    """Rows, weights, a start, and options."""
    width, metric, seed = draw(widths), draw(metrics), draw(seeds)
    # On a line, cosine and Manhattan distances tie, and rounding would decide.
    assume(metric == "euclidean" or width >= 5)
    start, X = np.split(blobs(size + n_rows, width, seed), [size])
    options = {"metric": metric, "init": start}
    if draw(st.booleans()):
        X, options["missing"] = with_gaps(X, 0.1, seed), "ignore"
    weights = np.random.default_rng(seed).choice(
        draw(st.sampled_from([[1], [0, 0.4, 1, 3]])), n_rows
    )
    return X, weights, start, options


@settings(max_examples=300)
@given(families(), radii, searches, st.data())
def test_every_batch_epoch(family, radius, search, data):
    kind, build, size, rule = family
    radius = 0 if kind == "vq" else radius
    X, weights, start, options = data.draw(problems(size, max(100, 9 * size * (size < 60))))
    seen = []
    with forced(search):
        model = build(
            radius=radius,
            n_epochs=4,
            tol=0,
            callback=lambda m: seen.append(m.prototypes_),
            **options,
        )
        model.fit(X, sample_weight=weights)
    schedule = reference.schedule(radius, 4)
    expected = list(reference.batch(rule, X, weights, start, schedule, options["metric"]))
    # Prototypes that share their rows can be equally far from them. Rounding then breaks the tie.
    tables = (distances(X, prototypes, options["metric"]) for prototypes in expected[:-1])
    assume(all(np.diff(np.sort(table)).min(initial=1) > 1e-11 for table in tables))
    assert_allclose(seen, expected[: len(seen)], rtol=0, atol=1e-9)
    assert_allclose(model.prototypes_, expected[-1], rtol=0, atol=1e-9)
    assert_allclose(model.history_["radius"], schedule[: len(seen)])
    cost = reference.cost(rule, X, weights, model.prototypes_, schedule[-1], options["metric"])
    assert model.cost(X, weights) == pytest.approx(cost)


@given(
    lattices, st.sampled_from([0.5, 1, 1.5, 2]), st.sampled_from(["kohonen", "heskes"]), st.data()
)
def test_one_batch_epoch_under_a_bubble(lattice, radius, winner, data):
    X, weights, start, options = data.draw(problems(lattice.n_units, 100))
    model = ng.SelfOrganizingMap(
        lattice,
        n_epochs=1,
        radius=radius,
        kernel="bubble",
        winner=winner,
        normalize_kernel=False,
        **options,
    )
    rule = reference.Map(reference_lattice(lattice)[1], "bubble", winner)
    [expected] = reference.batch(rule, X, weights, start, [radius], options["metric"])
    assert_allclose(model.fit(X, sample_weight=weights).prototypes_, expected, rtol=0, atol=1e-9)


@settings(max_examples=200)
@given(families(), radii, st.sampled_from([0.3, (0.5, 0.005)]), searches, st.data())
def test_online_training(family, radius, rate, search, data):
    kind, build, size, rule = family
    radius = 0 if kind == "vq" else radius
    X, weights, start, options = data.draw(problems(size, 40))
    if kind != "som":
        options["max_edge_age"] = (2, 7)
    with forced(search):
        model = build(
            radius=radius, learning_rate=rate, mode="online", n_epochs=2, shuffle=False, **options
        )
        model.fit(X, sample_weight=weights)
    n_steps = 2 * np.count_nonzero(weights)
    schedules = (reference.schedule(value, n_steps) for value in (rate, radius, (2, 7)))
    prototypes, edges = reference.online(
        rule, np.tile(X, (2, 1)), np.tile(weights, 2), start, *schedules, options["metric"]
    )
    assert_allclose(model.prototypes_, prototypes, rtol=0, atol=1e-9)
    if kind != "som":
        assert_array_equal(np.column_stack([model.edges_, model.edge_ages_]), edges)


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-9)])
@pytest.mark.parametrize("is_map", [False, True])
def test_a_stream_seeds_then_anneals_then_holds(width, dtype, tolerance, is_map):
    X, options = blobs(212, width, dtype=dtype), {"radius": (2, 0.1), "learning_rate": (0.4, 0.02)}
    weights = np.random.default_rng(0).uniform(0.2, 2, 212)
    lattice = ng.HexagonalLattice(4, 3)
    model = ng.SelfOrganizingMap(lattice) if is_map else ng.NeuralGas(12)
    model.set_params(schedule_rows=150, **options)
    for piece in np.split(np.r_[0, 0:212], [1, 5, 100]):
        model.partial_fit(X[piece], sample_weight=weights[piece])
    rule = reference.Map(reference_lattice(lattice)[1]) if is_map else reference.Ranks()
    radii, rates = (np.pad(reference.schedule(v, 150), (0, 50), "edge") for v in options.values())
    expected, _ = reference.online(rule, X[12:], weights[12:], X[:12], rates, radii, [20] * 200)
    assert_allclose(model.prototypes_, expected, rtol=0, atol=tolerance)


@given(families(winners=["heskes"]), st.sampled_from([0, 0.6, 2.5]), widths, seeds)
def test_the_cost_never_rises_at_a_fixed_radius_and_training_ends(family, radius, width, seed):
    kind, build, size, _ = family
    X = blobs(size + 150, width, seed)
    model = build(radius=radius, n_epochs=2000, tol=0, init=X[:size]).fit(X)
    costs = np.array([*model.history_["cost"], model.cost(X)])
    assert (np.diff(costs) <= 1e-12 * costs[1:]).all()
    assert kind == "som" or model.n_epochs_ < 2000


@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize(
    "model",
    [ng.VectorQuantizer(48), ng.NeuralGas(48, radius=0), ng.SelfOrganizingMap((6, 8), radius=0)],
)
def test_radius_zero_is_k_means(model, width):
    X = blobs(5000, width)
    kmeans = KMeans(48, init=X[:48], n_init=1, max_iter=15, tol=0).fit(X)
    model.set_params(init=X[:48], n_epochs=15, tol=0).fit(X)
    assert_allclose(model.prototypes_, kmeans.cluster_centers_, atol=1e-9)
    assert_array_equal(model.labels_, kmeans.labels_)
    assert model.cost(X) == pytest.approx(kmeans.inertia_)


@given(families(), widths, seeds)
def test_whole_weights_equal_repeated_rows_in_any_order(family, width, seed):
    _, build, size, _ = family
    X, random = blobs(size + 200, width, seed), np.random.default_rng(seed)
    weights = random.integers(4, size=len(X))
    weighted, repeated = (build(radius=(2, 0.8), n_epochs=5, init=X[:size]) for _ in range(2))
    weighted.set_params(callback=lambda model: assume_no_twins([model.prototypes_]))
    weighted.fit(X, sample_weight=weights)
    repeated.fit(random.permutation(np.repeat(X, weights, axis=0)))
    assert_allclose(weighted.prototypes_, repeated.prototypes_, rtol=0, atol=1e-9)
    assert_array_equal(weighted.edges_, repeated.edges_)


@pytest.mark.parametrize("estimator", [ng.NeuralGas, ng.VectorQuantizer])
def test_after_batch_training_edges_join_each_rows_two_nearest(estimator):
    X = blobs()
    model = estimator(30, random_state=0).fit(X)
    pairs = np.sort(distances(X, model.prototypes_).argsort(axis=1)[:, :2])
    assert_array_equal(model.edges_, np.unique(pairs, axis=0))
    assert model.topographic_error(X) == 0
