"""The faults of this field, and the promises, on every estimator."""

import copy
import multiprocessing
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from everyone import ESTIMATORS, answers, fit
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from support import blobs
from test_input import FORMS, NAMES

import neuralgas as ng

FILES = Path(__file__).parent / "format_1"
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


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_value_is_located_and_changes_nothing(make, value):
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
    if fitted is None:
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
    with pytest.raises(ValueError, match="Rescale"):
        fit(make(), (X * scale).astype(np.float32))


def test_float32_far_from_the_origin_finds_the_winners_of_float64(make):
    X = (10_000 + 0.01 * blobs(120)).astype(np.float32)
    estimator = fit(make(), X)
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


def test_threads_change_no_bit(make):
    X = blobs(1500)
    one, many = (answers(fit(having(make, n_threads=n), X), X) for n in (1, 5))
    assert_array_equal(one, many)


def test_many_threads_can_ask_at_once(make):
    estimator = fit(make(), X := blobs(600))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(answers, [estimator] * 8, [X] * 8)), [answers(estimator, X)] * 8
        )


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent(make):
    estimator = fit(make(), X := blobs(1500))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child = pool.apply_async(fit, (make(), X)).get(timeout=60)
    assert_array_equal(answers(child, X), answers(estimator, X))


def test_an_absurd_size_is_refused_by_name(make):
    estimator = make()
    sizes = ("n_prototypes", "max_nodes", "lattice", "n_units", "n_clusters")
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


def test_more_than_2_to_the_31_values():
    # Overlapping rows: offsets beyond 32 bits would need 8 GB, so this checks the counting.
    X = np.lib.stride_tricks.sliding_window_view(np.arange(2_200_000, dtype=np.float32), 1000)
    assert X.size > 2**31
    winners = ng.VectorQuantizer.from_prototypes(X[[0, -1]]).predict(X)
    assert (winners[:1_099_000] == 0).all()
    assert (winners[1_100_000:] == 1).all()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_file_of_format_1_opens_whole(name):
    """These files stand for users' own, so they are never written anew."""
    recorded, estimator = np.load(FILES / "answers.npz"), ng.load(FILES / f"{name}.ng")
    with recorded:
        X = recorded["X"]
        assert_allclose(answers(estimator, X), recorded[name], atol=1e-5)
        if hasattr(estimator, "partial_fit"):
            assert_allclose(
                answers(estimator.partial_fit(X[:5]), X), recorded[f"{name} on"], atol=1e-5
            )
