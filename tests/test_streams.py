"""With defaults, a stream stands for all that it has seen, and a net wastes no node."""

import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from reference.stream import Stream, relocated
from sklearn.datasets import make_blobs
from support import assert_same_state, blobs, forced, searches, seeds, widths, with_gaps

import neuralgas as ng
from neuralgas import _core
from neuralgas._input.reader import Reader
from neuralgas._input.rows import Rows
from neuralgas._settings.space import Space
from neuralgas._settings.training import Start

STREAMED = {
    "gng": (partial(ng.GrowingNeuralGas, 50), partial(ng.NeuralGas, 50)),
    "ng": (partial(ng.NeuralGas, 50),) * 2,
    "vq": (partial(ng.VectorQuantizer, 50),) * 2,
    "som": (partial(ng.SelfOrganizingMap, (7, 7)),) * 2,
}
MERGED = {
    "merge ng": (partial(ng.MergeNeuralGas, 50),) * 2,
    "merge gng": (partial(ng.MergeGrowingNeuralGas, 50), partial(ng.MergeNeuralGas, 50)),
    "merge som": (partial(ng.MergeSOM, (7, 7)),) * 2,
}


def sorted_blobs(n_rows):
    X, y = make_blobs(n_rows, n_features=6, centers=8, random_state=0)
    return X[np.argsort(y)]


ORDERS = {
    "short": lambda: blobs(2000),
    "short and sorted": lambda: sorted_blobs(2000),
    "sorted": lambda: sorted_blobs(50_000),
    "a new regime": lambda: np.r_[blobs(50_000), blobs(10_000, seed=1) + 40],
    "a walk": lambda: np.random.default_rng(0).normal(size=(30_000, 3)).cumsum(axis=0),
}


def weights_for(X, seed):
    return np.random.default_rng(seed).uniform(0.5, 2, len(X))


@given(seed=seeds, width=widths, size=st.integers(2, 9), search=searches, is_sorted=st.booleans())
def test_a_gas_follows_the_reference(seed, width, size, search, is_sorted):
    X, reference = blobs(300, width, seed), Stream(size)
    X, weights = X[np.argsort(X[:, 0])] if is_sorted else X, weights_for(X, seed)
    for x, weight in zip(X, weights, strict=True):
        reference.learn(x, weight)
    with forced(search):
        for kind in (ng.NeuralGas, ng.VectorQuantizer, ng.GrowingNeuralGas):
            model = kind(size).partial_fit(X, sample_weight=weights)
            assert_allclose(model.prototypes_, reference.prototypes, atol=1e-9)


@given(seed=seeds, width=widths, size=st.integers(2, 6), memory=st.sampled_from([None, 60]))
def test_a_net_that_forgets_follows_the_reference(seed, width, size, memory):
    X = blobs(400, width, seed) + np.linspace(0, 30, 400)[:, None]
    reference = Stream(size, memory) if memory else Stream(size, 1000 * size, 50)
    for x, weight in zip(X, weights := weights_for(X, seed), strict=True):
        reference.learn(x, weight)
    net = ng.GrowingNeuralGas(size, edge_aging="all", max_edge_age=memory)
    assert_allclose(
        net.partial_fit(X, sample_weight=weights).prototypes_, reference.prototypes, atol=1e-9
    )


@given(seed=seeds, width=widths, size=st.integers(2, 9), merge_weight=st.floats(0.1, 0.9))
def test_a_merge_stream_is_a_stream_of_frames_with_their_pasts(seed, width, size, merge_weight):
    X, reference, scales = blobs(200, width, seed), Stream(size), np.sqrt([0.8, 0.2]).repeat(width)
    past, model = X[0], ng.MergeNeuralGas(size, merge_weight=merge_weight)
    # Equal weights would make ties that only rounding decides.
    for x, weight in zip(X, weights_for(X, seed), strict=True):
        model.partial_fit(x[None], sample_weight=[weight])
        reference.learn(np.r_[x, past] * scales, weight)
        past = merge_weight * x + (1 - merge_weight) * past
    assert_allclose(
        np.c_[model.prototypes_, model.contexts_] * scales, reference.prototypes, atol=1e-9
    )


