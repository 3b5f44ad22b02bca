"""Standard errors, weights of features and the correlation metric."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import annealed, vectors
from reference import measured as reference
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from support import blobs, forced, searches, seeds, widths, with_gaps

import neuralgas as ng


@settings(max_examples=120)
@given(
    seeds,
    widths,
    st.sampled_from([1, 5, 40, 150]),
    st.sampled_from([0, 0.15, 1.5]),
    st.booleans(),
    searches,
)
def test_measured_rows_against_the_reference(seed, width, size, radius, is_online, search):
    start, X = np.split(blobs(size + 60, width, seed), [size])
    X, E = with_gaps(X, 0.1, seed), np.random.default_rng(seed).lognormal(0, 1, X.shape)
    options = {"mode": "online", "learning_rate": 0.2, "shuffle": False} if is_online else {}
    with forced(search):
        model = ng.NeuralGas(init=start, radius=radius, n_epochs=1, **options).fit(
            ng.Measured(X, E)
        )
        distances, indices = model.nearest_prototypes(ng.Measured(X, E), min(size, 2))
    if is_online:
        assert_allclose(
            model.prototypes_, reference.online_epoch(X, E, start, radius, 0.2), atol=1e-9
        )
    else:
        assert_allclose(model.prototypes_, reference.batch_epoch(X, E, start, radius), atol=1e-9)
    table = np.array([reference.chi(*row, model.prototypes_) for row in zip(X, E, strict=True)])
    assert_allclose(model.transform(ng.Measured(X, E)), table, atol=1e-9)
    assert_allclose(distances, np.sort(table)[:, :2], atol=1e-9)
    assert_allclose(np.take_along_axis(table, indices, 1), distances, atol=1e-9)


def test_equal_errors_are_plain_rows_and_infinite_ones_are_gaps(make):
    X = blobs(400)
    errors = np.where(np.isnan(gaps := with_gaps(X)), np.inf, 1.0)
    expected = make(missing="ignore").fit(gaps).partial_fit(gaps)
    found = make().fit(ng.Measured(X, errors)).partial_fit(ng.Measured(X, errors))
    assert_allclose(found.prototypes_, expected.prototypes_)
    assert_allclose(
        found.score_samples(ng.Measured(X, 2 * errors)), expected.score_samples(gaps) / 2
    )


def noisy_blobs(count=1500):
    """Three blobs, which a third of the values say nearly nothing about."""
    random = np.random.default_rng(0)
    y = random.integers(3, size=count)
    errors = np.where(random.random((count, 6)) < 0.3, 30, 0.5)
    return ng.Measured(5 * np.eye(3)[y].repeat(2, axis=1) + random.normal(0, errors), errors), y


def test_the_tasks_use_the_errors():
    X, y = noisy_blobs()
    # A row whose two telling values are both noisy may be of any blob, so no score reaches 1.
    for kind, least in [(ng.PrototypeClassifier, 0.95), (ng.PrototypeRegressor, 0.9)]:
        assert cross_val_score(kind(random_state=0), X, y, cv=3).mean() > least
    assert adjusted_rand_score(y, ng.PrototypeClustering(random_state=0).fit_predict(X)) > 0.8
    points = ng.PrototypeEmbedding(random_state=0).fit_transform(X)
    assert cross_val_score(ng.PrototypeClassifier(random_state=0), points, y, cv=2).mean() > 0.9
    detector = ng.PrototypeDetector(random_state=0).fit(X)
    odd = ng.Measured([[5, 5, 0, 0, 0, 40]] * 2, [[0.5] * 5 + [30], [0.5] * 6])
    assert detector.predict(odd).tolist() == [1, -1]
    assert detector.explain(odd)[1].argmax() == 5


def test_errors_are_never_lost_in_silence():
    X, y = noisy_blobs(200)
    for call, message in [
        (lambda: ng.PrototypeClassifier().fit(X.values, y).predict(X), "to fit too"),
        (lambda: ng.PrototypeDetector().fit(X.values).partial_fit(X), "to fit too"),
        (lambda: ng.NeuralGas(metric="cosine").fit(X), "Euclidean"),
        (lambda: ng.NeuralGas(metric="cosine").fit(X.values).predict(X), "Euclidean"),
        (lambda: ng.MergeNeuralGas().fit(X), "lose the errors"),
        (lambda: ng.MedianNeuralGas(metric="euclidean").fit(X), "lose the errors"),
        (lambda: ng.Measured(X.values, -X.errors), "row 0, column 0"),
        (lambda: ng.Measured(X.values, [1, 2]), "shape"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()
    frame = pd.DataFrame(X.values).add_prefix("band")
    with pytest.raises(ValueError, match="same order"):
        ng.NeuralGas(3).fit(ng.Measured(frame, 1)).predict(ng.Measured(frame.iloc[:, ::-1], 1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, da.from_array])
def test_feature_weights_equal_scaled_features(make, metric, form, tmp_path):
    X, factors = blobs(300), np.array([4, 0.5, 1, 2])
    weights = factors if metric == "manhattan" else factors**2
    found = make(metric=metric, feature_weights=weights).fit(form(X))
    expected = make(metric=metric).fit(form(X * factors))
    found.save(tmp_path / "model")
    for model in (found, ng.load(tmp_path / "model")):
        assert_allclose(model.prototypes_ * factors, expected.prototypes_, atol=1e-9)
        assert_allclose(model.transform(form(X)), expected.transform(form(X * factors)), atol=1e-6)
        assert_allclose(model.u_matrix(), expected.u_matrix())
    found.partial_fit(X), expected.partial_fit(X * factors)
    assert_allclose(found.prototypes_ * factors, expected.prototypes_, atol=1e-9)


def test_a_feature_of_weight_zero_is_learned_and_decides_nothing():
    X = blobs(500, dtype=np.float32) * np.float32([1, 1, 1, 1e4])
    model = ng.VectorQuantizer(init=X[:8], tol=0, feature_weights=[1, 1, 1, 0]).fit(X)
    assert_array_equal(
        model.labels_, ng.VectorQuantizer(init=X[:8, :3], tol=0).fit(X[:, :3]).labels_
    )
    assert_allclose(model.prototypes_[:, 3], model.prototype_statistic(X, X[:, 3]), rtol=1e-5)
    with pytest.raises(ValueError, match="feature_weights has 4 entries"):
        ng.NeuralGas(feature_weights=[1, 1, 1, 0]).fit(X[:, :2])
    with pytest.raises(ValueError, match="feature_weights"):
        model.set_params(feature_weights=[1] * 4).partial_fit(X)


@settings(max_examples=40)
@given(seeds, st.sampled_from([5, 8, 20]), st.sampled_from([0, 1.5]), searches)
def test_correlation_against_the_reference(seed, width, radius, search):
    start, X = np.split(blobs(70, width, seed), [10])
    with forced(search):
        model = ng.NeuralGas(
            init=start, radius=radius, n_epochs=2, tol=0, metric="correlation"
        ).fit(X)
    *_, expected = annealed.batch(
        annealed.Ranks(), X, np.ones(60), start, [radius] * 2, "correlation"
    )
    assert_allclose(model.prototypes_, expected, atol=1e-9)
    assert_allclose(model.transform(X), cdist(X, expected, "correlation"), atol=1e-9)
    gaps = with_gaps(X, 0.05, seed)
    found = model.set_params(missing="ignore").transform(gaps)
    assert_allclose(found, vectors.distances(gaps, expected, "correlation"), atol=1e-9)


def test_correlation_takes_weights_and_empty_columns(make):
    X, weights = blobs(200, 7), np.arange(1.0, 8)
    with_land = np.column_stack([X, np.full(200, np.nan)])
    model = make(metric="correlation", feature_weights=[*weights, 1], missing="ignore").fit(
        with_land
    )
    expected = cdist(X, model.prototypes_[:, :7], "correlation", w=weights)
    assert_allclose(model.transform(3 * with_land + 50), expected, atol=1e-9)
    for refused, message in [(np.ones((5, 7)), "equal"), (sparse.csr_array(X), "toarray")]:
        with pytest.raises(ValueError, match=message):
            make(metric="correlation").fit(refused)


@pytest.mark.parametrize("share", [0, 0.1, 0.25, 0.5, 0.9, 1])
def test_quantiles_of_each_prototypes_rows(share):
    X, random = blobs(300), np.random.default_rng(0)
    model, values, repeats = (
        ng.VectorQuantizer(6).fit(X),
        random.normal(size=300),
        random.integers(1, 4, 300),
    )
    cells = [values[model.labels_ == k].repeat(repeats[model.labels_ == k]) for k in range(6)]
    expected = [np.quantile(cell, share, method="averaged_inverted_cdf") for cell in cells]
    assert_allclose(model.prototype_statistic(X, values, share, repeats), expected)


def test_a_larger_default_map_fits_better_and_a_small_one_is_ordered():
    X = np.random.default_rng(0).normal(size=(8000, 5)) * [3, 2, 1, 0.5, 0.3]
    small, middle, large = (
        ng.SelfOrganizingMap(shape).fit(X) for shape in [(3, 4), (22, 22), (64, 64)]
    )
    assert large.quantization_error(X) < 0.7 * middle.quantization_error(X)
    assert small.topographic_error(X) < 0.03


def test_named_weights_must_be_in_the_order_of_the_columns():
    frame, weights = pd.DataFrame(blobs(50), columns=[*"abcd"]), pd.Series([1, 2, 3, 4], [*"dcba"])
    with pytest.raises(ValueError, match="names of feature_weights"):
        ng.NeuralGas(3, feature_weights=weights).fit(frame)
    assert ng.NeuralGas(3, feature_weights=weights[frame.columns]).fit(frame).n_prototypes_ == 3


@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("make", [ng.GrowingNeuralGas, lambda: ng.SelfOrganizingMap((3, 3))])
def test_a_measured_stream_is_the_same_however_it_is_cut_or_saved(make, is_fitted, tmp_path):
    X, _ = noisy_blobs(600)
    whole, cut = (make().set_params(random_state=0) for _ in range(2))
    if is_fitted:
        whole.fit(X.values), cut.fit(X.values)
    for piece in np.split(np.arange(600), [1, 3, 100, 255, 256, 400]):
        cut.partial_fit(X[piece]).save(tmp_path / "model")
        cut = ng.load(tmp_path / "model")
    assert_array_equal(cut.prototypes_, whole.partial_fit(X).prototypes_)


@pytest.mark.parametrize("model", [ng.VectorQuantizer(150), ng.SelfOrganizingMap((12, 12))])
def test_a_fine_model_of_measured_rows_is_clustered(model):
    X, y = noisy_blobs()
    labels = ng.PrototypeClustering(model, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, labels) > 0.8
