"""Relational and median models against the literal reference, and against the vector models."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import annealed
from reference import dissimilarities as reference
from scipy.spatial.distance import cdist, pdist, squareform
from support import assume_no_twins, blobs, forced, lattices, reference_lattice, searches, seeds

import neuralgas as ng
from neuralgas._models.access import prototypes_of

radii = st.sampled_from([0, 0.7, (2.3, 0.6), (1.9, 0.05), 0.05])


@st.composite
def families(draw, winners=("kohonen", "heskes")):
    """The vector, relational and median constructors, their size, and the reference's rule."""
    if draw(st.booleans()):
        size = draw(st.integers(1, 20))
        kinds = (ng.NeuralGas, ng.RelationalNeuralGas, ng.MedianNeuralGas)
        builds = [partial(kind, size) for kind in kinds]
        return *builds[:2], partial(builds[2], polish=False), size, annealed.Ranks()
    lattice, winner = draw(lattices), draw(st.sampled_from(winners))
    rule = annealed.Map(reference_lattice(lattice)[1], "gaussian", winner, winner == "heskes")
    kinds = (ng.SelfOrganizingMap, ng.RelationalSOM, ng.MedianSOM)
    return *(partial(kind, lattice, winner=winner) for kind in kinds), lattice.n_units, rule


def problem(size, seed, n_more=140):
    """Distances that are not Euclidean, weights, and the indices of a start."""
    random = np.random.default_rng(seed)
    D = squareform(pdist(blobs(size + n_more, 3, seed), "cityblock"))
    weights = random.choice([0, 0.4, 1, 1, 3], len(D))
    start = random.choice(len(D), size, replace=False)
    weights[start] = 1
    return D, weights, start


@given(families(), radii, seeds)
def test_on_euclidean_distances_relational_is_batch_at_every_epoch(family, radius, seed):
    vector, relational, _, size, _ = family
    X, expected, seen = blobs(size + 150, 4, seed), [], []
    options = {"radius": radius, "n_epochs": 5, "tol": 0}
    batch = vector(init=X[:size], callback=lambda m: expected.append(m.prototypes_), **options).fit(
        X
    )
    assume_no_twins(expected)
    model = relational(
        init=np.arange(size), callback=lambda m: seen.append(m.coefficients_ @ X), **options
    )
    model.fit(cdist(X, X))
    assert_allclose(seen[: len(expected)], expected, atol=1e-9)
    new = blobs(20, 4, seed + 1)
    assert_allclose(model.transform(cdist(new, X)), batch.transform(new), atol=1e-6)
    assert_allclose(model.prototype_distances(), batch.prototype_distances(), atol=1e-6)
    assert_allclose(model.u_matrix(), batch.u_matrix(), atol=1e-6)
    assert_array_equal(model.labels_, batch.labels_)
    assert_array_equal(model.edges_, batch.edges_)
    assert model.cost(cdist(X, X)) == pytest.approx(batch.cost(X))


@settings(max_examples=150)
@given(families(), radii, searches, seeds, st.sampled_from([0, 7.5]), st.sampled_from([140, 600]))
def test_relational_training(family, radius, search, seed, spread, n_more):
    _, build, _, size, rule = family
    D, weights, start = problem(size, seed, n_more)
    with forced(search):
        model = build(radius=radius, n_epochs=4, tol=0, init=start, spread=spread)
        model.fit(D, sample_weight=weights)
    squares = D**2 + spread * (1 - np.eye(len(D)))
    epochs = reference.relational(
        rule, squares, weights, np.eye(len(D))[start], annealed.schedule(radius, 4)
    )
    coefficients, dual_costs = zip(*epochs, strict=True)
    assume_no_twins(coefficients)
    assert_allclose(model.coefficients_, coefficients[-1], atol=1e-12)
    assert_allclose(model.history_["dual_cost"], dual_costs[: model.n_epochs_])
    as_new = reference.relational_distances(coefficients[-1], squares, D**2 + spread)
    assert_allclose(model.transform(D) ** 2, np.maximum(as_new, 0), atol=1e-9)
    assert_array_equal(model.labels_, as_new.argmin(axis=1))
    own = reference.relational_distances(coefficients[-1], squares)
    own[weights == 0] = np.inf
    assert_allclose(own[model.exemplars_, np.arange(size)], own.min(axis=0), atol=1e-9)


@settings(max_examples=150)
@given(families(), radii, searches, seeds, st.sampled_from([0, 0.3]))
def test_median_training(family, radius, search, seed, label_weight):
    _, _, build, size, rule = family
    D, _, start = problem(size, seed)
    # With equal weights, both items of a cell of two would be equally good.
    weights, y = np.random.default_rng(seed).uniform(0.5, 2, len(D)), np.arange(len(D)) % 3
    with forced(search):
        model = build(radius=radius, n_epochs=4, tol=0, init=start)
        classifier = ng.PrototypeClassifier(model, label_weight=label_weight).fit(D, y, weights)
    squares = D**2 / np.mean(squareform(D) ** 2)
    medoids, labels = reference.median(
        rule, squares, weights, start, annealed.schedule(radius, 4), np.eye(3)[y], label_weight
    )
    assert_array_equal(classifier.model_.medoid_indices_, medoids)
    assert_allclose(classifier.model_.transform(D), D[:, medoids])
    if label_weight:
        assert_allclose(classifier.prototype_probabilities_, labels, atol=1e-12)


