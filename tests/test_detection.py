"""What a user of the detectors relies on."""

import copy
import sys

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.frozen import FrozenEstimator
from support import blobs, extra_megabytes

import neuralgas as ng

both = pytest.mark.parametrize("kind", [ng.PrototypeDetector, ng.SequenceDetector])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def waves(count, width=1, seed=0):
    periods = 37.3 + 11.7 * np.arange(width)
    return np.sin(2 * np.pi * np.arange(count)[:, None] / periods) + 0.1 * noise(
        count, width, seed=seed
    )


def rate(detector, X):
    return np.mean(detector.predict(X) < 0)


@pytest.mark.parametrize("draw", ["normal", "random", "lognormal"])
@pytest.mark.parametrize(
    ("count", "width", "factor"), [(300, 4, 2), (300, 100, 2), (3000, 12, 1.5), (20_000, 2, 1.5)]
)
def test_rows_raise_false_alarms_at_the_rate_asked_for(draw, count, width, factor):
    rates = []
    for seed in range(8 if count < 1000 else 3):
        X = getattr(np.random.default_rng(seed), draw)(size=(count + 10_000, width))
        rates.append(rate(ng.PrototypeDetector(random_state=seed).fit(X[:count]), X[count:]))
    assert 0.01 / factor < np.mean(rates) < 0.01 * factor


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("make", [noise, waves])
def test_frames_raise_false_alarms_at_the_rate_asked_for_on_average(make, causal):
    rates = []
    for seed in range(16):
        detector = ng.SequenceDetector(false_alarm_rate=0.02, causal=causal, random_state=seed)
        X = make(70_000, 1, seed=seed)
        rates.append(rate(detector.fit(X[:20_000]), X[20_000:]))
    assert 0.02 / 1.5 < np.mean(rates) < 0.02 * 1.5


@pytest.mark.parametrize(
    "model",
    [ng.NeuralGas(300), ng.SelfOrganizingMap((5, 5)), ng.MedianNeuralGas(100, metric="cityblock")],
    ids=lambda model: type(model).__name__,
)
def test_a_given_model_is_calibrated_on_rows_that_it_did_not_learn(model):
    detector = ng.PrototypeDetector(model, false_alarm_rate=0.05, random_state=0)
    assert 0.05 / 1.5 < rate(detector.fit(noise(1500, 6)), noise(5000, 6, seed=1)) < 0.05 * 1.5


def test_a_matrix_strings_and_sequences_have_a_detector():
    X, new = noise(300, 3), np.array([[0, 0, 0], [9, 9, 9]])
    detector = ng.PrototypeDetector(ng.RelationalNeuralGas(8), random_state=0).fit(cdist(X, X))
    assert detector.predict(cdist(new, X)).tolist() == [1, -1]
    for refused in (detector.explain, detector.partial_fit):
        with pytest.raises(ValueError, match=r"dissimilarities|vectors"):
            refused(cdist(new, X))
    words = ["".join(np.random.default_rng(seed).choice([*"ab"], 6)) for seed in range(150)]
    model = ng.MedianNeuralGas(8, metric=lambda a, b: sum(map(str.__ne__, a, b, strict=False)))
    detector = ng.PrototypeDetector(model, random_state=0).fit(words)
    assert detector.events([words[0], "zzzzzz"])[["start", "channel"]].tolist() == [(1, -1)]
    detector = ng.PrototypeDetector(ng.MergeNeuralGas(20), random_state=0)
    assert detector.fit(np.split(waves(2000), 10)).predict(waves(50) + 5).max() == -1
    with pytest.raises(ValueError, match="SequenceDetector"):
        detector.fit(waves(200))


def test_a_frozen_model_follows_a_stream_with_its_threshold_alone():
    model = ng.NeuralGas(20, metric="cosine", random_state=0).fit(noise(500, 4))
    detector = ng.PrototypeDetector(FrozenEstimator(model)).partial_fit(noise(6000, 4, seed=1))
    assert_array_equal(detector.score_samples(X := noise(9000, 4, seed=2)), model.score_samples(X))
    assert 0.006 < rate(detector, X) < 0.015
    with pytest.raises(ValueError, match="direction"):
        detector.partial_fit(np.zeros((1, 4)))


def test_outliers_among_the_training_rows_and_broken_relations_are_found():
    X = noise(3000, 1) + 0.1 * noise(3000, 6, seed=1)
    X[:30] = 8 + 0.05 * noise(30, 6)
    X[30:40, 2] = -X[30:40, 2] - np.sign(X[30:40, 2])
    scores = ng.PrototypeDetector(random_state=0).fit(X).score_samples(X)
    assert scores[:40].max() < np.quantile(scores[40:], 0.05)


def test_the_units_of_a_feature_do_not_matter():
    X, units = blobs(500), np.array([1e-6, 1, 1e6, 3])
    one, other = (
        ng.PrototypeDetector(random_state=0).fit(Z).score_samples(Z) for Z in (X, X * units + 5)
    )
    assert_allclose(one, other, rtol=1e-3)


