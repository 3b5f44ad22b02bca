"""Repeatable, lean and polite: what holds for every model."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from support import MODELS, assert_same_state, blobs, extra_megabytes, seeds, widths

import neuralgas as ng

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or forks")


@pytest.mark.parametrize("width", [3, 20])
def test_the_number_of_threads_changes_no_bit(make, width):
    X = blobs(60_000, width, dtype=np.float32)
    one, many = (make(n_threads=n_threads).fit(X) for n_threads in (1, 5))
    assert_same_state(one, many)
    assert_array_equal(one.labels_, many.labels_)
    assert one.quantization_error(X) == many.quantization_error(X)


@settings(max_examples=25)
@given(widths, seeds, st.sets(st.integers(1, 1499), max_size=8), st.sampled_from(["f4", "f8"]))
def test_a_stream_can_be_cut_and_saved_anywhere(make, tmp_path, width, seed, cuts, dtype):
    X = blobs(1500, width, seed, dtype)
    model = make()
    for number, piece in enumerate(np.split(X, sorted(cuts))):
        model.partial_fit(piece)
        if number % 3 == 0:
            model.save(tmp_path / "model")
            model = ng.load(tmp_path / "model")
        elif number % 3 == 1:
            model = pickle.loads(pickle.dumps(model))
    assert_same_state(model, make().partial_fit(X))


def test_the_seed_decides_the_model(make):
    X = blobs()
    model = make().fit(X)
    assert_same_state(clone(model).fit(X), model)
    assert_same_state(make().partial_fit(X + 1).fit(X), model)
    for generator in (np.random.default_rng, np.random.RandomState):
        assert_same_state(*(make(random_state=generator(1)).fit(X) for _ in range(2)))


def test_numpys_global_generator_is_untouched(make):
    before = np.random.get_state()  # noqa: NPY002
    make(random_state=None).fit(blobs())
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def test_partial_fit_drops_stale_labels(make):
    assert not hasattr(make().fit(blobs()).partial_fit(blobs(1)), "labels_")


@pytest.mark.parametrize("width", [3, 20])
def test_small_float32_steps_far_from_the_origin_are_not_lost(make, width):
    X = (10_000 + 0.003 * blobs(3000, width)).astype(np.float32)
    single, double = make().partial_fit(X), make().partial_fit(X.astype(np.float64))
    assert single.quantization_error(X) < 1.05 * double.quantization_error(X)


def test_a_read_only_memory_map_works(make, tmp_path):
    X = blobs(dtype=np.float32)
    np.save(tmp_path / "X.npy", X)
    assert_same_state(make().fit(np.load(tmp_path / "X.npy", mmap_mode="r")), make().fit(X))


@linux_only
@pytest.mark.parametrize("shape", ["(400_000, 100), 'f4')", "(100, 400_000), 'f4').T"])
def test_160_megabytes_of_rows_are_not_copied(make, shape):
    work = "model.fit(X).predict(X), model.quantization_error(X), model.topographic_error(X)"
    assert extra_megabytes(make(n_epochs=1), f"random.random({shape}", work) < 40


@linux_only
@pytest.mark.parametrize("option", [{"edge_aging": "all"}, {"utility_ratio": 3}])
@pytest.mark.parametrize("width", [3, 12])
def test_an_endless_stream_needs_constant_memory(option, width):
    model = ng.GrowingNeuralGas(500, insertion_period=5, **option)
    work = "for drift in range(300): model.partial_fit(X + drift)"
    assert extra_megabytes(model, f"random.random((10_000, {width}))", work) < 8


class Alarm(BaseException):
    pass


@linux_only
@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict"])
def test_a_signal_stops_a_long_call_and_leaves_a_usable_model(make, method):
    def handler(*_):
        if method != "fit":
            model.predict(X[:5])
        raise Alarm

    X = blobs(3000, 500)
    model = make().fit(X)
    # A view of overlapping rows: long work in little memory.
    endless = np.lib.stride_tricks.sliding_window_view(blobs(30_000_000, 1).ravel(), 500)
    previous = signal.signal(signal.SIGUSR1, handler)
    # The timer is a Python thread, so it only fires if the GIL is released.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    try:
        with pytest.raises(Alarm) as caught:
            getattr(model, method)(endless)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert "neuralgas" in str(caught.traceback[-2].path)
    assert_array_equal(model.predict(X), model.transform(X).argmin(axis=1))


@linux_only
def test_an_interrupted_stream_keeps_the_rows_it_has_learned():
    X, model = blobs(3_000_000, 2), ng.GrowingNeuralGas(3000, insertion_period=1)
    model.partial_fit(X[:2])

    def interrupt_once_started():
        while model.n_steps_ == 0:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_once_started).start()
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X[2:])
    assert 0 < model.n_steps_ < len(X) - 2
    assert_same_state(model, clone(model).partial_fit(X[: model.n_steps_ + 2]))


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads_after_its_parent_did(make):
    X = blobs(100_000)
    model = make(n_threads=3).fit(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_state(pool.apply_async(clone(model).fit, (X,)).get(timeout=60), model)


def test_threads_can_predict_while_another_trains(make):
    X = blobs(100_000)
    model = make().partial_fit(X)
    with ThreadPoolExecutor(4) as pool:
        training = pool.submit(model.partial_fit, X)
        scores = list(pool.map(model.score, [X] * 8))
        training.result()
    assert np.isfinite(scores).all()
    assert_same_state(model, make().partial_fit(X).partial_fit(X))


def test_the_callback_sees_each_epoch_and_can_stop(make):
    X, seen = blobs(), []

    def stop_after_three(model):
        seen.append(model.predict(X))
        return np.bool_(len(seen) == 3)

    model = make(callback=stop_after_three).fit(X)
    assert model.n_epochs_ == len(seen) == 3
    assert_array_equal(seen[-1], model.labels_)


def test_only_verbose_draws_a_bar(make, capsys):
    make().fit(blobs())
    assert capsys.readouterr() == ("", "")
    make(verbose=True).fit(blobs())
    assert "100%" in capsys.readouterr().err


@linux_only
def test_a_large_map_of_seven_million_rows_needs_little_memory():
    work = "model.fit(X).predict(X), model.quantization_error(X), model.topographic_error(X)"
    model = ng.SelfOrganizingMap((115, 115), n_epochs=2)
    assert extra_megabytes(model, "random.random((7_000_000, 6), 'f4')", work) < 300


def test_fits_in_threads_leave_blas_as_it_was():
    from threadpoolctl import threadpool_info, threadpool_limits

    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda seed: MODELS["som"]().fit(blobs(300, 60, seed)), range(40)))
        assert threadpool_info() == before


def test_landmarks_do_not_depend_on_blas_threads():
    from threadpoolctl import threadpool_limits

    model = ng.RelationalNeuralGas(
        30, metric="cityblock", n_landmarks=300, n_epochs=3, random_state=0
    )
    with threadpool_limits(1):
        alone = clone(model).fit(blobs(1500))
    with threadpool_limits(2):
        assert_same_state(model.fit(blobs(1500)), alone)


@contextmanager
def streaming(model):
    """Another thread keeps training the model, and its nodes keep coming and going."""
    X, has_ended = blobs(20_000), threading.Event()
    model.partial_fit(X)

    def train():
        for shift in itertools.takewhile(lambda _: not has_ended.is_set(), itertools.count()):
            model.partial_fit(X + 30 * shift)

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train)
        try:
            yield model
        finally:
            has_ended.set()
        training.result()


@pytest.mark.parametrize("winner_rate", [None, 0.05])
def test_views_of_a_model_hold_while_it_trains(winner_rate):
    with streaming(ng.GrowingNeuralGas(60, edge_aging="all", winner_rate=winner_rate)) as model:
        for _ in range(40):
            assert np.isfinite(model.project(blobs(50))).all()
            assert model.embedding().shape[1] == 2
            graph = model.graph()
            assert graph.edges.max() < len(graph.prototypes)
            model.u_matrix(), model.to_networkx(), model.topographic_error(blobs(50))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_during_training_can_train():
    with streaming(ng.NeuralGas(60)) as model:
        for _ in range(10):
            child = multiprocessing.get_context("fork").Process(
                target=model.partial_fit, args=[blobs()], daemon=True
            )
            child.start()
            child.join(60)
            assert child.exitcode == 0