@given(families(), radii, seeds, st.sampled_from([0.2, 0.5]))
def test_supervision_is_a_run_on_a_matrix_with_the_labels_in_it(family, radius, seed, mixing):
    vector, relational, _, size, _ = family
    X = blobs(size + 150, 4, seed)
    y, squares = np.arange(len(X)) % 3, cdist(X, X, "sqeuclidean")
    options = {"radius": radius, "n_epochs": 4, "tol": 0}
    build = partial(relational, init=np.arange(size), already_squared=True, **options)

    def expected(scale):
        model = build(callback=lambda model: assume_no_twins([model.coefficients_]))
        return model.fit(
            (1 - mixing) * squares / scale + 2 * mixing * (y[:, None] != y)
        ).coefficients_

    supervised = ng.PrototypeClassifier(build(), label_weight=mixing).fit(squares * 1000, y)
    coefficients = expected(squareform(squares).mean())
    assert_allclose(supervised.model_.coefficients_, coefficients, atol=1e-12)
    assert_allclose(supervised.prototype_probabilities_, coefficients @ np.eye(3)[y], atol=1e-12)

    supervised = ng.PrototypeClassifier(vector(init=X[:size], **options), label_weight=mixing).fit(
        X, y
    )
    coefficients = expected(squares.mean())
    assert_allclose(supervised.model_.prototypes_, coefficients @ X, atol=1e-9)
    assert_allclose(supervised.prototype_probabilities_, coefficients @ np.eye(3)[y], atol=1e-9)


@given(families(winners=["heskes"]), st.sampled_from([0, 0.6, 8]), seeds)
def test_the_median_cost_never_rises_and_medoids_stay_distinct(family, radius, seed):
    _, _, build, size, _ = family
    D, weights, _ = problem(size, seed, 200)
    model = build(radius=radius, n_epochs=500, tol=0, random_state=seed).fit(
        D, sample_weight=weights
    )
    costs = np.array(model.history_["cost"])
    assert (np.diff(costs) <= 1e-12 * costs[1:]).all()
    assert len(set(model.medoid_indices_)) == size
    assert weights[model.medoid_indices_].all()


@given(st.integers(1, 6), searches, seeds, st.sampled_from([np.float32, np.float64]))
def test_after_polishing_no_swap_helps(size, search, seed, dtype):
    D, weights, _ = problem(size, seed, 40)
    with forced(search):
        model = ng.MedianNeuralGas(size, random_state=seed).fit(
            D.astype(dtype), sample_weight=weights
        )
    medoids = list(model.medoid_indices_)

    def loss(medoids):
        return weights @ D[:, medoids].min(axis=1) ** 2

    swaps = (
        [*medoids[:i], item, *medoids[i + 1 :]]
        for i in range(size)
        for item in np.flatnonzero(weights)
    )
    assert min(map(loss, swaps)) >= loss(medoids) * (1 - 1e-6)


@given(families(), radii, seeds, st.sampled_from([0, "auto"]))
def test_enough_landmarks_are_exact_on_euclidean_data(family, radius, seed, spread):
    _, build, _, size, _ = family
    X = blobs(size + 150, 4, seed)
    options = {"radius": radius, "n_epochs": 4, "init": np.arange(size), "metric": "euclidean"}
    full = build(callback=lambda model: assume_no_twins([model.coefficients_]), **options).fit(X)
    approximated = build(n_landmarks=12, random_state=seed, spread=spread, **options).fit(X)
    assert_allclose(approximated.coefficients_, full.coefficients_, atol=1e-12)
    assert_allclose(approximated.transform(X + 1), full.transform(X + 1), atol=1e-5)
    assert_array_equal(approximated.labels_, full.labels_)


def test_a_negative_distance_is_ranked_as_it_is():
    squares = np.array([[0, 1, 9], [1, 0, 1], [9, 1, 0]])
    model = ng.RelationalNeuralGas(
        init=[[0, 1, 0], [0.5, 0, 0.5]], n_epochs=0, already_squared=True
    )
    assert model.fit(squares).labels_[1] == 1
    assert_allclose(model.transform(squares)[:, 1], [1.5, 0, 1.5])
    assert model.cost(squares, radius=0) == 1 - 1.25 + 1


def test_a_cycle_ends_and_the_spread_transform_removes_it():
    squares = np.array([[0, 1, 4, 1], [1, 0, 1, 1], [4, 1, 0, 16], [1, 1, 16, 0]])
    seen, start = [], [[1, 1, 0, 0], [0, 0, 1, 1]]
    model = ng.RelationalNeuralGas(init=start, radius=0, already_squared=True, n_epochs=1000)
    model.set_params(
        callback=lambda model: seen.append(model.coefficients_.argmax(axis=0).tolist())
    )
    assert model.fit(squares).n_epochs_ < 10
    assert seen[:2] == [[1, 1, 0, 0], [0, 0, 1, 1]]
    assert model.set_params(tol=0).fit(squares).n_epochs_ == 1000
    assert model.set_params(spread="auto").fit(squares).n_epochs_ < 10
    centering = np.eye(4) - 1 / 4
    least = -2 * np.linalg.eigvalsh(-centering @ squares @ centering / 2)[0]
    assert prototypes_of(model).spread == pytest.approx(least)
