"""The default classifier, calibration, the regressor, and the features and classes of series."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import prediction as reference
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from support import blobs, seeds, with_gaps

import neuralgas as ng
from neuralgas import _core

FOLDS = KFold(5, shuffle=True, random_state=0)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@settings(max_examples=25)
@given(seeds, st.integers(1, 5), st.integers(3, 20))
def test_the_steps_of_learning_vector_quantization(seed, width, count):
    random = np.random.default_rng(seed)
    start, points = np.split(random.normal(size=(count + 50, width)).astype("f4"), [count])
    labels, classes, batches = (
        np.arange(count) % 3,
        random.integers(3, size=50),
        random.integers(50, size=(8, 11)),
    )
    expected = reference.separated(
        points.astype(float), classes, start.astype(float), labels, batches
    )
    assert_allclose(
        _core.separated(points, classes, start, labels, batches, None), expected, atol=1e-4
    )


@settings(max_examples=10)
@given(seeds, st.sampled_from([1, 4, 30, 110]))
def test_the_probabilities_of_the_default_classifier(seed, width):
    X, y = noise(300, width, seed=seed), np.arange(300) % 3
    classifier = ng.PrototypeClassifier(random_state=seed).fit(X + y[:, None] / width**0.5, y)
    found = classifier._state
    points = (X - found.centers) / found.units @ found.axes.T
    shares = reference.class_weights(points, found.prototypes, found.labels) ** found.sharpness
    assert_allclose(
        classifier.predict_proba(X), shares / shares.sum(axis=1, keepdims=True), atol=1e-4
    )
    assert_array_equal(classifier.predict(X), classifier.predict_proba(X).argmax(axis=1))
    assert 3 <= len(classifier.prototype_labels_) <= 30


@pytest.mark.parametrize(
    ("load", "margin"),
    [(datasets.load_wine, 0.2), (datasets.load_breast_cancer, 0.02), (datasets.load_digits, -0.01)],
)
def test_the_default_classifier_beside_five_neighbors(load, margin):
    ours, theirs = (
        cross_val_score(one, *load(return_X_y=True), cv=FOLDS).mean()
        for one in (ng.PrototypeClassifier(random_state=0), KNeighborsClassifier())
    )
    assert ours > theirs + margin


def test_relevances_prototypes_and_rare_classes():
    X = noise(3000, 6) * [1, 1, 100, 1, 0.01, 1]
    y = np.where(
        np.arange(3000) < 2, "rare", np.where(X[:, 2] / 100 + X[:, 4] * 100 > 0, "up", "down")
    )
    X[:2, 0] = 30
    classifier = ng.PrototypeClassifier(random_state=0).fit(X, y)
    assert {*np.argsort(classifier.feature_relevances_)[-3:]} >= {2, 4}
    assert_array_equal(
        classifier.predict(classifier.model_.prototypes_), classifier.prototype_labels_
    )
    assert classifier.predict(X[:2]).tolist() == ["rare"] * 2


@pytest.mark.parametrize("kind", [ng.PrototypeClassifier, ng.PrototypeRegressor])
@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: da.from_array(X, (150, 4))])
def test_sparse_and_lazy_rows_give_the_dense_predictions(kind, form):
    X, y = blobs(400).clip(0), np.arange(400) % 2
    assert_allclose(
        kind(random_state=0).fit(form(X), y).predict(form(X)),
        kind(random_state=0).fit(X, y).predict(X),
        atol=1e-6,
    )


@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize(
    ("model", "label_weight"),
    [
        (None, 0),
        (ng.VectorQuantizer(500), 0),
        (ng.NeuralGas(100), 0.5),
        (ng.MedianNeuralGas(100, metric="euclidean"), 0),
    ],
    ids=["default", "fine", "supervised", "median"],
)
def test_probabilities_are_calibrated_and_never_zero(model, label_weight, signal):
    y = np.random.default_rng(0).integers(3, size=8000)
    X = noise(8000, 8) + signal * 1.5 * np.eye(3, 8)[y]
    classifier = ng.PrototypeClassifier(model, label_weight=label_weight, random_state=0)
    found = classifier.fit(X[:2000], y[:2000]).predict_proba(X[2000:])
    confidence, is_right = found.max(axis=1), found.argmax(axis=1) == y[2000:]
    assert (
        abs(np.bincount((10 * confidence).astype(int), is_right - confidence)).sum() / 6000 < 0.05
    )
    assert found.min() > 0


@pytest.mark.parametrize("n_classes", [2, 8])
def test_votes_are_as_sure_as_they_are_right(n_classes):
    y = np.arange(2400) % n_classes
    # Each sequence has an offset of its own, so its frames are wrong together.
    X = noise(2400, 20, 2) + noise(2400, 1, 2, seed=1) + 1.5 * y[:, None, None]
    classifier = ng.PrototypeClassifier(ng.MergeNeuralGas(60, n_epochs=2), random_state=0)
    found = classifier.fit(X[:800], y[:800]).predict_proba(X[800:])
    accuracy = np.mean(found.argmax(axis=1) == y[800:])
    assert 0.55 < accuracy < 0.9
    assert found.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


@pytest.mark.parametrize(
    "classifier",
    [
        ng.SequenceClassifier(random_state=0),
        ng.PrototypeClassifier(ng.MergeNeuralGas(30, n_epochs=2), random_state=0),
        ng.PrototypeClassifier(ng.MergeNeuralGas(30, n_epochs=2), label_weight=0.5, random_state=0),
    ],
    ids=["windows", "votes", "supervised"],
)
def test_noise_gives_no_confidence_however_long(classifier):
    classifier.fit(noise(200, 50, 1), np.arange(200) % 2)
    for length in (50, 5000):
        assert classifier.predict_proba(noise(20, length, 1, seed=1)).max(axis=1).mean() < 0.65


@settings(max_examples=25)
@given(seeds, st.sampled_from([(), (2,)]), st.sampled_from([5, 40]))
def test_the_regressor_blends_the_targets_and_picks_the_best_number_of_ranks(seed, shape, size):
    X, new = np.split(noise(220, 3, seed=seed), [200])
    y = np.sin(2 * X @ noise(3, *shape, seed=seed)) + noise(200, *shape) / 4
    model = ng.VectorQuantizer(size, random_state=seed).fit(X)
    regressor = ng.PrototypeRegressor(FrozenEstimator(model)).fit(X, y)
    count = regressor.n_nearest_ + 1
    expected = [
        reference.blend(row, count, model.labels_, y) for row in cdist(new, model.prototypes_)
    ]
    assert_allclose(regressor.predict(new), expected, atol=1e-9)
    assert regressor.predict_quantiles(new, [0.1, 0.5, 0.9]).shape == (20, *shape, 3)

    def miss(count):
        rows = enumerate(cdist(X, model.prototypes_))
        left_out = [
            reference.blend(row, count, np.delete(model.labels_, i), np.delete(y, i, 0))
            for i, row in rows
        ]
        return abs(y - left_out).mean()

    assert miss(count) < 1.02 * min(miss(min(other, size)) for other in (2, 4, 9, 28))


@pytest.mark.parametrize(
    ("X", "y"),
    [datasets.load_diabetes(return_X_y=True)]
    + [getattr(datasets, f"make_friedman{n}")(1000, noise=0.1, random_state=0) for n in (1, 2, 3)],
)
def test_the_regressor_is_no_worse_than_ten_neighbors(X, y):
    ours, theirs = (
        cross_val_score(one, X, y, cv=FOLDS).mean()
        for one in (ng.PrototypeRegressor(random_state=0), KNeighborsRegressor(10))
    )
    assert ours >= theirs


@pytest.mark.parametrize("has_model", [False, True])
def test_intervals_hold_what_they_promise_where_the_noise_is_low_and_high(has_model):
    X = np.random.default_rng(0).random((16_000, 2))
    y = np.sin(4 * X[:, 0]) + (0.1 + X[:, 1]) * np.random.default_rng(1).exponential(size=16_000)
    model = (
        FrozenEstimator(ng.SelfOrganizingMap((30, 30)).fit(1.4 * X - 0.2)) if has_model else None
    )
    regressor = ng.PrototypeRegressor(model, random_state=0).fit(X[:4000], y[:4000])
    (means, spreads), new = regressor.predict(X[4000:], return_std=True), y[4000:]
    below = new[:, None] < regressor.predict_quantiles(X[4000:], [0.05, 0.16, 0.84, 0.95])
    assert_allclose(below.mean(axis=0), [0.05, 0.16, 0.84, 0.95], atol=0.02)
    for half in (X[4000:, 1] < 0.5, X[4000:, 1] >= 0.5):
        assert 0.63 < np.mean(abs(new - means)[half] < spreads[half]) < 0.73
    assert np.isfinite(regressor.predict([[50, -50]], return_std=True)).all()


def test_the_regressor_takes_gaps_matrices_and_sequences():
    X = blobs(400)
    y, D = X.sum(axis=1), cdist(X, X[:300])
    assert (
        ng.PrototypeRegressor().fit(with_gaps(X[:300], 0.05), y[:300]).score(X[300:], y[300:]) > 0.8
    )
    regressor = ng.PrototypeRegressor(ng.RelationalNeuralGas(40), random_state=0)
    assert regressor.fit(D[:300], y[:300]).score(D[300:], y[300:]) > 0.8
    sequences = [level + noise(10 + k % 7, 1, seed=k) for k, level in enumerate(y)]
    regressor = ng.PrototypeRegressor(ng.MergeNeuralGas(30), random_state=0)
    assert regressor.fit(sequences[:300], y[:300]).score(sequences[300:], y[300:]) > 0.8


@settings(max_examples=6)
@given(seeds, st.sampled_from([1, 3]), st.integers(1, 90))
def test_the_features_of_a_series(seed, width, length):
    training, series = (
        noise(6, 40, width, seed=seed).cumsum(axis=1),
        noise(length, width, seed=seed + 1).cumsum(axis=0),
    )
    model = ng.SequenceFeatures(random_state=seed).fit(training)
    found = np.split(model.transform([series])[0] * model._state.spreads + model._state.centers, 2)
    standard = (series - training.mean(axis=(0, 1))) / training.std(axis=(0, 1))
    shares, distances = reference.features(standard, model._state.lenses)
    assert_allclose(found[1] ** 2, distances, rtol=1e-3, atol=1e-3)
    # In float32, a window at a near tie may go to the other prototype.
    assert np.mean(abs(found[0] ** 2 - shares) < 1e-5) > 0.995


def bumps(count, seed=0):
    """Series of any length, with a bump, a dip or a ripple 40 frames after the start."""
    random, y = np.random.default_rng(seed), np.arange(count) % 3
    series = [random.normal(0, 0.2, (random.integers(80, 200), 2)) for _ in y]
    for one, label in zip(series, y, strict=True):
        one[40:60, 1] += [np.hanning(20), -np.hanning(20), np.sin(np.arange(20))][label] * 2
    return [one * [1e4, 1e-3] + 7 for one in series], y


def test_series_of_any_length_with_gaps_are_classified_and_grouped():
    (X, y), (new, truth) = bumps(45), bumps(60, seed=1)
    classifier = ng.SequenceClassifier(random_state=0).fit([with_gaps(one, 0.05) for one in X], y)
    assert classifier.score([with_gaps(one, 0.05) for one in new], truth) > 0.95
    features = ng.SequenceFeatures(random_state=0).fit_transform([one[:100, 1] for one in new])
    assert (
        adjusted_rand_score(
            truth, ng.PrototypeClustering(n_clusters=3, random_state=0).fit_predict(features)
        )
        > 0.9
    )


def test_features_depend_neither_on_other_series_nor_on_padding():
    X, _ = bumps(20)
    model = ng.SequenceFeatures(random_state=0)
    together = model.fit_transform(X)
    assert_array_equal(np.vstack([model.transform(one) for one in X]), together)
    padded = [np.pad(one, [(3, 200 - len(one)), (0, 0)], constant_values=np.nan) for one in X]
    assert_array_equal(model.transform(np.array(padded)), together)


def test_more_series_than_a_block_all_count():
    y = np.repeat([0, 1], 600)
    X = noise(1200, 10, 1) + y[:, None, None]
    assert (
        ng.SequenceClassifier(random_state=0)
        .fit(X, y)
        .score(noise(1200, 10, 1, seed=1) + y[:, None, None], y)
        > 0.88
    )


def test_the_evidence_lies_where_the_classes_differ_and_is_drawn():
    import matplotlib.pyplot as plt

    classifier, (new, _) = ng.SequenceClassifier(random_state=0).fit(*bumps(60)), bumps(9, seed=1)
    assert all(30 <= evidence.argmax() < 70 for evidence in classifier.explain(new))
    axes = ng.plot.evidence(classifier, new[0])
    assert_array_equal(axes.images[0].get_array()[0], classifier.explain(new[0]))
    plt.close(axes.figure)


def test_plain_lists_of_unequal_lengths_are_series():
    X = [one[:, 1] for one in bumps(6)[0]]
    model = ng.SequenceFeatures(random_state=0)
    assert_array_equal(model.fit_transform([one.tolist() for one in X]), model.fit_transform(X))
