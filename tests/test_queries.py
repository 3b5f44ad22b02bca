"""Predictions, distances and errors against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference.vectors import distances
from sklearn.exceptions import NotFittedError
from support import blobs, forced, metrics, searches, seeds, widths, with_gaps

import neuralgas as ng

frozen = ng.VectorQuantizer.from_prototypes


@given(searches, widths, metrics, seeds, st.integers(2, 300), st.sampled_from([0, 0.2]))
def test_queries_match_the_reference(search, width, metric, seed, size, missing_share):
    X = blobs(size + 50, width, seed)
    with forced(search):
        model = frozen(X[50:], metric=metric, missing="ignore")
    X = with_gaps(X[:50], missing_share)
    expected = distances(X, model.prototypes_, metric)
    assert_allclose(model.transform(X), expected, rtol=1e-12, atol=1e-14)
    assert_allclose(model.score_samples(X), -expected.min(axis=1), rtol=1e-12, atol=1e-14)
    chosen = expected[np.arange(50), model.predict(X)]
    assert_allclose(chosen, expected.min(axis=1), rtol=1e-12, atol=1e-14)


@given(searches, widths, seeds, st.sampled_from([np.float32, np.float64]))
def test_ties_go_to_the_lowest_index(search, width, seed, dtype):
    X = np.random.default_rng(seed).integers(3, size=(700, width)).astype(dtype)
    with forced(search):
        model = frozen(X[:500])
    squares = ((X[500:, None] - X[:500]) ** 2).sum(axis=2)
    assert_array_equal(model.predict(X[500:]), squares.argmin(axis=1))


@given(searches, widths, seeds)
def test_float32_far_from_the_origin_has_the_winners_of_float64(search, width, seed):
    X = (10_000 + 0.01 * blobs(600, width, seed)).astype(np.float32)
    with forced(search):
        model = frozen(X[:400])
    squares = ((X[400:, None].astype(np.float64) - X[:400]) ** 2).sum(axis=2)
    assert_array_equal(model.predict(X[400:]), squares.argmin(axis=1))


def test_errors_and_scores_follow_their_definitions(make):
    X, held_out = np.split(blobs(1000), 2)
    weights = np.random.default_rng(0).uniform(size=500)
    model = make().fit(X)
    table = distances(held_out, model.prototypes_)
    error = table.min(axis=1)
    assert model.quantization_error(held_out) == pytest.approx(error.mean())
    assert model.score(held_out) == pytest.approx(-error.mean())
    assert model.quantization_error(held_out, weights) == pytest.approx(
        np.average(error, weights=weights)
    )
    assert_array_equal(model.labels_, model.predict(X))


def test_topographic_error_counts_pairs_without_an_edge():
    X, held_out = np.split(blobs(1000), 2)
    model = ng.GrowingNeuralGas(40, random_state=0).fit(X)
    pairs = np.sort(distances(held_out, model.prototypes_).argsort(axis=1)[:, :2])
    edges = set(map(tuple, model.edges_))
    expected = np.mean([tuple(pair) not in edges for pair in pairs])
    assert 0 < model.topographic_error(held_out) == expected


def test_queries_use_the_finer_of_the_two_precisions():
    model = frozen(np.array([[0], [1]], dtype=np.float32))
    assert_array_equal(model.predict([[0.5 - 1e-12], [0.5 + 1e-12]]), [0, 1])
    assert model.transform([[0.5]]).dtype == np.float64
    assert model.transform(np.float32([[0.5]])).dtype == np.float32


def test_an_unfitted_model_says_so(make, tmp_path):
    model = make()
    assert not hasattr(model, "prototypes_")
    for call in (lambda: model.predict(blobs()), model.graph, lambda: model.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            call()


@settings(max_examples=40)
@given(
    seeds,
    st.sampled_from([2, 5, 64, 100, 300]),
    st.sampled_from([100, 200, 420]),
    st.sampled_from([1, 6, 40]),
    st.sampled_from([0, 1e-3, 0.3]),
    st.sampled_from([np.float32, np.float64]),
    st.sampled_from(["euclidean", "cosine"]),
)
def test_sketches_and_shortlists_change_no_bit(seed, width, size, rank, noise, dtype, metric):
    """They need many rows. These have ties, far outliers and an offset, which strain the bounds."""
    random = np.random.default_rng(seed)
    X = random.integers(-3, 4, (12 * size, rank)) @ random.normal(size=(rank, width))
    X += random.normal(0, noise, X.shape) + random.choice([1, 1000])
    X[:: random.choice([97, 5000])] *= random.choice([1, 1e4, 1e9])
    X, answers = (X * random.choice([1e-6, 1])).astype(dtype), []
    for strategy in ("scan", "auto"):
        with forced({"strategy": strategy}):
            model = ng.VectorQuantizer(init=X[:size], n_epochs=4, tol=0, metric=metric).fit(X)
            nearest = [part for count in (2, 3, 12) for part in model.nearest_prototypes(X, count)]
            answers.append([model.prototypes_, model.predict(X), *nearest])
    for plain, pruned in zip(*answers, strict=True):
        assert_array_equal(pruned, plain)
