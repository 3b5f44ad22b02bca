"""What every model can tell about its cells, and how it treats gaps and other metrics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference.vectors import distances
from support import blobs, with_gaps

import neuralgas as ng

METRICS = pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])


def test_hit_counts(make):
    X, weights = blobs(), np.arange(5.0)
    model = make().fit(X)
    is_winner = model.predict(X[:5])[:, None] == np.arange(len(model.prototypes_))
    assert_array_equal(model.hit_counts(X[:5]), is_winner.sum(axis=0))
    assert_array_equal(model.hit_counts(X[:5], weights), weights @ is_winner)


@pytest.mark.parametrize("statistic", ["mean", "median", "sum", "std", "var", "min", "max"])
def test_statistics_treat_weights_as_repeats_and_skip_nan(make, statistic):
    model, X, random = make().fit(blobs()), blobs()[:60], np.random.default_rng(0)
    values, weights = with_gaps(random.normal(size=(60, 2)) + 1e6), random.integers(3, size=60)
    expected = np.full((len(model.prototypes_), 2), np.nan)
    for prototype, column in np.ndindex(expected.shape):
        chosen = (model.predict(X) == prototype) & ~np.isnan(values[:, column])
        if len(repeated := np.repeat(values[chosen, column], weights[chosen])):
            expected[prototype, column] = getattr(np, statistic)(repeated)
    assert 0 < np.isnan(expected).mean() < 1
    assert_allclose(model.prototype_statistic(X, values, statistic, weights), expected, atol=1e-8)
    one_column = model.prototype_statistic(X, values[:, 0], statistic, sample_weight=weights / 3)
    assert_allclose(one_column * (3 if statistic == "sum" else 1), expected[:, 0], atol=1e-8)


@METRICS
def test_one_metric_serves_every_query(make, metric):
    X = blobs(n_features=10)
    model = make(metric=metric).fit(X)
    table, between = (distances(rows, model.prototypes_, metric) for rows in (X, model.prototypes_))
    assert_array_equal(model.labels_, table.argmin(axis=1))
    assert model.quantization_error(X) == pytest.approx(table.min(axis=1).mean())
    for count in (1, 2, 7):
        nearest, indices = model.nearest_prototypes(X, count)
        assert_array_equal(indices, table.argsort(axis=1)[:, :count])
        assert_allclose(nearest, np.sort(table)[:, :count], atol=1e-14)
    assert_allclose(model.prototype_distances(), between, atol=1e-14)
    linked = model.adjacency_matrix().toarray()
    with np.errstate(invalid="ignore"):
        assert_allclose(model.u_matrix().ravel(), (between * linked).sum(1) / linked.sum(1))


def test_cosine_ignores_lengths_and_refuses_a_zero_row(make):
    X = blobs(dtype=np.float32)
    scaled = X * np.float32(2) ** np.random.default_rng(0).integers(-100, 30, (600, 1), np.int8)
    model = make(metric="cosine").fit(X)
    assert_allclose(np.linalg.norm(model.prototypes_, axis=1), 1, rtol=1e-6)
    assert_array_equal(model.predict(scaled), model.labels_)
    X[17] = 0
    with pytest.raises(ValueError, match="row 17 is zero"):
        make(metric="cosine").fit(X)


@METRICS
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_impute_fills_only_the_gaps_and_beats_column_means(make, metric, method):
    complete = blobs(3000, 10)
    X = with_gaps(complete)
    gaps = np.isnan(X)
    filled = getattr(make(metric=metric, missing="ignore"), method)(X).impute(X)
    assert_array_equal(filled[~gaps], X[~gaps])
    assert np.std((filled - complete)[gaps]) < 0.5 * np.std((complete - complete.mean(0))[gaps])


def test_incomplete_rows_look_no_more_ordinary_than_complete_ones(make):
    X = blobs(3000, 20)
    model = make(missing="ignore").fit(X)
    assert model.score(with_gaps(X)) == pytest.approx(model.score(X), rel=0.03)


def test_a_row_with_nothing_observed_is_refused(make):
    X = blobs()
    X[44] = np.nan
    with pytest.raises(ValueError, match="row 44 is missing"):
        make(missing="ignore").fit(X)


def test_a_feature_that_appears_late_in_a_stream_starts_at_its_first_value(make):
    X = blobs() + 1000
    X[:300, 1] = np.nan
    assert make(missing="ignore").partial_fit(X).prototypes_[:, 1].min() > 980


def test_a_model_is_rebuilt_from_its_prototypes(make):
    X = blobs()
    model = make().fit(X)
    rebuilt = type(model).from_prototypes(model.prototypes_, **model.get_params())
    assert_array_equal(rebuilt.prototypes_, model.prototypes_)
    assert_array_equal(rebuilt.predict(X), model.labels_)
    assert rebuilt.get_params() == model.get_params()


def test_the_history_has_an_entry_for_each_epoch(make):
    X = blobs(3000)
    model = make().fit(X)
    assert {len(values) for values in model.history_.values()} == {model.n_epochs_}
    errors = model.history_["quantization_error"]
    assert model.quantization_error(X) == pytest.approx(errors[-1], rel=0.25)
    assert errors[-1] < errors[0]


def test_a_heavy_cell_does_not_blur_the_median_of_a_light_one():
    X = np.repeat([[0.0], [1.0], [2.0]], 4, axis=0)
    weights = np.array([1e15, 1e15 / 3, 1, 1, 1e-9, 1e-9, 1e-9, 1e-9, 1, 1, 1, 4])
    model = ng.VectorQuantizer.from_prototypes(X[::4])
    assert model.prototype_statistic(X, np.arange(12.0), "median", weights).tolist() == [0, 5.5, 11]
