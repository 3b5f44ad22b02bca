"""The faults of this field, and the promises, on every estimator."""

import copy
import json
import mmap
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pytest
from everyone import ESTIMATORS, answers, fit, takes_sequences
from files import members
from forms import FORMS, NAMES
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone, is_classifier, is_outlier_detector
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from support import blobs, extra_megabytes, with_gaps

import neuralgas as ng
from neuralgas._common import blas
from neuralgas._common.parameters import RULES
from neuralgas._models.access import prototypes_of

SERIES = ng.SequenceClassifier | ng.SequenceFeatures
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="forks, or limits memory")


@pytest.fixture(params=ESTIMATORS)
def make(request):
    return ESTIMATORS[request.param]


def having(make, **options):
    """The estimator with these parameters, on itself or on its model."""
    estimator = make()
    names = {name.removeprefix("model__"): name for name in estimator.get_params()}
    if not options.keys() <= names.keys():
        pytest.skip(f"it has no {', '.join(options)}")
    return estimator.set_params(**{names[name]: value for name, value in options.items()})


def test_no_estimator_is_left_out():
    members = {name: getattr(ng, name) for name in ng.__all__}
    estimators = {
        n for n, m in members.items() if isinstance(m, type) and issubclass(m, BaseEstimator)
    }
    assert estimators - ESTIMATORS.keys() == {"SequenceScaler", "SymbolEncoder"}


def test_no_estimator_is_deeper_than_four_classes(make):
    ours = [kind for kind in type(make()).__mro__ if kind.__module__.startswith("neuralgas")]
    assert 2 <= len(ours) <= 4


def test_a_pickle_names_only_public_classes_and_holds_what_a_file_does(make, tmp_path):
    estimator = fit(make(), blobs(120))
    assert b"neuralgas." not in pickle.dumps(estimator)
    estimator.save(tmp_path / "model")
    header, pickled = (
        json.loads(members(tmp_path / "model")["header.json"]),
        estimator.__getstate__(),
    )
    in_file, in_pickle = header["model"][type(estimator).__name__], pickled["model"]["dict"]
    assert header["version"] == pickled["version"]
    for part in ("parameters", "attributes"):
        assert in_file[part]["dict"].keys() == in_pickle[part]["dict"].keys()
    assert [*(in_file["state"] or ())] == [*(in_pickle["state"] or ())]


def test_shares_divide_each_row_among_its_nearest_prototypes(make):
    model, X = fit(make(), blobs(120)), blobs(50, seed=1)
    if not hasattr(model, "nearest_prototypes"):
        pytest.skip("it is no model")
    prototypes, (distances, indices) = prototypes_of(model), model.nearest_prototypes(X, 3)
    expected = np.zeros((50, model.n_prototypes_))
    np.put_along_axis(expected, indices, distances**-2, axis=1)
    table = prototypes.shares(prototypes.read(X), 3, 2).table()
    assert_allclose(table.toarray(), expected / expected.sum(axis=1, keepdims=True))


def test_no_parameter_goes_unchecked(make):
    estimator = make()
    without_rule = estimator.get_params(deep=False).keys() - (RULES | estimator._own_rules).keys()
    assert without_rule <= {"init", "first_context"}


@pytest.mark.parametrize("form", FORMS)
def test_untidy_input_gives_the_clean_result(make, form):
    X = np.round(30 * blobs(120))
    X[:, 0], X[:, 1] = X[:, 0] > 0, X[:, 1] // 4
    untidy = FORMS[form](X)
    assert_allclose(answers(fit(make(), untidy), untidy), answers(fit(make(), X), X), atol=1e-9)


def test_columns_are_checked_and_text_is_named(make):
    frame = pd.DataFrame(blobs(120), columns=NAMES)
    with pytest.raises(ValueError, match="same order"):
        answers(fit(make(), frame), frame[NAMES[::-1]])
    with pytest.raises(ValueError, match="Column 'b' holds"):
        fit(make(), frame.assign(b="tall"))
    # polars would turn dates beside floats into numbers.
    dated = pl.DataFrame(frame.to_dict("list")).with_columns(b=date(2020, 1, 1))
    with pytest.raises(ValueError, match="Column 'b' holds"):
        answers(fit(make(), frame), dated)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_value_is_located_and_changes_nothing(make, value):
    if np.isnan(value) and get_tags(make()).input_tags.allow_nan:
        pytest.skip("NaN is a missing value")
    X = blobs(120)
    estimator, spoiled = fit(make(), X), X.copy()
    before, spoiled[41, 2] = answers(estimator, X), value
    for call in (fit, answers):
        with pytest.raises(ValueError, match=r"(row 41|frame 41 of sequence 0), column 2"):
            call(estimator, spoiled)
    assert_array_equal(answers(estimator, X), before)


