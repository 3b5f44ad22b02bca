"""Starts, defaults and odd sizes of vector quantization, Neural Gas and maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import lattices as reference
from reference.vectors import distances
from sklearn import datasets
from sklearn.cluster import KMeans, kmeans_plusplus
from support import blobs, reference_lattice

import neuralgas as ng

MODES = pytest.mark.parametrize("mode", ["batch", "online"])
ESTIMATORS = pytest.mark.parametrize(
    "build",
    [ng.VectorQuantizer, ng.NeuralGas, lambda n, **rest: ng.SelfOrganizingMap((1, n), **rest)],
)


@pytest.mark.parametrize("shape", [(500, 6), (56, 186_480), (600, 300), (30, 100), (200, 1)])
@pytest.mark.parametrize("lattice", [(3, 5), (5, 3)])
def test_the_pca_start_agrees_with_an_svd(shape, lattice):
    random = np.random.default_rng(0)
    X = 1000 + random.normal(size=(shape[0], 4)) * [5, 3, 2, 1] @ random.normal(size=(4, shape[1]))
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    axes = [
        np.sign(v[np.abs(v).argmax()]) * v * s / np.sqrt(len(X))
        for s, v in zip(values[:2], axes[:2], strict=True)
    ]
    first, second = [*axes, 0][:2]
    expected = X.mean(axis=0) + np.array(
        [[a * first + b * second for a in np.linspace(-1, 1, 5)] for b in (-1, 0, 1)]
    )
    expected = expected if lattice == (3, 5) else expected.swapaxes(0, 1)
    start = ng.SelfOrganizingMap(lattice, n_epochs=0).fit(X).prototypes_
    assert_allclose(start, expected.reshape(15, -1), rtol=0, atol=1e-7)


@pytest.mark.parametrize("init", ["sample", "k-means++"])
def test_a_start_is_distinct_rows_of_positive_weight(init):
    rows = blobs(60)
    X, weights = np.repeat(rows, 50, axis=0), np.repeat([1, 0], 1500)
    start = ng.VectorQuantizer(30, init=init, n_epochs=0, random_state=0).fit(
        X, sample_weight=weights
    )
    assert_array_equal(np.unique(start.prototypes_, axis=0), np.unique(rows[:30], axis=0))


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize("count", [30, 120])
def test_our_k_means_plus_plus_is_as_good_as_scikit_learns(width, count):
    X, _ = datasets.make_blobs(2000, width, centers=25, random_state=0)

    def cost(start):
        return ng.VectorQuantizer.from_prototypes(start).cost(X)

    ours = [
        ng.VectorQuantizer(count, n_epochs=0, random_state=seed).fit(X).cost(X)
        for seed in range(30)
    ]
    theirs = [cost(kmeans_plusplus(X, count, random_state=seed)[0]) for seed in range(30)]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), rel=0.04)


def test_default_neural_gas_rivals_k_means_plus_plus():
    X = datasets.load_digits().data
    ours = np.mean(
        [ng.NeuralGas(100, random_state=seed).fit(X).cost(X, radius=0) for seed in range(3)]
    )
    random, spread = (
        np.mean(
            [
                KMeans(100, init=init, n_init=1, random_state=seed).fit(X).inertia_
                for seed in range(3)
            ]
        )
        for init in ("random", "k-means++")
    )
    assert ours < random
    assert ours < 1.02 * spread


@MODES
@pytest.mark.parametrize("init", [None, "sample"])
@pytest.mark.parametrize("kernel", ["gaussian", "bubble"])
@pytest.mark.parametrize("lattice", [ng.RectangularLattice(10, 15), ng.HexagonalLattice(10, 15)])
def test_defaults_unfold_a_map(mode, init, kernel, lattice):
    X = np.random.default_rng(0).random((5000, 2)) * [1.5, 1]
    model = ng.SelfOrganizingMap(lattice, mode=mode, init=init, kernel=kernel, random_state=0).fit(
        X
    )
    # A twisted map folds some of its cells over.
    sheet = model.prototypes_.reshape(10, 15, 2)
    areas = np.linalg.det(
        np.stack([sheet[3:, :-3] - sheet[:-3, :-3], sheet[:-3, 3:] - sheet[:-3, :-3]], axis=2)
    )
    assert len(np.unique(np.sign(areas))) == 1
    assert model.quantization_error(X) < 0.045


@pytest.mark.parametrize("winner", ["kohonen", "heskes"])
@pytest.mark.parametrize(
    "lattice", [(8, 8), ng.HexagonalLattice(8, 8, True), ng.HyperbolicLattice(3)]
)
def test_defaults_use_most_of_any_lattice(winner, lattice):
    X = datasets.load_digits().data
    model = ng.SelfOrganizingMap(lattice, winner=winner).fit(X)
    assert np.mean(model.hit_counts(X) > 0) > 0.9
    assert model.quantization_error(X) < 20.5
    assert model.topographic_error(X) < 0.4


@MODES
@ESTIMATORS
@pytest.mark.parametrize("radius", [None, 1e-300, 1e300, (5, 0)])
@pytest.mark.parametrize("n_epochs", [1, 3])
def test_a_model_far_larger_than_the_data_stays_finite(mode, build, radius, n_epochs):
    X = blobs(5, dtype=np.float32)
    model = build(300, mode=mode, n_epochs=n_epochs, init="sample", random_state=0)
    if hasattr(model, "radius"):
        model.radius = radius
    prototypes = model.fit(X).prototypes_
    assert (prototypes >= X.min(axis=0) - 1e-5).all()
    assert (prototypes <= X.max(axis=0) + 1e-5).all()


@ESTIMATORS
def test_one_prototype_is_the_mean(build):
    X, weights = blobs(), np.arange(600)
    assert_allclose(build(1).fit(X, sample_weight=weights).prototypes_, [np.average(X, 0, weights)])


def test_an_empty_cell_keeps_its_prototype_in_literal_epochs():
    model = ng.VectorQuantizer(init=[[0.0], [100.0]], n_epochs=5).fit([[1.0], [3.0]])
    assert_array_equal(model.prototypes_, [[2], [100]])


def test_tol_stops_early_and_zero_waits_for_a_fixed_point():
    X = blobs(5000)
    loose, exact = (ng.VectorQuantizer(20, tol=tol, random_state=0).fit(X) for tol in (1e-2, 0))
    assert loose.n_epochs_ < exact.n_epochs_ < 300
    again = ng.VectorQuantizer(init=exact.prototypes_, n_epochs=1).fit(X)
    assert_array_equal(again.prototypes_, exact.prototypes_)


@MODES
def test_partial_fit_after_fit_holds_the_end_values(mode):
    X, options = blobs(), {"radius": (3, 0.6), "learning_rate": (0.5, 0.02)}
    model = ng.SelfOrganizingMap((4, 4), mode=mode, **options).fit(X)
    held = ng.SelfOrganizingMap((4, 4), init=model.prototypes_, radius=0.6, learning_rate=0.02)
    assert_array_equal(model.partial_fit(X).prototypes_, held.partial_fit(X).prototypes_)


def test_a_stream_cannot_change_its_size():
    model = ng.NeuralGas(5).partial_fit(blobs())
    with pytest.raises(ValueError, match="n_prototypes is 6, but the model was trained with 5"):
        model.set_params(n_prototypes=6).partial_fit(blobs())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ng.NeuralGas(5, init=np.eye(4)), "4 prototypes, but the model has 5"),
        (ng.NeuralGas(5, init="pca"), "init"),
        (ng.SelfOrganizingMap(init=np.eye(4)), "Pass the lattice"),
        (ng.SelfOrganizingMap((2, 3), init=np.ones((3, 2, 4))), "laid out as"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(blobs())


@pytest.mark.parametrize(
    ("lattice", "reach"),
    [
        (ng.RectangularLattice(5, 7), np.sqrt(2)),
        (ng.RectangularLattice(5, 7, toroidal=True), np.sqrt(2)),
        (ng.HexagonalLattice(11, 7), 1),
        (ng.HyperbolicLattice(2), 1),
    ],
)
def test_one_lattice_serves_the_errors_and_the_u_matrix(lattice, reach):
    X, (_, apart) = blobs(), reference_lattice(lattice)
    model = ng.SelfOrganizingMap(lattice, radius=(2, 0.2)).fit(X)
    first, second = distances(X, model.prototypes_).argsort(axis=1)[:, :2].T
    assert 0 < model.topographic_error(X) == np.mean(apart[first, second] > reach + 1e-6)
    assert_array_equal(model.edges_, reference.edges(apart))
    between = distances(model.prototypes_, model.prototypes_)
    expected = between.mean(axis=1, where=np.isclose(apart, 1))
    assert_allclose(model.u_matrix(), expected.reshape(lattice.shape))


def test_a_map_is_rebuilt_from_a_grid_of_prototypes():
    X, grid = blobs(), blobs(15).reshape(3, 5, 4)
    model = ng.SelfOrganizingMap.from_prototypes(grid)
    assert model.lattice_ == ng.RectangularLattice(3, 5)
    assert_array_equal(grid[*model.winner_cells(X).T], model.prototypes_[model.predict(X)])


def test_a_fitted_map_starts_a_growing_gas():
    X = blobs()
    som = ng.SelfOrganizingMap(ng.HexagonalLattice(4, 4)).fit(X)
    assert ng.GrowingNeuralGas(init=som.graph(), n_epochs=0).fit(X).graph() == som.graph()
    gas = ng.GrowingNeuralGas(40, init=som.graph(), random_state=0).fit(X)
    assert gas.quantization_error(X) < som.quantization_error(X)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_more_values_than_memory_holds_are_refused(method):
    with pytest.raises(ValueError, match="more than the limit"):
        getattr(ng.NeuralGas(10**6), method)(blobs(2, 100_000))
