"""Rows on disk, on Dask and in sparse matrices give what the same rows give in memory."""

import os
import signal
import sys

import dask.array as da
import h5py
import numpy as np
import pytest
import zarr
from dask.callbacks import Callback
from dask.distributed import Client, LocalCluster, wait
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import annealed, vectors
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from support import (
    MODELS,
    assert_same_state,
    blobs,
    extra_megabytes,
    forced,
    metrics,
    reference_lattice,
    searches,
    seeds,
    with_gaps,
)

import neuralgas as ng
from neuralgas._input.lazy import is_lazy
from neuralgas._input.reader import Reader
from neuralgas._input.stored import StoredRows
from neuralgas._input.vectors import read_rows
from neuralgas._models.access import prototypes_of
from neuralgas._training import drivers

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc or sends signals")
BATCH_MODELS = ["vq", "ng", "som"]
CHUNK = 1000


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("neuralgas._input.rows.VALUES_PER_CHUNK", CHUNK)


class Sliceable:
    """The least that an array on disk must offer. It refuses to be read at length."""

    def __init__(self, rows):
        self._rows, self.shape, self.dtype = rows, rows.shape, rows.dtype

    def __getitem__(self, span):
        assert isinstance(span, slice)
        assert self._rows[span].size <= CHUNK
        return self._rows[span].copy()


def of_unknown_sizes(X):
    """With empty chunks too."""
    padded = da.from_array(np.insert(X, [500] * 700, 77, axis=0), chunks=(300, -1))
    return padded[padded[:, 0] != 77]


@pytest.fixture(params=["sliceable", "memmap", "hdf5", "zarr", "dask", "dask of unknown sizes"])
def store(request, tmp_path):
    with h5py.File(tmp_path / "X.h5", "w") as file:

        def memmap(X):
            np.save(tmp_path / "X.npy", X)
            return np.load(tmp_path / "X.npy", mmap_mode="r")

        yield {
            "sliceable": Sliceable,
            "memmap": memmap,
            "hdf5": lambda X: file.create_dataset("X", data=X, chunks=(70, 2)),
            "zarr": lambda X: zarr.create_array(tmp_path / "X", data=X, chunks=(400, 4)),
            "dask": lambda X: da.from_array(X, chunks=((0, 700, 1, 0, len(X) - 701), 3)),
            "dask of unknown sizes": of_unknown_sizes,
        }[request.param]


def assert_same_answers(model, X, other, weights):
    assert_array_equal(model.predict(other), model.predict(X))
    assert_allclose(model.transform(other), model.transform(X), atol=1e-6)
    assert_allclose(model.score_samples(other), model.score_samples(X), atol=1e-6)
    assert_array_equal(model.nearest_prototypes(other, 3)[1], model.nearest_prototypes(X, 3)[1])
    for name in ("quantization_error", "topographic_error", "hit_counts", "cost"):
        assert_allclose(getattr(model, name)(other, weights), getattr(model, name)(X, weights))
    assert_allclose(*(model.prototype_statistic(rows, X[:, 0]) for rows in (other, X)))


@pytest.mark.parametrize("name", BATCH_MODELS)
@pytest.mark.parametrize("is_plain", [True, False])
def test_a_batch_fit_equals_the_one_in_memory(store, name, is_plain):
    X, weights = (blobs(1500), None) if is_plain else (with_gaps(blobs(1500)), np.arange(1500) % 3)
    options = {} if is_plain else {"missing": "ignore", "metric": "cosine"}
    stored = store(X)
    model, twin = (MODELS[name](**options).fit(rows, None, weights) for rows in (stored, X))
    assert_allclose(model.prototypes_, twin.prototypes_, atol=1e-10)
    assert_allclose(model.history_["cost"], twin.history_["cost"])
    assert_array_equal(model.labels_, twin.labels_)
    assert_array_equal(model.edges_, twin.edges_)
    assert_same_answers(model, X, stored, weights)
    assert_array_equal(model.impute(stored), model.impute(X))


@pytest.mark.parametrize(("dtype", "precision"), [("u1", "f8"), ("f2", "f8"), (">f4", "f4")])
def test_other_dtypes_are_converted_a_chunk_at_a_time(make, dtype, precision):
    X = (60 + 4 * blobs()).astype(dtype)
    assert_same_state(make().partial_fit(Sliceable(X)), make().partial_fit(X.astype(precision)))


def test_a_dask_worker_gets_its_guesses_back_in_the_next_epoch(monkeypatch):
    seen, statistics = [], drivers._statistics

    def spy(build, start, radius, guesses, chunk):
        seen.append(guesses and len(guesses[0]))
        return statistics(build, start, radius, guesses, chunk)

    monkeypatch.setattr(drivers, "_statistics", spy)
    X = np.random.default_rng(0).normal(size=(3000, 12))
    model = ng.VectorQuantizer(init=X[:40], n_epochs=3, tol=0)
    expected = model.fit(X).prototypes_
    assert_allclose(
        model.fit(da.from_array(X, chunks=(1500, -1))).prototypes_, expected, atol=1e-12
    )
    assert seen == [None, None, 1500, 1500, 1500, 1500]


