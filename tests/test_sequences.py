"""What holds for every model of sequences: forms of input, streams, promises."""

import os
import pickle
import signal
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import clone
from support import (
    SEQUENCE_MODELS,
    assert_same_state,
    blobs,
    extra_megabytes,
    random_tree,
    seeds,
    widths,
    with_gaps,
)

import neuralgas as ng
from neuralgas._models.access import prototypes_of

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sends signals")
TREE_MODELS = ["MergeNeuralGas", "MergeGrowingNeuralGas", "MergeSOM", "StructuredSOM"]


@pytest.fixture(params=SEQUENCE_MODELS)
def make(request):
    return SEQUENCE_MODELS[request.param]


def ragged(n_frames=600, width=4, dtype=np.float64):
    return np.split(blobs(n_frames, width, dtype=dtype), [1, 30, 100, 350])


def test_answers_are_nested_like_the_input(make):
    block = blobs().reshape(6, 100, 4)
    model = make().fit(block)
    column = pd.Series(list(block))
    for X in (list(block), tuple(block), block.tolist(), column, column.to_numpy()):
        assert_same_state(make().fit(X), model)
        assert isinstance(model.predict(X), list)
        assert_array_equal(model.predict(X), model.labels_)
    assert model.labels_.shape == model.score_samples(block).shape == (6, 100)
    assert model.nearest_prototypes(block, 3)[1].shape == (6, 100, 3)
    assert_array_equal(model.predict(block[2]), model.labels_[2])
    assert_array_equal(model.transform(block[2]), model.transform(block)[2:3])


def test_summaries_count_frames_and_weigh_sequences(make):
    X, weights = ragged(), np.array([1, 0, 2, 3, 1])
    model, repeated = make().fit(X), [X[i] for i in np.repeat(range(5), weights)]
    assert_array_equal(model.hit_counts(X, weights), model.hit_counts(repeated))
    for error in (model.quantization_error, model.topographic_error):
        assert error(X, weights) == pytest.approx(error(repeated))
    assert model.score(X) == pytest.approx(np.concatenate(model.score_samples(X)).mean())
    by_frame = [np.full(len(part), weight) for part, weight in zip(X, weights, strict=True)]
    assert_equal(model.prototype_statistic(X, weights), model.prototype_statistic(X, by_frame))
    units = model.prototype_distances()
    assert_allclose(prototypes_of(model).edge_lengths(model.edges_), units[tuple(model.edges_.T)])


def test_the_cells_of_winners_are_nested_too():
    som = SEQUENCE_MODELS["MergeSOM"]().fit(X := ragged())
    assert_equal([cells @ (5, 1) for cells in som.winner_cells(X)], som.labels_)