def test_sparse_and_lazy_rows_give_the_dense_answers():
    X = blobs(400).clip(0)
    expected = ng.PrototypeDetector(random_state=0).fit(X)
    for form in (sparse.csr_array(X), da.from_array(X, (150, 4))):
        detector = ng.PrototypeDetector(random_state=0).fit(form)
        for name in ("score_samples", "predict", "explain"):
            assert_allclose(getattr(detector, name)(form), getattr(expected, name)(X))


@pytest.mark.parametrize("model", [None, ng.VectorQuantizer(30)])
def test_explain_names_the_disturbed_feature(model):
    X = noise(3400, 3) @ noise(3, 20, seed=1) / 2 + noise(3400, 20, seed=2)
    culprits = np.arange(400) % 20
    X[np.arange(400), culprits] += 6 * X.std(axis=0)[culprits]
    detector = ng.PrototypeDetector(model, random_state=0).fit(X[400:])
    assert np.mean(detector.explain(X[:400]).argmax(axis=1) == culprits) >= 0.95


def disturb(X, fault, channel):
    match fault:
        case "spike":
            X[500, channel] += 3
        case "level":
            X[470:530, channel] += 1
        case "noise":
            X[450:550, channel] += 0.4 * noise(100)
        case "beat":
            X[480:520, channel] = X[480:520, channel][::-1]
            X[490:510, channel] = abs(X[490:510, channel]) - 0.5


@pytest.mark.parametrize("fault", ["spike", "level", "noise", "beat"])
def test_each_kind_of_fault_is_found_and_its_channel_named(fault):
    normal = waves(7000, 20)
    detector = ng.SequenceDetector(random_state=0).fit(normal[:6000])
    for channel in range(20):
        disturb(X := normal[6000:].copy(), fault, channel)
        event = max(detector.events(X), key=lambda event: event.strength)
        assert event.start <= 500 < event.stop
        assert event.channel == channel


def test_flags_constants_and_gaps_are_ordinary():
    random = np.random.default_rng(0)
    X = np.column_stack(
        [waves(30_000, 2), random.random(30_000) < 0.002, np.ones(30_000), np.full(30_000, np.nan)]
    )
    X[::2, 1] = np.nan
    detector, new = ng.SequenceDetector(random_state=0).fit(X[:20_000]), X[20_000:]
    new[random.random(len(new)) < 0.1, 0] = np.nan
    new[3000:3700] = np.nan
    assert rate(detector, new) < 0.02
    new[6000:6050, 3], new[8000:8040, 0] = 1.01, 2
    assert detector.explain(new)[[6025, 8020]].argmax(axis=1).tolist() == [3, 0]
    assert detector.predict(new)[[6025, 8020]].tolist() == [-1, -1]


def test_a_noiseless_signal_is_normal_at_every_phase():
    X = np.tile(np.arange(32.0), 300)
    detector = ng.SequenceDetector(random_state=0).fit(X[:8000])
    assert max(rate(detector, X[shift:]) for shift in range(5)) < 0.02


def test_several_recordings_are_all_normal_and_their_seams_are_not():
    recordings = [waves(1500, seed=seed)[:, 0] + 10 * (seed % 2) for seed in range(8)]
    detector = ng.SequenceDetector(random_state=0).fit(recordings[:6])
    assert np.mean(np.concatenate(detector.predict(recordings[6:])) < 0) < 0.05
    assert detector.predict(np.concatenate(recordings[6:]))[1500] == -1


def test_a_score_depends_only_on_nearby_frames():
    detector, X = ng.SequenceDetector(random_state=0).fit(waves(3000)), waves(20_000, seed=1)
    before = detector.score_samples(X)
    X[10_000:] *= 50
    assert_array_equal(detector.score_samples(X)[:9744], before[:9744])
    assert_array_equal(detector.score_samples(X[4096:9000])[300:-300], before[4396:8700])


def test_causal_scores_are_the_same_in_pieces_and_across_a_save(tmp_path):
    detector, X = (
        ng.SequenceDetector(causal=True, random_state=0).fit(waves(3000, 2)),
        waves(9000, 2, 1),
    )
    X[noise(9000, 2) > 1] = np.nan
    whole, pieces = detector.score_samples(X), []
    for number, piece in enumerate(np.split(X, [1, 2, 17, 300, 301, 2000, 2003, 7001])):
        pieces.append(detector.score_samples(piece, continue_context=True))
        detector.save(tmp_path / f"{number}")
        detector = ng.load(tmp_path / f"{number}")
    assert_array_equal(np.concatenate(pieces), whole)


def test_pieces_need_a_causal_detector_and_short_series_are_refused():
    detector = ng.SequenceDetector().fit(waves(500))
    for options in ({}, {"continue_context": True}):
        with pytest.raises(ValueError, match="causal=True"):
            detector.predict(waves(3), **options)
    with pytest.raises(ValueError, match="shorter window_sizes"):
        ng.SequenceDetector(window_sizes=200).fit(waves(500))