def test_an_unfitted_estimator_says_so(make, tmp_path):
    for call in (lambda: answers(make(), blobs(10)), lambda: make().save(tmp_path / "model")):
        with pytest.raises(NotFittedError):
            call()


def test_labels_are_the_predictions(make):
    estimator = fit(make(), X := blobs(120))
    fitted = estimator if hasattr(estimator, "labels_") else getattr(estimator, "model_", None)
    if not hasattr(fitted, "labels_") or not hasattr(estimator, "predict"):
        pytest.skip("it has no labels")
    assert_array_equal(fitted.labels_, fitted.predict(X))


@pytest.mark.parametrize("options", [{"n_epochs": 1}, {"radius": (2, 1e-300)}, {"lattice": (9, 9)}])
def test_hard_schedules_and_sizes_stay_finite(make, options):
    estimator, X = having(make, **options), blobs(20)
    if "lattice" in options and isinstance(estimator, ng.MedianSOM):
        with pytest.raises(ValueError, match="20"):
            fit(estimator, X)
    else:
        assert np.isfinite(answers(fit(estimator, X), X)).all()


@pytest.mark.parametrize("n_distinct", [1, 3, 120])
def test_equal_and_sorted_rows_give_a_sound_model(make, n_distinct):
    X = np.sort(blobs(n_distinct), axis=0).repeat(120 // n_distinct, axis=0)
    assert np.isfinite(answers(fit(make(), X), X)).all()


@pytest.mark.parametrize("scale", [2.0**-66, 2.0**66])
def test_extreme_scales_give_the_same_winners_or_a_refusal(make, scale):
    X = blobs(120)
    expected = answers(fit(make(), X), X)[:, 0]
    assert_array_equal(answers(fit(make(), X * scale), X * scale)[:, 0], expected)
    if (
        takes_sequences(make()) and get_tags(make()).input_tags.allow_nan
    ):  # windows are standardized in float64
        single = (X * scale).astype(np.float32)
        assert_array_equal(answers(fit(make(), single), single)[:, 0], expected)
        return
    with pytest.raises(ValueError, match="Rescale"):
        fit(make(), (X * scale).astype(np.float32))


def test_float32_far_from_the_origin_finds_the_winners_of_float64(make):
    X = (10_000 + 0.01 * blobs(120)).astype(np.float32)
    estimator = fit(make(), X)
    if isinstance(estimator, ng.PrototypeEmbedding | ng.PrototypeRegressor):
        estimator = estimator.model_
    single, double = (answers(estimator, X.astype(dtype))[:, 0] for dtype in ("f4", "f8"))
    # A context is rounded to the frames' precision, so it may tip a near tie.
    assert np.mean(single == double) >= (0.9 if hasattr(estimator, "merge_weight") else 1)


def test_every_copy_gives_the_same_bits(make, tmp_path):
    np.save(tmp_path / "X.npy", X := blobs(120, dtype=np.float32))
    state = np.random.get_state()  # noqa: NPY002
    estimator = fit(make(), X)
    estimator.save(tmp_path / "model")
    copies = [pickle.loads(pickle.dumps(estimator)), copy.deepcopy(estimator)]
    copies += [ng.load(tmp_path / "model"), fit(clone(estimator), np.load(tmp_path / "X.npy", "r"))]
    for _ in range(2):
        for other in copies:
            assert_array_equal(answers(other, X), answers(estimator, X))
        for learner in (estimator, *copies):
            getattr(learner, "partial_fit", len)(X)
    np.testing.assert_equal(np.random.get_state(), state)  # noqa: NPY002
    assert_array_equal(X, np.load(tmp_path / "X.npy"))


def threaded_work(estimator):
    """The answers after a fit, both large enough to share out, and the threads that they start."""
    # OpenBLAS ends its threads at any fork. Setting its limit starts them again, before the count.
    with blas.single_threaded():
        before = set(os.listdir("/proc/self/task"))
    X = blobs(120_000, 12)
    training = X[
        : 30_000 if hasattr(estimator, "tol") and not hasattr(estimator, "patch_size") else 1500
    ]
    found = answers(
        fit(estimator, training), np.array_split(X, 60) if takes_sequences(estimator) else X
    )
    return found, len(set(os.listdir("/proc/self/task")) - before)


def in_a_new_thread(work, *arguments):
    """Each calling thread has its own pool, so a new one must start its helpers."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


@linux_only
def test_threads_change_no_bit(make):
    one, many = (in_a_new_thread(threaded_work, having(make, n_threads=n)) for n in (1, 5))
    assert (one[1], many[1]) == (0, 4)
    assert_array_equal(one[0], many[0])


def test_many_threads_can_ask_at_once(make):
    estimator = fit(make(), X := blobs(600))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(answers, [estimator] * 8, [X] * 8)), [answers(estimator, X)] * 8
        )


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent(make):
    estimator = having(make, n_threads=3)
    parent, _ = threaded_work(clone(estimator))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child, n_started = pool.apply_async(threaded_work, (estimator,)).get(timeout=60)
    assert n_started >= 2
    assert_array_equal(child, parent)


class Alarm(BaseException):
    pass


@linux_only
def test_a_signal_stops_a_long_fit_and_leaves_the_old_model(make):
    def handler(*_):
        raise Alarm

    estimator = fit(make(), X := blobs(120))
    before, given = answers(estimator, X), estimator.get_params()
    # Each of these makes a fit take far longer than the timer.
    endless = {"n_epochs": 10**9, "model__n_epochs": 10**9, "n_units": 3000, "n_clusters": 9000}
    endless = {name: value for name, value in endless.items() if name in given}
    if isinstance(estimator, ng.VectorQuantizer):
        endless["mode"] = "online"  # k-means would stop at its fixed point
    if given.get("model", 0) is None and "n_clusters" not in given:
        endless["model"] = ng.GrowingNeuralGas(n_epochs=10**9)
    if isinstance(estimator, ng.SequenceDetector):
        endless["window_sizes"] = range(2, 400)
    previous = signal.signal(signal.SIGUSR1, handler)
    # The timer is a Python thread, so it only fires if the GIL is released.
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGUSR1))
    try:
        estimator.set_params(**endless, **{name: 0 for name in given if name.endswith("tol")})
        timer.start()
        with pytest.raises(Alarm):
            fit(
                estimator,
                blobs(400_000 if "n_clusters" in given or isinstance(estimator, SERIES) else 2000),
            )
    finally:
        timer.cancel()
        signal.signal(signal.SIGUSR1, previous)
    assert_array_equal(answers(estimator.set_params(**given), X), before)


@linux_only
def test_64_megabytes_of_rows_are_not_copied(make):
    estimator = make()
    frugal = {"n_epochs": 1, "model__n_epochs": 1, "patch_size": 50}
    estimator.set_params(**{n: v for n, v in frugal.items() if n in estimator.get_params()})
    shape, labels = "(16_000, 1000)", "None"
    if isinstance(estimator, ng.PrototypeClustering | ng.PrototypeEmbedding):
        estimator.set_params(model=ng.GrowingNeuralGas(20, n_epochs=1))
        shape = "(500_000, 32)"
    elif is_outlier_detector(estimator):
        shape = "(1_000_000, 16)" if hasattr(estimator, "model") else "(2_000_000, 8)"
    elif isinstance(estimator, SERIES):
        shape, labels = "(40, 4000, 100)", "np.arange(len(X)) % 2"
    elif getattr(estimator, "model", 0) is None:
        shape, labels = "(250_000, 64)", "X[:, 0] > 0.5"
        estimator.set_params(model=ng.NeuralGas(20, n_epochs=1))
    elif is_classifier(estimator):
        is_reservoir = isinstance(estimator, ng.ReservoirClassifier)
        shape, labels = "(160, 100, 1000)" if is_reservoir else shape, "np.arange(len(X)) % 2"
    query = "predict" if hasattr(estimator, "predict") else "transform"
    work = f"model.fit(X, {labels}).{query}(X)"
    assert extra_megabytes(estimator, f"random.random({shape}, 'f4')", work) < 48


def test_float32_stays_float32_and_the_rest_becomes_float64(make):
    if not hasattr(make(), "transform"):
        pytest.skip("it gives no distances")
    for given, kept in [("f4", "f4"), ("f2", "f8"), ("i4", "f8")]:
        estimator = fit(make(), X := (9 * blobs(120)).astype(given))
        assert estimator.transform(X).dtype == kept
        assert getattr(estimator, "score_samples", estimator.transform)(X).dtype == kept
        assert getattr(estimator, "prototypes_", X.astype(kept)).dtype == kept


def test_gaps_are_measured_around_and_filled(make):
    estimator, X = having(make, missing="ignore"), blobs(2000, 12)
    gaps = with_gaps(X)
    fit(estimator, gaps)
    model, is_gap = getattr(estimator, "model_", estimator), np.isnan(gaps)
    filled = model.impute(gaps)
    assert_array_equal(filled, np.where(is_gap, model.prototypes_[model.predict(gaps)], X))
    # Incomplete rows do not look more ordinary than complete ones.
    assert model.quantization_error(gaps) > 0.93 * model.quantization_error(X)


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_one_metric_serves_fit_predict_and_both_errors(make, metric):
    name = metric.replace("manhattan", "cityblock")
    estimator = having(make, metric=name if hasattr(make(), "patch_size") else metric)
    model = getattr(fit(estimator, X := blobs(120)), "model_", estimator)
    if hasattr(model, "coefficients_"):
        A, D = model.coefficients_, cdist(X, X, name) ** 2
        table = D @ A.T - np.diag(A @ D @ A.T) / 2
        lengths = np.sqrt(table.clip(0))
    else:
        points = X[model.exemplars_] if hasattr(model, "exemplars_") else model.prototypes_
        table = lengths = cdist(X, points, name)
    first, second = np.argsort(table, axis=1)[:, :2].T
    assert_array_equal(model.labels_, first)
    assert_allclose(model.quantization_error(X), lengths.min(axis=1).mean())
    linked = {frozenset(edge) for edge in prototypes_of(model).adjacent_pairs.tolist()}
    unlinked = [{a, b} not in linked for a, b in zip(first, second, strict=True)]
    assert_allclose(model.topographic_error(X), np.mean(unlinked))


@pytest.mark.parametrize("lattice", [ng.HexagonalLattice(11, 7), ng.HexagonalLattice(10, 7, True)])
def test_one_lattice_serves_the_edges_and_the_u_matrix(make, lattice):
    model = fit(having(make, lattice=lattice), blobs(300))
    is_neighbor = np.isclose(lattice.distances(), 1)
    assert is_neighbor.sum(axis=1).max() == 6
    assert_array_equal(model.edges_, np.argwhere(np.triu(is_neighbor)))
    means = np.mean(model.prototype_distances(), axis=1, where=is_neighbor)
    assert_allclose(model.u_matrix(), means.reshape(lattice.shape))


def test_a_stream_can_be_cut_into_single_rows(make):
    if not hasattr(make(), "partial_fit"):
        pytest.skip("it learns no stream")
    X, cut = blobs(150), make()
    for row in X:
        cut.partial_fit(row[None])
    assert_array_equal(answers(cut, X), answers(make().partial_fit(X), X))


def test_indices_stay_compact_after_deletions(make):
    if not hasattr(make(), "max_nodes"):
        pytest.skip("it deletes nothing")
    model = make(max_edge_age=1, insertion_period=5).partial_fit(X := blobs(2000))
    count = len(model.prototypes_)
    assert model.node_ids_.max() >= count
    assert {*model.edges_.ravel()} == {*model.to_networkx()} == {*range(count)}
    assert {*model.predict(X)} <= {*range(count)}


def test_a_second_trainer_is_refused(make):
    def train_from_another_thread(model):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(model.fit, blobs()).result()

    with pytest.raises(RuntimeError, match="already training"):
        fit(having(make, callback=train_from_another_thread), blobs(120))


def test_a_truncated_file_is_refused_and_a_failed_save_loses_nothing(make, tmp_path, monkeypatch):
    estimator, path = fit(make(), blobs(120)), tmp_path / "model"
    estimator.save(path)
    whole = path.read_bytes()
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError("The disk is full.")))
    with pytest.raises(OSError, match="full"):
        fit(estimator, blobs(120, seed=1)).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]
    path.write_bytes(whole[:-30])
    with pytest.raises(ValueError, match="Cannot load"):
        ng.load(path)


def test_an_absurd_size_is_refused_by_name(make):
    estimator = make()
    sizes = ("n_prototypes", "max_nodes", "lattice", "n_units", "n_clusters", "window_sizes")
    if isinstance(estimator, SERIES):
        pytest.skip("it has no size")
    if getattr(estimator, "model", 0) is None and not hasattr(estimator, "n_clusters"):
        estimator.set_params(model=ng.NeuralGas())
    name = next(name for name in estimator.get_params() if name.endswith(sizes))
    with pytest.raises(ValueError, match=r"1,000,000|5,000"):
        fit(
            estimator.set_params(**{name: (10**6, 10**6) if name == "lattice" else 10**12}), blobs()
        )


def outcome_under_a_cap(estimator, shape):
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**31,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 60,) * 2)
    try:
        fit(estimator, np.random.default_rng(0).random(shape, np.float32))
    except (ValueError, MemoryError) as error:
        return str(error)
    return "fitted"


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("estimator", "shape", "outcome"),
    [
        (ng.SelfOrganizingMap((1000, 1000), n_epochs=1), (100, 2), "fitted"),
        (ng.NeuralGas(1_000_000, n_epochs=1, init="sample", radius=1), (100, 2), "fitted"),
        (ng.GrowingNeuralGas(1_000_000), (100, 2), "fitted"),
        (ng.MergeSOM((1000, 1000), n_epochs=1), (20, 2), "fitted"),
        (ng.SelfOrganizingMap((4, 4)), (56, 186_480), "fitted"),
        (ng.RecursiveSOM((107, 108), n_epochs=1), (4, 2), "fitted"),
        (ng.RecursiveSOM((108, 108)), (4, 2), "fewer units"),
        (ng.SelfOrganizingMap((1000, 1000)), (100, 200), "limit"),
        (ng.MergeNeuralGas(1_000_000, max_children=64), (100, 100), "limit"),
        (ng.GrowingNeuralGas(1_000_000, insertion_period=1), (3000, 5000), "limit"),
        (ng.RelationalNeuralGas(metric="euclidean"), (60_000, 2), "50,000"),
        (ng.RelationalSOM((1000, 1000), metric="euclidean"), (100, 2), "limit"),
        (ng.RelationalNeuralGas(1_000_000, metric="euclidean"), (100, 2), "limit"),
    ],
    ids=lambda value: type(value).__name__ if isinstance(value, BaseEstimator) else str(value),
)
def test_at_the_limits_two_gigabytes_suffice_and_beyond_them_it_refuses(estimator, shape, outcome):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert outcome in pool.apply_async(outcome_under_a_cap, (estimator, shape)).get(timeout=90)


def blank_pages(n_rows, n_columns):
    """float32 zeros that take no memory until they are written."""
    no_reserve = 0x4000
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve
    return np.ndarray((n_rows, n_columns), np.float32, mmap.mmap(-1, 4 * n_rows * n_columns, flags))


@linux_only
@pytest.mark.parametrize(
    "estimator",
    [
        ng.VectorQuantizer(2, n_epochs=1),
        ng.GrowingNeuralGas(2, n_epochs=1),
        ng.MergeNeuralGas(2, n_epochs=1, input_weight=1),
        ng.RelationalNeuralGas(2, n_epochs=1, radius=0, init=[0, 1]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_offsets_beyond_2_to_the_31_reach_the_right_row(estimator):
    X = blank_pages(2**21 + 10, 2**10)
    X[-3, 0] = 1
    points = np.arange(2**10)[:, None] % 2 * np.eye(1, 2**10, dtype=np.float32)
    if isinstance(estimator, ng.RelationalNeuralGas):
        estimator.fit(cdist(points[:, :1], points[:, :1]))
        X[-3] = 1 - points[:, 0]
    else:
        estimator.set_params(init=points[:2]).fit(points)
    assert np.flatnonzero(estimator.predict(X)).tolist() == [len(X) - 3]