def test_a_stream_takes_the_rows_in_order(store):
    X, make = blobs(1500), MODELS["gng"]
    stored = store(X)
    assert_same_state(make().partial_fit(stored).partial_fit(stored), make().partial_fit([*X, *X]))


@pytest.mark.parametrize("name", ["gng", "online ng", "online som"])
@pytest.mark.parametrize("form", [Sliceable, sparse.csr_array, lambda X: da.from_array(X, 2000)])
def test_online_models_learn_sorted_rows_in_shuffled_blocks(name, form):
    X = blobs(6000)
    X = X[X[:, 0].argsort()]
    model, twin = (MODELS[name](n_epochs=2).fit(rows) for rows in (form(X), X))
    assert prototypes_of(model).array("steps") == prototypes_of(twin).array("steps")
    assert model.quantization_error(X) < 1.05 * twin.quantization_error(X)


@given(st.integers(1, 3000), st.sampled_from([1, 3, 40, 1500]), seeds)
def test_shuffled_blocks_hold_each_row_once_with_its_weight(n_rows, width, seed):
    rows = np.broadcast_to(np.arange(n_rows, dtype=float)[:, None], (n_rows, width))
    parts = list(StoredRows(rows, Reader(""), rows[:, 0]).dense_blocks(np.random.default_rng(seed)))
    assert sorted(np.concatenate([part.values[:, 0] for part in parts])) == list(range(n_rows))
    assert all(np.array_equal(part.values[:, 0], part.weights) for part in parts)
    assert max(part.values.size for part in parts) <= 3 * CHUNK


def test_a_bad_value_is_named_by_its_row_among_all(store):
    X = blobs(1500)
    model, X[1234, 2] = MODELS["som"]().fit(X), np.nan
    stored, before = store(X), model.prototypes_
    for call in (model.fit, model.partial_fit, model.quantization_error):
        with pytest.raises(ValueError, match="NaN at row 1234, column 2"):
            call(stored)
    assert_array_equal(model.prototypes_, before)


def test_only_all_rows_together_can_be_too_small():
    X = blobs(1500)
    X[:1000] *= 1e-100
    MODELS["vq"]().fit(Sliceable(X))
    with pytest.raises(ValueError, match="Rescale"):
        MODELS["vq"]().fit(Sliceable(X[:1000]))


@pytest.mark.parametrize("label_weight", [0, 0.5])
def test_the_classifier_follows(store, label_weight):
    X = blobs(1500)
    y, stored = np.where(X[:, 0] > X[:, 1], "a", "b"), store(X)
    fitted, twin = (
        ng.PrototypeClassifier(MODELS["som"](), label_weight=label_weight).fit(rows, y)
        for rows in (stored, X)
    )
    assert_allclose(fitted.predict_proba(stored), twin.predict_proba(X), atol=1e-9)
    assert fitted.score(stored, y) == twin.score(X, y)


@pytest.mark.parametrize("mark_noise", [False, True])
def test_clustering_follows(store, mark_noise, tmp_path):
    X = blobs(1500)
    stored, options = store(X), {"mark_noise": mark_noise, "random_state": 0}
    fitted, twin = (ng.PrototypeClustering(MODELS["ng"](), **options).fit(r) for r in (stored, X))
    assert is_lazy(fitted.labels_) == is_lazy(stored)
    assert_array_equal(fitted.recut(3).labels_, twin.recut(3).labels_)
    fitted.save(tmp_path / "model")
    assert_array_equal(ng.load(tmp_path / "model").recut(3).predict(stored), twin.labels_)


def test_the_default_clustering_takes_rows_on_disk():
    X = blobs(1500)
    labels = [ng.PrototypeClustering(random_state=0).fit_predict(r) for r in (Sliceable(X), X)]
    assert adjusted_rand_score(*labels) > 0.95


def test_dask_answers_are_lazy_and_are_those_of_the_model_at_the_time():
    X, computations = blobs(1500), []
    model = MODELS["som"]().fit(rows := of_unknown_sizes(X))
    expected = model.predict(X)
    with Callback(start=computations.append):
        answers = [model.labels_, model.predict(rows), model.transform(rows).argmin(axis=1)]
    assert not computations
    assert np.isnan(rows.shape[0])
    model.partial_fit(X + 5)
    for answer in answers:
        assert_array_equal(answer.compute(), expected)


def test_a_dask_task_runs_on_one_thread_unless_told_otherwise():
    for n_threads, expected in [(None, 1), (3, 3)]:
        rows = read_rows(Reader("", n_threads=n_threads), da.ones((10, 2), chunks=5))
        assert rows.total(lambda chunk: [chunk.reader.n_threads]) == [expected] * 2