@given(seed=seeds, width=widths, size=st.integers(2, 12))
def test_relocation_follows_the_reference(seed, width, size):
    X = blobs(200, width, seed)
    start, weights = X[np.argsort(X[:, 0])[:size]], weights_for(X, seed)
    moved = _core.relocated(Space(width), Start(start), Rows(X, Reader(""), weights))
    assume(moved is not None)
    assert_allclose(moved, relocated(start, X, weights), atol=1e-9)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", STREAMED | MERGED)
def test_a_stream_comes_near_a_fit_in_any_order(name, order):
    X, (streamed, fitted) = ORDERS[order](), (STREAMED | MERGED)[name]
    error = streamed().partial_fit(X).quantization_error(X)
    assert error < 1.25 * fitted(random_state=0).fit(X).quantization_error(X)


@pytest.mark.parametrize("name", STREAMED | MERGED)
def test_a_stream_after_fit_keeps_the_old_and_learns_the_new(name):
    (streamed, fitted), old, new = (
        (STREAMED | MERGED)[name],
        blobs(20_000),
        blobs(20_000, seed=1) + 40,
    )
    model, X = streamed(random_state=0).fit(old).partial_fit(new), np.r_[old, new]
    assert model.quantization_error(X) < 1.25 * fitted(random_state=0).fit(X).quantization_error(X)


@pytest.mark.parametrize("init", ["sample", None])
@pytest.mark.parametrize("name", ["ng", "vq", "som", "merge ng", "merge som"])
def test_a_named_start_does_not_make_the_cut_matter(name, init):
    X, make = (
        with_gaps(blobs(500, dtype="f4")),
        partial((STREAMED | MERGED)[name][0], init=init, missing="ignore"),
    )
    model = make()
    for piece in np.split(X, [1, 2, 70, 333]):
        model = pickle.loads(pickle.dumps(model.partial_fit(piece)))
    assert_same_state(model, make().partial_fit(X))


@pytest.mark.parametrize("name", MERGED)
def test_the_first_frame_of_a_query_is_not_its_oddest(name):
    series = np.sin(np.arange(20_000) / 9)[:, None] + 5
    model = MERGED[name][0]().partial_fit(series)
    scores = model.score_samples(series[14:2000])
    assert scores[0] >= scores[20:].min()


def test_an_array_as_first_context_serves_every_call():
    model = ng.MergeNeuralGas(5, first_context=np.ones(4)).partial_fit(blobs()).partial_fit(blobs())
    with pytest.raises(ValueError, match="missing must be"):
        model.set_params(missing="skip").partial_fit(with_gaps(blobs()))


@pytest.mark.parametrize("start", ["fit", "graph", "stream"])
def test_following_drift_is_safe_in_scan_order(start):
    angles = np.linspace(0, 80 * np.pi, 40_000)
    sweep = np.c_[np.cos(angles), np.sin(angles)] * (1 + angles[:, None] / 20)
    moved, net = sweep + 3, ng.GrowingNeuralGas(100, random_state=0).fit(sweep)
    if start != "fit":
        net = ng.GrowingNeuralGas(100, init=net.graph() if start == "graph" else None)
    net.set_params(edge_aging="all").partial_fit(moved)
    fresh = ng.GrowingNeuralGas(100, random_state=0).fit(moved)
    assert net.quantization_error(moved) < 1.2 * fresh.quantization_error(moved)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("n_spikes", "height"), [(1, 1e9), (20, 1e4), (10, 1e2)])
def test_a_far_outlier_costs_about_one_node(method, n_spikes, height):
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    is_spike = np.arange(len(X)) % (len(X) // n_spikes) == 77
    X[is_spike] *= height
    net = getattr(ng.GrowingNeuralGas(100, random_state=0), method)(X)
    assert np.count_nonzero(net.hit_counts(X[~is_spike])) >= 98 - n_spikes
    assert net.hit_counts(X).all()


@pytest.mark.parametrize("count", [3, 8, 30])
def test_as_few_nodes_as_clusters_find_them_all(count):
    X, _ = make_blobs(6000, n_features=5, centers=count, cluster_std=0.3, random_state=count)
    best = ng.VectorQuantizer(count, random_state=0).fit(X).quantization_error(X)
    for seed in range(3):
        assert (
            ng.GrowingNeuralGas(count, random_state=seed).fit(X).quantization_error(X) < 1.1 * best
        )