@both
def test_a_drift_is_learned_and_a_short_anomaly_is_not(kind):
    X = noise(90_000, 3)
    X[:, 0] += np.clip((np.arange(len(X)) - 8000) / 3000, 0, 8)
    X[70_000:70_200, 1] += 7
    detector = kind(random_state=0).fit(X[:8000])
    assert rate(detector, X[60_000:69_000]) > 0.9
    size = len(detector.partial_fit(X[8000:30_000])._state.memory.values)
    detector.partial_fit(X[30_000:73_000])
    assert len(detector._state.memory.values) == size
    assert rate(detector, X[73_000:]) < 0.04
    assert rate(detector, X[70_000:70_200]) > 0.95


@both
def test_a_stream_gives_the_same_bits_however_it_is_cut_or_saved(kind, tmp_path):
    X = waves(3000, 2)
    whole, cut = kind(random_state=0).partial_fit(X), kind(random_state=0)
    for piece in np.split(X, [1, 2, 40, 1000, 1001, 2500]):
        cut.partial_fit(piece).save(tmp_path / "detector")
        cut = ng.load(tmp_path / "detector")
    assert cut.offset_ == whole.offset_
    assert_array_equal(cut.score_samples(X), whole.score_samples(X))
    before = copy.deepcopy(cut)
    with pytest.raises(ValueError, match="inf"):
        cut.partial_fit(np.vstack([X, [0, np.inf]]))
    assert cut.partial_fit(X).offset_ == before.partial_fit(X).offset_


@both
def test_answers_keep_the_time_index_and_the_names(kind):
    times = pd.date_range("2026-01-01", periods=4000, freq="min", tz="UTC")
    frame = pd.DataFrame(waves(4000, 2), times, ["flow", "heat"])
    frame.iloc[3500:3510, 1] = 9
    detector = kind(random_state=0).fit(frame[:3000])
    assert detector.score_samples(frame).index.equals(times)
    assert detector.explain(frame).loc[times[3505]].idxmax() == "heat"
    events = detector.events(frame)
    assert events.loc[events.strength.idxmax()].channel == "heat"
    spans = [frame.loc[start:stop].index for start, stop in events[["start", "stop"]].to_numpy()]
    assert spans[0].append(spans[1:]).equals(times[detector.predict(frame) < 0])
    assert "heat" in detector.events(pl.from_pandas(frame))["channel"]
    single = kind(random_state=0).fit(frame.heat[:3000])
    assert single.predict(frame.heat)[times[3505]] == -1
    assert list(single.events(frame.heat[100:130]).columns) == list(events.columns)


@both
def test_the_plot_shows_the_threshold_and_each_event(kind):
    import matplotlib.pyplot as plt

    frame = pd.DataFrame(
        waves(20_000, 8), pd.date_range("2026", periods=20_000, freq="s")
    ).add_prefix("$")
    frame.iloc[19_000, 7] = 9
    detector = kind(random_state=0).fit(frame[:4000])
    upper, lower = ng.plot.alarms(detector, frame)
    upper.figure.canvas.draw()
    assert "$7" in [label.get_text() for label in upper.get_yticklabels()]
    assert lower.lines[0].get_ydata().min() == detector.score_samples(frame).min()
    assert lower.lines[1].get_ydata()[0] == detector.offset_
    assert len(upper.collections[0].get_paths()) == len(detector.events(frame))
    plt.close(upper.figure)


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory")
def test_ten_million_frames_need_memory_only_for_their_scores():
    work = "model.fit(X).score_samples(X)"
    assert (
        extra_megabytes(ng.SequenceDetector(), "random.random((10_000_000, 1), 'f4')", work)
        < 40 + 25
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model",
    [
        ng.VectorQuantizer(20),
        ng.GrowingNeuralGas(20),
        ng.SelfOrganizingMap((4, 4), missing="ignore"),
    ],
)
def test_a_stream_that_trains_a_given_model_does_not_depend_on_its_cuts(model):
    X = pd.DataFrame(waves(700, 2), columns=["a", "b"])
    whole, cut = (ng.PrototypeDetector(model, random_state=0) for _ in range(2))
    for start, stop in [(0, 1), (1, 40), (40, 700)]:
        cut.partial_fit(X[start:stop])
    assert cut.offset_ == whole.partial_fit(X).offset_
    assert_array_equal(cut.score_samples(X), whole.score_samples(X))
    assert rate(cut, X) < 0.05


def test_a_model_without_plain_vectors_refuses_a_stream_at_once():
    with pytest.raises(ValueError, match="needs plain vectors"):
        ng.PrototypeDetector(ng.MergeNeuralGas(5)).partial_fit([waves(50), waves(50)])


@both
def test_a_second_trainer_is_refused(kind):
    detector = kind(random_state=0).partial_fit(waves(100))

    class Meddling:
        def __array__(self, *_, **__):
            return detector.partial_fit(waves(1))

    with pytest.raises(RuntimeError, match="already training"):
        detector.partial_fit(Meddling())
