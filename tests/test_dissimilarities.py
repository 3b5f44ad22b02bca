"""The input, the size and the promises of dissimilarity models."""

import pickle
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, cross_val_score
from support import assert_same_state, blobs, extra_megabytes

import neuralgas as ng
from neuralgas._models.access import prototypes_of

X = blobs(700)
D = cdist(X, X)


@pytest.fixture(
    params=[
        partial(ng.RelationalNeuralGas, 12),
        partial(ng.RelationalSOM, ng.HexagonalLattice(3, 4)),
        partial(ng.MedianNeuralGas, 12),
        partial(ng.MedianSOM, (3, 4)),
    ],
    ids=lambda build: build.func.__name__,
)
def build(request):
    return partial(request.param, n_epochs=8, random_state=0)


def mapped(array, folder):
    np.save(folder / "D.npy", array)
    return np.load(folder / "D.npy", mmap_mode="r")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("options", [{}, {"patch_size": 200}])
def test_every_form_of_a_matrix_gives_one_model(build, tmp_path, dtype, options):
    square = D.astype(dtype)
    expected = build(**options).fit(square)
    forms = [
        squareform(square),
        mapped(squareform(square), tmp_path),
        np.asfortranarray(square),
        np.repeat(square, 2, axis=1)[:, ::2],
        pd.DataFrame(square),
    ]
    for form, n_threads in zip(forms, [1, 2, 3, 4, 5], strict=True):
        model = build(n_threads=n_threads, **options).fit(form)
        assert_same_state(model, expected)
        assert_array_equal(model.labels_, model.predict(square))
    assert expected.transform(square).dtype == dtype


@pytest.mark.parametrize("metric", ["cityblock", "seuclidean", "mahalanobis", "sqeuclidean"])
def test_a_metric_gives_the_model_of_its_matrix(build, metric):
    matrix = squareform(pdist(X, metric))
    expected = build(already_squared=metric == "sqeuclidean").fit(matrix)
    model = build(metric=metric).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.transform(X[:5]), expected.transform(matrix[:5]), atol=1e-7)


def differences(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True))


WORDS = ["".join(word) for word in np.random.default_rng(0).choice(list("abc"), (90, 6))]


def test_strings_work_with_a_function_and_can_be_saved(build, tmp_path):
    matrix = [[differences(a, b) for b in WORDS] for a in WORDS]
    model = build(metric=differences).fit(pd.Series(WORDS, index=range(90, 0, -1)))
    assert_array_equal(model.labels_, build().fit(matrix).labels_)
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match=r"load\(path, metric="):
        ng.load(tmp_path / "model")
    assert_array_equal(
        ng.load(tmp_path / "model", metric=differences).predict(WORDS), model.labels_
    )


@pytest.mark.parametrize("options", [{}, {"patch_size": 200}, {"metric": "euclidean"}])
def test_a_loaded_or_unpickled_model_is_whole(build, tmp_path, options):
    data = X if "metric" in options else D
    model = build(**options).fit(data)
    model.save(tmp_path / "model")
    for copy in (ng.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_state(copy, model)
        assert_array_equal(copy.transform(data), model.transform(data))
        assert copy.history_ == model.history_


def changed(row, column, value):
    matrix = D.copy()
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.exp(-D), "diagonal must be zero.*similarities"),
        (changed(650, 20, 99), r"items 20 and 650 .* Use \(D \+ D.T\) / 2"),
        (changed(650, 20, -1), "Negative values in data: -1 at row 650, column 20"),
        (np.asfortranarray(changed(650, 20, np.nan)), "NaN at row 650, column 20"),
        (squareform(changed(20, 650, np.inf), checks=False), "inf at row 20, column 650"),
        (X**2, "must be square, not 700 x 4"),
        (np.ones(20), "no condensed matrix"),
        (np.float32(1e20 * D), "Rescale"),
        (np.float32(1e-20 * D), "Rescale"),
        (np.float32(1e-30 * D), "Rescale"),
    ],
)
def test_what_is_no_dissimilarity_matrix_is_refused_and_changes_nothing(build, matrix, message):
    model = build().fit(D)
    with pytest.raises(ValueError, match=message):
        model.fit(matrix)
    assert_same_state(model, build().fit(D))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_rounding_noise_is_accepted(build, metric):
    noisy = pairwise_distances(X.astype(np.float32), X.astype(np.float32), metric)
    noisy *= np.random.default_rng(0).uniform(1, 1 + 1e-6, noisy.shape)
    assert_array_equal(build().fit(noisy).labels_, build().fit(noisy).predict(noisy))


