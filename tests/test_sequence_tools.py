"""Classifying sequences, preparing them, and looking into their models."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from support import SEQUENCE_MODELS, blobs, random_tree, with_gaps

import neuralgas as ng
from neuralgas import sequences

REBER = r"B(TS*X(XT*VP)*(S|XT*VV)|PT*V(PXT*V)*(V|PS))E"


def turns(count=120):
    """Circles from random starts. The classes differ only in the direction."""
    random, y = np.random.default_rng(0), np.arange(count) % 2
    angles = [random.uniform(0, 7) + (c - 0.5) * np.arange(random.integers(12, 25)) for c in y]
    X = [np.column_stack([np.cos(angle), np.sin(angle)]) for angle in angles]
    return [part + random.normal(0, 0.05, part.shape) for part in X], np.array(["cw", "ccw"])[y]


@pytest.mark.parametrize("label_weight", [0, 0.3])
@pytest.mark.parametrize(
    "kind", [ng.MergeNeuralGas, ng.MergeSOM, ng.MergeGrowingNeuralGas, ng.RecursiveSOM]
)
def test_defaults_tell_sequences_apart_by_order_alone(kind, label_weight):
    classifier = ng.PrototypeClassifier(kind(random_state=0), label_weight=label_weight)
    pipeline = make_pipeline(ng.SequenceScaler(), classifier)
    assert cross_val_score(pipeline, *turns(), cv=3).mean() > 0.95


def test_grid_search_finds_that_the_context_matters():
    classifier = ng.PrototypeClassifier(ng.MergeNeuralGas(30, random_state=0))
    search = GridSearchCV(classifier, {"model__input_weight": [1, 0.6]}, cv=3).fit(*turns())
    assert search.best_params_ == {"model__input_weight": 0.6}
    assert search.cv_results_["mean_test_score"][0] < 0.7


@pytest.mark.parametrize("label_weight", [0, 0.3])
def test_a_position_can_be_read_out(label_weight):
    X = np.random.default_rng(0).choice([-1.0, 1.0], size=(400, 30, 1))
    y, model = X[:, 10, 0] > 0, ng.MergeNeuralGas(8, random_state=0)

    def fitted(readout):
        classifier = ng.PrototypeClassifier(model, readout=readout, label_weight=label_weight)
        return classifier.fit(X[:200], y[:200])

    assert fitted(10).score(X[200:], y[200:]) == fitted(-20).score(X[200:], y[200:]) == 1
    assert fitted("root").score(X[200:], y[200:]) < 0.65
    with pytest.raises(ValueError, match="only 30 frames"):
        fitted(30)


@pytest.mark.parametrize("name", ["MergeNeuralGas", "StructuredSOM"])
def test_the_root_tells_left_from_right(name):
    y = np.arange(60) % 2
    X = [ng.Tree([[1.0], [0.0], [-1.0]], [[], [2 * c, 2 - 2 * c], []]) for c in y]
    classifier = ng.PrototypeClassifier(SEQUENCE_MODELS[name](), readout="root")
    assert cross_val_score(classifier, X, y, cv=2).mean() == 1


def test_the_vote_is_as_documented():
    (X, y), weights = turns(5000), np.arange(5000) % 3
    model = ng.MergeNeuralGas(20, random_state=0).fit(X[:50])
    classifier = ng.PrototypeClassifier(FrozenEstimator(model)).fit(X, y, weights)
    shares = []
    for distances, units in zip(*model.nearest_prototypes(X, 16), strict=True):
        table = np.zeros((len(units), 20))
        np.put_along_axis(table, units, distances**-8, axis=1)
        shares.append(table / table.sum(axis=1, keepdims=True))
    hits = np.array([table.sum(axis=0) for table in shares]) * weights[:, None]
    counts = np.column_stack([hits[y == name].sum(axis=0) for name in classifier.classes_])
    assert_allclose(classifier.prototype_probabilities_, counts / counts.sum(axis=1)[:, None])
    balanced = counts / counts.sum(axis=0)
    balanced /= balanced.sum(axis=1, keepdims=True)
    odds = counts.sum(axis=0) * [(table @ balanced + 0.003).prod(axis=0) for table in shares]
    odds **= classifier.sharpness_ / np.array([[len(sequence)] for sequence in X])
    assert_allclose(classifier.predict_proba(X), odds / odds.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize(
    "classifier",
    [
        ng.PrototypeClassifier(ng.MergeSOM(random_state=0), label_weight=0.2),
        ng.ReservoirClassifier(random_state=0),
    ],
)
def test_a_classifier_learns_order_and_is_saved(classifier, tmp_path):
    X, y = turns()
    classifier.fit(X[:80], y[:80]).save(tmp_path / "model")
    assert classifier.score(X[80:], y[80:]) > 0.95
    assert_array_equal(ng.load(tmp_path / "model").predict_proba(X), classifier.predict_proba(X))
    with pytest.raises(ValueError, match="120"):
        classifier.fit(X, y[:80])
    assert classifier.score(X[80:], y[80:]) > 0.95


def test_the_scaler_standardizes_and_decorrelates():
    frames = np.random.default_rng(0).normal(size=(600, 3)) @ [[1, 5, 0], [0, 5, 1], [0, 0, 2]] + 7
    frames = np.column_stack([frames, np.full(600, 0.1)])
    X = np.split(frames, [5, 200])
    plain = np.concatenate(ng.SequenceScaler(whiten=False).fit_transform(X))
    assert_allclose(plain[:, :3], ((frames - frames.mean(0)) / frames.std(0).clip(1e-9))[:, :3])
    scaler = ng.SequenceScaler().fit(X)
    white = scaler.transform(X)
    assert [len(part) for part in white] == [5, 195, 400]
    assert_allclose(np.cov(np.concatenate(white).T, ddof=0), np.diag([1, 1, 1, 0]), atol=1e-9)
    assert_allclose(np.concatenate(scaler.inverse_transform(white)), frames)


def test_the_scaler_does_not_blow_up_the_difference_of_twin_channels():
    random = np.random.default_rng(0)
    frames = random.normal(size=(900, 1)) + random.normal(0, 1e-3, (900, 2))
    assert np.ptp(ng.SequenceScaler().fit_transform(frames), axis=1).max() < 0.05


def test_the_scaler_keeps_gaps_precision_and_trees():
    frames = with_gaps(blobs(dtype="f4"))
    tree = random_tree(frames, 2, np.random.default_rng(0))
    scaler = ng.SequenceScaler().fit([tree])
    [scaled] = scaler.transform([tree])
    assert scaled.values.dtype == np.float32
    assert_array_equal(scaled.children, tree.children)
    assert_array_equal(np.isnan(scaled.values), np.isnan(frames))
    assert_allclose(scaler.inverse_transform(scaled).values, frames, atol=1e-4)


@pytest.mark.parametrize("X", [["GATTACA", "C"], ["b", "xé"], [[3, 1], [2]]])
def test_symbols_are_equally_far_apart_and_come_back(X):
    encoder = ng.SymbolEncoder().fit(X)
    assert np.ptp(pdist(encoder.codes_)) == 0
    decoded = encoder.inverse_transform(encoder.transform(X))
    assert [word.tolist() for word in decoded] == [list(word) for word in X]


def test_an_unknown_symbol_is_named():
    with pytest.raises(ValueError, match="Sequence 1 has 'N' at position 2"):
        ng.SymbolEncoder("ACGT").fit_transform(["AC", "GTNA"])


def test_reber_words_follow_the_grammar():
    words = sequences.reber_words(5000, random_state=0)
    assert all(re.fullmatch(REBER, word) for word in words)
    assert np.mean([len(word) for word in words]) == pytest.approx(8, abs=0.15)


def test_mackey_glass_follows_its_equation():
    x = sequences.mackey_glass(2000, interval=1, random_state=0).ravel()
    slopes = 0.2 * x[:-17] / (1 + x[:-17] ** 10) - 0.1 * x[17:]
    simpson = (slopes[:-2] + 4 * slopes[1:-1] + slopes[2:]) / 3
    assert_allclose(x[19:] - x[17:-2], simpson, atol=1e-3)
    assert x.std() > 0.2
    assert_array_equal(sequences.mackey_glass(600, random_state=0).ravel(), x[:1800:3])


@pytest.mark.parametrize("model", [ng.MergeSOM((2, 3)), ng.SelfOrganizingMap((2, 3))])
def test_the_analyses_match_their_definitions(model):
    frames = blobs(60, 2)
    X = np.split(frames, [3, 10, 35])
    model.set_params(random_state=0).fit(frames)
    winners = [model.predict(part) for part in X]
    fields = sequences.receptive_fields(model, X, 25)
    errors = sequences.temporal_quantization_error(model, X, 25)
    for lag in range(25):
        units = np.concatenate([part[lag:] for part in winners])
        past = np.concatenate([part[: max(len(part) - lag, 0)] for part in X])
        means = np.full((6, 2), np.nan)
        for unit in set(units):
            means[unit] = past[units == unit].mean(axis=0)
        assert_allclose(fields[:, lag], means)
        assert errors[lag] == pytest.approx(np.sqrt(((past - means[units]) ** 2).sum(1).mean()))
        assert errors[lag] <= np.sqrt(past.var(axis=0).sum()) + 1e-12
    assert np.isnan(errors[25])
    counts = np.zeros((6, 6))
    for part in winners:
        np.add.at(counts, (part[:-1], part[1:]), 1)
    assert_array_equal(sequences.transition_counts(model, X).toarray(), counts)


def test_backtracking_spells_parts_of_reber_words():
    words, encoder = sequences.reber_words(3000, random_state=0), ng.SymbolEncoder()
    model = ng.MergeNeuralGas(40, random_state=0).fit(X := encoder.fit_transform(words))
    symbols, text = encoder.inverse_transform(model.prototypes_), " ".join(words)
    spelled = ["".join(symbols[model.backtrack(u)]) for u in np.flatnonzero(model.hit_counts(X))]
    assert np.mean([part in text for part in spelled]) > 0.9
    assert np.mean([len(part) for part in spelled]) > 3


@pytest.mark.parametrize("n_units", [30, 250])
def test_the_reservoir_has_its_spectral_radius(n_units):
    reservoir = ng.ReservoirClassifier(n_units, spectral_radius=0.7, random_state=0)
    weights = reservoir.fit(*turns()).context_weights_
    assert_allclose(np.abs(np.linalg.eigvals(weights)).max() / 4, 0.7)


def test_many_sequences_get_the_states_that_each_gets_alone():
    X = np.split(blobs(9000), np.unique(np.random.default_rng(0).integers(1, 9000, 1500)))
    reservoir = ng.ReservoirClassifier(random_state=0).fit(X[:20], np.arange(20) % 2)
    assert_allclose(reservoir.states(X)[::50], [reservoir.states(one)[0] for one in X[::50]])


def test_the_scaler_whitens_long_data_with_gaps_and_undoes_that():
    X = with_gaps(blobs(90_000), 0.001)
    scaler = ng.SequenceScaler().fit(X)
    scaled = scaler.transform(X)
    assert_allclose(scaled[-9:], scaler.transform(X[-9:]))
    assert_allclose(np.nanvar(scaled, axis=0), 1, atol=0.02)
    assert_allclose(scaler.inverse_transform(scaled), X, atol=1e-9)


def test_the_scaler_and_the_encoder_are_saved(tmp_path):
    X = words = ["ACGT", "GGA"]
    for transformer in (ng.SymbolEncoder(), ng.SequenceScaler()):
        words, X = X, transformer.fit_transform(X)
        transformer.save(tmp_path / "model")
        np.testing.assert_equal(ng.load(tmp_path / "model").transform(words), X)