def test_frames_keep_their_column_names(make):
    X = [pd.DataFrame(part, columns=list("abcd")) for part in ragged()]
    model = make().fit(X)
    assert_same_state(model, make().fit(ragged()))
    with pytest.raises(ValueError, match=r"(?s)Sequence 1 .* same order"):
        model.predict([X[0], X[1][list("bacd")]])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: [], "at least one sequence"),
        (lambda X: [*X, X[0][:0]], r"Sequence 5 .* shape \(0, 4\)"),
        (lambda X: [*X, X[0][:, :3]], "Sequence 5 .* 3 features"),
        (lambda X: [part[:, 0] for part in X], r"sequence\[:, None\]"),
        (lambda X: ["ACGT"], "SymbolEncoder"),
        (lambda X: [*X, np.vstack([X[0], [0, 0, np.nan, 0]])], "frame 1 of sequence 5, column 2"),
        (lambda X: np.vstack([*X, [np.inf] * 4]), "inf at row 600, column 0"),
        (lambda X: [*X, ng.Tree(X[0], [[]])], "mixes trees"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(make, spoil, message):
    model = make().partial_fit(blobs())
    before = pickle.loads(pickle.dumps(model))
    for call in (model.fit, model.partial_fit, model.predict):
        with pytest.raises(ValueError, match=message):
            call(spoil(ragged()))
    assert_same_state(model, before)


def test_weights_are_for_sequences(make):
    with pytest.raises(ValueError, match="there are 5 sequences"):
        make().fit(ragged(), sample_weight=np.ones(600))


@settings(max_examples=15)
@given(widths, seeds, st.sets(st.integers(1, 1499), max_size=8), st.sampled_from(["f4", "f8"]))
def test_a_stream_can_be_cut_saved_and_queried_anywhere(make, tmp_path, width, seed, cuts, dtype):
    X = with_gaps(blobs(1500, width, seed), 0.05).astype(dtype)
    options = {"missing": "ignore"}
    if hasattr(make(), "merge_weight") and seed % 2:
        options["input_weight"] = "entropy"
    model = make(**options)
    for number, piece in enumerate(np.split(X, sorted({1, *cuts}))):
        model.partial_fit(piece).predict(X[:9], continue_context=True)
        if number % 2 == 0:
            model.save(tmp_path / "model")
            model = ng.load(tmp_path / "model")
    whole = make(**options).partial_fit(X)
    whole.predict(X[:9], continue_context=True)
    assert_same_state(model, whole)


def test_a_reset_starts_a_new_sequence(make):
    X, model = ragged(), make()
    for part in X:
        model.partial_fit(part).reset_context()
    assert_same_state(model, make().partial_fit(X))
    assert_same_state(model, make().partial_fit(X[:2]).partial_fit(X[2:]))
    with pytest.raises(AssertionError):
        assert_same_state(model, make().partial_fit(blobs()).reset_context())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_queries_can_follow_a_stream(make, dtype):
    X = blobs()
    model = make().fit(X.astype(dtype))
    fresh, after_training = model.score_samples(X), model.score_samples(X, continue_context=True)
    assert after_training[0] != fresh[0]
    assert_array_equal(model.score_samples(X), fresh)
    model.reset_context()
    pieces = [model.score_samples(part, continue_context=True) for part in ragged()]
    assert_allclose(np.concatenate(pieces), fresh, rtol=1e-5 if dtype == "f4" else 0)
    with pytest.raises(ValueError, match="one 2-D array"):
        model.predict(ragged(), continue_context=True)


def test_a_stream_of_seven_symbols_gets_units_for_their_pasts(make):
    words = "".join(ng.sequences.reber_words(3000, random_state=0))
    X, model = ng.SymbolEncoder().fit_transform(words), make.func()
    assert len(set(model.partial_fit(X).predict(X))) > 14


def test_the_number_of_threads_changes_no_bit(make):
    X = [blobs(200_000, 3, dtype="f4"), *np.split(blobs(60_000, 3, 1, "f4"), 3000)]
    model = make().fit(X[1:100])
    one, many = (
        (model.set_params(n_threads=n).score_samples(X), model.transform(X)) for n in (1, 5)
    )
    assert_equal(one, many)
    assert_array_equal(one[0][2000], model.score_samples(X[2000]))
    assert_array_equal(one[1][2000:2001], model.transform(X[2000]))
    assert one[1].dtype == model.prototypes_.dtype == np.float32


@pytest.mark.parametrize("X", [ragged(), blobs(), blobs().reshape(6, 100, 4)], ids=len)
def test_a_file_keeps_labels_and_training_goes_on(make, tmp_path, X):
    model = make().fit(X)
    model.save(tmp_path / "model")
    loaded = ng.load(tmp_path / "model")
    assert type(loaded.labels_) is type(model.labels_)
    assert_equal(loaded.labels_, model.predict(X))
    assert_same_state(loaded.partial_fit(X), model.partial_fit(X))


@pytest.mark.parametrize("scale", [2.0**-30, 2.0**40])
def test_the_defaults_of_fit_do_not_depend_on_the_unit(make, scale):
    X = blobs(dtype="f4")
    plain, scaled = (make(init=X[:20] * s, n_epochs=1).fit(X * s) for s in (1, scale))
    assert np.mean(plain.labels_ == scaled.labels_) > 0.95


def test_a_stream_weighs_the_input_by_the_variance_so_far():
    X = 1000 + 30 * blobs()
    model = ng.RecursiveSOM((3, 3)).partial_fit(X)
    assert prototypes_of(model).array("weights")[0] == pytest.approx(1 / X.var(axis=0).sum())


def test_extreme_frames_leave_a_finite_model(make):
    model = make().partial_fit(blobs(dtype="f4")).partial_fit(5e13 * blobs(dtype="f4"))
    assert np.isfinite(pickle.loads(pickle.dumps(model)).score_samples(blobs(dtype="f4"))).all()


def test_gaps_are_filled_from_the_winner(make):
    X = [with_gaps(part) for part in ragged()]
    model = make(missing="ignore").fit(X)
    frames, winners = np.concatenate(X), np.concatenate(model.labels_)
    expected = np.where(np.isnan(frames), model.prototypes_[winners], frames)
    assert_array_equal(np.concatenate(model.impute(X)), expected)


@pytest.mark.parametrize(
    "name", sorted({*SEQUENCE_MODELS} - {"TemporalKohonenMap", "RecurrentSOM"})
)
def test_an_ordinary_value_in_an_unusual_order_scores_low(name):
    cycle = np.tile([0.0, 1, 2, 3], 500)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.02, (2, *cycle.shape))
    model, X = SEQUENCE_MODELS[name]().fit(cycle + noise[0]), cycle + noise[1]
    X[1000] += 2
    scores = model.score_samples(X)
    assert scores[1000] < 1.5 * np.delete(scores, range(1000, 1020))[20:].min()