@pytest.mark.parametrize("value", [-1, np.nan, "many", [1, 2, 3]])
def test_every_parameter_refuses_nonsense_by_name(build, value):
    for name in build().get_params().keys() - {"lattice", "n_prototypes"}:
        with pytest.raises(ValueError, match=name):
            build(**{name: value}).fit(D[:30, :30])


def test_equal_items_and_few_items(build):
    assert build().fit(np.zeros((20, 20))).quantization_error(np.zeros((3, 20))) == 0
    if "Median" in type(build()).__name__:
        with pytest.raises(ValueError, match="needs an item of its own"):
            build().fit(D[:5, :5])
    else:
        assert_allclose(build().fit(D[:5, :5]).coefficients_.sum(axis=1), 1)


def test_scaling_the_matrix_or_the_weights_changes_no_prototype(build):
    assert_array_equal(build().fit(D * 2**30, sample_weight=2**-40).labels_, build().fit(D).labels_)


def test_cross_validation_slices_both_axes(build):
    y = X[:, 0] > np.median(X[:, 0])
    on_matrix = cross_val_score(ng.PrototypeClassifier(build()), D, y, cv=3)
    on_items = cross_val_score(ng.PrototypeClassifier(build(metric="euclidean")), X, y, cv=3)
    assert_array_equal(on_matrix, on_items)
    search = GridSearchCV(build(), {"radius": [0, 50]}, cv=2).fit(D)
    assert search.best_params_ == {"radius": 0}


@pytest.mark.parametrize("option", [{"n_landmarks": 20}, {"patch_size": 100}])
def test_approximations_ask_for_few_dissimilarities(option):
    calls = []

    def counted(a, b):
        calls.append(None)
        return abs(a - b)

    items = list(np.random.default_rng(0).random(2000))
    model = ng.RelationalNeuralGas(4, metric=counted, n_epochs=10, random_state=0, **option).fit(
        items
    )
    assert len(calls) < 100 * len(items)
    assert_allclose(model.coefficients_.sum(axis=1), 1)
    calls.clear()
    model.predict([0.5])
    assert len(calls) <= 20


@pytest.mark.parametrize(
    ("estimator", "option"),
    [
        (ng.RelationalNeuralGas, {"n_landmarks": 150}),
        (ng.RelationalNeuralGas, {"patch_size": 500}),
        (ng.MedianNeuralGas, {"patch_size": 1000}),
    ],
)
def test_approximations_cost_within_five_percent_even_on_sorted_items(estimator, option):
    items = blobs(4000, 6)
    items = items[np.argsort(items[:, 0])]
    costs = [
        np.mean(
            [
                estimator(15, metric="cityblock", random_state=seed, **given).fit(items).cost(items)
                for seed in range(3)
            ]
        )
        for given in ({}, option)
    ]
    assert costs[1] == pytest.approx(costs[0], rel=0.05)


def test_euclidean_distances_need_next_to_no_spread():
    model = ng.RelationalNeuralGas(5, spread="auto", n_epochs=1).fit(D.astype(np.float32))
    assert prototypes_of(model).spread < 1e-3 * np.mean(D**2)


def test_too_many_items_for_a_whole_matrix_are_refused():
    with pytest.raises(ValueError, match="Pass n_landmarks or patch_size"):
        ng.RelationalNeuralGas(metric="euclidean").fit(blobs(60_000))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("form", ["", ".reshape(-1)[: 6000 * 5999 // 2]"])
def test_a_matrix_of_144_megabytes_is_not_copied(build, form):
    matrix = "np.abs(M := np.subtract.outer(*[random.random(6000, 'f4')] * 2), out=M)" + form
    assert extra_megabytes(build(), matrix, "model.fit(X)") < 30


def test_a_condensed_matrix_can_be_fitted_and_transformed_at_once():
    condensed, model = pdist(blobs(60)), ng.RelationalNeuralGas(4, random_state=0)
    assert_array_equal(model.fit_transform(condensed), model.transform(squareform(condensed)))


def test_weights_that_overflow_cause_no_panic():
    D = cdist(X := blobs(30), X).astype(np.float32)
    model = ng.RelationalNeuralGas(3, random_state=0).fit(D)
    prototypes_of(model).mixing[:] *= 1e300
    model = pickle.loads(pickle.dumps(model))
    for count in (1, 2, 3):
        assert {*model.nearest_prototypes(D, count)[1].ravel()} <= {0, 1, 2}