@linux_only
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_cluster_gives_the_same_bits_even_if_a_worker_is_killed():
    X, weights = blobs(40_000, 6), np.arange(40_000) % 3
    rows, make = da.from_array(X, chunks=(3000, 4)), MODELS["ng"]
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "silence_logs": 50}
    options |= {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        wait(persisted := rows.persist())
        undisturbed = make().fit(persisted, sample_weight=weights)
        victim = min(client.run(os.getpid).values())
        assert victim != os.getpid()

        def kill(model):
            if model.n_epochs_ == 2:
                os.kill(victim, signal.SIGKILL)

        model = make(callback=kill).fit(persisted, sample_weight=weights)
        labels = model.labels_.compute()
        client.wait_for_workers(2)
        assert victim not in client.run(os.getpid).values()
    assert_same_state(model, undisturbed)
    assert_same_state(model, make().fit(rows, sample_weight=weights))
    in_memory = make().fit(X, sample_weight=weights)
    assert_allclose(model.prototypes_, in_memory.prototypes_, atol=1e-10)
    assert_array_equal(labels, in_memory.labels_)


@linux_only
@pytest.mark.parametrize("name", ["gng", "vq", "som"])
def test_memory_does_not_grow_with_the_rows_beyond_the_labels(name):
    # 8 million rows, which as float64 would take 1,280 MB. Their labels take 64.
    rows = """type("Rows", (), {"shape": (8_000_000, 20), "dtype": np.dtype("u1"), "__getitem__":
        lambda _, span, pool=random.integers(0, 99, (300_000, 20), "u1"):
        pool[: span.stop - span.start]})()"""
    work = "model.fit(X), model.quantization_error(X), model.topographic_error(X)"
    assert extra_megabytes(MODELS[name](n_epochs=1), rows, work) < 250


def text_like(seed, n_rows=300, width=50):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, width)) * (random.random((n_rows, width)) < 0.2)
    X[:, 0] = random.normal(size=n_rows)
    return X


@settings(max_examples=60)
@given(
    seeds, st.sampled_from([3, 70]), metrics, st.sampled_from([0, 0.2, 1.5]), searches, st.data()
)
def test_sparse_epochs_match_the_reference(seed, width, metric, radius, search, data):
    X, weights = text_like(seed, 120, width), np.arange(120) % 4 / 2
    lattice = ng.HexagonalLattice(data.draw(st.sampled_from([1, 3, 12])), 6)
    start = np.random.default_rng(seed).normal(0, 0.3, (lattice.n_units, width))
    if winner := data.draw(st.sampled_from([None, "kohonen", "heskes"])):
        model = ng.SelfOrganizingMap(lattice, winner=winner, normalize_kernel=False)
        rule = annealed.Map(reference_lattice(lattice)[1], winner=winner)
    else:
        model, rule = ng.NeuralGas(), annealed.Ranks()
    [expected] = annealed.batch(rule, X, weights, start, [radius], metric)
    model.set_params(init=start, n_epochs=1, radius=radius, metric=metric)
    with forced(search):
        model.fit(sparse.csr_array(X), sample_weight=weights)
    assert_allclose(model.prototypes_, expected, atol=1e-9)
    table = model.transform(sparse.csr_array(X))
    assert_allclose(table**2, vectors.distances(X, expected, metric) ** 2, atol=1e-9)
    # Sums that differ in their last bit can have the same root, so argmin may name another winner.
    assert_array_equal(table[np.arange(len(X)), model.labels_], table.min(axis=1))


@pytest.mark.parametrize("name", BATCH_MODELS)
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_fit_equals_the_dense_one(name, form):
    X, weights = text_like(0), np.arange(300) % 3
    model, twin = (MODELS[name]().fit(rows, sample_weight=weights) for rows in (form(X), X))
    assert_allclose(model.prototypes_, twin.prototypes_, atol=1e-10)
    assert_array_equal(model.edges_, twin.edges_)
    assert_same_answers(model, X, form(X), weights)


def test_sparse_bits_do_not_depend_on_threads():
    X = sparse.csr_array(text_like(0, 20_000).astype("f4"))
    one, many = (MODELS["ng"](n_threads=n_threads).fit(X) for n_threads in (1, 5))
    assert_same_state(one, many)
    assert one.prototypes_.dtype == np.float32


def test_untidy_sparse_rows_are_summed_in_a_copy():
    X = sparse.csr_array(([1, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4]), shape=(3, 3), dtype=float)
    model = ng.VectorQuantizer.from_prototypes(np.eye(3))
    assert_allclose(model.transform(X), model.transform([[2, 0, 4], [0, 0, 0], [0, 4, 0]]))
    assert X.indices.tolist() == [2, 0, 2, 1]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_a_bad_sparse_value_is_named(value):
    X = text_like(0)
    model, X[200, 7] = MODELS["vq"](missing="ignore").fit(X), value
    for call in (model.fit, model.partial_fit, model.predict):
        with pytest.raises(ValueError, match="row 200, column 7"):
            call(sparse.csr_array(X))


@linux_only
def test_sparse_rows_are_never_made_dense():
    rows = """__import__("scipy").sparse.csr_array((random.random(10**6),
        np.arange(10**6) * 997 % 5000, np.arange(0, 10**6 + 1, 5)), shape=(200_000, 5000))"""
    assert extra_megabytes(MODELS["som"](), rows, "model.fit(X).predict(X)") < 150