@linux_only
def test_a_block_of_sequences_is_not_copied(make):
    work = "model.fit(X).predict(X), model.transform(X), model.quantization_error(X)"
    assert extra_megabytes(make(n_epochs=1), "random.random((400, 1000, 100), 'f4')", work) < 40


@linux_only
@pytest.mark.parametrize("method", ["partial_fit", "predict"])
def test_a_signal_stops_one_long_sequence(method):
    model = ng.RecursiveSOM((30, 30)).partial_fit(blobs(1000, 1))
    X = blobs(5_000_000, 1)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(model, method)(X)
    assert np.isfinite(model.score(X[:10]))


def test_too_many_recursive_units_are_refused():
    with pytest.raises(ValueError, match="Take fewer units"):
        ng.RecursiveSOM((200, 200)).fit(blobs())


@pytest.mark.parametrize(
    ("children", "message"),
    [
        ([[1], [2], [0]], "cycle"),
        ([[], [2], [1]], "cycle"),
        ([[0], [], []], "no parent"),
        ([[1, 2], [2], []], "child twice"),
        ([[1], [], []], "one root"),
        ([[1, 3], [], []], "from 0 to 2"),
        ([[1.5], [], []], "indices"),
        ([[1], []], "one row for each"),
        ([[-1] * 65, [], []], "limit is 64"),
    ],
)
def test_what_is_no_tree_is_refused(children, message):
    with pytest.raises(ValueError, match=message):
        ng.Tree(np.zeros((3, 1)), children)


def test_a_tree_from_parents():
    tree = ng.Tree.from_parents(np.zeros((4, 1)), [2, 0, -1, 2])
    assert (tree.root, tree.children.tolist()) == (2, [[1, -1], [-1, -1], [0, 3], [-1, -1]])


def test_only_some_models_take_trees(make):
    random = np.random.default_rng(0)
    trees = [random_tree(part, 2, random) for part in ragged()]
    if make.func.__name__ not in TREE_MODELS:
        with pytest.raises(ValueError, match="takes sequences"):
            make().fit(trees)
        return
    model = make().fit(trees)
    assert model.contexts_.shape[:2] == (len(model.prototypes_), 2)
    assert_array_equal(model.predict(trees[3]), model.labels_[3])
    wider = [random_tree(blobs(), 3, random)]
    with pytest.raises(ValueError, match="max_children"):
        model.predict(wider)
    assert len(clone(model).set_params(max_children=3).fit(trees).predict(wider)) == 1
